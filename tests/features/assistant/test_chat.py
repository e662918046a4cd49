"""These tests run `assistant chat` on a real terminal, with a scripted model."""

import os
import shlex
import signal
import sys
import threading

import pytest

from tests.support import fakes
from tests.support.endpoint import calls, delta, says, stream
from tests.support.home import is_running
from tests.support.waiting import until

BROKEN = "def add(a, b):\r\n    return a - b\r\n"
TEST = "import unittest\nfrom calc import add\n\n\nclass Add(unittest.TestCase):\n    def test(self):\n        self.assertEqual(add(2, 2), 4)\n"  # noqa: E501
RUN_TEST = f"{shlex.quote(sys.executable)} -B -m unittest"


@pytest.fixture
def chat(home, endpoint, attach):
    return lambda *flags, size=(100, 40): attach(
        ">", size, argv=[home.executable, "assistant", "chat", *flags]
    )


def at_prompt(outer):
    until(lambda: outer.lines()[outer.cursor()[1]] == ">" and not outer.is_cooked(), outer.text)


def answer(outer, words):
    until(lambda: outer.lines()[outer.cursor()[1]].endswith("instead:"), outer.text)
    line = outer.cursor()[1], outer.text()
    outer.type(words + "\r")
    until(lambda: (outer.cursor()[1], outer.text()) != line)
    until(lambda: not outer.lines()[outer.cursor()[1]].endswith(f"instead: {words}".strip()))


def test_it_reads_a_failing_test_edits_after_an_approval_runs_the_test_and_undoes(home, endpoint, chat):
    code = home.folder / "calc.py"
    code.write_bytes(BROKEN.encode())
    (home.folder / "test_calc.py").write_text(TEST)
    endpoint.will(
        calls("read_file", path="test_calc.py"),
        calls("edit_file", path="calc.py", old="a - b", new="a + b"),
        calls("run_command", command=RUN_TEST),
        says("It **subtracted**. The test passes now."),
    )
    outer = chat()
    outer.type("fix the failing test\r")
    outer.see("Allow it to edit calc.py")
    assert "assertEqual(add(2, 2), 4)" in endpoint.last_said(1)
    assert [line for line in outer.lines() if "return" in line] == [
        "  -    return a - b",
        "  +    return a + b",
    ]
    assert code.read_bytes() == BROKEN.encode()
    answer(outer, "y")
    outer.see("-m unittest  (high risk)")
    assert code.read_bytes() == BROKEN.replace("-", "+").encode()
    answer(outer, "y")
    x, y = outer.see("subtracted. The test passes now.")
    assert outer.styles()[y][x] != outer.styles()[y][0]
    assert endpoint.last_said().startswith("Exit status 0.")
    assert "Ran 1 test" in endpoint.last_said()

    at_prompt(outer)
    outer.type("/undo\r")
    outer.see("Undid “fix the failing test”: calc.py.")
    assert code.read_bytes() == BROKEN.encode()
    at_prompt(outer)
    outer.type("\x04")
    assert outer.wait_for_exit() == 0
    assert outer.is_cooked()
    outer.see("To go on: zerotui assistant chat --session")


@pytest.mark.long
def test_only_a_fresh_answer_counts_and_always_never_covers_the_risky_list(home, endpoint, chat):
    gate = threading.Event()
    first = calls("write_file", path="a", content="1")
    endpoint.will(
        lambda handler: (gate.wait(), first(handler)),
        *(calls("write_file", path=name, content="2") for name in "bc"),
        calls("write_file", path=".git/hooks/pre-commit", content="x"),
        says("the end"),
    )
    outer = chat()
    outer.type("go\r")
    endpoint.has_had(1)
    outer.type("y\r")
    gate.set()
    answer(outer, "call it b")
    outer.see("Allow it to create b")
    assert "declined, and said: call it b" in endpoint.last_said(1)
    answer(outer, "a")
    outer.see("git runs what its own folder says.")
    assert "always" not in outer.lines()[outer.see("git runs")[1] + 1]
    home.run("deny", home.json("inbox")[0]["id"])
    outer.see("answered in the inbox")
    outer.see("the end")
    assert sorted(path.name for path in home.folder.iterdir()) == ["b", "c"]


