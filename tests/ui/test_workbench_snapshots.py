"""The workbench's screens, on a real repository. Accept a change with --snapshot-update."""

import datetime
import json

import pytest

from tests.support import usage
from tests.support.repo import APP
from tests.support.snapshots import matches_snapshot
from zerotui.features.automations import ui as automations
from zerotui.features.costs.ui import report as cost
from zerotui.features.plans import ui as plans
from zerotui.ui.screens import inbox

pytestmark = pytest.mark.long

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
TASKS = {"plan": [], "api": ["plan"], "화면": ["plan"], "ship": ["api", "화면"]}
SCREENS = {
    "worktrees": ("dark", "\x02G", "has also changed"),
    "sidebar": ("light", "", "≠1"),
    "review": ("dark", "\x02Dn", "[b]Why?"),
    "graph": ("dark", "\x02O\r", "╰"),
    "automations": ("terminal", "\x02@", "Asia/Seoul"),
    "cost": ("dark", "\x02$tttt", "in all"),
    "notes": ("dark", "\x02Nzj", "Ship"),
    "pencil": ("light", "\x02Nzn", "Sign in"),
    "plan": ("dark", "\x02P\r", "irreversible"),
    "plans": ("light", "\x02P", "undone"),
    "memory": ("dark", "\x02k", "runtime_validated"),
    "conflict": ("light", "\x02i", "keep both"),
    "settings": ("light", "\x02S\t", "match the terminal"),
}


class Midsummer(datetime.date):
    @classmethod
    def today(cls):
        return cls(2020, 6, 21)


@pytest.mark.parametrize("screen", SCREENS)
def test_screen(screen, home, repo, snap_compare, monkeypatch):
    theme, keys, landmark = SCREENS[screen]
    home.env["TZ"] = "UTC"
    home.configure(f'theme = "{theme}"\nnotify = []')
    repo.commit({"README.md": NOTE, "login.pen": json.dumps({"children": [FRAME]}), "logo.png": b"\0\1"})
    home.script("coder", r"printf 'Ready\e]7501;state=idle\a'; exec sleep 300", "--focus")
    home.wait("coder", "Ready")
    repo.write(
        {"logo.png": b"\0\2", "app.py": APP.replace("line 4\n", "line 4 of 30\n").replace("line 7\n", "")}
    )
    repo.write({"README.md": NOTE + "- Refunds\n", "src/new.py": "new = True\n"})
    if screen in ("worktrees", "sidebar"):
        with home.listen() as raw:
            for name, file in {"feat/a-longer-name": "other.py", "fix-login": "app.py"}.items():
                repo.at(home.run("worktree", "add", name, "--", "cat")).write({file: "changed"})
            raw.next_event("overlap-found")  # found after the UI attaches, it would add a toast
    if screen == "review":
        home.run("review", "comment", "app.py:4", "[b]Why? 이유가 뭐죠")
    if screen == "graph":
        tasks = [{"key": key, "prompt": f"Do the {key}.", "deps": deps} for key, deps in TASKS.items()]
        (home.root / "release.json").write_text(json.dumps({"tasks": tasks}))
        home.run("orchestrate", "create", "../release.json")
    if screen == "automations":
        home.run("automation", "create", "weekdays 09:00", "coder", "Sum up yesterday", "--tz", "Asia/Seoul")
        home.run("automation", "pause", home.run("automation", "create", "hourly", "AI", "Is anyone stuck?"))
        monkeypatch.setattr(automations, "duration", lambda _: "5h")
        monkeypatch.setattr(automations, "_clock", lambda _: "2020-06-22 09:00")
    if screen.startswith("plan"):
        steps = [{"move": "logo.png", "to": "logo-old.png"}, {"edit": "app.py", "old": "of 30", "new": "[/]"}]
        (home.root / "tidy up.json").write_text(json.dumps({"steps": [*steps, {"run": "true"}]}))
        (home.root / "rename.json").write_text(json.dumps({"steps": steps[:1]}))
        home.run("plan", "apply", "p1", "--digest", home.json("plan", "create", "../rename.json")["digest"])
        home.run("plan", "undo", "p1", "--yes")
        home.run("plan", "create", "../tidy up.json")
        monkeypatch.setattr(plans, "duration", lambda _: "2m")
    if screen in ("memory", "conflict"):
        home.run("memory", "seed")
        home.run(
            "memory", "add", "[b]The tests need Postgres on port 5432", "--scope", "global", "--tags", "db"
        )
        home.run("memory", "propose", "The tests need Postgres on port 5433", "--why", "compose.yml 참고")
        home.run("memory", "edit", "k9", "--scope", "global")
        monkeypatch.setattr(inbox, "duration", lambda _: "2m")
    if screen == "cost":
        for day in range(1, 22):
            tokens = {"input_tokens": 9000 * day, "output_tokens": day * 7 % 11 * 40_000}
            line = usage.claude_reply(
                day, f"2020-06-{day:02}T12:00Z", "claude-opus-5" if day % 5 else "new", **tokens
            )
            usage.put(home.root / usage.PLACES["claude"], line)
        monkeypatch.setattr(cost, "date", Midsummer)
    steps = [("", "±4"), (keys, landmark), *[("j", "@@")] * (screen == "plan")]
    assert matches_snapshot(home, snap_compare, monkeypatch, (80, 24), steps)
