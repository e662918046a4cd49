"""Drawing the real app from a real server, for a snapshot."""

import asyncio
import re
import time
from html import escape, unescape

from tests.support.waiting import PATIENCE
from zerotui.core.client import greet
from zerotui.features.assistant.ui import AiMode
from zerotui.features.notes.ui.dock_tab import NotesView
from zerotui.ui.app import ZerotuiApp


def matches_snapshot(home, snap_compare, monkeypatch, size, steps, sounds=()) -> bool:
    """Each step is some keys, and a text to wait for after them."""
    for name in ("NO_COLOR", "TMUX"):
        monkeypatch.delenv(name, raising=False)
    for name, value in home.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(time, "localtime", lambda *_: time.gmtime(0))
    monkeypatch.chdir(home.folder)
    app = ZerotuiApp(greet(), home.state / "themes")

    pictures: list[str] = []

    def shows(text: str) -> bool:
        views = app.ui.scene.views
        fitted = all(
            (view := views.get(p["pane"])) and view.frame["size"] == p["box"][2:]
            for p in app.ui.scene.state["placements"]
        )
        is_idle = app.router.idle and not app.ui.part(AiMode).is_busy
        is_idle = is_idle and app.ui.part(NotesView).is_current.is_set()
        if not (app.ui.server.is_attached and is_idle and fitted):
            return False  # a picture is slow to take, and would hold up the keys that still wait
        picture = app.export_screenshot(simplify=True).replace("&#160;", " ")
        # Widgets that change together can be laid out a frame apart.
        is_steady = pictures[-2:] == [picture, picture]
        pictures.append(picture)
        return is_steady and escape(text) in picture

    async def prepare(pilot):
        async with asyncio.timeout(PATIENCE):
            for typed, awaited in steps:
                pictures.clear()
                app.receive_input(typed.encode())
                while not shows(awaited):
                    await pilot.pause(0.02)
                for event in sounds:
                    app.sync.show_event(event)

    try:
        return snap_compare(app, terminal_size=size, run_before=prepare)
    finally:  # for the log of a failure, which may be read where the report is not
        print(*map(_words_in, pictures[-1:]))


def _words_in(picture: str) -> str:
    return unescape("".join(re.findall(r"<text [^>]*clip-path[^>]*>([^<]*)", picture)))
