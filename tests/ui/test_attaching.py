"""These tests attach, detach and resize, and check that the outer terminal is left as it was found."""

import os
import signal
import sys
import time
from contextlib import closing

import psutil
import pytest

from tests.support import patches
from tests.support.outer_terminal import SIDEBAR, Outer
from tests.support.waiting import until, until_equal
from zerotui.terminal.modes import InputModes


def assert_restored(outer):
    until_equal(lambda: (outer.emulator.input_modes, outer.cursor()[2]), (InputModes(), True))
    assert outer.is_cooked()
    assert "help" not in outer.text()
    assert outer.emulator.reported.title == ""


@pytest.mark.parametrize("way", ["detach", "server stop", signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_the_outer_terminal_is_restored_on_every_exit(home, attach, way):
    home.logger("demanding", "\x1b[?1003h\x1b[>15u\x1b[5 q")
    outer = attach("logging")
    until_equal(lambda: outer.emulator.input_modes.mouse_tracking, 1003)
    if way == "detach":
        outer.command("?\x02d")
    elif way == "server stop":
        home.run("server", "stop")
    else:
        os.kill(outer.process.pid, way)
    assert outer.wait_for_exit() == (0 if isinstance(way, str) else 128 + way)
    assert_restored(outer)
    assert home.names() == ["demanding"]
    assert home.pane("demanding")["alive"] == (way != "server stop")


def test_the_outer_terminal_is_restored_after_a_fault_in_the_ui(home):
    home.inject(patches.fail_on_typing, into="zerotui")
    with closing(Outer(home, argv=[sys.executable, "-P", "-m", "zerotui"])) as outer:
        outer.see("$")
        outer.type("x")
        assert outer.wait_for_exit() == 1
        assert b"ZeroDivisionError" in outer.output
        assert_restored(outer)
    assert home.names() == ["bash"]


def test_the_outer_terminal_is_restored_while_the_ui_is_suspended(attach):
    outer = attach()
    os.kill(outer.process.pid, signal.SIGTSTP)
    until_equal(psutil.Process(outer.process.pid).status, psutil.STATUS_STOPPED)
    assert_restored(outer)
    os.kill(outer.process.pid, signal.SIGCONT)
    outer.see("help")
    outer.type("echo back$?\r")
    outer.see("back0")


def test_a_burst_of_resizes_reaches_the_program_once_or_twice_and_a_detach_never(home, attach):
    logger = home.logger("logger", "", "--size", f"{100 - SIDEBAR}x29")
    outer = attach("logging")
    for step in range(1, 21):
        outer.resize(100 + step, 30)
        time.sleep(0.01)  # the pace of a window being dragged
    until_equal(lambda: logger.resizes()[-1:], [f"{120 - SIDEBAR}x29"])
    seen = logger.resizes()
    assert len(seen) <= 2
    outer.command("d")
    outer.wait_for_exit()
    home.run("key", "logger", "x")
    logger.expect(b"x")
    assert logger.resizes() == seen


def test_a_second_or_dead_client_resizes_nothing(home, attach):
    for number in range(14):
        home.script(f"full{number}", "seq 12000; cat")
    logger = home.logger("watched", "\r\n" * 12000, "--focus", "--size", f"{180 - SIDEBAR}x49")
    large = attach("logging", (180, 50))
    large.type("a")
    logger.expect(b"a")
    sizes, slowest = home.sizes(), 0.0
    with home.connect() as raw:

        def answers() -> bool:
            nonlocal slowest
            started = time.monotonic()
            viewers = raw.call("status")["value"]["viewers"]
            slowest = max(slowest, time.monotonic() - started)
            return viewers

        small = attach("watched", (45, 20))
        until_equal(answers, 2)
        small.hang_up()
        until_equal(answers, 1)
    small.wait_for_exit()
    assert (home.sizes(), logger.resizes()) == (sizes, [])
    assert slowest < 1


def test_two_uis_have_their_own_focus_and_the_last_to_type_owns_the_size(home, attach):
    first = attach(size=(120, 40))
    second = attach(size=(90, 20))
    second.type("stty size\r")
    first.see(f"19 {90 - SIDEBAR}")
    first.see("·····")
    first.type("stty size\r")
    first.see(f"39 {120 - SIDEBAR}")
    second.command("cecho mine$?\r")
    second.see("mine0")
    first.see("2 bash-2")
    assert "mine0" not in first.text()
    assert home.sizes() == [(120 - SIDEBAR, 39), (90 - SIDEBAR, 19)]


def test_a_frozen_ui_holds_up_nobody(home, attach):
    frozen, live = attach(), attach()
    frozen.reading.clear()
    live.type("for n in $(seq 200); do head -c 4000 /dev/urandom | base64; done; echo finished$?\r")
    live.see("finished0")
    frozen.reading.set()
    frozen.see("finished0")


def test_only_a_true_attach_to_self_is_refused(home, attach):
    outer = attach()
    outer.type("zerotui; echo status$?\r")
    outer.see("status3")
    outer.see("is a pane of the zerotui")
    attach("status3", env={"ZEROTUI_PANE": "z1"})


def test_uis_ride_out_a_server_restart_with_their_own_focus(home, attach):
    outer = attach()
    outer.command("%echo before$?\r")
    outer.see("before0")
    other = attach("before0", (90, 20))
    other.command("c")
    other.miss("before0")
    sizes = home.sizes()
    home.run("server", "restart")
    until_equal(lambda: home.json("status")["viewers"], 2)
    assert home.sizes() == sizes
    outer.type("echo after-$ZEROTUI_PANE\r")
    outer.see("after-z2")
    outer.see("before0")


def test_a_person_can_detach_from_a_stuck_server(home, attach):
    outer = attach()
    server = psutil.Process(home.json("status")["pid"])
    server.suspend()
    try:
        outer.command("c\x02d")
        outer.see("not answering")
    finally:
        server.resume()


def test_attaching_opens_the_folder_or_returns_to_where_it_was_left(home, attach):
    other = home.root / "other"
    other.mkdir()
    attach().type("echo in-${PWD##*/}\r\x02d")
    outer = attach("other", cwd=other)
    outer.type("echo in-${PWD##*/}\r")
    outer.see("in-other")
    outer.command("wproject\r")
    outer.see("in-project")
    outer.command("d")
    outer.wait_for_exit()
    attach("in-project", cwd=other)


def test_a_missing_shell_and_a_broken_setting_are_shown_and_the_ui_still_opens(home, attach):
    home.configure('shell = "no-such-shell"\nsidebr = true\n')
    outer = attach("open a shell in project")
    outer.see("'no-such-shell' was not found")
    outer.see("'sidebar'?")


def test_a_tiny_terminal_does_not_crash_the_ui(attach):
    outer = attach()
    outer.command('%\x02"\x02a')
    for size in ((10, 4), (2, 1), (30, 6)):
        sent = len(outer.output)
        outer.resize(*size)
        outer.command("?\x1b[27u\x02:\x1b[27u")
        until(lambda: len(outer.output) > sent)  # noqa: B023
    outer.resize(100, 30)
    outer.command("a\x02zecho fine$?\r")
    outer.see("fine0")
