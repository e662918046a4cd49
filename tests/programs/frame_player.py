"""Plays the NUL-separated frames of a file for ever, 30 a second, as a working agent would."""

import itertools
import sys
import time
from pathlib import Path

for frame in itertools.cycle(Path(sys.argv[1]).read_bytes().split(b"\0")):
    sys.stdout.buffer.write(frame)
    sys.stdout.buffer.flush()
    time.sleep(1 / 30)
