"""An agent gets zerotui's settings at launch beside the user's own, and Claude's status line is chained."""

import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support import needs
from tests.support.waiting import PATIENCE, until, until_equal
from zerotui.agents.cli_config import launch_settings
from zerotui.agents.cli_config.command_words import values_of
from zerotui.agents.profile_loader import load_profiles
from zerotui.errors import ZerotuiError
from zerotui.platform import server_address
from zerotui.platform.paths import Paths
from zerotui.text import json_edit

SECRET = "sk-not-for-command-lines"
OWN_HOOK = {"hooks": [{"type": "command", "command": "mine"}]}
OWN = {"env": {"KEY": SECRET}, "hooks": {"Stop": [OWN_HOOK]}, "permissions": {"allow": ["Bash(ls)"]}}


def write(path: Path, settings: object) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(settings))
    return path


def line(command: str, **more: object) -> dict:
    return {"statusLine": {"type": "command", "command": command, **more}}


def launched(root: Path, *words: str, folder: str = "project") -> list[str]:
    (root / folder).mkdir(exist_ok=True)
    profile = load_profiles(root)[0][words[0]]
    environment = {"HOME": str(root), "ZEROTUI_PANE": "z1"}
    return launch_settings.add_flags(
        profile, Paths(root, root, root), [*words], str(root / folder), environment
    )


def settings_in(words: list[str]) -> dict:
    value = [*values_of("--settings", words)][-1].value
    return json.loads(value if value.startswith("{") else Path(value).read_text())


def chained_to(root: Path, *words: str, **options: str) -> str | None:
    found = settings_in(launched(root, "claude", *words, **options)).get("statusLine")
    if found is None:
        return None
    assert " status-line " in found["command"]
    return json.loads(Path(found["command"].split()[-1]).read_text())["statusLine"]["command"]


@pytest.mark.parametrize("value", ["mine.json", json.dumps(OWN)], ids=["file", "inline"])
@pytest.mark.parametrize("gap", ["=", "\0"], ids=["equals", "space"])
def test_the_users_settings_and_zerotuis_both_apply(tmp_path, value, gap):
    write(tmp_path / "project" / "mine.json", OWN)
    words = launched(tmp_path, "claude", "--settings=old.json", *f"--settings{gap}{value}".split("\0"), "go")
    settings = settings_in(words)
    assert (settings["env"], settings["permissions"]["allow"]) == (OWN["env"], ["Bash(ls)", "mcp__zerotui"])
    theirs, ours = settings["hooks"]["Stop"]
    assert (theirs, [ours], words[-1]) == (OWN_HOOK, settings["hooks"]["SessionStart"], "go")
    assert (SECRET in str(words)) == (SECRET in value)


def test_a_prompt_that_looks_like_the_flag_is_left_alone(tmp_path):
    words = launched(tmp_path, "claude", "--", "--settings=x")
    assert (words[-2:], "hooks" in settings_in(words)) == (["--", "--settings=x"], True)


def test_rules_that_start_from_the_files_folder_keep_their_meaning(tmp_path):
    same = ["Read(//etc/**)", "Read(./.env)", "Read(~/x)", "Bash(/bin/rm *)"]
    sandbox = {"filesystem": {"denyRead": ["./keys", "~/keys", "/keys"]}}
    write(tmp_path / "a[1]/s.json", {"permissions": {"deny": ["Edit(/keys/**)", *same]}, "sandbox": sandbox})
    (tmp_path / "link.json").symlink_to("a[1]/s.json")
    settings = settings_in(launched(tmp_path, "claude", "--settings", "../link.json"))
    assert settings["permissions"]["deny"] == [rf"Edit(/{tmp_path}/a\[1\]/keys/**)", *same]
    assert settings["sandbox"]["filesystem"]["denyRead"] == [f"{tmp_path}/a[1]/keys", "~/keys", "/keys"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (None, "Cannot read"),
        (f'{{"key": "{SECRET}",', "not valid JSON.*line 1"),
        ("[]", "JSON object"),
        ('{"hooks": {"Stop": {}}}', "wrong 'Stop'. Make it a list"),
    ],
)
def test_a_missing_or_broken_file_is_named_and_never_quoted(tmp_path, text, complaint):
    if text:
        (tmp_path / "mine.json").write_text(text)
    with pytest.raises(ZerotuiError, match=complaint) as caught:
        launched(tmp_path, "claude", "--settings", "../mine.json")
    assert "mine.json" in str(caught.value)
    assert SECRET not in str(caught.value)


@pytest.mark.parametrize(
    "own", [["-c", "mcp_servers={}"], ["--config=mcp_servers = {}"], ["-cmcp_servers={}"]]
)
def test_codexs_overrides_follow_one_that_sets_the_whole_table(tmp_path, own):
    single = ["-c", "mcp_servers.zerotui.enabled=false"]
    words = launched(tmp_path, "codex", "resume", *own, *single)
    assert (words[: 2 + len(own)], words[-2:]) == (["codex", "resume", *own], single)
    assert 'mcp_servers.zerotui.args=["mcp"]' in words


