"""Scrap on panes, with real programs."""

import re
import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import pytest

from tests.support import coder, fakes, needs
from tests.support.endpoint import calls
from tests.support.waiting import until

LINES = [f"line {n} 한글" if n % 4 else "" for n in range(1, 200)]
LOG = "for d in 01 02 03; do echo 2026-03-$d day; echo '  more'; done; echo ready; sleep 99"


def pager(home, *command, lines=LINES):
    (home.folder / "text").write_text("\n".join(lines) + "\n")
    home.run("new", "--name", "pager", "--", needs.program(command[0]), *command[1:], "text")
    home.wait("pager", "line")


def test_history_is_saved_listed_read_by_days_and_removed(home):
    assert "Nothing has been captured yet" in home.fails(1, "scrap", "read")
    home.script("my log", f"seq 300; {LOG}")
    home.wait("my log", "ready")
    done = home.attempt("scrap", "capture", "my log")
    assert done.stderr == "Captured 307 lines by history.\n"
    path = Path(done.stdout.strip())
    assert re.fullmatch(rf"{date.today()}(-\d\d){{3}}-my-log\.txt", path.name)
    assert path.read_text().startswith("1\n2\n")
    assert path.stat().st_mode & 0o777 == 0o600
    assert home.run("scrap", "read", "--from", "2026-03-02", "--to", "2026-03-02") == "2026-03-02 day\n  more"
    assert home.run("scrap", "read", "log", "--start", 3, "--lines", 2) == "3\n4"
    home.attempt("scrap", "capture", "my log", "--from", "2026-03-03")
    assert home.run("scrap", "read") == "2026-03-03 day\n  more\nready"
    assert "nothing was saved" in home.fails(1, "scrap", "capture", "my log", "--to", "2020-01-01")
    assert "is not being captured" in home.fails(1, "scrap", "stop", "my log")
    assert [len(home.json("scrap", "ls", flag, "yesterday")) for flag in ("--from", "--to")] == [2, 0]
    assert "whole name" in home.fails(2, "scrap", "rm", "log")
    home.run("scrap", "rm", path)
    assert not path.exists()
    assert "No capture is called" in home.fails(1, "scrap", "read", "../../config")
    assert "Name a pane" in home.fails(2, "scrap", "capture")


def test_with_no_display_or_on_wayland_it_says_what_is_unavailable(home):
    assert "There is no display here" in home.fails(1, "os", "list-windows")
    assert "There is no display here" in home.fails(1, "scrap", "capture", "--window", "x")
    assert "--allow-input" in home.fails(3, "os", "mouse-wheel", 1, 1, -3)
    home.env |= {"WAYLAND_DISPLAY": "wayland-9", "DISPLAY": ":99"}
    for words in (["screenshot"], ["keypress", "a", "--allow-input"]):
        assert "On Wayland, screenshots" in home.fails(1, "os", *words)
    entries = home.json("os", "audit")["entries"]
    assert [each["verb"] for each in entries] == [
        "list_windows",
        "scrap_capture",
        "mouse_wheel",
        "screenshot",
        "key_press",
    ]
    assert not any(each["ok"] for each in entries)


@pytest.mark.long
@pytest.mark.parametrize(
    "command",
    [("less",), ("less", "--mouse"), ("vim", "-u", "DEFAULTS", "-n", "+set mouse=a ls=2", "+100")],
    ids=" ".join,
)
def test_a_full_screen_program_is_scrolled_through_and_put_back(home, command):
    pager(home, *command)
    home.run("wait", "pager", "--idle-ms", 200)
    first = home.run("read", "pager").split("\n")[10:14]
    done = home.attempt("scrap", "capture", "pager", "--live")
    assert "by scroll." in done.stderr
    assert LINES[50] in done.stderr
    captured = home.run("scrap", "read").split("\n")
    assert captured[: len(LINES)] == LINES
    assert len(captured) <= len(LINES) + 2  # its status lines
    assert set(first) <= set(home.run("read", "pager").split("\n")[5:19])


