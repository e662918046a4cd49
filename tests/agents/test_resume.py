"""Agents carry on their conversations after a reboot."""

import json
import os
import re
import shlex
import signal
import sys

import pytest

from tests.support import fakes
from tests.support.waiting import until, until_equal
from zerotui.agents.launch.conversation_folder import own_folder
from zerotui.agents.launch.resume_plan import resumption
from zerotui.agents.profile_loader import load_profiles
from zerotui.mux.pane_record import SavedConversation

pytestmark = pytest.mark.long


def saved_sessions(home):
    return (home.state / "layout.json").read_text()


def converse(home, fake, text="say hello"):
    home.run("ask", fake.name, text)
    until(lambda: fake.starts()[-1]["session"] in saved_sessions(home))


def test_a_missing_program_is_an_error_and_the_record_outlasts_it(home):
    """A failed resumption keeps the session and the queue for the next try."""
    fake = fakes.start(home, "agent", "reporting", "--model", "tiny")
    converse(home, fake)
    fake.stall()
    home.run("send", "agent", "say queued")
    home.run("server", "stop")
    program = fakes.install_as_claude(home)
    program.rename(program.with_name("away"))
    assert "was not found" in home.run("read", "agent", "--all")
    assert (home.pane("agent")["state"], [item["kind"] for item in home.json("inbox")]) == (
        "error",
        ["error"],
    )
    home.run("server", "stop")
    program.with_name("away").rename(program)
    assert home.run("ask", "agent", "say back") == "back"
    first, second = fake.starts()
    assert second == first == first | {"model": "tiny"}
    assert fake.prompts()[2:] == ["say queued", "say back"]


def test_each_resumes_its_own_session_from_transcripts_and_gets_its_queue(home):
    one, two = (fakes.start(home, name, "recorded") for name in ("one", "two"))
    converse(home, one, "say the first has spoken")
    converse(home, two, "say and now the second")
    one.stall()
    assert home.run("send", "one", "say queued").startswith("queued")
    home.kill_everything()
    home.run("wait", "two", "--until", "idle")
    until(lambda: one.prompts()[-1] == "say queued")
    assert [fake.starts()[1] for fake in (one, two)] == [fake.starts()[0] for fake in (one, two)]


def test_the_first_prompt_is_not_given_again_and_an_unused_session_is_not_resumed(home):
    tasked = fakes.start(home, "tasked", "hooked", "--model", "tiny", "say once")
    unused = fakes.start(home, "unused", "hooked", "--transcript")
    until(lambda: tasked.starts()[0]["session"] in saved_sessions(home))
    home.run("server", "stop")
    for name in ("tasked", "unused"):
        home.run("wait", name, "--until", "idle")
    assert (tasked.prompts(), tasked.starts()[1]) == (["say once"], tasked.starts()[0])
    assert unused.starts()[1]["session"] != unused.starts()[0]["session"]


def test_one_started_by_hand_resumes_in_its_shell_even_if_it_died_first(home):
    fakes.install_as_claude(home)
    (home.folder / "it's here").mkdir()
    fake = fakes.Fake(home, "shell")
    home.shell("shell")
    flags = f"--log {fake.log} --report --transcript --model 'a b'"
    home.run("send", "shell", f'cd "it\'s here" && claude {flags}')
    until_equal(lambda: home.pane("shell")["agent"], "claude")
    converse(home, fake)
    (process,) = (each for each in home.processes() if "--transcript" in each.cmdline())
    os.kill(process.pid, signal.SIGTERM)
    until_equal(lambda: home.pane("shell")["agent"], None)
    for count in (2, 3):
        home.kill_everything()
        until_equal(lambda: home.pane("shell")["agent"], "claude")
        home.run("wait", "shell", "--until", "idle")
        assert fake.starts() == fake.starts()[:1] * count

    home.run("send", "shell", "/quit", "--wait")
    until_equal(lambda: home.pane("shell")["agent"], None)
    home.run("server", "stop")
    assert (home.run("ask", "shell", "--shell", "echo plain"), len(fake.starts())) == ("plain", 3)


