"""When the database or the disk fails, the person hears of it once, and the rest runs on."""

import shutil

import pytest

from tests.support import fakes
from tests.support.database_lock import locked
from tests.support.home import is_running
from tests.support.waiting import until, until_equal

pytestmark = pytest.mark.long


def faults(home):
    return home.json("status")["faults"]


def test_a_corrupt_database_is_set_aside_and_the_panes_come_back(home, attach):
    home.run("ask", home.shell("kept"), "echo $((6 * 7))")
    home.run("server", "stop")
    rubbish = b"not a database, and not to be lost" * 200
    (home.state / "zerotui.db").write_bytes(rubbish)
    started = home.attempt("ls")
    assert (started.returncode, started.stderr.count("set aside"), "kept" in started.stdout) == (0, 1, True)
    assert [file.read_bytes() for file in home.state.glob("zerotui.db.corrupt-*[0-9]")] == [rubbish]
    home.run("bot-chat", "stored anew")
    outer = attach("42")
    outer.see("The database was corrupt")
    assert faults(home) == []


def test_agents_talk_through_a_locked_database_and_nothing_goes_in_twice(home):
    fake = fakes.start(home, "agent")
    gate = fake.stall()
    home.run("send", "agent", "say stored")
    with locked(home):
        home.shell("opened")
        home.run("bot-chat", "hello")
        gate.touch()
        until(lambda: "database cannot be written" in home.run("queue", "ls"))
        assert len(fake.prompts()) == 1
        home.run("queue", "rm", "m2")
        assert home.run("ask", "agent", "say unstored") == "unstored"
        gate = fake.stall()
        home.run("send", "agent", "say stored late")
        assert ["has locked" in fault for fault in faults(home)] == [True]
        assert home.attempt("doctor").returncode == 1
    until_equal(lambda: faults(home), [])
    home.run("server", "restart")
    gate.touch()
    assert home.run("ask", "agent", "say last") == "last"
    assert fake.prompts()[1:] == ["say unstored", f"stall {gate}", "say stored late", "say last"]
    assert home.log().count("has locked") == 1


def test_a_server_starts_beside_a_locked_database_and_takes_its_queue_later(home):
    fake = fakes.start(home, "agent")
    fake.stall()
    home.run("send", "agent", "say stored")
    home.run("server", "stop")
    with locked(home, against_readers=True):
        assert "has locked" in home.attempt("ls").stderr
        home.run("wait", "agent", "--until", "idle")
        assert "has locked" in home.fails(1, "send", "agent", "say too early")
    until(lambda: fake.prompts()[1:] == ["say stored"])


def test_a_layout_that_could_not_be_read_at_the_start_is_not_written_over(home):
    home.shell("precious")
    home.run("server", "stop")
    (home.state / "layout.json").write_text("{")
    with locked(home, against_readers=True):
        home.attempt("ls")
    until((home.state / "layout.earlier").exists)
    assert "precious" in (home.state / "layout.earlier").read_text()


def test_a_full_disk_is_one_message_and_saving_goes_on_once_there_is_room(home, small_disk):
    home.shell("first")
    fakes.start(home, "agent")
    with pytest.raises(OSError, match="No space"):
        (small_disk / "ballast").write_bytes(b"x" * (3 << 20))
    home.shell("second")
    assert home.run("ask", "first", "seq 30000 | tee /dev/tty | wc -l").endswith("\n30000")
    assert home.run("ask", "agent", "say still here") == "still here"
    assert ["the disk is full" in fault for fault in faults(home)] == [True]

    server = home.json("status")["pid"]
    restarted = home.attempt("server", "restart")
    assert (restarted.returncode, is_running(server)) == (0, False)
    assert restarted.stderr.count("the disk is full") == 1
    assert [pane["alive"] for pane in home.json("ls")] == [True] * 3

    (small_disk / "ballast").unlink()
    home.run("ask", "first", "echo $((6 * 7))")
    until_equal(lambda: faults(home), [])
    home.run("server", "stop")
    assert "\n42\n" in home.run("read", "first", "--all")


def test_deleted_sockets_and_a_deleted_database_are_made_again(home):
    fake = fakes.start(home, "agent")
    gate, before = fake.stall(), home.json("status")
    home.run("send", "agent", "say kept")
    for file in home.state.glob("zerotui.db*"):
        file.unlink()
    shutil.rmtree(home.state / "run")
    until(lambda: len(list(home.state.glob("run/*.sock"))) == 2 and not is_running(before["keeper_pid"]))
    assert home.json("status")["pid"] == before["pid"]
    home.run("server", "restart")
    gate.touch()
    until(lambda: fake.prompts()[1:] == ["say kept"])
    assert len(fake.starts()) == 1
