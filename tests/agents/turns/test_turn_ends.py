"""A turn ends when its agent has really finished, whatever else the agent has running."""

import pytest

from tests.support import fakes, patches
from tests.support.waiting import until, until_equal


@pytest.mark.long
@pytest.mark.parametrize("kind", ["reporting", "hooked", "recorded"])
def test_an_ask_waits_for_a_background_subagent(kind, home):
    agent = fakes.start(home, "agent", kind)
    gate = home.root / "gate"
    with home.start("ask", "agent", f"subagent {gate}\nsay the final word") as ask:
        home.wait("agent", "Waiting for 1 background")
        assert home.run("send", "agent", "say next").startswith("queued")
        home.fails(124, "wait", "agent", "--until", "idle", "--timeout", 3)
        assert ask.poll() is None
        assert home.pane("agent")["background"] == (kind != "recorded")
        gate.touch()
        assert ask.communicate()[0] == b"the final word\n"
    until_equal(lambda: [turn["reply"] for turn in home.json("timeline")], ["the final word", "next"])
    assert len(agent.prompts()) == 2


@pytest.mark.parametrize("how", [("key", "agent", "escape"), ("close", "agent")], ids=["interrupt", "close"])
def test_an_interim_reply_is_no_answer(how, home):
    fakes.start(home, "agent")
    with home.start("ask", "agent", "subagent never") as ask:
        home.wait("agent", "Waiting for 1 background")
        home.run(*how)
        assert (ask.communicate()[0], ask.returncode) == (b"", 1)


def test_the_reply_after_a_subagent_is_the_one_in_the_inbox(home):
    agent = fakes.start(home, "agent")
    home.run("send", "agent", f"subagent {home.root / 'gate'}\nsay the final word", "--wait")
    home.wait("agent", "Waiting for 1 background")
    assert home.json("inbox") == []
    (home.root / "gate").touch()
    agent.becomes("done")
    assert [item["summary"] for item in home.json("inbox")] == ["the final word"]


@pytest.mark.long
@pytest.mark.parametrize("flags", [(), ("--no-hooks", "--transcript")], ids=["hooks", "transcript"])
def test_a_background_shell_shows_beside_a_finished_turn_and_holds_nothing_up(flags, home):
    agent = fakes.start(home, "agent", "reporting", *flags)
    assert home.run("ask", "agent", "serve") == "ok"
    home.run("send", "agent", "serve", "--wait")
    agent.becomes("done")
    assert "done, 2 in the background" in home.run("ls")
    until_equal(lambda: [item["summary"] for item in home.json("inbox")], ["ok"])
    home.run("server", "restart")
    assert home.run("ask", "agent", "say next") == "next"
    assert home.pane("agent")["background"] == 2


@pytest.mark.long
@pytest.mark.parametrize("kind", fakes.KINDS)
def test_an_ask_of_the_clis_own_command_succeeds(kind, home):
    agent = fakes.start(home, "agent", kind, "--transcript")
    home.run("ask", "agent", "say before")
    assert "before" not in home.run("ask", "agent", "/clear")
    assert (agent.prompts()[-1], home.json("inbox")) == ("/clear", [])


@pytest.mark.long
@pytest.mark.parametrize("flags", [(), ("--no-hooks",)], ids=["hooks", "no hooks"])
def test_a_prompt_that_a_users_hook_blocks_is_reported_and_the_queue_goes_on(flags, home):
    agent = fakes.start(home, "agent", "reporting", *flags)
    gate = agent.stall()
    for prompt in ("reject\nthis one", "say next"):
        home.run("send", "agent", prompt)
    gate.touch()
    until_equal(lambda: agent.prompts()[1:], ["reject\nthis one", "say next"])
    (lost,) = until(
        lambda: [each for each in home.json("queue", "ls", "--all") if each["status"] == "failed"]
    )
    assert (lost["text"], "No secrets, please" in lost["reason"]) == ("reject\nthis one", True)
    assert "No secrets, please" in home.fails(1, "ask", "agent", "reject")
    assert home.run("ask", "agent", "say last").endswith("last")


@pytest.mark.long
def test_clearing_up_after_a_blocked_prompt_erases_no_later_message(home):
    home.inject(patches.store_lost_messages_slowly)
    agent = fakes.start(home, "agent")
    home.run("send", "agent", "reject and drop")
    assert home.run("ask", "agent", "say next") == "next"
    assert agent.prompts() == ["reject and drop", "say next"]


def test_messages_go_in_after_a_restart_that_finds_the_agent_in_error(home):
    fakes.start(home, "agent")
    home.fails(1, "ask", "agent", "fail")
    home.run("server", "restart")
    assert home.run("ask", "agent", "say again", "--timeout", 20) == "again"


def test_commands_that_fail_out_of_sight_are_in_the_inbox(home):
    home.shell("sh")
    (home.folder / "job").write_text(r"printf '\033]7501;state=error:msg=bm8gZGlzaw\007'")
    home.run("ask", "sh", "sh job")
    home.script("build", "exit 1")
    home.script("fine", "exit 0")
    home.script("deploy", r"printf '\e]7501;state=error:app=deploy\a'")

    def items():
        return {item["name"]: (item["kind"], item["summary"]) for item in home.json("inbox")}

    expected = {"sh": "no disk", "build": "exited 1", "deploy": "deploy has failed"}
    until_equal(items, {name: ("error", summary) for name, summary in expected.items()})
    home.run("dismiss", "build")
    home.run("focus", "deploy")
    home.run("server", "restart")
    assert list(items()) == ["sh"]