def test_one_started_by_hand_outlasts_a_missing_program_and_waits_out_a_start_up_file(home):
    program, fake = fakes.install_as_claude(home), fakes.Fake(home, "shell")
    home.shell("shell")
    home.run("send", "shell", f"claude --log {fake.log} --report --transcript")
    until_equal(lambda: home.pane("shell")["agent"], "claude")
    converse(home, fake)
    home.run("server", "stop")
    program.rename(program.with_name("away"))
    until(lambda: "did not resume" in "".join(home.json("status")["faults"]))
    home.run("server", "stop")

    program.with_name("away").rename(program)
    (home.root / ".bashrc").write_text("cd /; read -n 1 -p 'Update? ' answer; echo $answer >~/answer")
    home.wait("shell", "Update")
    home.run("wait", "shell", "--idle-ms", 800)
    home.run("key", "shell", "n")
    until_equal(fake.starts, fake.starts()[:1] * 2)
    assert (home.root / "answer").read_text() == "n\n"


def test_an_agent_that_has_quit_waits_and_rerun_resumes_or_starts_afresh(home):
    fake = fakes.start(home, "agent")
    converse(home, fake)
    for flags, is_same in (((), True), (("--fresh",), False)):
        home.run("send", "agent", "/quit", "--wait")
        home.run("wait", "agent", "--exit")
        home.run("server", "stop")
        assert home.pane("agent")["exit_code"] == 0
        home.run("rerun", "agent", *flags)
        home.run("wait", "agent", "--until", "idle")
        assert (fake.starts()[-1] == fake.starts()[0]) == is_same


def test_an_agent_with_no_profile_restarts_unless_that_would_repeat_its_work(home):
    fakes.start(home, "patient", "inline", "--model", "tiny")
    home.script("eager", r"printf '\e]7501;state=working\a'; cat")
    home.run("wait", "eager", "--until", "working")
    until(lambda: '"had_task": true' in saved_sessions(home))
    home.kill_everything()
    assert [pane["alive"] for pane in home.json("ls")] == [True, False]


def test_a_child_agent_cannot_replace_the_session(home):
    """A CLI that the agent starts sends hooks from the same pane, with a session of its own."""
    fake = fakes.start(home, "agent")
    converse(home, fake)
    child = home.root / "child" / "claude"
    child.parent.mkdir()
    event = '{"hook_event_name": "UserPromptSubmit", "session_id": "the-childs"}'
    child.write_text(
        f"#!/bin/sh\nwhile [ ! -e go ]; do sleep 0.02; done\necho '{event}' | zerotui hook\ntouch told"
    )
    child.chmod(0o700)
    (home.folder / "go").touch()
    fake.sh(f"{child}; true")
    fake.sh(f"rm go told; ({child}; true) >/dev/null 2>&1 &")  # and one that outlasts the turn
    (home.folder / "go").touch()
    until((home.folder / "told").exists)
    home.run("server", "stop")
    home.run("wait", "agent", "--until", "idle")
    assert fake.starts()[1] == fake.starts()[0]


