"""The process in which one desktop call runs."""

import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import xa11y

from zerotui.core.errors import UsageError, ZerotuiError
from zerotui.core.text import one_line
from zerotui.core.working import serve
from zerotui.desktop import elements, hands, window_capture, windows
from zerotui.desktop.window import USUAL_DPI


def _point(x: int, y: int) -> tuple[int, int]:
    if windows.is_x11():
        from zerotui.desktop import x11

        screen = x11.screen()
        if not (0 <= x < screen.width and 0 <= y < screen.height):
            raise UsageError(f"{x},{y} is outside the screen, which is {screen.width}x{screen.height}.")
    return x, y


def _dpi() -> dict[str, object]:
    if windows.is_x11():
        from zerotui.desktop import x11

        return x11.dpi()
    scale = xa11y.screenshot().scale
    return {"system": round(USUAL_DPI * scale), "scale": scale, "monitors": []}


def _run(job: str, given: dict[str, Any], folder: Path) -> dict[str, object]:
    match job:
        case "list_windows":
            found = windows.matching(given["title_filter"], windows.every())
            shown = [each.described() for each in found if given["include_hidden"] or each.state != "hidden"]
            return {"count": len(shown), "windows": shown}
        case "screenshot":
            from zerotui.desktop import pictures  # slow to load

            wanted = windows.find(given["hwnd"]) if given["hwnd"] else None
            return pictures.save(folder / "screenshots", wanted, color=given["color"], full=given["full"])
        case "dpi":
            return {"dpi": _dpi()}
        case "mouse_click":
            button: Any = "right" if given["right"] else "left"
            xa11y.input_sim().click(_point(given["x"], given["y"]), button=button, count=1 + given["double"])
        case "mouse_move":
            xa11y.input_sim().move_to(_point(given["x"], given["y"]))
        case "mouse_wheel":
            xa11y.input_sim().scroll(_point(given["x"], given["y"]), dy=-given["notches"])
        case "key_press":
            hands.press(given["key"])
        case _:
            return _on_window(job, given)
    return {}


def _on_window(job: str, given: dict[str, Any]) -> dict[str, object]:
    window = windows.find(given["hwnd"])
    if job == "get_window_info":
        return {"window": window.described() | {"accessible": windows.element_of(window) is not None}}
    if job == "element_tree":
        return {"hwnd": window.hwnd} | elements.tree(
            windows.accessible(window), given["depth"], given["search"]
        )
    if job == "text_capture":
        lines, is_cut = elements.text(windows.accessible(window))
        return {"hwnd": window.hwnd, "text": "\n".join(lines), "truncated": is_cut}
    windows.activate(window)
    return {"hwnd": window.hwnd}


def handle(request: dict[str, Any]) -> Generator[object, None, object]:
    for name, value in request["environment"].items():
        os.environ.pop(name, None)
        if value is not None:
            os.environ[name] = value
    try:
        if request["job"] == "capture":
            return (yield from window_capture.capture(**request["arguments"]))
        return _run(request["job"], request["arguments"], Path(request["folder"]))
    except xa11y.PermissionDeniedError as error:
        raise ZerotuiError(
            f"The system refused: {error}. Allow your terminal in its privacy settings."
        ) from None
    except (xa11y.XA11yError, ValueError) as error:
        raise ZerotuiError(f"The desktop refused: {one_line(str(error), 300)}") from None
    except OSError as error:
        raise ZerotuiError(f"Cannot use {error.filename or 'the desktop'}: {error.strerror}.") from None


if __name__ == "__main__":
    serve(handle, is_urgent=True)  # a person waits for it, with hands off the keyboard
