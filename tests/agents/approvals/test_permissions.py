"""Agents may look and send messages, and only a person can allow more."""

from tests.support import fakes
from tests.support.waiting import until, until_equal


def statuses(agent: fakes.Fake, *commands: str) -> str:
    script = "".join(
        f"env -u ZEROTUI_PANE zerotui {words} >/dev/null 2>&1; printf $?; " for words in commands
    )
    return agent.sh(script).removesuffix("status 0")


def test_an_agent_may_look_and_message_and_never_approve(home):
    shell, agent, peer = home.logger("shell"), fakes.start(home, "agent"), fakes.start(home, "peer")
    peer.block()
    home.run("send", "peer", "a person's")
    allowed = [
        "ls",
        "read shell",
        "wait shell --match log",
        "explain peer",
        "inbox",
        "bot-chat hi",
        "send peer y",
        "queue rm m4",
    ]
    assert statuses(agent, *allowed) == "0" * len(allowed)

    home.run("grant", "agent")
    never = [
        "send peer --raw y",
        "send peer --no-enter y",
        "send peer --plain y",
        "key peer enter",
        "terminal-key 0 2 cr",
    ]
    never += [
        "approve peer",
        "deny peer",
        "answer peer 1",
        "dismiss peer",
        "grant peer",
        "auto-approve peer on",
    ]
    never += [
        "queue push m2",
        "queue rm m2",
        "close shell",
        "server stop",
        "config set mouse 0",
        "integrate install claude",
    ]
    assert statuses(agent, *never) == "3" * len(never)
    assert (peer.choices(), peer.state(), shell.received()) == ([], "blocked", b"")


def test_commands_need_a_grant_that_is_asked_for_once(home):
    shell, agent = home.logger("shell"), fakes.start(home, "agent")
    other = fakes.start(home, "other")
    risky = ["new -- touch made", "send shell rm", "terminal-send 0 0 rm", "ask shell rm"]
    assert statuses(agent, *risky) == "3333"
    (request,) = home.json("inbox")
    assert (request["kind"], request["name"], request["summary"]) == (
        "request",
        "agent",
        "wants to start: touch made",
    )
    assert statuses(agent, f"approve {request['id']}") == "3"
    assert (shell.received(), (home.folder / "made").exists()) == (b"", False)

    home.run("approve", request["id"])
    home.run("server", "restart")
    assert statuses(agent, *risky[:2]) == "00"
    shell.expect(b"rm\r")
    until((home.folder / "made").exists)

    assert statuses(other, "new") == "3"
    home.run("deny", home.json("inbox")[0]["id"])
    assert "has not let you" in other.sh("zerotui new")
    home.run("grant", "agent", "--revoke")
    assert (statuses(agent, "new"), home.json("inbox")) == ("3", [])


def test_a_grant_gives_no_way_to_act_as_a_person(home, attach):
    agent, peer = fakes.start(home, "agent"), fakes.start(home, "peer")
    home.shell("mine", "--focus")
    peer.block()
    home.run("grant", "agent")
    assert agent.sh("zerotui wait $(zerotui new -- zerotui approve peer) --exit") == "3\nstatus 0"
    assert statuses(agent, "ask mine 'zerotui approve peer'") == "3"
    assert peer.choices() == []
    attach().type("zerotui approve peer\r")  # with the person's own keys, the shell is theirs again
    until_equal(peer.choices, ["Yes"])


def test_a_person_answers_by_option_and_never_a_question_that_has_changed(home):
    agent, inline = fakes.start(home, "agent"), fakes.start(home, "inline", "inline")
    assert "not waiting" in home.fails(3, "approve", "agent")
    agent.block("echo one")
    inline.block("echo two")
    until(lambda: "2. Yes, and never ask again" in home.run("inbox"))
    assert [item["summary"] for item in home.json("inbox")] == ["run: echo one", "approve echo two"]
    assert "something else" in home.fails(3, "approve", "agent", "--expect", "echo other")
    assert "1 to 3" in home.fails(2, "answer", "agent", 4)
    home.run("answer", "agent", 2)
    home.run("deny", "inline")
    agent.block()
    home.run("key", "agent", "down")
    home.wait("agent", "❯ 2")
    home.run("approve", "agent")
    assert (agent.choices(), inline.choices()) == (["Yes, and never ask again", "Yes"], ["No"])
