"""A pane inherits from its caller, from the agent that opens it, and from its earlier run."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support import fakes, patches
from tests.support.home import Home
from tests.support.waiting import until, until_equal

pytestmark = [pytest.mark.long, pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")]

TRAITS = (
    "umask; cat /proc/self/limits /proc/self/oom_score_adj /proc/self/personality; nice; ionice; "
    "chrt -p $$ | cut -d: -f2; grep -E '^(Sig(Ign|Blk)|Cpus_allowed|NoNewPrivs):' /proc/self/status"
)
UNUSUAL = (
    "umask 077; ulimit -n 300; ulimit -Sn 200; ulimit -Ss 4096; ulimit -St 900; "
    "echo 321 > /proc/self/oom_score_adj; exec nice -n 5 ionice -c 3 chrt -b 0 setarch -R setpriv --nnp "
    "taskset -c $(grep Cpus_allowed_list /proc/self/status | grep -oE '[0-9]+$') "
    "env --ignore-signal=USR1,HUP --block-signal=USR2"
)
# As Gemini CLI's shell tool does.
AS_A_TOOL = "env -u API_KEY GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0="


def under(home: Home, setup: str, *command: object) -> subprocess.CompletedProcess[str]:
    """Run a command after a line of bash that ends in ``exec`` or in a program that runs another."""
    words = ["bash", "-c", f'{setup} "$@"', "bash", *map(str, command)]
    return subprocess.run(words, env=home.env, cwd=home.folder, capture_output=True, text=True, check=True)


def reporting(file: Path, script: str) -> list[str]:
    return ["bash", "-c", f"({script}) > {file}.new; mv {file}.new {file}"]


def report(file: Path) -> str:
    until(file.exists)
    text = file.read_text()
    file.unlink()
    return text


def variables_of(home: Home, pane: str) -> dict[str, str]:
    return psutil.Process(home.pane(pane)["pid"]).environ()


def mode_of(path: Path) -> int:
    return path.stat().st_mode & 0o777


def test_a_pane_has_its_callers_umask_and_limit_on_files(home):
    home.state.mkdir()
    under(home, "umask 000; ulimit -Sn 4000; exec", home.executable, "server", "start")
    command = reporting(file := home.root / "made", "ulimit -n")
    under(home, "umask 077; ulimit -Sn 200; exec", home.executable, "new", "--", *command)
    until(file.exists)
    assert (mode_of(file), report(file)) == (0o600, "200\n")
    assert [path for path in home.state.rglob("*") if path.is_symlink() or mode_of(path) & 0o077] == []


@pytest.mark.parametrize("keeper", ["current", "from before traits"])
def test_a_new_or_rerun_pane_starts_as_its_callers_own_child_would(home, keeper):
    if keeper != "current":
        home.inject(patches.drop_traits_from_messages, into="zerotui.terminal.keeper")
    under(home, "umask 000; exec nohup", home.executable, "server", "start")
    command = reporting(file := home.root / "traits", TRAITS)
    expected = []
    for setup, words in (("exec", ["new", "--", *command]), (UNUSUAL, ["rerun", "z1"])):
        under(home, setup, *command)
        expected.append(report(file))
        under(home, setup, home.executable, *words)
        assert report(file) == expected[-1]
        assert home.run("wait", "z1", "--exit") == "0"
    assert expected[0] != expected[1]


def test_the_keyboards_signals_work_whatever_the_callers_shell_ignored(home):
    under(home, "trap '' INT TSTP; exec", home.executable, "new", "--", "sleep", 300)
    home.run("key", "z1", "ctrl+c")
    assert home.attempt("wait", "z1", "--exit").stdout == "130\n"


def test_a_low_hard_limit_or_priority_of_the_server_does_not_stop_a_pane(home):
    unprivileged = "setpriv --bounding-set=-sys_resource,-sys_nice" if os.getuid() == 0 else ""
    under(home, f"ulimit -n 400; exec nice -n 19 {unprivileged}", home.executable, "server", "start")
    command = reporting(file := home.root / "traits", "umask; ulimit -Sn; ulimit -Hn")
    under(home, "umask 027; ulimit -Sn 500; exec", home.executable, "new", "--", *command)
    assert report(file).split() == ["0027", "400", "400"]


def test_panes_of_a_ui_and_worktrees_have_the_callers_umask(home, repo, attach):
    home.run("server", "start", umask=0)
    before = os.umask(0o027)
    try:
        attach()
    finally:
        os.umask(before)
    assert home.run("ask", "z1", "umask") == "0027"
    folder = Path(home.run("worktree", "add", "topic", "--", "cat", umask=0o077))
    assert mode_of(folder) == 0o700


def test_a_restored_pane_gets_no_variable_that_it_never_had_and_keeps_its_umask(home):
    home.run("new", "--name", "plain", env=home.env, umask=0o077)
    home.run("new", "--name", "keyed", env=home.env | {"API_KEY": "first"})
    offered = {"API_KEY": "second", "GH_TOKEN": "theirs", "DATABASE": "pg://a:b@c", "DISPLAY": ":7"}
    for _ in range(2):
        home.kill_everything()
        home.run("server", "start", env=home.env | offered, umask=0)
        assert offered.keys() & variables_of(home, "plain").keys() == {"DISPLAY"}
        assert offered.keys() & variables_of(home, "keyed").keys() == {"API_KEY", "DISPLAY"}
    assert home.run("ask", "plain", "echo $(umask) $LANG $HOME") == f"0077 C.UTF-8 {home.root}"
    files = [path for path in home.state.rglob("*") if path.is_file()]
    assert [path for path in files if b"second" in path.read_bytes()] == []


def test_a_rerun_keeps_the_panes_variables_and_adds_others_only_if_asked(home):
    command = reporting(file := home.root / "variables", "echo $MINE,$GH_TOKEN")
    home.run("new", "--", *command, env=home.env | {"MINE": "kept"})
    assert report(file) == "kept,\n"
    home.crash()
    for options, expected in (([], "kept,\n"), (["--all-variables"], ",theirs\n")):
        home.run("wait", "z1", "--exit")
        home.run("rerun", "z1", *options, env=home.env | {"GH_TOKEN": "theirs"})
        assert report(file) == expected


def test_a_pane_with_no_stored_names_learns_them_while_it_runs_and_otherwise_gets_no_secret(home):
    def forget_names() -> None:
        layout = json.loads((file := home.state / "layout.json").read_text())
        for pane in layout["panes"]:
            pane.pop("variables", None)
        file.write_text(json.dumps(layout | {"revision": layout["revision"] + 100}))

    def restored() -> set[str]:
        home.run("server", "start", env=home.env | offered)
        return offered.keys() & variables_of(home, "z1").keys()

    offered = {"API_KEY": "key", "GH_TOKEN": "theirs", "DISPLAY": ":7"}
    home.run("new", env=home.env | {"API_KEY": "key"})
    home.crash(meanwhile=forget_names)
    home.run("server", "stop")
    assert restored() == {"API_KEY", "DISPLAY"}
    home.run("server", "stop")
    forget_names()
    try:
        assert restored() == {"DISPLAY"}
    finally:
        home.run("close", "z1")  # it lacks the variable by which the test's processes are found


def test_a_resumed_graph_gives_its_checks_no_variable_that_it_never_had(home):
    agent, gate, file = fakes.start(home, "agent"), home.root / "gate", home.root / "variables"
    check = shlex.join(reporting(file, "echo $MINE,$GH_TOKEN"))
    tasks = [{"key": "only", "prompt": f"stall {gate}", "check": check}]
    (home.folder / "tasks.json").write_text(json.dumps({"tasks": tasks}))
    graph = home.run("orchestrate", "create", "tasks.json")
    home.run("orchestrate", "run", graph, "--detach", env=home.env | {"MINE": "kept"})
    until(agent.prompts)
    home.run("server", "restart", env=home.env | {"MINE": "kept", "GH_TOKEN": "theirs"})
    gate.touch()
    assert report(file) == "kept,\n"


def test_a_pane_reaches_no_ssh_agent_that_its_caller_cannot(home):
    personal, dedicated = home.root / "personal", home.root / "dedicated"
    for socket in (personal, dedicated):
        socket.touch()
        pane = home.run("new", "--", "cat", env=home.env | {"SSH_AUTH_SOCK": str(socket)})
        assert Path(variables_of(home, pane)["SSH_AUTH_SOCK"]).resolve() == socket
    assert "SSH_AUTH_SOCK" not in variables_of(home, home.run("new", "--", "cat"))


def test_a_pane_that_an_agent_opens_gets_what_the_agent_started_with(home, repo):
    home.run("server", "start")
    home.env["API_KEY"] = "the agent's"
    agent = fakes.start(home, "agent")
    del home.env["API_KEY"]
    home.run("grant", "agent")
    home.run("ask", "agent", 'call new {"name": "by-mcp"}')
    agent.sh(f"umask 000; {AS_A_TOOL} zerotui new --name by-shell")
    home.crash()
    agent.sh(f"{AS_A_TOOL} zerotui new --name after-a-crash")
    home.run("trust")
    hook = home.folder / ".git" / "hooks" / "post-checkout"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\ntouch {home.root}/hooked\n")
    hook.chmod(0o700)
    agent.sh(f"{AS_A_TOOL} zerotui worktree add topic -- cat")

    own = variables_of(home, "agent")
    for pane in ("by-mcp", "by-shell", "after-a-crash", "cat"):
        different = {name for name, _ in own.items() ^ variables_of(home, pane).items()}
        assert different <= {"ZEROTUI_PANE", "ZEROTUI_MARK", "PWD"}
    assert home.run("ask", "by-shell", "umask") != "0000"
    assert (home.root / "hooked").exists()


def test_an_agent_started_by_hand_passes_on_its_own_variables(home):
    program, agent = fakes.install_as_claude(home), fakes.Fake(home, "own")
    home.run("send", home.shell("own"), f"API_KEY=typed {program} --log {agent.log} --report")
    until_equal(lambda: home.pane("own")["agent"], "claude")
    home.run("grant", "own")
    agent.sh(f"{AS_A_TOOL} zerotui new --name opened")
    variables = variables_of(home, "opened")
    assert (variables.get("API_KEY"), variables.get("GIT_CONFIG_COUNT")) == ("typed", None)
