"""What the outer terminal can show, as far as its environment tells."""

import os
import re


def has_true_color() -> bool:
    # SSH passes TERM on and not COLORTERM. tmux takes true colour and reduces it itself if it must.
    return (
        os.environ.get("COLORTERM", "").lower() in ("truecolor", "24bit")
        or "TMUX" in os.environ
        or re.search("direct|kitty|alacritty|ghostty|wezterm|foot", os.environ.get("TERM", "")) is not None
    )
