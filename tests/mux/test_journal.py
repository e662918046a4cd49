"""A pane's journal is private and bounded, and gives back what it can when it is damaged."""

import stat

import psutil
import pytest
import trio

from zerotui.mux import journal
from zerotui.mux.journal import PaneJournal
from zerotui.runtime.bus import Bus
from zerotui.runtime.faults import Faults
from zerotui.terminal.emulator import Emulator

pytestmark = pytest.mark.long


def test_journals_are_private_bounded_and_go_with_their_panes(home):
    home.run("wait", home.script("flood", "seq 2000000"), "--exit")
    files = list((home.state / "journals").iterdir())
    assert 1 <= len(files) <= 2, "the journal, and perhaps a spare"
    for file in files:
        assert [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent)] == [0o600, 0o700]
        assert file.stat().st_size < 2 * journal.MAX_BYTES
    home.run("close", "flood")
    assert list(file.parent.iterdir()) == []


def test_with_saving_off_nothing_stays_on_disk_and_a_restart_still_keeps_screens(home):
    home.configure("save_history = false")
    home.wait(home.script("secret", "echo hunter$((1 + 1)); cat"), "hunter2")
    home.run("server", "restart")
    assert home.run("read", "secret", "--all") == "hunter2"
    files = [path for path in home.state.rglob("*") if path.is_file() and not path.is_symlink()]
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []


def test_a_journal_that_cannot_be_written_is_one_message_and_no_harm(home):
    home.shell("shell")
    psutil.Process(home.json("status")["pid"]).rlimit(psutil.RLIMIT_FSIZE, (1 << 20, 1 << 20))
    assert home.run("ask", "shell", "seq 2000000 | tee /dev/tty | wc -l").endswith("\n2000000")
    assert home.log().count("would lose screens") == 1


def test_a_journal_cut_or_damaged_anywhere_gives_an_earlier_screen_or_none(tmp_path):
    faults = Faults(Bus())
    writer, emulator = PaneJournal(tmp_path, "z1", faults), Emulator(20, 3)
    emulator.feed(b"one")
    writer.checkpoint(emulator)
    writer.add_output(b" two")
    writer.close()
    whole, seen = (tmp_path / "z1.1").read_bytes(), set()
    for length in range(len(whole) + 1):
        for tail in (b"", b"\0" * 16):
            (tmp_path / "z1.1").write_bytes(whole[:length] + tail)
            found = PaneJournal(tmp_path, "z1", faults).recover(100)
            seen.add(found and found.emulator.screen_lines()[0])
    assert {None, "one", "one two"} <= seen <= {None, "one", "one t", "one tw", "one two"}

    (tmp_path / "z1.2").write_bytes(whole[:50])  # the server died as it wrote the next checkpoint
    assert PaneJournal(tmp_path, "z1", faults).recover(100).emulator.screen_lines()[0] == "one two"


def test_a_damaged_journal_is_kept_until_its_pane_closes(home):
    home.run("ask", home.shell("shell"), "echo early$((1 + 1))")
    home.run("server", "stop")
    journals = home.state / "journals"
    for file in journals.iterdir():
        file.write_bytes(b"?" + file.read_bytes())
    assert "damaged" in home.attempt("ls").stderr
    home.run("server", "restart")
    assert any(b"early2" in file.read_bytes() for file in journals.iterdir())
    home.run("close", "shell")
    assert list(journals.iterdir()) == []


def test_a_journal_damaged_in_the_middle_gives_its_start_and_keeps_the_rest(tmp_path):
    faults, emulator = Faults(Bus()), Emulator(20, 3)
    writer = PaneJournal(tmp_path, "z1", faults)
    writer.checkpoint(emulator)
    for output in (b"start", b" middle", b" precious"):
        writer.add_output(output)
    writer.close()
    file = tmp_path / "z1.1"
    file.write_bytes(file.read_bytes().replace(b"starto", b"start?"))  # the next record's tag

    journal = PaneJournal(tmp_path, "z1", faults)
    assert journal.recover(100).emulator.screen_lines()[0] == "start"
    journal.checkpoint(emulator)
    trio.run(journal.drop_spare)
    journal.close()
    assert any(b"precious" in each.read_bytes() for each in tmp_path.iterdir())
    assert ["damaged" in fault for fault in faults.current()] == [True]
