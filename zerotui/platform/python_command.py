"""This is the command by which zerotui starts its own Python processes."""

import sys

# -P keeps the working folder off the import path. Windows would read and write files in a legacy code page.
PYTHON = (sys.executable, "-P", *(("-X", "utf8") if sys.platform == "win32" else ()))
