"""Programs, screens and history outlive the death of the server and of the keeper."""

import os
import random
import signal
import sys
from itertools import pairwise

import pytest

from tests.support import needs
from tests.support.home import is_running
from tests.support.waiting import until, until_equal

pytestmark = pytest.mark.long

COUNTER = """
import itertools, os, time
for n in itertools.count():
    os.write(1, b"%d\\n" % n)
    time.sleep(0.002)
"""


def test_twenty_kills_under_load_lose_no_program_and_at_most_a_read_each(home, attach):
    home.configure("history_lines = 100000")
    home.run("new", "--name", "counter", "--", sys.executable, "-c", COUNTER)
    home.script("flood", "while :; do seq 30000; sleep 0.1; done", "--split", "down", "--of", "counter")
    home.shell("shell", "--focus")
    outer, chance = attach(), random.Random(4)
    home.wait("counter", "^1")
    before = [(pane["name"], pane["tab"], pane["pid"], pane["alive"]) for pane in home.json("ls")]
    for _ in range(20):
        home.run("wait", "shell", "--idle-ms", chance.randrange(200))
        home.crash()
    assert [(pane["name"], pane["tab"], pane["pid"], pane["alive"]) for pane in home.json("ls")] == before
    numbers = [int(line) for line in home.run("read", "counter", "--all").split()[:-1]]
    gaps = [later - earlier for earlier, later in pairwise(numbers) if later != earlier + 1]
    assert numbers[0] == 0
    assert len(gaps) <= 20
    assert all(0 < gap < 1000 for gap in gaps)
    until(lambda: home.json("status")["viewers"] == 1)
    outer.miss("connecting")
    outer.type("echo $((6 * 7))\r")
    outer.see("42")


# Runs a program, and stops passing on its output in the middle of the sequence that places some text.
CUTTER = """
import os, pty, sys, time
def read(descriptor):
    data = os.read(descriptor, 65536)
    if (place := data.find(b"marker")) > 0 and (cut := data.rfind(b"\\x1b[", 0, place) + 3) > 2:
        os.write(1, data[:cut])
        open("cut", "w").close()
        while not os.path.exists("go-on"):
            time.sleep(0.01)
        return data[cut:]
    return data
pty.spawn(sys.argv[1:], read)
"""


def test_a_kill_inside_an_escape_sequence_of_vims(home):
    (home.folder / "file").write_text("first\nmarker\n")
    vim = [needs.program("vim"), "-u", "NONE", "-n", "-R", "-c", "set number", "file"]
    home.run("new", "--name", "cut", "--size", "80x24", "--", sys.executable, "-c", CUTTER, *vim)
    home.run("new", "--name", "whole", "--size", "80x24", "--", *vim)
    until((home.folder / "cut").exists)
    home.run("wait", "cut", "--idle-ms", 100)
    home.crash()
    (home.folder / "go-on").touch()
    home.wait("cut", "marker")
    until(lambda: home.run("read", "cut", "--ansi") == home.run("read", "whole", "--ansi"))


def test_a_crash_keeps_screens_modes_and_what_happened_in_the_gap(home):
    app = home.logger("app", "\x1b[?1049h\x1b[?1h\x1b[31m\x1b[6n")
    app.expect(b"\x1b[1;1R")
    home.script("deep", "seq 900000; echo 끝; cat", "--size", "80x10")  # past a checkpoint
    home.script("narrowed", f"echo {'x' * 100}; cat")
    home.wait("narrowed", "x{100}")
    home.script("beside", "cat", "--split", "right", "--of", "narrowed")
    home.wait("deep", "끝")
    leaver = home.pane(
        home.script("leaver", "trap 'echo bye; exit 5' USR1; echo up; while :; do sleep 0.05; done")
    )
    home.wait("leaver", "up")

    def everything():
        return [
            home.run("read", name, *way)
            for name in ("app", "deep", "narrowed")
            for way in ((), ("--all", "--ansi"))
        ]

    before, status = everything(), home.json("status")
    os.kill(status["keeper_pid"], signal.SIGSTOP)  # which keeps the gap open
    os.kill(status["pid"], signal.SIGKILL)
    os.kill(leaver["pid"], signal.SIGUSR1)
    until(lambda: not is_running(leaver["pid"]))
    os.kill(status["keeper_pid"], signal.SIGCONT)
    assert home.run("wait", "leaver", "--exit") == "5"
    assert (home.run("read", "leaver", "--all"), everything()) == ("up\nbye", before)
    home.run("key", "app", "up")
    app.expect(b"\x1bOA")  # and no second answer to its query


def test_a_new_keeper_adopts_the_panes_of_one_that_died(home):
    pid = home.pane(home.shell("old"))["pid"]
    home.run("wait", home.script("done", "exit 3"), "--exit")
    keeper = home.json("status")["keeper_pid"]
    os.kill(keeper, signal.SIGKILL)
    until(lambda: home.json("status")["keeper_pid"] not in (None, keeper))
    home.shell("new")
    home.crash()
    assert (home.run("ask", "old", "echo $$"), home.run("wait", "done", "--exit")) == (str(pid), "3")
    home.run("send", "old", "exit")
    until_equal(home.names, ["done", "new"])
