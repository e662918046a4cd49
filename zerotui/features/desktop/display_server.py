"""This module tells from a caller's environment which desktop it sits at."""

import sys
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Literal

from zerotui.errors import ZerotuiError
from zerotui.platform import pip_extras

# What a worker needs of the caller's environment to reach that desktop.
VARIABLES = (
    *("DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE", "XDG_RUNTIME_DIR"),
    *("DBUS_SESSION_BUS_ADDRESS", "AT_SPI_BUS_ADDRESS", "HOME", "PATH"),
)
INPUT_VARIABLES = ("ZEROTUI_OS_INPUT_ALLOWED", "AGENTZERO_OS_INPUT_ALLOWED")


def kind_of(environment: Mapping[str, str]) -> Literal["x11", "wayland", "native", "none"]:
    if sys.platform in ("win32", "darwin"):
        return "native"
    if environment.get("WAYLAND_DISPLAY") or environment.get("XDG_SESSION_TYPE") == "wayland":
        return "wayland"
    return "x11" if environment.get("DISPLAY") else "none"


def allows_input(environment: Mapping[str, str]) -> bool:
    return any(environment.get(name, "").strip().lower() in ("1", "true", "yes") for name in INPUT_VARIABLES)


def is_ready(environment: Mapping[str, str]) -> bool:
    return kind_of(environment) != "none" and find_spec("xa11y") is not None


def require(environment: Mapping[str, str], *, needs_screen: bool) -> None:
    """Refuse unless the caller's desktop and our extra can do the job. This call blocks.

    Pixels, the pointer and the keyboard need the screen. Windows and their text do not.
    """
    if (kind := kind_of(environment)) == "none":
        raise ZerotuiError(
            "There is no display here, so windows, screenshots and input are unavailable. "
            "Run this in a desktop session, or set DISPLAY. Scrap still captures panes."
        )
    if kind == "wayland" and needs_screen:
        raise ZerotuiError(
            "On Wayland, screenshots, dpi, activating, input and the editor workflow are unavailable. "
            "Listing windows and reading their elements and text work. The rest needs an X11 session."
        )
    for_x11 = ["Xlib"] if kind == "x11" else []
    pip_extras.require("desktop", "xa11y", "PIL", *for_x11)
