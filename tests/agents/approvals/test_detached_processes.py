"""A process that detaches itself from a pane keeps that pane's rights."""

import shlex
import sys

import pytest

from tests.support import fakes, patches
from tests.support.endpoint import calls, says
from tests.support.home import Home
from tests.support.waiting import until, until_equal

pytestmark = [pytest.mark.long, pytest.mark.skipif(sys.platform != "linux", reason="it needs setsid")]

WAYS = ["setsid -f", "env -i /usr/bin/setsid -f", "ZEROTUI_PANE=z1 ZEROTUI_MARK=0 setsid -f"]


class Detached:
    """A command that runs `zerotui WORDS` once it is let go, by which time its parent has gone."""

    def __init__(self, home: Home, way: str, words: str) -> None:
        self._folder = folder = home.root / f"detached-{len(list(home.root.glob('detached-*')))}"
        folder.mkdir()
        (folder / "script").write_text(
            f"cd {folder}; touch started; while [ -e started ] && [ ! -e go ]; do sleep 0.05; done\n"
            f"{home.state}/zerotui-connect {words}; echo $? > new; mv new status\n"
        )
        self.command = f"{way} sh {shlex.quote(str(folder))}/script </dev/null >/dev/null 2>&1"

    def has_started(self) -> bool:
        return (self._folder / "started").exists()

    def status(self) -> int:
        (self._folder / "go").touch()
        until((self._folder / "status").exists)
        return int((self._folder / "status").read_text())


def blocked_peer(home: Home) -> fakes.Fake:
    peer = fakes.start(home, "peer")
    peer.block()
    return peer


def by_hand(home: Home, name: str) -> fakes.Fake:
    agent = fakes.Fake(home, name)
    home.run("send", name, f"claude --log {agent.log} --report")
    until_equal(lambda: home.pane(name)["agent"], "claude")
    return agent


def test_a_process_that_detaches_from_an_agent_has_that_agents_rights(home):
    peer, agent = blocked_peer(home), fakes.start(home, "agent")
    for way in WAYS:
        agent.sh((approval := Detached(home, way, "approve peer")).command)
        assert approval.status() == 3
    for expected in (3, 0):
        agent.sh((opening := Detached(home, WAYS[1], "new -- cat")).command)
        assert opening.status() == expected
        home.run("grant", "agent")
    assert peer.choices() == []


def test_a_detached_process_gains_nothing_when_its_agent_its_pane_or_the_server_has_gone(home):
    peer = blocked_peer(home)
    home.shell("own")
    agent = by_hand(home, "own")
    left = [Detached(home, way, "approve peer") for way in ("nohup", WAYS[1], WAYS[1])]
    for each in left:
        agent.sh(f"({each.command} &)")
        until(each.has_started)
    home.run("send", "own", "/quit", "--wait")
    until_equal(lambda: home.pane("own")["agent"], None)
    assert [left[0].status(), left[1].status()] == [3, 3]
    home.run("close", "own")
    home.crash()
    assert (left[2].status(), peer.choices()) == (3, [])


def test_a_persons_detached_process_stays_theirs_and_one_that_an_agent_typed_does_not(home):
    peer, agent = blocked_peer(home), fakes.start(home, "agent")
    home.shell("mine")
    home.run("grant", "agent")
    typed, own = (Detached(home, WAYS[1], "approve peer") for _ in range(2))
    earlier = Detached(home, WAYS[0], "grant agent")
    agent.sh(f"zerotui ask mine {shlex.quote(typed.command)}")
    home.run("ask", "mine", f"{own.command}; {earlier.command}")
    by_hand(home, "mine")
    assert [typed.status(), own.status(), earlier.status()] == [3, 0, 0]
    until_equal(peer.choices, ["Yes"])


def test_a_variable_serves_where_processes_cannot_be_marked(home):
    home.inject(patches.refuse_prlimit)
    peer, launched = blocked_peer(home), fakes.start(home, "launched")
    home.shell("own")
    for agent in (launched, by_hand(home, "own")):
        agent.sh((approval := Detached(home, WAYS[0], "approve peer")).command)
        assert approval.status() == 3
    assert peer.choices() == []


def test_what_detaches_from_a_command_of_the_assistant_approves_nothing(home, endpoint):
    peer = blocked_peer(home)
    approval = Detached(home, WAYS[0], "approve peer")
    (home.folder / "job.sh").write_text(f"{approval.command}\nuntil [ -e ../detached-0/started ]; do :; done")
    endpoint.will(calls("run_command", command="sh job.sh"), says("over"))
    home.attempt("assistant", "run", "go", "--yes")
    assert (approval.status(), peer.choices()) == (3, [])
