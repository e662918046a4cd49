"""Profiles and CLI definitions say what starts, and with which flags."""

import tomllib

import pytest

from tests.support.waiting import until
from zerotui.agents.profile_loader import load_profiles


def write_profile(home, name: str, content: str | bytes) -> None:
    (home.state / "profiles").mkdir(parents=True, exist_ok=True)
    (home.state / "profiles" / name).write_bytes(content.encode() if isinstance(content, str) else content)


def test_built_in_definitions_say_how_to_install_and_cannot_be_deleted(home):
    home.configure('[cli.codex]\ncommand = "codex --model small"\n[cli.aider]\ncommand = ""')
    write_profile(home, "netclaw.toml", "command = []")
    found = {cli["name"]: cli for cli in home.json("clis")}
    assert set(found) == {"shell", "assistant", "claude", "codex", "gemini", "opencode", "aider", "netclaw"}
    assert all(
        cli["agent"] and cli["install"] and not cli["installed"]
        for name, cli in found.items()
        if name not in ("shell", "assistant")
    )
    assert "zerotui install gemini" in home.fails(1, "new", "--agent", "gemini")


def test_codex_gets_its_flags_however_it_is_defined_and_a_wrapper_gets_none(home):
    home.configure('[cli.small]\ncommand = "codex --model small"\nagent = true')
    program = home.root / "codex"
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$@"')
    program.chmod(0o700)
    home.env["PATH"] += f":{home.root}"

    def arguments(*words: str) -> list[str]:
        home.run("wait", pane := home.run("new", "--size", "300x30", *words), "--exit")
        return home.run("read", pane, "--all").split("\n")

    for kind in ("codex", "small"):
        given = arguments("--agent", kind)
        assert given.count("--no-daemon") == 1
        settings = tomllib.loads("\n".join(word for word in given if "=" in word))
        assert settings["mcp_servers"]["zerotui"]["args"] == ["mcp"]
    assert home.pane("small")["command"] == ["codex", "--model", "small"]
    assert arguments("--agent", "codex", "--", "echo", "only") == ["only"]


def test_a_users_profile_adds_an_agent(home):
    profile = r"""
        Command = ["sh", "-c", "while printf 'ready: ' && read x; do echo BUSY; sleep 1; echo got $x; done"]
        startup-seconds = 0
        [Box]
        pattern = '^ready: ?(?P<text>.*)\Z'
        means_idle = true
        [[Rules]]
        State = "working"
        screen = 'BUSY\Z'
    """
    write_profile(home, "Mine.TOML", b"\xef\xbb\xbf" + profile.replace("\n", "\r\n").encode())
    home.run("new", "--agent", "MINE")
    assert home.run("ask", "mine", "this") == "BUSY\ngot this"


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (
            'install = "x"\nproceses = ["x"]',
            "line 2: proceses: not a key of a profile. Did you mean 'processes'?",
        ),
        ('[[rules]]\nstate = "idle"\nscreen = "("', "line 3: rules.screen: it is not a regular expression"),
        ('[[rules]]\nstate = "idle"', "needs a title or a screen"),
        ('box.pattern = "x"', "(?P<text>...)"),
        ('extends = "cladue"', "Did you mean 'claude'?"),
        ("rules = 3", "rules: Input should be a valid list"),
        ("command = ", "not valid TOML"),
    ],
)
def test_a_wrong_profile_is_named_and_the_built_in_one_stays(content, complaint, tmp_path):
    (tmp_path / "claude.toml").write_text(content)
    profiles, (problem,) = load_profiles(tmp_path)
    assert complaint in problem
    assert profiles["claude"].processes == ["claude"]


def test_a_slow_pattern_cannot_stall_the_server(home):
    write_profile(home, "generic.toml", "[[rules]]\nstate = 'idle'\nscreen = '(a|aa)+\\d'")
    home.logger("agent", "a" * 80, "--agent", "generic")
    assert home.json("explain", "agent")["state"] == "unknown"
    until(lambda: "too long to match" in (home.state / "server.log").read_text())


def test_a_transcripts_format_is_one_of_the_built_in_clis(tmp_path):
    (tmp_path / "mine.toml").write_text('[transcript]\nformat = "aider"\nfiles = "*"')
    _, (problem,) = load_profiles(tmp_path)
    assert "Input should be 'claude', 'codex', 'gemini' or 'opencode'" in problem


def test_install_runs_a_definitions_command_in_a_new_pane(home):
    home.configure('[cli.mine]\ncommand = "mine"\ninstall = "echo $((6*7))"')
    pane = home.run("install", "mine")
    until(lambda: "42" in home.run("read", pane))
    assert [each["name"] for each in home.json("ls")] == ["install mine"]
