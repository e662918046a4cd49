"""These tests drive the settings screen through the real UI."""

import tomllib

import pytest

pytestmark = pytest.mark.long

CLEAR = "\x05\x15"


def test_settings_of_every_kind_are_changed_and_comments_kept(home, attach):
    home.configure('# top\nmouse = true # beside\nmax_hops = 3 # few\n\n[cli.dev] # mine\ncommand = "make"\n')
    ui = attach()
    ui.command("S")
    ui.see("zerotui on PATH")
    ui.type("\r")
    ui.see("Add ")
    assert (home.root / ".local/bin/zerotui").resolve().samefile(home.executable)
    ui.type(f"/history_l\r\r{CLEAR}lots\r")
    ui.see("valid integer")
    steps = [
        f"{CLEAR}500\r",
        "/ime_cursor\r\r",
        "/voice_recog\r\rvosk\r",
        "/llm_model\r\r4.5\r",
        "/auto_approve\r\r'git status' ls\r",
        "/keys.zoom\r\rZ f5\r",
        "/max_hops\rx",
        "/macros\r\rv1.2\rone\\ntwo\r",
        "/cli\r\ropus\rclaude --model 'a b'\r\ragent\r",
        "/prices\r\rmy.model\r1\r2.5\r",
        "/prices\rj\rcache_read\r0.1\r",
        "/theme\r\rlight\r",
    ]
    ui.type("".join(steps))
    ui.see("● theme")
    text = (home.state / "config.toml").read_text()
    assert all(comment in text for comment in ("# top", "true # beside", "# few", "[cli.dev] # mine"))
    assert tomllib.loads(text) == {
        "mouse": True,
        "history_lines": 500,
        "ime_cursor": True,
        "voice_recognizer": "vosk",
        "llm_model": "4.5",
        "auto_approve": ["git status", "ls"],
        "theme": "light",
        "keys": {"zoom": ["Z", "f5"]},
        "macros": {"v1.2": "one\ntwo"},
        "cli": {"dev": {"command": "make"}, "opus": {"command": ["claude", "--model", "a b"], "agent": True}},
        "prices": {"my.model": {"input": 1, "output": 2.5, "cache_read": 0.1}},
    }