@pytest.mark.parametrize(
    ("profile", "command", "session", "expected"),
    [
        ("claude", "claude --model opus 'fix it'", "S", "claude --model opus --resume S"),
        ("claude", "claude --verbose fix --add-dir a b", "S", "claude --verbose --add-dir a b --resume S"),
        ("claude", "claude -c --model=opus -- -x", "S", "claude --model=opus --resume S"),
        ("claude", "claude -r OLD --fork-session", "S", "claude --resume S"),
        ("claude", "claude -w feat --tmux=classic --verbose", "S", "claude --verbose --resume S"),
        ("claude", "claude --tmux -w feat", "S", "claude --resume S"),
        ("codex", "codex -C sub --worktree", "S", "codex -C sub resume S"),
        ("claude", "claude --continue", "", "claude --continue"),
        ("claude", "claude 'fix it'", "", None),
        ("claude", "claude -p 'fix it'", "S", None),
        (
            "claude",
            "env A=/x/claude npx @anthropic-ai/claude-code go",
            "S",
            "env A=/x/claude npx @anthropic-ai/claude-code --resume S",
        ),
        ("claude", "./start.sh --model tiny", "S", "./start.sh --model tiny --resume S"),
        ("codex", "codex --no-daemon resume OLD -m x go", "S", "codex --no-daemon -m x resume S"),
        ("codex", "codex resume --last", "", "codex resume --last"),
        ("codex", "codex exec 'fix it'", "S", None),
        ("codex", "codex login", "", None),
        ("gemini", "node '/my bin/gemini.js' -y -i go", "S", "node '/my bin/gemini.js' -y --resume S"),
        ("opencode", "opencode .. --prompt go -m a/b", "S", "opencode .. -m a/b --session S"),
        ("opencode", "opencode run go", "S", None),
    ],
)
def test_flags_stay_and_prompts_go(tmp_path, profile, command, session, expected):
    """None means that the original command waits for a key."""
    conversation = SavedConversation(profile, shlex.split(command), str(tmp_path), session=session)
    resumed = resumption(conversation, load_profiles(tmp_path)[0][profile])
    assert (shlex.join(resumed.command), resumed.is_harmless) == (
        shlex.join(shlex.split(expected or command)),
        expected is not None,
    )


@pytest.mark.parametrize(
    ("profile", "command", "expected"),
    [
        ("gemini", "gemini -w feat -y", "gemini -y --resume S"),
        ("codex", "codex --cd=sub --worktree -m x", "codex -m x resume S"),
        (
            "claude",
            "./claude -w feat --tmux --settings=s.json --mcp-config s.json {} --model s.json",
            "HERE/./claude --settings=HERE/s.json --mcp-config HERE/s.json {} --model s.json --resume S",
        ),
    ],
)
def test_a_conversation_resumes_in_the_folder_that_its_transcript_names(tmp_path, profile, command, expected):
    worktree = str(tmp_path / "work tree")
    filed_under = re.sub("[^a-zA-Z0-9]", "-", worktree)
    files = {
        "claude": "",
        "s.json": "",
        f".claude/projects/{filed_under}/S.jsonl": json.dumps({"cwd": f"{worktree}/after/cd"}),
        ".codex/sessions/1/2/3/rollout-1-S.jsonl": json.dumps({"payload": {"cwd": worktree}}),
        ".gemini/tmp/feat/chats/session-1-S.jsonl": "",
        ".gemini/tmp/feat/.project_root": worktree,
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    rules = load_profiles(tmp_path)[0][profile]
    conversation = SavedConversation(profile, command.split(), str(tmp_path), session="S")
    resumed = resumption(conversation, rules, own_folder(conversation, rules, {"HOME": str(tmp_path)}))
    assert (resumed.command, resumed.folder) == (expected.replace("HERE", str(tmp_path)).split(), worktree)
    assert own_folder(conversation, rules, {"HOME": worktree}) == ""


def test_an_unused_agent_does_not_make_its_worktree_twice(home):
    program = home.root / "gemini"
    program.write_text(
        f"#!{sys.executable}\nimport os, sys\n"
        "if '-w' in sys.argv: os.mkdir('feat'); os.chdir('feat')\n"
        "print('\\x1b]7501;state=idle\\ain', os.path.basename(os.getcwd()), sys.argv[1:], flush=True)\n"
        "sys.stdin.read()"
    )
    program.chmod(0o700)
    pane = home.run("new", "--agent", "gemini", "--", program, "-w", "feat", "-y")
    until(lambda: f'"folder": "{home.folder}/feat"' in saved_sessions(home))
    home.run("server", "stop")
    home.wait(pane, r"in feat \['-y'\]")
