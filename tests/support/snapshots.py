"""These helpers draw the real app from a real server. Accept a change with --snapshot-update."""

import asyncio
import json
import re
import time
from html import escape, unescape

from pytest_textual_snapshot import normalize_svg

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


class Screenshots:
    """Screenshots of the app, which are compared with the picture that is stored for one test."""

    def __init__(self, home, snap_compare, monkeypatch, request):
        self._home = home
        self._compare = snap_compare
        self._monkeypatch = monkeypatch
        self._taken: list[str] = []
        stored = request.path.parent / "__snapshots__" / request.path.stem / f"{request.node.name}.svg"
        is_replaced = request.config.getoption("--snapshot-update") or not stored.exists()
        self._expected = None if is_replaced else normalize_svg(stored.read_text(encoding="utf-8"))

    def match_in_repo(self, *steps) -> bool:
        """Take the steps once the sidebar has counted the changes that ``open_changed_repo`` made."""
        return self.match((80, 24), [("", "±4"), *steps])

    def match(self, size, steps, sounds=()) -> bool:
        """Each step is some keys, and a text to wait for after them."""
        app = self._make_app()

        async def prepare(pilot):
            async with asyncio.timeout(PATIENCE):
                for typed, awaited in steps:
                    self._taken.clear()
                    app.receive_input(typed.encode())
                    while not self._shows(app, awaited):
                        await pilot.pause(0.02)
                    for event in sounds:
                        app.sync.show_event(event)
            # Part of a screen can load after the awaited text. The comparison reports what never came.
            deadline = time.monotonic() + PATIENCE
            while self._expected and self._take(app) != self._expected and time.monotonic() < deadline:
                await pilot.pause(0.05)

        try:
            return self._compare(app, terminal_size=size, run_before=prepare)
        finally:  # for the log of a failure, which may be read where the report is not
            print(*map(_words_in, self._taken[-1:]))

    def _make_app(self) -> ZerotuiApp:
        for name in ("NO_COLOR", "TMUX"):
            self._monkeypatch.delenv(name, raising=False)
        for name, value in self._home.env.items():
            self._monkeypatch.setenv(name, value)
        self._monkeypatch.setattr(time, "localtime", lambda *_: time.gmtime(0))
        self._monkeypatch.chdir(self._home.folder)
        return ZerotuiApp(greet(), self._home.state / "themes")

    def _take(self, app: ZerotuiApp) -> str:
        self._taken.append(normalize_svg(app.export_screenshot(title=app.title, simplify=True)))
        return self._taken[-1]

    def _shows(self, app: ZerotuiApp, text: str) -> bool:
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
        picture = self._take(app)
        # Widgets that change together can be laid out a frame apart.
        is_steady = self._taken[-3:] == [picture] * 3
        return is_steady and escape(text) in picture.replace("&#160;", " ")


def _words_in(picture: str) -> str:
    return unescape("".join(re.findall(r"<text [^>]*clip-path[^>]*>([^<]*)", picture)))
