"""This package speaks Agent OS's contract: the JSON of preflight and postflight."""
