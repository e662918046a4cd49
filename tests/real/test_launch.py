"""The real CLIs keep the user's own settings, resume in their own folders, and wait out long calls."""

import json
import shlex
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.support import needs
from tests.support.waiting import until, until_equal

pytestmark = pytest.mark.timeout(600)


def write(path: Path, settings: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(settings))


def line(command: str, **more: object) -> dict:
    return {"statusLine": {"type": "command", "command": command, **more}}


def commit(home) -> None:
    words = ["-c", "user.name=a", "-c", "user.email=a@b", "commit", "-q", "--allow-empty", "-m", "first"]
    subprocess.run([needs.program("git"), *words], cwd=home.folder, env=home.env, check=True)


def await_session(home) -> None:
    def sessions() -> list[str]:
        panes = json.loads((home.state / "layout.json").read_text())["panes"]
        return [(pane["conversation"] or {}).get("session") for pane in panes]

    until(lambda: all(sessions()))


def test_claude_has_the_users_settings_and_zerotuis_before_and_after_a_resume(home, clis):
    own_hook = {"hooks": [{"type": "command", "command": "echo $OWN_KEY >>stops"}]}
    write(home.folder / "mine.json", {"env": {"OWN_KEY": "private"}, "hooks": {"Stop": [own_hook]}})
    other = {"mcpServers": {"other": {"command": home.executable, "args": ["mcp"], "alwaysLoad": True}}}
    write(home.folder / "mcp.json", other)
    flags = ["--settings", "mine.json", "--mcp-config", "mcp.json", "--strict-mcp-config"]
    clis.launch("claude", "--", "claude", *flags)
    for count in (1, 2):
        if count == 2:
            await_session(home)
            clis.cut_power()
        assert home.json("ask", "claude", f"say {count}", patience=240)["source"] == "hook"
        until_equal((home.folder / "stops").read_text, "private\n" * count)
        assert all(f"mcp__{name}__ask" in clis.last_request("claude") for name in ("zerotui", "other"))
        assert "private" not in str(psutil.Process(home.pane("claude")["pid"]).cmdline())


def test_a_deny_rule_of_the_users_file_covers_what_it_does_without_zerotui(home, clis):
    write(home.folder / "real/mine.json", {"permissions": {"deny": ["Read(/keys/**)"]}})
    (home.folder / "link").mkdir()
    (home.folder / "link/mine.json").symlink_to("../real/mine.json")
    files = [home.folder / each / "keys/key" for each in ("real", "link", ".")]
    for file in files:
        write(file, "the-content")
    clis.launch("claude", "--name", "armed", "--", "claude", "--settings", "link/mine.json")
    clis.launch("claude", "--name", "plain", "--", "env", "claude", "--settings", "link/mine.json")

    def readable(name: str) -> list[bool]:
        prompts = [f"call Read {json.dumps({'file_path': str(file)})}" for file in files]
        return ["the-content" in home.run("ask", name, each, patience=240) for each in prompts]

    assert readable("armed") == readable("plain") != [True] * 3


@pytest.mark.parametrize("kind", ["codex", "opencode"])
def test_the_users_own_servers_stand_beside_zerotuis(kind, home, clis):
    command = ["sh", "-c", "touch other-started"]
    own = {"mcp": {"other": {"type": "local", "command": command}}}
    home.env["OPENCODE_CONFIG_CONTENT"] = json.dumps(own)
    table = f'mcp_servers={{other={{command="sh",args={json.dumps(command[1:])}}}}}'
    clis.launch(kind, "--", kind, *(["resume", "--last", "-c", table] if kind == "codex" else []))
    tool = "list" if kind == "codex" else "zerotui_list"
    until(lambda: "working" in home.run("ask", kind, f"call {tool} {{}}", patience=240), patience=120)
    assert (home.folder / "other-started").exists()