def test_opencodes_variable_holds_the_users_settings_and_this_homes_server(tmp_path):
    def given(text: str, home: str = "/here") -> str:
        environment = {"OPENCODE_CONFIG_CONTENT": text}
        profile = load_profiles(tmp_path)[0]["opencode"]
        added = launch_settings.variables_for(profile, Path(home, "zerotui-connect"), environment)
        return (environment | added)["OPENCODE_CONFIG_CONTENT"]

    own = '{"model": "{env:MODEL}", // mine\n"mcp": {"other": {"type": "remote"}},}'
    for text in (own, given(own), given(own, home="/elsewhere")):
        settings = json_edit.parse(given(text)).value
        assert (settings["model"], list(settings["mcp"])) == ("{env:MODEL}", ["other", "zerotui"])
        assert settings["mcp"]["zerotui"]["command"] == ["/here/zerotui-connect", "mcp"]
    assert "zerotui" in given("")
    for kept in ('{"mcp": {"zerotui": {"enabled": false}}}', "{broken"):
        assert given(kept) == kept


def install_sleeper(home) -> Path:
    program = home.root / "claude"
    program.write_text(f"#!{sys.executable}\nimport sys\nprint('up', flush=True)\nsys.stdin.read()")
    program.chmod(0o700)
    return program


def test_a_settings_files_content_stays_private_and_goes_with_its_agent(home):
    write(home.folder / "mine.json", OWN | line(f"echo {SECRET}"))
    command = ["new", "--agent", "claude", "--", install_sleeper(home), "--settings"]
    assert "nothing.json" in home.fails(1, *command, "nothing.json")
    pane = home.run(*command, "mine.json", umask=0)

    def copies() -> list[Path]:
        return [
            each for each in home.state.rglob("*") if each.is_file() and SECRET.encode() in each.read_bytes()
        ]

    for step in ("restart", "stop"):
        home.run("server", step)
        words = psutil.Process(home.pane(pane)["pid"]).cmdline()
        assert SECRET not in str(words)
        assert (settings_in(words)["env"], len(settings_in(words)["hooks"]["Stop"])) == (OWN["env"], 2)
        assert {(each.parent.name, each.stat().st_mode & 0o777) for each in copies()} == {("launch", 0o600)}
    home.run("close", pane)
    until_equal(copies, [])


def test_a_user_with_no_status_line_gets_none(tmp_path):
    write(tmp_path / ".claude/settings.json", {"statusLine": "wrong"})
    assert chained_to(tmp_path) is None


def test_the_status_line_that_claude_code_would_choose_is_chained(tmp_path):
    write(tmp_path / ".claude/settings.json", line("user", padding=2))
    assert chained_to(tmp_path) == "user"
    write(tmp_path / "project/.claude/settings.json", line("project"))
    assert chained_to(tmp_path) == "project"
    write(tmp_path / "project/.claude/settings.local.json", line("local"))
    assert chained_to(tmp_path) == "local"
    assert chained_to(tmp_path, "--settings", json.dumps(line("flag"))) == "flag"
    assert settings_in(launched(tmp_path, "claude"))["statusLine"]["padding"] == 2
    assert chained_to(tmp_path, "--setting-sources", "project,user") == "project"
    for flag in ("--setting-sources=", "--restricted", "--bare", "--safe-mode"):
        assert chained_to(tmp_path, flag) is None
    (tmp_path / "project/.claude/settings.local.json").write_text("{broken")
    assert chained_to(tmp_path) == "project"


def test_the_main_checkouts_local_status_line_serves_its_subfolders_and_worktrees(tmp_path):
    write(tmp_path / "project/.claude/settings.local.json", line("local"))
    git = [needs.program("git"), "-C", tmp_path / "project", "-c", "user.name=a", "-c", "user.email=a@b"]
    for words in ("init", "commit --allow-empty -m first", "worktree add ../other"):
        subprocess.run([*git, *words.split()], check=True, capture_output=True, env={"HOME": str(tmp_path)})
    assert [chained_to(tmp_path, folder=each) for each in ("project/sub", "other")] == ["local"] * 2


@pytest.mark.parametrize("size", [10, 300_000])
def test_the_users_status_line_gets_its_input_and_keeps_its_status_with_no_server(home, size):
    file = write(home.root / "settings.json", line("cat; yes | head -1; exit 3"))
    given = json.dumps({"text": "한" * size}, ensure_ascii=False)
    done = home.attempt("status-line", file, stdin=given.encode())
    assert (done.returncode, done.stdout, done.stderr) == (3, given + "y\n", "")
    for text in ("{broken", '{"a": "', "{}"):
        file.write_text(text)
        assert home.run("status-line", file, stdin=given.encode()) == ""
    assert not home.state.exists()


def test_a_suspended_server_does_not_hold_up_the_users_status_line(home):
    home.run("server", "start")
    server = home.json("status")["pid"]
    file = write(home.root / "settings.json", line("echo mine"))
    before = len(home.processes())
    os.kill(server, signal.SIGSTOP)
    try:
        assert home.run("status-line", file, stdin=b"{}") == "mine"
        assert len(home.processes()) > before  # the forwarder still waits
    finally:
        os.kill(server, signal.SIGCONT)


def test_the_status_lines_input_goes_to_the_hook_verb_as_an_event(home, monkeypatch):
    monkeypatch.setattr(os, "environ", home.env)
    path = Path(server_address.socket_path())
    path.parent.mkdir(mode=0o700, parents=True)
    file = write(home.root / "settings.json", line("echo mine"))
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        listener.listen()
        listener.settimeout(PATIENCE)
        assert home.run("status-line", file, stdin=b'{"model": {"id": "m"}}\n') == "mine"
        with listener.accept()[0] as connection, connection.makefile("rb") as lines:
            assert json.loads(next(lines))["argv"] == ["hook"]
            connection.sendall(b"i0\n")
            event = json.loads(json.loads(next(lines))["text"])
    assert event == {"model": {"id": "m"}, "hook_event_name": "StatusLine"}
    until(lambda: not home.processes())
