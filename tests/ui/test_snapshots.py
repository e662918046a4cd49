"""These tests compare how the UI draws the main screens. Accept a change with --snapshot-update."""

import pytest

from zerotui.ui.screens import inbox

DIFF = r"\e[1mReviewing\e[m src/api.py\n\e[32m+ return user\e[m\n\e[31m- return None\e[m\n빌드 확인 ✔\n"
AGENTS = {
    "asker": ("blocked", r"Run the migration on staging?\n> 1. Yes\n  2. No"),
    "coder": ("working", ""),
    "writer": ("done", ""),
}
VOICE = {"mode": "on", "microphone": "hearing", "target": "review", "recognizing": True, "speaking": False}
# Real sound never looks the same twice.
SOUNDS = (
    {"event": "voice-changed", **VOICE, "partial": "now run the [b]tests"},
    {"event": "voice-level", "level": 0.75},
    {"event": "music-changed", "source": "system", "problem": ""},
    {"event": "music-heard", "labels": [{"label": "Music", "score": 0.93}, {"label": "Piano", "score": 0.4}]},
    {"event": "music-spectrum", "bands": [-3 - abs(band - 20) for band in range(64)]},
)

SCREENS = {
    "dark": ("dark", (80, 24), "", "Reviewing"),
    "light": ("light", (80, 24), "", "Reviewing"),
    "terminal": ("terminal", (80, 24), "", "Reviewing"),
    "large": ("dark", (200, 50), "", "Reviewing"),
    "narrow": ("dark", (45, 20), "", "Reviewing"),
    "hint": ("dark", (80, 24), "\x02", "copy mode"),
    "help": ("dark", (80, 24), "\x02?", "twice"),
    "palette": ("light", (80, 24), "\x02:spl", "it right"),
    "confirm": ("dark", (80, 24), "\x02x", "will end"),
    "copy": ("dark", (80, 24), "\x02/return\rv$", "quit"),
    "dock": ("dark", (100, 30), "\x02a@tests again\r", "you →"),
    "ai": ("light", (80, 24), '\x02B{"tool": "read", "args": {"pane": "tests"}}\r', "</text>"),
    "no-model": ("dark", (80, 24), "\x02B", "→ no model"),
    "sound": ("dark", (80, 24), "\x02M", "93%"),
    "inbox": ("dark", (80, 24), "\x02i", "esc close"),
    "skills": ("light", (80, 24), "\x02a/", "macro"),
    "exited": ("dark", (80, 24), "\x022", "closes"),
    "empty": ("dark", (80, 24), "\x02wdocs\r", "open a shell"),
}


@pytest.mark.parametrize("screen", SCREENS)
def test_screen(screen, home, screenshots, monkeypatch):
    theme, size, keys, landmark = SCREENS[screen]
    home.configure(f'theme = "{theme}"\nmacros.ship = "Run the tests, then commit."')
    home.script("review", f"printf '{DIFF}'; exec cat", "--focus")
    home.script(
        "tests", "stty -echo -icanon; echo 12 passed; exec sleep 300", "--split", "right", "--of", "review"
    )
    home.run("wait", home.script("lint", "echo 1 error; exit 1"), "--exit")
    home.wait("review", "빌드")
    home.wait("tests", "passed")
    (home.root / "docs").mkdir()
    home.run("workspace", "add", "../docs")
    if screen == "ai":
        home.run("config", "set", "llm_model", "echo")
    if screen == "dock":
        home.run("bot-chat", "Two tests cover the change.\nReady to merge.", "--from", "review")
    if screen in ("inbox", "skills"):
        for name, (state, rows) in AGENTS.items():
            home.script(name, f"printf '{rows}\\e]7501;state={state}\\a'; exec sleep 300")
            home.run("wait", name, "--until", state)
        home.run("send", "coder", "next")
        monkeypatch.setattr(inbox, "duration", lambda _: "2m")
    steps = [("", "Reviewing"), (keys, landmark)]
    assert screenshots.match(size, steps, SOUNDS * (screen == "sound"))
