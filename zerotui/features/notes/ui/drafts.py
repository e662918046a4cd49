"""This module saves what the note editor holds, so that no edit is lost, ours or another program's."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from zerotui.errors import ZerotuiError
from zerotui.features.notes import schema
from zerotui.features.notes.ui.editor import NoteEditor
from zerotui.platform.paths import Paths
from zerotui.platform.user_files import replace_file
from zerotui.text.strings import one_line
from zerotui.ui.context import UiContext


@dataclass
class _Draft:
    path: str
    version: str | None
    text: str
    saved: str | None = None


def _rescue(path: str, text: str) -> None:
    """Keep the text of an editor that is open as the UI ends, when the server can no longer be asked."""
    name = f"{time.strftime('%Y%m%d-%H%M%S')} {os.path.basename(path)}"
    with suppress(ZerotuiError):
        replace_file(Paths.from_environment().unsaved_notes / name, text.encode(errors="replace"))


class NoteDrafts:
    """The note drafts open the editor, and keep a text that could not be saved for the next time."""

    def __init__(self, ui: UiContext) -> None:
        self._ui = ui
        self._unsaved: dict[str, _Draft] = {}

    async def edit(self, path: str, line: int) -> None:
        ui = self._ui
        is_fresh = path not in self._unsaved
        draft = self._unsaved.pop(path, None) or _Draft(path, **await ui.call(schema.NOTE_SOURCE, file=path))
        editor = NoteEditor(one_line(os.path.basename(path)), draft.text, line, lambda: ui.jobs.run(save))
        draft.saved = editor.area.text if is_fresh else None
        save = partial(self._save, draft, editor)
        try:
            is_discarded = await ui.jobs.ask(editor)
        finally:
            if not ui.server.is_attached and editor.area.text != draft.saved:  # as when the terminal is lost
                _rescue(draft.path, editor.area.text)
        if not is_discarded:
            try:
                await save()
            except ZerotuiError as error:
                self._unsaved[path] = draft
                raise ZerotuiError(f"{error} Until you detach, e goes back to your text.") from None

    async def _save(self, draft: _Draft, editor: NoteEditor) -> None:
        draft.text = editor.area.text
        if draft.text == draft.saved:
            return
        saved = await self._ui.call(schema.SAVE_NOTE, file=draft.path, text=draft.text, version=draft.version)
        draft.version, draft.saved = saved["version"], draft.text
        if saved["beside"]:
            draft.path = os.path.join(os.path.dirname(draft.path), os.path.basename(saved["beside"]))
            name = one_line(os.path.basename(draft.path))
            said = f"The note changed as you edited it, so your text is saved beside it, as {name}."
            self._ui.complain(said, seconds=20)
        else:
            self._ui.notify("Saved.", timeout=1)
