"""Prints a file a few lines at a time, as a build or a server prints its log."""

import sys
import time
from pathlib import Path

for number, line in enumerate(Path(sys.argv[1]).read_bytes().splitlines(keepends=True)):
    sys.stdout.buffer.write(line)
    if number % 10 == 0:
        sys.stdout.buffer.flush()
        time.sleep(0.02)