@pytest.mark.long
@pytest.mark.parametrize("how", ["stop", "ctrl+c", "key"])
def test_a_capture_that_is_cut_short_keeps_what_it_has(home, how):
    pager(home, "less", lines=[f"line {n}" for n in range(50_000)])
    with home.start("scrap", "capture", "pager", "--live") as process:
        assert process.stderr.readline() == b"line 0\n"
        assert "being captured already" in home.fails(3, "scrap", "capture", "pager")
        if how == "ctrl+c":
            process.send_signal(signal.SIGINT)
        else:
            home.run(*(("scrap", "stop", "pager") if how == "stop" else ("key", "pager", "j")))
        assert (b"stopped" in process.communicate()[1]) == (how != "ctrl+c")
    until(lambda: home.json("scrap", "ls"))
    assert home.run("scrap", "read").startswith("line 0\nline 1\n")


@pytest.mark.long
def test_an_agent_needs_a_grant_to_scroll_and_the_assistant_an_approval(home, endpoint):
    pager(home, "less")
    agent = fakes.start(home, "claude")
    assert "grant" in agent.sh("zerotui scrap capture pager")
    assert "Captured" in agent.sh("zerotui scrap capture pager --method text")
    step = calls("scrap_capture", target="pager")
    assert "not allowed" in coder.results(home, endpoint, step, text="scrap it")[0]
    told = coder.results(
        home, endpoint, step, calls("scrap_read", start=199), text="scrap it", flags=("--yes",)
    )
    assert all(LINES[-1] in each for each in told)
    assert LINES[0] not in told[1]
    coder.results(home, endpoint, calls("list_files"))
    assert not any(name.startswith(("os_", "scrap_")) for name in coder.offered(endpoint))


@pytest.mark.long
def test_a_person_can_stop_the_assistant_s_capture(home, endpoint):
    pager(home, "less", lines=[f"line {n}" for n in range(50_000)])
    with ThreadPoolExecutor() as pool:
        step = calls("scrap_capture", target="pager")
        told = pool.submit(coder.results, home, endpoint, step, text="scrap it", flags=("--yes",))
        until(lambda: home.attempt("scrap", "stop", "pager").returncode == 0)
    assert "stopped before the end" in told.result()[0]


@pytest.mark.long
def test_days_chosen_before_a_capture_in_the_ui_can_be_changed_after_it(home, attach):
    home.script("log", LOG)
    outer = attach("ready")
    outer.command("E")
    outer.see("d days")
    outer.type("d2020-01-01\r")
    outer.see("Days: 2020-01-01")
    outer.type("\r")
    outer.see("No line falls within those days. Press d.")
    outer.type("d\x152026-03-02\r")
    outer.see("2 lines")
    outer.miss("2026-03-01")
    outer.type("d\x05\x15\r")
    outer.see("2026-03-01")


@pytest.mark.long
def test_the_ui_previews_a_capture_as_it_grows_and_reads_it_again(home, attach):
    pager(home, "less", lines=[f"2026-03-{n // 30 + 1:02} [b]line[/b] {n}" for n in range(800)])
    outer = attach("line")
    outer.command("E")
    outer.see("A full-screen program is scrolled")
    outer.type("\r")
    outer.see("s stop")
    until(lambda: re.search(r"Capturing… \d{3} lines", outer.text()), outer.text)
    outer.type("s")
    outer.see("stopped before the end")
    outer.type("d2026-03-02\r")
    outer.see("30 lines")
    outer.see("2026-03-02 [b]line[/b] 30")
    outer.type("q\t")
    outer.see("There is no display here")
    outer.type("\t\r")
    outer.see("2026-03-01 [b]line[/b] 0")


@pytest.mark.long
def test_a_yes_to_scrolling_lets_an_agent_run_no_command(home):
    pager(home, "less", lines=LINES[:30])
    agent = fakes.start(home, "claude")
    agent.sh("zerotui scrap capture pager")
    (request,) = (each for each in home.json("inbox") if each["kind"] == "request")
    home.run("approve", request["id"])
    assert "Captured" in agent.sh("zerotui scrap capture pager")
    assert "need a person's grant" in agent.sh("zerotui new -- true")
    home.run("grant", "claude", "--revoke")
    assert "has not let you scroll" in agent.sh("zerotui scrap capture pager")
