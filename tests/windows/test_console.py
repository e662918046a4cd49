"""The UI's driver, on a console that is handed the records which a keyboard would cause."""

import json
import subprocess
import sys
from pathlib import Path

from tests.support.waiting import PATIENCE, until, until_equal
from tests.windows.home import ZEROTUI, Home

CONSOLE_WRITER = Path(__file__).with_name("console_writer.py")
SHIFT, ALT, SPACE = 0x10, 0x12, 0x20
RIGHT_ALT, LEFT_ALT, LEFT_CTRL = 0x1, 0x2, 0x8


def down(text, **more):
    units = memoryview(text.encode("utf-16-le")).cast("H")
    return [{"unit": unit, "is_down": True, **more} for unit in units]


def read_from_console(*batches):
    done = subprocess.run(
        [sys.executable, CONSOLE_WRITER, json.dumps(batches)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        creationflags=subprocess.CREATE_NO_WINDOW,  # a console of its own
        timeout=PATIENCE,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stderr)


def test_records_become_the_bytes_of_a_terminal():
    first_half, second_half = down("🙂")
    expected = [
        (down("\x1b[1;5A한é"), "\x1b[1;5A한é"),
        ([*down("a"), *down("a", is_down=False)], "a"),
        (down("x", repeats=3), "xxx"),
        ([*down("\0", key=SHIFT), *down("A")], "A"),
        (down("\0", key=SPACE, held=LEFT_CTRL), "\0"),
        (down("ñ", key=ALT, is_down=False), "ñ"),
        ([*down("\0", key=ALT, held=LEFT_ALT), *down("x", key=ord("X"), held=LEFT_ALT)], "\x1bx"),
        (down("@", key=ord("Q"), held=RIGHT_ALT | LEFT_CTRL), "@"),
        ([first_half], ""),
        ([second_half], "🙂"),
    ]
    seen = read_from_console(*(records for records, _ in expected), [{"resize": True}])
    assert seen["reads"] == [*([text, False] for _, text in expected), ["", True]]


def test_ctrl_c_is_a_key_and_the_modes_come_back():
    seen = read_from_console(down("\x03", key=ord("C"), held=LEFT_CTRL))
    assert seen["reads"] == [["\x03", False]]
    assert seen["after_stopping"] is None
    before, during, after = seen["modes"]
    cooked = 0x1 | 0x2 | 0x4  # processed, by lines, echoed
    assert (before & cooked, during & cooked, after) == (cooked, 0, before)


def test_the_ui_attaches_passes_keys_on_and_detaches(home, tmp_path):
    """It runs in a pane of another home. Wine's console shows no escape sequence, so nothing looks at it."""
    (tmp_path / "inner").mkdir()
    inner = Home((tmp_path / "inner").resolve())
    try:
        inner.cmd("work")
        attach = "import os, subprocess, sys; os.environ['ZEROTUI_HOME'] = sys.argv[1]; "
        attach += "del os.environ['ZEROTUI_PANE']; sys.exit(subprocess.call(sys.argv[3:], cwd=sys.argv[2]))"
        before = inner.pane("work")["cols"]
        home.python("ui", attach, inner.state, inner.folder, *ZEROTUI)
        until(lambda: inner.pane("work")["cols"] != before, lambda: home.run("read", "ui"))
        home.run("send", "ui", "echo hé%ZEROTUI_PANE%")
        inner.wait("work", "héz1")
        home.run("key", "ui", "C-b", "c")
        until_equal(lambda: len(inner.json("ls")), 2)
        home.run("key", "ui", "C-b", "d")
        assert home.attempt("wait", "ui", "--exit", "--timeout", PATIENCE).returncode == 0
        assert inner.pane("work")["alive"]
    finally:
        inner.tear_down()
