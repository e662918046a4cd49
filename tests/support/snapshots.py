"""These helpers draw the real app from a real server. Accept a change with --snapshot-update."""

import asyncio
import json
import re
import time
from html import escape, unescape

from tests.support.git_repo import APP
from tests.support.waiting import PATIENCE
from zerotui.protocol.client import greet
from zerotui.ui.app import ZerotuiApp

NOTE = (
    "# Checkout\n\n```mermaid\ngraph LR\nCart --> Pay --> Ship\n```\n\n- Take **cards** and `iban`\n- 환불\n"
)
BUTTON = {"type": "frame", "fill": "#00f", "cornerRadius": 8, "padding": 20, "layout": "horizontal"}
FRAME = {
    "type": "frame",
    "name": "Login",
    "width": 420,
    "height": 260,
    "layout": "vertical",
    "padding": 30,
    "gap": 30,
}
FRAME["children"] = [
    {"type": "text", "content": "Welcome back"},
    BUTTON | {"children": [{"type": "text", "content": "Sign in"}]},
]


def open_changed_repo(home, repo, theme):
    """Show an idle agent in a repository with four changed files, among them a note and a drawing."""
    home.env["TZ"] = "UTC"
    home.configure(f'theme = "{theme}"\nnotify = []')
    repo.commit({"README.md": NOTE, "login.pen": json.dumps({"children": [FRAME]}), "logo.png": b"\0\1"})
    home.script("coder", r"printf 'Ready\e]7501;state=idle\a'; exec sleep 300", "--focus")
    home.wait("coder", "Ready")
    repo.write(
        {"logo.png": b"\0\2", "app.py": APP.replace("line 4\n", "line 4 of 30\n").replace("line 7\n", "")}
    )
    repo.write({"README.md": NOTE + "- Refunds\n", "src/new.py": "new = True\n"})


def repo_matches_snapshot(home, snap_compare, monkeypatch, *steps) -> bool:
    """Take the steps once the sidebar has counted the changes that ``open_changed_repo`` made."""
    return matches_snapshot(home, snap_compare, monkeypatch, (80, 24), [("", "±4"), *steps])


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
        is_busy = any(mode.is_busy for mode in app.main.query("DockMode"))
        is_loading = not all(notes.is_current.is_set() for notes in app.main.query("NotesView"))
        is_idle = app.router.idle and not (is_busy or is_loading)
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
