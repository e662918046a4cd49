"""These checks are of the terminal and the desktop around it."""

import locale
import os
import shutil
import sys
from collections.abc import Iterator

from zerotui.cli.doctor.check import Check
from zerotui.config.settings import Settings
from zerotui.platform import clipboard, system_packages
from zerotui.ui.outer_terminal.color_depth import has_true_color

_ROOMY = 80, 24


def checks(settings: Settings) -> Iterator[Check]:
    yield _colours()
    columns, lines = shutil.get_terminal_size(_ROOMY)
    if columns < _ROOMY[0] or lines < _ROOMY[1]:
        yield Check("size", "note", f"{columns}x{lines}. Some screens are cut below 80x24.")
    if sys.platform != "win32" and locale.getencoding().lower().replace("-", "") != "utf8":
        yield Check("locale", "note", "Not UTF-8, so programs may garble text.", "export LANG=C.UTF-8")
    if "TMUX" in os.environ and settings.prefix == "ctrl+b":
        detail = (
            "This is inside tmux, whose prefix is also ctrl+b by default. Press it twice, or change ours."
        )
        yield Check("prefix", "note", detail, "zerotui config set prefix ctrl+a")
    yield _clipboard()
    if "desktop" in settings.notify and sys.platform == "linux" and not shutil.which("notify-send"):
        fix = system_packages.install_command("libnotify")
        yield Check("notify", "problem", "The setting has `desktop`, but notify-send is not installed.", fix)


def _colours() -> Check:
    term = os.environ.get("TERM", "the Windows console" if sys.platform == "win32" else "dumb")
    if term == "dumb":
        return Check("terminal", "note", "TERM is unset or dumb. Attach from a real terminal.")
    if has_true_color():
        return Check("terminal", "ok", f"{term}, true colour")
    return Check("terminal", "note", f"{term}, 256 colours. It may have more.", "export COLORTERM=truecolor")


def _clipboard() -> Check:
    if means := clipboard.describe_method():
        return Check("clipboard", "ok", f"OSC 52 and {means}")
    for variable, package in (("WAYLAND_DISPLAY", "wl-clipboard"), ("DISPLAY", "xclip")):
        if os.environ.get(variable):
            fix = system_packages.install_command(package)
            return Check("clipboard", "note", "OSC 52 only, which some terminals ignore.", fix)
    return Check("clipboard", "ok", "OSC 52")
