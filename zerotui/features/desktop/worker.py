"""This worker runs one desktop call."""

import os
from collections.abc import Callable, Generator
from datetime import datetime
from typing import Any

import xa11y

from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.desktop import input_driver, operations, schema, window_elements, window_lookup, x11
from zerotui.features.desktop.operations import A, Capture, DesktopJob, DesktopOperation, OneWindow, R
from zerotui.features.desktop.window_capture import capture
from zerotui.features.desktop.window_data import USUAL_DPI, Window
from zerotui.platform.paths import Paths
from zerotui.runtime.worker_main import serve
from zerotui.runtime.worker_operations import Handler
from zerotui.text.strings import one_line

_SCREENSHOTS = Paths.from_environment().desktop / "screenshots"  # before HOME becomes the caller's
_LARGEST_SCREENSHOT = 1920, 1080


def _point(given: schema.DesktopInput) -> tuple[int, int]:
    x, y = given["x"], given["y"]
    if window_lookup.is_x11():
        screen = x11.screen()
        if not (0 <= x < screen.width and 0 <= y < screen.height):
            raise UsageError(f"{x},{y} is outside the screen, which is {screen.width}x{screen.height}.")
    return x, y


def _dpi(_: object) -> schema.DpiResult:
    if window_lookup.is_x11():
        return {"ok": True, "dpi": x11.dpi()}
    scale = xa11y.screenshot().scale
    return {"ok": True, "dpi": {"system": round(USUAL_DPI * scale), "scale": scale, "monitors": []}}


def _list_windows(given: operations.WindowFilter) -> schema.WindowList:
    found = window_lookup.matching(given["title_filter"], window_lookup.all_windows())
    shown = [each.described() for each in found if given["include_hidden"] or each.state != "hidden"]
    return {"ok": True, "count": len(shown), "windows": shown}


def _window_info(given: OneWindow) -> schema.WindowInfo:
    window = window_lookup.find(given["hwnd"])
    is_accessible = window_lookup.element_of(window) is not None
    return {"ok": True, "window": {**window.described(), "accessible": is_accessible}}


def _element_tree(given: operations.TreeArguments) -> schema.ElementTree:
    window = window_lookup.find(given["hwnd"])
    rows, is_cut = window_elements.tree(window_lookup.accessible(window), given["depth"], given["search"])
    return {"ok": True, "hwnd": window.hwnd, "nodeCount": len(rows), "truncated": is_cut, "elements": rows}


def _text(given: OneWindow) -> schema.WindowText:
    window = window_lookup.find(given["hwnd"])
    lines, is_cut = window_elements.text(window_lookup.accessible(window))
    return {"ok": True, "hwnd": window.hwnd, "text": "\n".join(lines), "truncated": is_cut}


def _activate(given: OneWindow) -> schema.WindowResult:
    window = window_lookup.find(given["hwnd"])
    window_lookup.activate(window)
    return {"ok": True, "hwnd": window.hwnd}


def _click(given: schema.DesktopInput) -> None:
    button = "right" if given["right"] else "left"
    xa11y.input_sim().click(_point(given), button=button, count=2 if given["double"] else 1)


def _wheel(given: schema.DesktopInput) -> None:
    xa11y.input_sim().scroll(_point(given), dy=-given["notches"])


def _grab(window: Window | None) -> Any:
    region = window and window.rect
    if window_lookup.is_x11():
        region = (region or x11.screen()).within(x11.screen())
    if window and (window.state == "hidden" or not region):
        raise ZerotuiError(f"{window.label} is out of sight. Run `zerotui os activate {window.id}` first.")
    return xa11y.screenshot(region=tuple(region)) if window and region else xa11y.screenshot()


def _screenshot(given: operations.ScreenshotArguments) -> schema.Screenshot:
    from PIL import Image  # slow to load

    shot = _grab(window_lookup.find(given["hwnd"]) if given["hwnd"] else None)
    is_grey = not given["color"]
    image = Image.frombytes("RGBA", (shot.width, shot.height), shot.pixels).convert("L" if is_grey else "RGB")
    if not given["full"]:
        image.thumbnail(_LARGEST_SCREENSHOT)
    now = datetime.now()
    path = _SCREENSHOTS / f"{now.date()}" / f"{now:%H-%M-%S-%f}.png"
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    image.save(path)
    return {"ok": True, "path": str(path), "width": image.width, "height": image.height, "grayscale": is_grey}


def _handler(
    operation: DesktopOperation[A, R], function: Callable[[A], Generator[Capture, None, R] | R]
) -> Handler:
    """Serve an operation on the caller's desktop, and put the desktop's errors into words."""

    def steps(job: DesktopJob[A]) -> Generator[Capture, None, R]:
        for name, value in job["environment"].items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value
        try:
            outcome = function(job["arguments"])
            result: R = (yield from outcome) if isinstance(outcome, Generator) else outcome
        except xa11y.PermissionDeniedError as error:
            raise ZerotuiError(
                f"The system refused: {error}. Allow your terminal in its privacy settings."
            ) from None
        except (xa11y.XA11yError, ValueError) as error:
            raise ZerotuiError(f"The desktop refused: {one_line(str(error), 300)}") from None
        except OSError as error:
            raise ZerotuiError(f"Cannot use {error.filename or 'the desktop'}: {error.strerror}.") from None
        return result

    return operation.streamed_by(steps)


if __name__ == "__main__":
    serve(
        _handler(operations.LIST_WINDOWS, _list_windows),
        _handler(operations.WINDOW_INFO, _window_info),
        _handler(operations.ELEMENT_TREE, _element_tree),
        _handler(operations.TEXT, _text),
        _handler(operations.DPI, _dpi),
        _handler(operations.ACTIVATE, _activate),
        _handler(operations.CLICK, _click),
        _handler(operations.MOVE, lambda given: xa11y.input_sim().move_to(_point(given))),
        _handler(operations.WHEEL, _wheel),
        _handler(operations.KEY, lambda given: input_driver.press(given["key"])),
        _handler(operations.SCREENSHOT, _screenshot),
        _handler(operations.CAPTURE, lambda given: capture(**given)),
        is_urgent=True,  # a person waits for it, with hands off the keyboard
    )
