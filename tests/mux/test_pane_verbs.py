"""Panes are opened, named, read, typed into, split and closed from the command line."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil

from tests.support.home import is_running
from tests.support.waiting import until, until_equal


def test_a_new_shell_runs_what_it_is_sent_and_is_listed(home):
    pane = home.shell("Build", "--size", "30x6")
    assert home.run("send", "BUILD", "echo 빌드 $((6*7))") == "delivered"
    assert home.wait("project/build", r"빌드 \d+$") == "빌드 42"
    home.wait(pane, r"^\$ $")
    assert home.run("read", pane).split("\n")[-5:] == ["빌드 42", "$", "", "", ""]
    (listed,) = home.json("ls")
    assert is_running(listed.pop("pid"))
    assert listed == {
        "id": pane,
        "name": "Build",
        "workspace": "project",
        "tab": "t1",
        "cwd": str(home.folder),
        "command": [home.env["SHELL"]],
        "cols": 30,
        "rows": 6,
        "alive": True,
        "exit_code": None,
        "agent": None,
        "state": "idle",
        "queued": 0,
        "resets_at": None,
        "background": 0,
        "handed_to": None,
        "paused": False,
        "error": None,
        "title": "",
    }


def test_reading_history_joins_wrapped_lines_and_can_keep_styles(home):
    home.script("out", r"seq 20; printf '\e[1;31m%025d\e[m end\n' 7", "--size", "10x4")
    assert home.run("wait", "out", "--exit") == "0"
    long = "0" * 24 + "7"
    assert home.run("read", "out", "--all").split("\n") == [*map(str, range(1, 21)), f"{long} end"]
    assert home.run("read", "out", "--lines", 2) == f"20\n{long} end"
    assert home.run("read", "out", "--lines", 1, "--ansi") == f"\x1b[1;31m{long}\x1b[0m end"
    assert home.json("read", "out")["lines"] == ["0" * 10, "0" * 10, "00007 end", ""]


def test_a_command_stays_after_it_exits_and_a_shell_does_not(home):
    home.script("job", "echo last words; exit 7")
    home.script("killed", "kill -9 $$")
    home.run("send", home.shell("shell"), "exit")
    assert (home.run("wait", "job", "--exit"), home.run("wait", "killed", "--exit")) == ("7", "137")
    until_equal(home.names, ["job", "killed"])
    assert home.run("read", "job", "--all") == "last words"
    assert "has exited" in home.fails(3, "send", "job", "x")
    assert "exited with status 7 before" in home.fails(1, "wait", "job", "--match", "never")


def test_send_and_key_write_exactly_the_bytes_that_the_programs_modes_ask_for(home):
    plain, pasting = home.logger("plain"), home.logger("pasting", "\x1b[?2004h\x1b[?1h")
    home.run("send", "plain", "a\x1b[31m\x03b")
    plain.expect(b"a[31mb\r")
    home.run("send", "plain", "--no-enter", "--", "-x")
    plain.expect(b"-x")
    home.run("send", "plain", "-", "--raw", stdin=b"\x1b\xff\x00\n")
    plain.expect(b"\x1b\xff\x00\n")
    home.run("send", "pasting", "-", stdin=b"one\r\ntwo\r\n")
    pasting.expect(b"\x1b[200~one\ntwo\x1b[201~\r")
    home.run("key", "pasting", "up", "ctrl+c", "shift+tab", "F5", "hex:1b5b41", "enter")
    pasting.expect(b"\x1bOA\x03\x1b[Z\x1b[15~\x1b[A\r")
    assert "Did you mean 'enter'?" in home.fails(2, "key", "plain", "a", "entr")
    home.run("key", "plain", "z")
    plain.expect(b"z")


def test_a_line_that_the_system_would_cut_is_refused(home):
    home.run("new", "--name", "cat", "--", "cat")
    assert "lines of at most" in home.fails(3, "send", "cat", "x" * 5000)


def test_the_folder_is_the_reported_one_until_the_shell_moves(home):
    home.run("send", home.shell("shell"), r"printf '\e]7;file://host/usr\a'")
    until_equal(lambda: home.pane("shell")["cwd"], "/usr")
    home.run("send", "shell", "cd ..")
    until_equal(lambda: home.pane("shell")["cwd"], str(home.root))


def test_targets_that_are_unknown_or_ambiguous_list_the_candidates(home):
    (home.root / "other").mkdir()
    first = home.script("same", "cat")
    second = home.script("same", "cat", "--cwd", "../other")
    assert f"project/same ({first}), other/same ({second})" in home.fails(1, "read", "same")
    assert "project/same" in home.fails(1, "close", "nothing")


def test_a_pane_takes_any_name_but_one_with_control_characters_or_like_an_id(home):
    (home.root / "other").mkdir()
    first = home.script("same", "cat")
    second = home.script("same", "cat", "--cwd", "../other")
    home.run("rename", "other/same", "[b]새 이름")
    assert home.json("read", "[B]새 이름")["id"] == second
    assert "control characters" in home.fails(2, "rename", first, "a\x1b[2J")
    assert "pane's id" in home.fails(2, "rename", first, second)


def test_a_program_that_is_named_like_an_id_gets_a_name_that_finds_it(home):
    home.shell("first")
    (home.folder / "z1").symlink_to("/bin/sh")
    made = json.loads(home.run("new", "--json", "--", "./z1"))
    assert home.json("read", made["name"])["id"] == made["id"] == "z2"


def test_bad_requests_open_nothing(home):
    assert "was not found" in home.fails(1, "new", "--", "no-such-program")
    assert "sh -c" in home.fails(1, "new", "--", "echo hi")
    assert "is not a folder" in home.fails(1, "new", "--cwd", "missing")
    assert "COLSxROWS" in home.fails(2, "new", "--size", "0x0")
    assert "Did you mean 'claude'?" in home.fails(2, "new", "--agent", "cluade")
    assert "no pane to split" in home.fails(1, "new", "--split", "right")
    assert "--bogus" in home.fails(2, "ls", "--bogus")
    (home.folder / "garbage").write_bytes(b"\0\0")
    (home.folder / "garbage").chmod(0o755)
    assert "Cannot start" in home.fails(1, "new", "--", "./garbage")
    assert (home.json("ls"), home.json("workspace", "ls")) == ([], [])


def test_splits_share_the_tab_and_programs_see_their_sizes(home):
    home.shell("a", "--size", "81x24")
    home.script("b", "stty size; cat", "--split", "right", "--of", "a")
    home.wait("b", "^23 40$")
    home.script("c", "cat", "--split", "down", "--of", "b")
    assert home.sizes() == [(40, 23), (40, 11), (40, 11)]
    home.run("resize", "a", "left", 10)
    home.run("swap", "a", "c")
    assert (home.names(), home.sizes()) == (["c", "b", "a"], [(30, 23), (50, 11), (50, 11)])
    home.run("zoom", "a")
    home.run("send", "a", "stty size")
    home.wait("a", "^24 81$")
    home.run("break", "c")
    home.run("close", "b")
    assert home.sizes() == [(81, 24), (81, 24)]
    home.script("tiny", "cat", "--size", "4x2")
    assert "no room" in home.fails(3, "new", "--split", "right", "--of", "tiny")


def test_definitions_launch_by_name(home):
    home.configure(
        '[cli.Greeter]\ncommand = "sh -c \'echo $Who; cat\'"\nagent = true\nenv = { Who = "me" }\n'
    )
    home.wait(home.run("new", "--agent", "greeter"), "^me$")
    assert home.pane("greeter")["agent"] == "greeter"
    assert {cli["name"]: cli["installed"] for cli in home.json("clis")}["greeter"]


def test_concurrent_callers_each_get_their_own_relative_paths(home):
    folders = [home.root / name for name in ("left", "right")]
    for folder in folders:
        (folder / "sub").mkdir(parents=True)
        (folder / "sub" / "tool").write_text(f'#!/bin/sh\necho "{folder.name} $WHO $(pwd)"\n')
        (folder / "sub" / "tool").chmod(0o755)
    home.run("server", "start", cwd=home.root)

    def call(folder):
        pane = home.run(
            "new", "--cwd", "sub", "--", "./tool", cwd=folder, env={**home.env, "WHO": folder.name}
        )
        home.run("wait", pane, "--exit")
        return home.run("read", pane, "--all")

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(call, folders * 6)) == [f"{f.name} {f.name} {f}/sub" for f in folders * 6]


def test_a_pane_has_its_own_identity_and_not_the_callers(home):
    """An agent that finds the marks of an outer agent or terminal takes itself to be running in that."""
    marks = ("CLAUDECODE", "CLAUDE_CODE_SSE_PORT", "CODEX_SANDBOX_NETWORK", "GEMINI_CLI", "OPENCODE", "TMUX")
    home.env |= dict.fromkeys(marks, "1") | {"TERM_PROGRAM": "outer", "TERM": "vt100", "MINE": "kept"}
    pane = home.script("env", "env; zerotui ls; yes | head -1", "--size", "500x100")
    assert home.run("wait", pane, "--exit") == "0"
    lines = home.run("read", pane, "--all").split("\n")
    assert {"TERM=xterm-256color", "COLORTERM=truecolor", f"ZEROTUI_PANE={pane}", "MINE=kept"} <= set(lines)
    assert not [
        line for line in lines if line.startswith((*(f"{mark}=" for mark in marks), "TERM_PROGRAM=outer"))
    ]
    assert lines[-2].split()[:2] == [pane, "env"]
    assert lines[-1] == "y", "an ignored SIGPIPE would make yes complain"


def test_closing_a_workspace_leaves_no_task_descriptor_or_child(home):
    home.run("close", home.script("warm-up", "cat"))

    def footprint():
        status = home.json("status")
        server, keeper = psutil.Process(status["pid"]), psutil.Process(status["keeper_pid"])
        return status["tasks"], server.num_fds(), keeper.num_fds(), keeper.children(), len(home.processes())

    before = until(lambda: (first := footprint()) == footprint() and first)
    home.run("send", home.shell("jobs"), "sleep 300 & nohup sleep 300 >/dev/null 2>&1 & sleep 300 | cat")
    home.script(
        "stubborn", "trap '' HUP TERM; echo up; while :; do sleep 1; done", "--split", "down", "--of", "jobs"
    )
    detached = (
        "import subprocess as s; p = s.Popen(['sleep', '300'], start_new_session=True); print('up'); p.wait()"
    )
    home.run("new", "--name", "detaches", "--", sys.executable, "-c", detached)
    home.script("dead", "trap '' HUP; sleep 300 & exit")
    home.wait("stubborn", "up")
    home.wait("detaches", "up")
    home.wait("jobs", r"\[2\]")
    home.run("wait", "dead", "--exit")
    with home.start("wait", "jobs", "--match", "never") as waiter:
        until(lambda: footprint()[0] == before[0] + 10)  # three tasks for each live pane, and the waiter
        home.run("workspace", "rm", ".")
        assert waiter.wait() == 1
    until_equal(footprint, before)
    assert (home.json("workspace", "ls"), home.folder.is_dir()) == ([], True)
