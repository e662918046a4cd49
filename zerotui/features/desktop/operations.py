"""These operations are what the server can ask of a desktop worker.

The audit log records each one under its name, with its arguments.
"""

from collections.abc import Mapping
from typing import Generic, TypedDict, TypeVar

from zerotui.features.desktop import schema
from zerotui.runtime.worker_operations import Operation

A = TypeVar("A", bound=Mapping[str, object])
R = TypeVar("R")


class DesktopJob(TypedDict, Generic[A]):
    """A job is an operation's own arguments, with the way to the caller's desktop."""

    arguments: A
    environment: dict[str, str | None]  # None for a variable that the caller lacks


class WindowFilter(TypedDict):
    """A filter says which windows to list."""

    title_filter: str
    include_hidden: bool


class OneWindow(TypedDict):
    """These arguments name a window by its id, or by a part of its title."""

    hwnd: str


class ScreenshotArguments(OneWindow):
    """These arguments ask for a picture of a window or, with none, of the screen."""

    color: bool
    full: bool


class TreeArguments(OneWindow):
    """These arguments say which of a window's elements to list."""

    depth: int
    search: str


class CaptureArguments(OneWindow):
    """These arguments say how all of a window's text may be captured."""

    method: str
    may_press: bool


class Capture(TypedDict):
    """A capture is the text that Scrap has found in a pane or window, and how.

    As an item of progress, it holds only the lines that are new.
    """

    name: str
    method: str
    lines: list[str]
    notes: list[str]


DesktopOperation = Operation[DesktopJob[A], Capture, R]

LIST_WINDOWS = DesktopOperation[WindowFilter, schema.WindowList]("list_windows")
WINDOW_INFO = DesktopOperation[OneWindow, schema.WindowInfo]("get_window_info")
ELEMENT_TREE = DesktopOperation[TreeArguments, schema.ElementTree]("element_tree")
TEXT = DesktopOperation[OneWindow, schema.WindowText]("text_capture")
CAPTURE = DesktopOperation[CaptureArguments, Capture]("capture")
SCREENSHOT = DesktopOperation[ScreenshotArguments, schema.Screenshot]("screenshot")
DPI = DesktopOperation[dict[str, object], schema.DpiResult]("dpi")
ACTIVATE = DesktopOperation[OneWindow, schema.WindowResult]("activate")
CLICK = DesktopOperation[schema.DesktopInput, None]("mouse_click")
MOVE = DesktopOperation[schema.DesktopInput, None]("mouse_move")
WHEEL = DesktopOperation[schema.DesktopInput, None]("mouse_wheel")
KEY = DesktopOperation[schema.DesktopInput, None]("key_press")

# These need no pixels, pointer or keyboard, so they work on Wayland too.
WITHOUT_SCREEN: set[object] = {LIST_WINDOWS, WINDOW_INFO, ELEMENT_TREE, TEXT, CAPTURE}