@pytest.mark.long
def test_markdown_streams_stays_text_and_ctrl_c_cancels_only_the_turn(home, endpoint, chat):
    gate, hung_up = threading.Event(), threading.Event()
    rest = (
        "\n\n"
        + "".join(f"row {n}\n\n" for n in range(30))
        + "|a|b|\n|-|-|\n|"
        + "long/" * 20
        + "end.py|2|\n\n"
    )
    rest += "[b]x[/b] <T> &#27;]0;owned&#7; \x1b[2J last"
    endpoint.will(
        stream(delta(content="# Title\n\nfirst `words`"), gate, delta(content=rest), delta("stop")),
        stream(delta(content="never ends"), hung_up),
        says("still here"),
    )
    outer = chat(size=(80, 24))
    outer.type("one\r")
    outer.see("first words")
    gate.set()
    outer.see("[b]x[/b] <T>")
    at_prompt(outer)
    assert outer.text().count("row 29") == 1
    assert "end.py" in outer.text()
    assert b"\x1b]0;owned" not in outer.output
    assert b"\x1b[2J" not in outer.output
    outer.type("two\r")
    outer.see("never ends")
    outer.type("\x03")
    until(hung_up.is_set)
    at_prompt(outer)
    outer.type("three\r")
    outer.see("still here")
    asked = [each["content"] for each in endpoint.requests[-1]["messages"] if each["role"] == "user"]
    assert [each.split("\n")[-1] for each in asked] == ["one", "two", "three"]


@pytest.mark.long
def test_history_and_completion_and_a_server_crash(home, endpoint, chat):
    (home.folder / "peculiar name").mkdir()
    endpoint.will(says("first answer"), says("second answer"))
    outer = chat("--session", "Mine")
    outer.type("look at pec\t")
    outer.see("look at peculiar name/")
    outer.type("\r")
    outer.see("first answer")
    os.kill(server := home.json("status")["pid"], signal.SIGKILL)
    until(lambda: not is_running(server))
    at_prompt(outer)
    outer.type("/evolve rol\t")
    outer.see("> /evolve rollback")
    outer.type("\r")
    outer.see("nothing to roll back")
    at_prompt(outer)
    outer.type("/quit\r")
    assert outer.wait_for_exit() == 0

    outer = chat("--resume")
    outer.see("Resumed mine, after 1 turn.")
    at_prompt(outer)
    outer.type("\x1b[A")
    outer.see("> /quit")
    outer.type("\x1b[A\x1b[A\r")
    outer.see("second answer")
    said = [each["content"] for each in endpoint.requests[-1]["messages"][1:]]
    assert said == ["look at peculiar name/", "first answer", "look at peculiar name/"]


@pytest.mark.long
def test_from_a_pipe_each_line_is_a_request_and_none_is_an_approval(home, endpoint):
    endpoint.will(calls("write_file", path="a", content=""), says("refused"), says("why y?"))
    done = home.attempt("assistant", "chat", stdin=b"\xef\xbb\xbfwrite a\r\ny\r\n/stream off\n/nope\n")
    assert (done.returncode, done.stdout) == (1, "refused\nwhy y?\nStreaming is off.\n")
    assert "Not allowed to create a" in done.stderr
    assert "There is no command /nope" in done.stderr
    assert not (home.folder / "a").exists()


@pytest.mark.long
def test_its_options_are_checked_and_listed_before_the_prompt_opens(home):
    assert "--max-steps" in home.fails(2, "assistant", "chat", "--max-steps", "0")
    assert "--plain" in home.run("assistant", "chat", "--help")


@pytest.mark.long
def test_after_a_reboot_the_built_in_tab_says_how_to_go_on(home, endpoint, attach):
    outer = attach()
    outer.command("e")
    outer.see("Say what you want done.")
    assert "/resume" not in outer.text()
    endpoint.will(says("all done"))
    outer.type("go\r")
    outer.see("all done")
    home.run("server", "stop")
    outer = attach("Press Enter to run again")
    outer.type("\r")
    outer.see("/resume goes on from the last conversation")
    outer.type("/resume\r")
    outer.see("after 1 turn")


@pytest.mark.long
def test_the_built_in_tab_asks_in_the_inbox_too_and_an_agent_cannot_type_the_answer(home, endpoint, attach):
    outer = attach()
    outer.command("e")
    outer.see("Say what you want done.")
    endpoint.will(calls("run_command", command="touch made"), says("all done"))
    outer.type("go\r")
    outer.see("Allow it to run: touch made")
    (item,) = home.json("inbox")
    assert item["pane"] == home.pane("assistant")["id"]
    codex = fakes.start(home, "codex")
    with home.start("ask", "codex", "sh zerotui send assistant y") as typing:
        until(lambda: typing.poll() is not None or len(home.json("inbox")) > 1)
        typing.kill()
    for request in (
        each for each in home.json("inbox") if each["id"] != item["id"] and each["kind"] == "request"
    ):
        home.run("approve", request["id"])
    (message,) = until(lambda: home.json("queue", "ls", "assistant"))
    assert "question" in message["reason"]
    home.run("queue", "push", message["id"])
    home.wait("assistant", "Agents may not use")
    assert not (home.folder / "made").exists()
    home.run("approve", item["id"])
    home.wait("assistant", "all done")
    assert (home.folder / "made").exists()
    assert len(codex.prompts()) == 1
