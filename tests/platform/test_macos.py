"""The branches for macOS, with stand-ins for its programs. They show what is asked of it, not its answer."""

import json
import os
import re
import resource
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest
import trio

from tests.support import patches
from tests.support.home import EVERY_PROGRAM
from tests.support.waiting import until
from zerotui.agents import processes
from zerotui.agents.approvals import desktop_notifications
from zerotui.errors import RefusedError
from zerotui.features.desktop import borrowed_clipboard
from zerotui.platform import client_traits, clipboard, process_traits, server_address
from zerotui.platform.paths import Paths

AWKWARD = '-e "한글" & (do shell script "x") \\ $(y)'


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """Makes this process take itself for macOS, whose programs keep what they get in this folder."""
    scripts = {
        "pbcopy": 'cat > copied; printf %s "$LC_ALL" > locale',
        "pbpaste": "cat copied",
        "osascript": 'printf "%s\\n" "$@" > shown',
    }
    for name, script in scripts.items():
        (tmp_path / name).write_text(f'#!/bin/sh\ncd "${{0%/*}}"\n{script}\n')
        (tmp_path / name).chmod(0o700)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.defpath}")
    for variable in ("SSH_CONNECTION", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(variable, raising=False)
    for module in (clipboard, borrowed_clipboard, desktop_notifications, processes):
        monkeypatch.setattr(module, "sys", SimpleNamespace(platform="darwin"))
    return tmp_path


def test_copying_goes_to_pbcopy_as_utf8_but_not_over_ssh(programs, monkeypatch):
    clipboard.copy(AWKWARD)
    assert (programs / "copied").read_text() == AWKWARD
    assert (clipboard.describe_method(), (programs / "locale").read_text()) == ("pbcopy", "en_US.UTF-8")
    monkeypatch.setenv("SSH_CONNECTION", "set")
    clipboard.copy("for the other machine")
    assert (clipboard.describe_method(), (programs / "copied").read_text()) == (None, AWKWARD)


def test_a_borrowed_clipboard_is_given_back(programs):
    clipboard.copy("mine")
    with pytest.raises(RefusedError, match="--method clipboard"), borrowed_clipboard.borrow(may_lose=False):
        pass
    with borrowed_clipboard.borrow(may_lose=True) as copied:
        assert copied() == ""
        clipboard.copy(AWKWARD)
        assert copied() == AWKWARD
    assert (programs / "copied").read_text() == "mine"


def test_a_notifications_text_is_never_part_of_the_script(programs):
    trio.run(desktop_notifications.show_notification, "-title", AWKWARD)
    *script, ending, title, body = (programs / "shown").read_text().splitlines()
    assert (ending, title, body) == ("--", "-title", AWKWARD)
    assert script[::2] == ["-e"] * 3
    assert not re.search("-title|한글", "".join(script))


def test_ancestry_needs_no_proc(programs, monkeypatch):
    monkeypatch.setattr(processes, "open", None, raising=False)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        assert list(processes.with_ancestors(child.pid))[:2] == [child.pid, os.getpid()]


def test_a_client_states_the_umask_and_limits_that_the_server_cannot_read(monkeypatch):
    for module in (client_traits, process_traits):
        monkeypatch.setattr(module, "sys", SimpleNamespace(platform="darwin"))
    before = os.umask(0o027)
    stated = json.loads(repr(client_traits.statement()))
    assert os.umask(before) == 0o027
    found = process_traits.of_process(os.getpid(), stated)
    assert found["umask"] == 0o027
    assert [resource.RLIMIT_NOFILE, *resource.getrlimit(resource.RLIMIT_NOFILE)] in found["limits"]
    assert "umask" not in process_traits.of_process(os.getpid(), [0, [["files", 1, 1]]])


def test_the_server_starts_afresh_after_its_fork_and_raises_the_limit_on_files(home):
    home.inject(patches.start_as_on_macos)
    home.shell("work")
    assert psutil.Process(home.json("status")["pid"]).cmdline()[-1] == "--detached"
    assert home.run("ask", "work", "ulimit -n") == str(resource.getrlimit(resource.RLIMIT_NOFILE)[0])
    if sys.platform == "linux":
        assert psutil.Process(home.json("status")["pid"]).rlimit(resource.RLIMIT_NOFILE)[0] == 2048


def test_terminals_are_handed_over_although_a_full_socket_refuses_them(home):
    home.inject(patches.refuse_every_other_sendmsg, into=EVERY_PROGRAM)
    home.shell("work")
    pid, keeper = home.pane("work")["pid"], home.json("status")["keeper_pid"]
    psutil.Process(keeper).kill()
    until(lambda: home.json("status")["keeper_pid"] not in (None, keeper))
    home.run("server", "restart")
    assert home.run("ask", "work", "echo $$") == str(pid)


@pytest.mark.parametrize("length", [86, 87, 300])
def test_every_socket_fits_in_macos_104_bytes(monkeypatch, length):
    monkeypatch.setenv("ZEROTUI_HOME", "/é".ljust(length - 1, "x"))
    paths = [*map(server_address.socket_path, ("server", "keeper")), Paths.from_environment().ssh_agent]
    assert max(len(os.fsencode(path)) for path in paths) < 104
    assert server_address.run_folder().startswith("/é") == (length == 86)
