"""logger.py FILE SETUP: prints SETUP, then records its raw input in FILE and each resize beside it."""

import os
import signal
import sys
import tty
from pathlib import Path

path, setup = Path(sys.argv[1]), sys.argv[2]
with path.open("wb", buffering=0) as log, path.with_suffix(".sizes").open("wb", buffering=0) as sizes:
    signal.signal(signal.SIGWINCH, lambda *_: sizes.write(b"%dx%d\n" % tuple(os.get_terminal_size(0))))
    tty.setraw(0)
    print(f"{setup}logging", end="", flush=True)
    while data := os.read(0, 1 << 16):
        log.write(data)
