"""This program is one step of an approved plan: it edits a file in a desktop editor, and saves a copy.

The plan runs it as a command, with the editor's command, the copy's path, and a file that holds what the copy
must hold. It prints what it has done. The plan itself then checks the files.
"""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import psutil
import xa11y

from zerotui.errors import ZerotuiError
from zerotui.features.desktop import audit_log, display_server, window_elements, window_lookup, x11
from zerotui.features.desktop.input_driver import InputDriver
from zerotui.features.desktop.window_data import Window
from zerotui.platform.paths import Paths
from zerotui.platform.user_files import decode, encoding_of
from zerotui.text.strings import one_line

T = TypeVar("T")

_SECONDS = 20


def _ways_to_show(path: Path) -> list[str]:
    """Return the texts that an editor may show for a file.

    Editors differ in whether they hide a BOM, carriage returns, and the last line's end.
    """
    data = path.read_bytes()
    text = decode(data, path)
    mark, _ = encoding_of(data)
    ways = [text, "\ufeff" + text if mark else text]
    ways += [each.replace("\r\n", "\n") for each in ways]
    return [*ways, *(each.removesuffix("\n").removesuffix("\r") for each in ways)]


class DesktopEditor:
    """An editor is a desktop program that this process has started, and drives."""

    def __init__(self, command: list[str]) -> None:
        self._name = Path(command[0]).name
        self._driver = InputDriver()
        quiet: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        # With its factory settings it offers to restore no session, and no plugin alters the text.
        environment = {**os.environ, "GSETTINGS_BACKEND": "memory"}
        self._process = subprocess.Popen(command, env=environment, start_new_session=True, **quiet)
        self._window = self._await(self._own_windows, "opened no window", is_open=False)[0]

    def _own_windows(self) -> list[Window]:
        pids = {self._process.pid}
        with suppress(psutil.Error):  # its command may be a script that starts it
            pids |= {child.pid for child in psutil.Process(self._process.pid).children(recursive=True)}
        return [each for each in window_lookup.all_windows() if each.pid in pids and each.state != "hidden"]

    def _await(self, look: Callable[[], T | None], failure: str, *, is_open: bool = True) -> T:
        def step() -> T | None:
            self._driver.check()
            has_ended = self._process.poll() is not None  # first, or it could end between the two looks
            if is_open and (has_ended or all(each.hwnd != self._window.hwnd for each in self._own_windows())):
                raise ZerotuiError("It stopped because the editor's window was closed or replaced.")
            if has_ended:
                raise ZerotuiError(
                    f"{self._name} ended, or handed the file to a window that was already open."
                )
            with suppress(xa11y.XA11yError):  # it is still drawing
                return look()
            return None

        if not (found := window_lookup.wait_until(step, _SECONDS)):
            raise ZerotuiError(f"{self._name} {failure}.")
        return found

    def _text_area(self) -> Any:
        top = window_lookup.element_of(self._window)
        area = window_elements.main_area(top) if top else None
        return area if area and area.editable else None

    def _shows(self, texts: list[str]) -> list[int]:
        """Return the places of those texts that are what the editor shows."""
        shown = (area.value or "") if (area := self._text_area()) else None
        return [index for index, text in enumerate(texts) if text == shown]

    def open(self, ways: list[str]) -> int:
        """Wait for the editor to show the file, and return in which of these ways it does."""
        failure = "does not show the file's text, or makes nothing accessible"
        way = self._await(lambda: self._shows(ways), failure)[0]
        window_lookup.activate(self._window)
        return way

    def replace(self, text: str) -> None:
        area = self._await(self._text_area, "has no text to edit")
        self._driver.check(self._window)
        area.set_value(text)
        self._await(lambda: self._shows([text]), "did not take the new text")

    def save_as(self, path: Path) -> None:
        """Save a copy, by the key for that.

        A dialog that was opened through accessibility would block every further call.
        """
        self._driver.press(self._window, "ctrl+shift+s")

        def name_field() -> tuple[Window, Any] | None:
            for dialog in (each for each in self._own_windows() if each.hwnd != self._window.hwnd):
                top = window_lookup.element_of(dialog)
                for _, element in window_elements.ElementWalk(top) if top else ():
                    if element.editable and element.focused and window_lookup.is_active(dialog):
                        return dialog, element
            return None

        dialog, field = self._await(name_field, "opened no dialog to save with, on Ctrl+Shift+S")
        self._driver.check(dialog)
        field.set_value(str(path))
        self._await(lambda: (found := name_field()) and found[1].value == str(path), "did not take the name")
        if path.exists():
            raise ZerotuiError(f"{path} has appeared meanwhile, and was left alone.")
        self._driver.press(dialog, "enter")

        def is_saved() -> bool:
            own = self._own_windows()
            return path.exists() and len(own) == 1 and path.name in own[0].title and own[0].title[0] != "*"

        self._await(is_saved, "did not save the copy. It may be asking something")

    def close(self) -> None:
        x11.close(self._window.hwnd)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS / 4)


def main(command: str, copy: str, wanted: str) -> None:
    arguments = {"editor": command, "copy": copy}
    with audit_log.recording(Paths.from_environment().desktop / "audit", "plan", "edit_apply", arguments):
        display_server.require(os.environ, needs_screen=True)  # it may be applied from elsewhere, as over SSH
        words = shlex.split(command)
        old, new = _ways_to_show(Path(words[-1])), _ways_to_show(Path(wanted))
        editor = DesktopEditor(words)
        way = editor.open(old)
        print("Opened it.", flush=True)
        editor.replace(new[way])
        print("Edited it.", flush=True)
        editor.save_as(Path(copy))
        print("Saved the copy.", flush=True)
        editor.close()


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (ZerotuiError, xa11y.XA11yError, OSError) as error:
        sys.exit(one_line(str(error), 1000))
