"""This module tells from the environment which colours the outer terminal can show."""

import os
import re
import sys


def has_true_color() -> bool:
    # SSH passes TERM on and not COLORTERM. tmux takes true colour and reduces it itself if it must.
    return (
        os.environ.get("COLORTERM", "").lower() in ("truecolor", "24bit")
        or (sys.platform == "win32" and "TERM" not in os.environ)  # its own consoles all have it
        or "TMUX" in os.environ
        or re.search("direct|kitty|alacritty|ghostty|wezterm|foot", os.environ.get("TERM", "")) is not None
    )
