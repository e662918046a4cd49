"""These types describe the results and events of the `os` and `scrap` verbs.

The results of `os` have the fields that AgentZero Lite's have.
"""

from typing import ClassVar, Literal, NotRequired, TypedDict

from zerotui.protocol.calls import Call
from zerotui.protocol.events import UiEvent

WindowState = Literal["active", "shown", "hidden"]


class ScreenRectangle(TypedDict):
    """A screen rectangle gives the place of a window, an element or a monitor, in pixels."""

    x: int
    y: int
    width: int
    height: int


# A window row describes one desktop window. One of its keys is a keyword.
WindowRow = TypedDict(
    "WindowRow",
    {
        "id": str,
        "hwnd": int,
        "title": str,
        "process": str,
        "pid": int | None,
        "state": WindowState,
        "class": str,
        "rect": ScreenRectangle | None,
        "accessible": NotRequired[bool],
    },
)


class DesktopResult(TypedDict):
    """Every result of an `os` verb begins with this."""

    ok: bool


class WindowList(DesktopResult):
    """A window list holds the windows that matched."""

    count: int
    windows: list[WindowRow]


class WindowInfo(DesktopResult):
    """This result describes one window, and says whether it is accessible."""

    window: WindowRow


class Screenshot(DesktopResult):
    """A screenshot is a PNG file that was saved."""

    path: str
    width: int
    height: int
    grayscale: bool


class WindowResult(DesktopResult):
    """This result names the window that was acted on."""

    hwnd: int


class ElementRow(TypedDict):
    """An element row describes a button, a field or another part of a window."""

    depth: int
    role: str
    name: str
    value: str
    rect: ScreenRectangle | None


class ElementTree(WindowResult):
    """An element tree lists a window's elements, depth first."""

    nodeCount: int
    truncated: bool
    elements: list[ElementRow]


class WindowText(WindowResult):
    """This result holds the text that a window makes accessible."""

    text: str
    truncated: bool


class MonitorRow(TypedDict):
    """A monitor row describes one physical screen."""

    name: str
    dpi: int | None
    rect: ScreenRectangle


class Dpi(TypedDict):
    """These are the dots per inch of the system and of each monitor."""

    system: int
    scale: float
    monitors: list[MonitorRow]


class DpiResult(DesktopResult):
    """This is the result of `os dpi`."""

    dpi: Dpi


class DesktopInput(TypedDict, total=False):
    """An input is a click, a move or a turn of the wheel at a point, or else a key."""

    x: int
    y: int
    right: bool
    double: bool
    notches: int
    key: str


class InputResult(DesktopResult, DesktopInput):
    """This result repeats the input that was made."""


class AuditEntry(TypedDict):
    """An audit entry records one desktop call, and whether it worked."""

    ts: str
    caller: str
    verb: str
    args: dict[str, object]  # whichever that verb takes
    ok: bool
    error: str | None


class AuditLog(DesktopResult):
    """This result holds the latest entries of the audit log."""

    folder: str
    entries: list[AuditEntry]


class ScrapRow(TypedDict):
    """A scrap row describes a saved capture."""

    name: str
    time: str
    source: str
    bytes: int
    path: str


class ScrapText(ScrapRow):
    """This result holds the lines of a saved capture that were asked for."""

    total: int
    lines: list[str]
    notes: list[str]


class NewScrap(TypedDict):
    """This result says how a capture was just made, and where it was saved."""

    name: str
    path: str
    source: str
    method: str
    lines: int
    notes: list[str]


class ScrapGrew(UiEvent):
    """A capture under way has found more lines."""

    public: ClassVar[bool] = False
    source: str
    lines: list[str]


LIST_WINDOWS = Call[WindowList]("os list-windows")
CAPTURE_SCRAP = Call[NewScrap]("scrap capture")
STOP_SCRAP = Call[None]("scrap stop")
LIST_SCRAPS = Call[list[ScrapRow]]("scrap ls")
READ_SCRAP = Call[ScrapText]("scrap read")
REMOVE_SCRAP = Call[ScrapRow]("scrap rm")
