"""Choosing a watch, and staying connected to it: a real server and worker, and bleak on bumble."""

import os
import pkgutil
import signal
import subprocess

import pytest

from tests.support import fakes, needs, patches
from tests.support.home import is_running
from tests.support.waiting import until
from zerotui.features import wearable

ADDRESS = "F0:00:00:00:01:A0"


def test_with_no_watch_chosen_nothing_of_it_is_loaded_or_run(home):
    code = {each.name for each in pkgutil.iter_modules(wearable.__path__)} - {"feature", "settings"}
    home.inject(patches.hide_modules, *(f"{wearable.__name__}.{name}" for name in code))
    home.shell("one")
    home.run("config", "set", "watch_device", "")
    assert "failed" not in home.log()
    assert home.json("status")["faults"] == []


@pytest.mark.long
def test_it_says_how_to_begin_and_what_to_install(home):
    home.inject(patches.hide_modules, "bleak")
    assert "zerotui watch scan" in home.run("watch")
    assert "No watch is chosen" in home.fails(1, "watch", "say", "hello")
    assert "a name would fit any watch" in home.fails(2, "watch", "connect", "claude-hud")
    for words in (["scan"], ["connect", ADDRESS]):
        assert "`wearable` extra" in home.fails(1, "watch", *words)
    assert home.json("watch")["state"] == "off"
    home.run("config", "set", "watch_device", "claude-hud")
    assert "not a Bluetooth address" in until(lambda: home.json("watch")["problem"])
    assert not [each for each in home.processes() if "wearable" in " ".join(each.cmdline())]


@pytest.mark.long
def test_it_connects_to_the_chosen_watch_and_never_to_its_namesake(home, world):
    namesake, mine = world.add(), world.add()
    lamp = world.add(name="lamp", is_watch=False)
    world.add(name="\x1b[31mred")
    mine.firmware = "v\x1b]0;x\x07"
    found = {each["address"]: each["name"] for each in home.json("watch", "scan", "--seconds", 0.5)}
    assert sorted(found.values()) == ["[31mred", "claude-hud", "claude-hud"]
    assert home.run("watch", "connect", mine.address.lower()) == f"Connected to {mine.address}."
    mine.settle()
    mine.is_greeted(1)  # its hello got no second greeting
    assert "firmware      v]0;x" in home.run("watch")

    mine.switch(is_on=False)
    until(lambda: "was not found" in (home.json("watch")["problem"] or ""))
    assert "keeps trying" in home.fails(1, "watch", "connect")
    mine.switch(is_on=True)
    mine.is_greeted(2)
    assert namesake.connections == 0

    home.run("config", "set", "watch_device", namesake.address)
    namesake.is_greeted(1)
    until(lambda: not mine.air)
    assert "is not a watch" in home.fails(1, "watch", "connect", lamp.address)
    worker = home.json("watch")["worker_pid"]
    home.run("watch", "forget")
    until(lambda: not (is_running(worker) or namesake.air or lamp.air))
    assert "watch_device" not in (home.state / "config.toml").read_text()


@pytest.mark.long
def test_it_comes_back_after_the_adapter_the_worker_and_the_server(home, world):
    watch = world.add()
    world.break_adapter("NO_BLUETOOTH")
    assert "no Bluetooth adapter" in home.fails(1, "watch", "connect", watch.address)
    world.break_adapter("POWERED_OFF")
    assert "bluetoothctl power on" in home.fails(1, "watch", "connect")
    world.break_adapter("")
    watch.is_greeted(1)

    watch.about["is_held"] = True  # as BlueZ would keep it: connected, and so not advertising
    os.kill(home.json("watch")["worker_pid"], signal.SIGKILL)
    watch.is_greeted(2)
    home.run("server", "restart")
    watch.is_greeted(3)
    home.run("watch", "say", "빌드 finished")
    assert watch.answer_to(0) == "빌드 finished"

    agent = fakes.start(home, "coder")
    for words in ("forget", f"connect {watch.address}", "say hello"):
        assert "status 3" in agent.sh(f"zerotui watch {words} 2>/dev/null; echo status $?")


@pytest.mark.long
def test_bleaks_own_back_end_without_bluez_says_what_to_start(home):
    needs.module("dbus_fast", "test-audio")
    bus = home.root / "bus"
    home.env["DBUS_SYSTEM_BUS_ADDRESS"] = f"unix:path={bus}"
    assert "systemctl start bluetooth" in home.fails(1, "watch", "scan")
    command = [needs.program("dbus-daemon"), "--session", f"--address=unix:path={bus}"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as daemon:
        try:
            until(bus.exists)
            assert "systemctl start bluetooth" in home.fails(1, "watch", "connect", ADDRESS)
        finally:
            daemon.terminate()