def test_the_status_line_is_the_same_with_and_without_zerotui(home, clis):
    write(home.root / ".claude/settings.local.json", line("echo from-home"))
    write(home.folder / ".claude/settings.json", line("echo from-top"))
    write(home.folder / "sub/.claude/settings.json", line("echo from-project", padding=4))
    write(home.folder / "sub/.claude/settings.local.json", line("echo from-sub"))
    write(home.folder / ".claude/settings.local.json", line("echo from-local $(grep -o context_window_size)"))
    rows = []
    for name, wrapper in (("armed", []), ("plain", ["env"])):
        clis.launch("claude", "--name", name, "--cwd", "sub", "--", *wrapper, "claude")
        rows.append(home.wait(name, " *from-.*").rstrip())
    assert rows == ["      from-local context_window_size"] * 2
    assert " status-line " in str(psutil.Process(home.pane("armed")["pid"]).cmdline())


def test_a_projects_status_line_waits_for_the_folder_to_be_trusted(home, clis):
    clis.configure(trusted=False)
    write(home.folder / ".claude/settings.json", line("touch ran; echo from-project"))
    clis.launch("claude")
    home.run("wait", "claude", "--until", "blocked", patience=240)
    home.run("wait", "claude", "--idle-ms", 2000)
    assert not (home.folder / "ran").exists()
    home.run("approve", "claude")
    home.wait("claude", "from-project")


@pytest.mark.parametrize("is_by_hand", [False, True], ids=["launched", "by hand"])
@pytest.mark.parametrize(
    ("command", "folder"),
    [
        ("gemini -w feat", "worktrees/feat"),
        ("claude -w feat --settings mine.json", "worktrees/feat"),
        ("claude -w feat --tmux", "worktrees/feat"),
        ("codex --no-daemon --worktree", "worktrees/"),
        ("codex --no-daemon -C sub", "project/sub"),
        ("opencode sub/deep/..", "project/sub"),
    ],
)
def test_a_conversation_resumes_in_its_own_folder(command, folder, is_by_hand, home, clis):
    kind = command.split()[0]
    if "--tmux" in command:
        needs.program("tmux")
        home.env["TMUX_TMPDIR"] = str(home.root)
        home.run("integrate", "install", kind)
        command += " 'say remember this'"  # no rule reads its screen inside tmux, so a message would wait
    commit(home)
    (home.folder / "sub/deep").mkdir(parents=True)
    write(home.folder / "mine.json", {})
    gemini = home.root / ".gemini/settings.json"
    write(gemini, json.loads(gemini.read_text()) | {"experimental": {"worktrees": True}})
    if is_by_hand:
        clis.check_isolation()
        home.run("send", home.shell(kind, "--size", "160x40"), command)
        until_equal(lambda: home.pane(kind)["agent"], kind)
    else:
        clis.launch(kind, "--size", "160x40", "--", *shlex.split(command))
    home.wait(kind, folder)
    if "--tmux" not in command:
        home.run("ask", kind, "say remember this", patience=240)
    until(lambda: "say remember this" in clis.prompts(kind))
    await_session(home)
    for _ in range(1 + is_by_hand):  # the second starts from the command that the first typed
        clis.cut_power()
        until_equal(lambda: home.pane(kind)["agent"], kind)
        assert home.run("ask", kind, "say again", patience=240) == "again"
        assert "remember this" in clis.last_request(kind)
        assert folder in home.run("read", kind)
        await_session(home)


@pytest.mark.parametrize(("every", "outcome"), [(1, "exit 0"), (600, "no response or progress")])
def test_progress_keeps_a_call_alive_past_claude_codes_idle_timeout(every, outcome, home, clis):
    home.set_deadlines(mcp_progress=every)
    home.env["CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT"] = "5000"
    # The entry has no timeout of its own, which would lift the idle one too.
    entry = {"command": str(home.state / "zerotui-connect"), "args": ["mcp"], "alwaysLoad": True}
    clis.launch("claude", "--", "claude", "--mcp-config", json.dumps({"mcpServers": {"zerotui": entry}}))
    home.run("ask", "claude", "say ready", patience=240)
    home.script("job", "sleep 70; echo exit 0; cat")
    assert outcome in home.run(
        "ask", "claude", 'call wait {"target": "job", "match": "exit 0"}', patience=240
    )
