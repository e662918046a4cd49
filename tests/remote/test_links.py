"""Hosts are added and connected, and a person is told what to do when that fails."""

import os
import subprocess
import sys

import psutil
import pytest

from tests.support import needs
from tests.support.waiting import PATIENCE, until
from zerotui import __version__

pytestmark = pytest.mark.long


def test_a_host_is_added_listed_kept_and_removed(home, box):
    assert "no host yet" in home.run("host", "ls")
    box.add()
    assert home.run("host", "ls").split("\n")[1].split() == ["box", "there", "up", "0", "0", "no"]
    pane = home.run("new", "--host", "box", "--name", "far")
    home.wait("box:far", r"^\$ $")
    assert (pane, box.names()) == ("box:z1", ["far"])
    for process in (*home.processes(), *box.processes()):
        assert not [each for each in process.net_connections("inet") if each.status == psutil.CONN_LISTEN]

    home.run("server", "restart")
    box.becomes("up")
    assert box.listed("far") == pane
    home.run("host", "rm", "BOX")
    assert home.json("ls") == []
    assert box.pane("far")["alive"]
    until(lambda: not [p for p in home.processes() if p.name() == "ssh"])


def test_a_link_passes_a_jump_host_and_a_shell_that_prints(home, box, machine):
    gate = machine("gate")
    config = box.sshd.folder / "config"
    jump = (gate.sshd.folder / "config").read_text().replace("Host there", "Host gate")
    config.write_text(f"{config.read_text()}ProxyJump gate\n{jump}")
    (box.root / ".bashrc").write_text("echo 'Welcome {'; printf 'no line break'; echo warning >&2\n")
    box.add()
    assert gate.cable.attempts == 1


def test_an_unknown_or_changed_host_key_is_never_accepted(home, box, machine):
    known = box.sshd.folder / "known"
    known.write_text("")
    assert "does not know its host key. Run `ssh -F" in home.fails(1, *box.adding())
    known.write_text(f"there {machine('other').sshd.host_key}")
    assert "host key has changed" in home.fails(1, "host", "connect", "box")
    assert not box.state.exists()
    known.write_text(f"there {box.sshd.host_key}")
    assert home.run("host", "connect", "box") == "box is connected."


def test_a_refused_key_names_the_remedy(home, box):
    (box.sshd.folder / "user.pub").write_text("")
    assert "ssh-copy-id there" in home.fails(1, *box.adding())
    assert box.cable.attempts == 1


def test_a_missing_zerotui_gets_the_command_that_fixes_it(home, box):
    box.link.unlink()
    assert "not found there. Run `zerotui host install box`" in home.fails(1, *box.adding())
    assert home.run(*box.adding("--command", home.executable)) == "box is connected."


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("echo 'zerotui-link 0 0.0.1'; cat", "It has zerotui 0.0.1, which cannot work with"),
        ("echo 'zerotui-link 99 9.0'; cat", "Upgrade this one"),
        ("echo \"No such command 'host'.\" >&2; exit 2", "too old"),
    ],
)
def test_another_version_gets_the_command_that_fixes_it(home, box, script, said):
    box.link.unlink()
    box.link.write_text(f"#!/bin/sh\n{script}\n")
    box.link.chmod(0o700)
    complaint = home.fails(1, *box.adding())
    assert said in complaint
    assert "`zerotui host install box`" in complaint


def test_install_puts_this_zerotui_there(home, box):
    """pip there finds the libraries that these tests use, so that it needs no index."""
    box.link.unlink()
    box.link.write_text("a file of the person's own")
    libraries = next(path for path in sys.path if os.path.isdir(f"{path}/trio"))
    python = box.root / "tools" / "python3"
    python.parent.mkdir()
    python.write_text(
        f'#!/bin/sh\n{sys._base_executable} "$@" || exit\n'
        '[ "$2" != venv ] || for site in "$3"/lib/*/site-packages\n'
        f'do echo {libraries} > "$site/more.pth"; done\n'
    )
    python.chmod(0o700)
    (box.root / ".bashrc").write_text(
        f"PATH={python.parent}:$PATH; export PIP_NO_INDEX=1 PIP_IGNORE_INSTALLED=0\n"
    )
    home.fails(1, *box.adding())
    done = home.attempt("host", "install", "box", patience=150)
    assert done.stdout == "box is connected.\n", done
    assert box.seen()["version"] == __version__
    assert [each.read_text() for each in box.link.parent.glob("*.before-*")] == ["a file of the person's own"]
    program = psutil.Process(box.json("status")["pid"]).cmdline()[0]
    assert program.startswith(str(box.root))
    where = subprocess.check_output(
        [program, "-c", "import zerotui; print(zerotui.__file__)"], cwd="/", text=True
    )
    assert where.startswith(str(box.root))


def test_connecting_waits_for_a_slow_link_to_answer(home, box):
    home.set_deadlines(link_fresh=0, slow_link=PATIENCE)
    box.logger("log")
    box.add()
    box.cable.stall()
    home.run("send", "box:log", "hello")
    box.becomes("slow")
    with home.connect() as raw:
        raw.send("call", id=1, verb="host connect", args={"name": "box"})
        assert box.seen()["state"] == "slow"  # by this answer, the server has taken the call above
        box.cable.mend()
        assert raw.receive("result", "error")["value"]["state"] == "up"


def test_a_stopped_server_is_not_started_behind_the_persons_back(home, box):
    box.add()
    box.run("server", "stop")
    until(lambda: "Its server was stopped" in box.seen()["reason"])
    until(lambda: not box.processes())
    assert home.run("host", "connect", "box") == "box is connected."


def test_a_restart_or_a_crash_there_is_bridged(home, box):
    box.shell("far")
    box.add()
    for end in (lambda: box.run("server", "restart"), box.crash):
        end()
        assert home.run("ask", "box:far", "echo $((6 * 7))") == "42"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("host", "add", "a:b", "there"), "a host's name has"),
        (("host", "add", "box", "--", "-oProxyCommand=x"), "one word that ssh takes"),
        (("host", "rm", "nobody"), "No host is called 'nobody'"),
        (("ls", "--host", "nobody"), "No host is called 'nobody'"),
    ],
)
def test_a_bad_name_or_destination_is_refused(home, words, said):
    done = home.attempt(*words)
    assert done.returncode in (1, 2)
    assert said in done.stderr
    assert home.json("host", "ls") == []


def test_a_missing_ssh_names_the_remedy(home):
    home.env["PATH"] = str(home.root)
    assert "Install OpenSSH's client" in home.fails(1, "host", "add", "box", "there")


def test_hosts_written_by_hand_in_the_settings_are_followed(home, box):
    needs.program("ssh")
    text = f'\ufeff[Hosts.Box]\r\nDestination = "there"\r\nssh = "{" ".join(box.options)}"\r\n'
    home.configure(text)
    box.becomes("up")
    home.reconfigure("")
    until(lambda: home.json("host", "ls") == [])
