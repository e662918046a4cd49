"""These prompts ask for a path, which may be ``HOST:PATH``."""

import os
from contextlib import suppress
from typing import ClassVar

from textual.binding import Binding, BindingType

from zerotui.errors import ZerotuiError
from zerotui.platform import user_files
from zerotui.remote.schema import COMPLETE_PATH
from zerotui.text.strings import one_line, shorten
from zerotui.ui.context import UiContext
from zerotui.ui.widgets.dialogs import InputDialog


class PathPrompt(InputDialog):
    """A path prompt completes what is typed, on this host or another."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "complete", priority=True)]
    keys = "tab completes · enter opens · esc cancels"
    noun = "file"

    def __init__(self, ui: UiContext, title: str, value: str, hint: str = "", *, problem: str = "") -> None:
        super().__init__(title, value, hint, problem=problem)
        self._ui = ui
        self._input.select_on_focus = False

    def _host_in(self, path: str) -> str | None:
        name, colon, _ = path.lower().partition(":")
        return name if colon and name in self._ui.scene.hosts else None

    async def _paths_like(self, typed: str) -> list[str]:
        if (host := self._host_in(typed)) is None:
            return user_files.completions(typed)
        with suppress(ZerotuiError):
            found = await self._ui.call_on(host, COMPLETE_PATH, start=typed.partition(":")[2])
            return [f"{host}:{path}" for path in found]
        return []

    async def action_complete(self) -> None:
        typed = self._input.value
        paths = await self._paths_like(typed)
        found = [path for path in paths if path.endswith(os.sep) or self.noun == "file"]
        self._input.value = os.path.commonprefix(found) or typed  # noqa: RUF071 (a partial name is wanted)
        self._input.cursor_position = len(self._input.value)
        names = "  ".join(os.path.basename(folder.rstrip(os.sep)) for folder in found)
        self._footnote.update(shorten(one_line(names), 170) or f"No {self.noun} starts like that.")


class FolderPrompt(PathPrompt):
    """A folder prompt completes only folders, and refuses a local path that is none."""

    noun = "folder"

    def submit(self, value: str) -> None:
        if not value or self._host_in(value) or os.path.isdir(os.path.expanduser(value)):
            super().submit(value)
        else:
            self._footnote.update("That is not a folder. Tab lists those that match.")
