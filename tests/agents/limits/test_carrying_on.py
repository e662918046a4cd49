"""A usage limit holds an agent's work, which goes on at the reset: in order, once, and with nobody there."""

import json
import signal
import time
from datetime import datetime, timedelta
from itertools import islice

import pytest

from tests.support import agent_scenarios, fakes, patches
from tests.support.agent_scenarios import type_by_hand
from tests.support.database_lock import locked
from tests.support.waiting import until, until_equal
from tests.support.wall_clock import DAY, WallClock

pytestmark = pytest.mark.long

HOURS = 7200
NO_TIME = ("--refusal", "Request rejected (429)")


@pytest.fixture
def clock(home):
    home.set_deadlines(limit_margin=0.2, limit_back_off=1)
    return WallClock(home)


def reset(home, clock, seconds=HOURS + 10):
    """Let the limit's time pass, as it does while a machine sleeps."""
    fakes.end_limit(home)
    clock.set_ahead(seconds)


def outcomes(home):
    return [turn["outcome"] for turn in home.json("timeline")]


def lost(home):
    return [each["text"] for each in home.json("queue", "ls", "--all") if each["status"] == "failed"]


def wait_until_stored(home):
    until(lambda: json.loads((home.state / "layout.json").read_text())["panes"][0]["limit"])


def limited(home, name="agent", kind="reporting", *flags, prompt=f"limit {HOURS}\nsay first"):
    agent = fakes.start(home, name, kind, *flags)
    home.run("send", name, prompt, "--wait")
    agent.becomes("limited")
    return agent


@pytest.mark.parametrize(
    ("kind", "at_limit", "mishap"),
    [
        ("reporting", "fail", "crash"),
        ("hooked", "fail", ""),
        ("recorded", "fail", "reboot"),
        ("reporting", "count-down", "crash"),
        ("reporting", "count-down", "reboot"),
        ("reporting", "menu", "restart"),
        ("reporting", "menu", "reboot"),
    ],
)
def test_ten_queued_prompts_meet_a_limit_at_the_third(kind, at_limit, mishap, home, clock):
    agent = fakes.start(home, "agent", kind, "--at-limit", at_limit, "--busy-start", "--transcript")

    def during_the_limit():
        if mishap == "crash":
            home.crash()
        if mishap == "restart":
            home.run("server", "restart")
        if mishap == "reboot":
            until(lambda: '"is_held": true' in str(agent_scenarios.stored(home, "queue")))
            wait_until_stored(home)
            home.kill_everything()
            home.run("server", "start")
            until(lambda: len(agent.starts()) == 2)
        agent.becomes("limited")
        assert (
            abs(datetime.fromisoformat(home.pane("agent")["resets_at"]).timestamp() - time.time() - HOURS)
            < 60
        )
        assert (agent.refusals(), home.pane("agent")["queued"]) == (1, 7)
        reset(home, clock)

    agent_scenarios.ten_prompts_outlast_a_limit(home, "agent", HOURS, agent.answered, during_the_limit)
    assert set(agent.choices()) <= {"Stop and wait for limit to reset"}


def test_a_limit_shows_and_holds_messages_past_their_expiry(home, clock):
    agent = limited(home)
    assert "usage limit until" in home.run("send", "agent", "say second", "--expire", 1)
    (item,) = home.json("inbox")
    assert (item["kind"], item["offers"]) == ("limited", ["deny", "continue", "handover"])
    assert "goes on by itself, with 1 queued message" in item["summary"]
    assert "limited until" in home.run("ls")
    assert outcomes(home) == ["limited"]
    with home.start("ask", "agent", "say third") as ask:
        assert "limited" in home.fails(124, "ask", "agent", "say withdrawn", "--timeout", 2)
        reset(home, clock, 2 * DAY)
        assert ask.communicate()[0] == b"third\n"
    assert agent.answered() == [f"limit {HOURS}\nsay first", "say second", "say third"]
    assert (outcomes(home), home.json("inbox"), home.pane("agent")["resets_at"]) == (["done"] * 3, [], None)


def test_an_ask_gets_its_reply_after_tries_that_back_off(home, clock):
    agent = fakes.start(home, "agent", "reporting", *NO_TIME)
    with home.listen() as listener, home.start("ask", "agent", "limit 999\nsay at last") as ask:
        until(lambda: agent.refusals() == 3)
        fakes.end_limit(home)
        assert ask.communicate()[0] == b"at last\n"
        changes = iter(lambda: listener.next_event("state-changed"), None)
        alerts = list(islice((each["needs_you"] for each in changes if each["state"] == "limited"), 3))
    assert alerts == [True, False, False]
    assert (agent.refusals(), len(agent.answered()), outcomes(home)) == (3, 1, ["done"])


@pytest.mark.parametrize("kind", ["hooked", "recorded", "inline"])
def test_a_turn_that_had_acted_is_continued_and_not_sent_again(kind, home, clock):
    agent = fakes.start(home, "agent", kind)
    home.run("send", "agent", f"act done.txt\nlimit {HOURS}", "--wait")
    agent.becomes("limited")
    reset(home, clock)
    (continuation,) = until(agent.answered)
    assert "do none of it again" in continuation
    assert f"> act done.txt\n> limit {HOURS}" in continuation
    assert (home.folder / "done.txt").read_text() == "acted\n"


def test_a_long_prompt_is_not_piled_up_in_the_conversation(home, clock):
    prompt = "limit 999\nsay " + agent_scenarios.prose(100)
    agent = limited(home, "agent", "reporting", *NO_TIME, prompt=prompt)
    until(lambda: agent.refusals() == 3)
    assert [len(each) < 3000 for each in agent.prompts()[:3]] == [False, False, True]


@pytest.mark.parametrize("at_limit", ["count-down", "arm"])
def test_a_cli_that_waits_by_itself_is_left_alone(at_limit, home, clock):
    agent = limited(home, "agent", "reporting", "--at-limit", at_limit, "--transcript")
    home.run("send", "agent", "say second")
    until(lambda: "it waits by itself" in home.json("inbox")[0]["summary"])
    received = agent.received()
    clock.set_ahead(HOURS + 100)  # the CLI may be late
    home.fails(124, "wait", "agent", "--until", "idle", "--timeout", 3)
    assert (agent.received(), agent.state()) == (received, "limited")
    fakes.end_limit(home)
    until_equal(lambda: outcomes(home), ["done", "done"])
    assert len(agent.prompts()) == len(agent.answered()) == 2


def test_a_person_who_cancels_the_clis_own_wait_is_not_overruled(home, clock):
    agent = limited(home, "agent", "reporting", "--at-limit", "arm")
    home.wait("agent", "Continuing automatically")
    home.run("key", "agent", "escape")
    until_equal(lambda: outcomes(home), ["interrupted"])
    reset(home, clock)
    assert home.run("ask", "agent", "say next") == "next"
    assert agent.answered() == ["say next"]


def test_a_brief_wait_is_only_throttling(home, clock):
    agent = fakes.start(home, "agent", "reporting", "--at-limit", "count-down")
    with home.start("ask", "agent", "limit 9\nsay soon") as ask:
        until(lambda: "throttled" in home.json("explain", "agent")["why"])
        assert (agent.state(), home.json("inbox")) == ("working", [])
        fakes.end_limit(home)
        assert ask.communicate()[0] == b"soon\n"


def test_an_overload_is_throttling_at_first_and_never_burns_the_queue(home, clock):
    agent = fakes.start(home, "agent", "reporting", "--refusal", "API Error: Repeated 529 Overloaded errors")
    prompts = ["limit 999", "say second", "say third"]
    with home.listen() as listener:
        for prompt in prompts:
            home.run("send", "agent", prompt)
        first = until(
            lambda: (change := listener.next_event("state-changed"))["state"] == "limited" and change
        )
    assert (first["needs_you"], agent.refusals() >= 4, set(agent.prompts())) == (True, True, {"limit 999"})
    fakes.end_limit(home)
    until_equal(agent.answered, prompts)


def test_spent_credit_waits_for_a_person_and_burns_nothing(home, clock):
    agent = fakes.start(home, "agent", "reporting", "--refusal", "Credit balance is too low")
    assert "Credit balance" in home.fails(1, "ask", "agent", "limit 999")
    assert "out of credit" in home.run("send", "agent", "say second")
    (item,) = home.json("inbox")
    assert (agent.state(), item["kind"], item["summary"][:13]) == ("error", "error", "out of credit")
    reset(home, clock, 3 * DAY)
    home.fails(124, "send", "agent", "say third", "--wait", "--timeout", 3)
    assert agent.refusals() == 1
    home.run("approve", "agent")
    until_equal(agent.answered, ["say second", "say third"])


def test_a_reply_that_quotes_a_limit_is_no_limit(home):
    quotation = "∷ API Error: (429)\n✻ 5-hour limit reached · retrying in 57s\nYou've hit your usage limit."
    for kind in fakes.KINDS:
        agent = fakes.start(home, kind, kind)
        assert home.run("ask", kind, f"say {quotation}") == quotation
        assert (agent.state(), home.run("ask", kind, "say next")) == ("idle", "next")


def test_a_limit_holds_the_account_and_no_other(home, clock):
    stranger = fakes.define_other(home)
    sibling = fakes.start(home, "sibling")
    home.run("new", "--agent", "other")
    limited(home)
    assert "shares an account with agent" in home.run("send", "sibling", "say held")
    assert home.run("ask", "other", "say free") == "free"
    assert (sibling.state(), sibling.prompts(), stranger.refusals()) == ("idle", [], 0)
    reset(home, clock)
    until_equal(sibling.answered, ["say held"])
    assert sibling.refusals() == 0


def test_a_typed_turn_goes_on_only_when_a_person_says_so(home, clock):
    first, second = (fakes.start(home, name) for name in ("first", "second"))
    for agent in (first, second):
        type_by_hand(home, agent.name, f"limit {HOURS}\nsay {agent.name}")
        agent.becomes("limited")
    until_equal(
        lambda: [item["summary"].split("; ")[1] for item in home.json("inbox")],
        ["continue at the reset?"] * 2,
    )
    home.run("approve", "first")
    home.crash()
    reset(home, clock)
    until_equal(first.answered, [f"limit {HOURS}\nsay first"])
    until(lambda: any(item["summary"] == "its limit has ended; continue now?" for item in home.json("inbox")))
    assert (second.state(), second.answered()) == ("idle", [])
    home.run("approve", "second")
    until_equal(lambda: outcomes(home), ["done", "done"])


def test_a_setting_continues_typed_turns(home, clock):
    home.configure("continue_at_reset = true")
    agent = fakes.start(home, "agent", "recorded")
    type_by_hand(home, "agent", f"limit {HOURS}")
    until(lambda: any("goes on by itself" in item["summary"] for item in home.json("inbox")))
    reset(home, clock)
    until_equal(agent.answered, [f"limit {HOURS}"])


def test_what_a_person_types_during_a_limit_neither_loses_nor_repeats_the_task(home, clock):
    agent = limited(home)
    type_by_hand(home, "agent", "say are you there")
    until_equal(lambda: outcomes(home), ["limited", "limited"])
    fakes.end_limit(home)  # as after a change of plan or model
    type_by_hand(home, "agent", "say go on")
    until_equal(lambda: outcomes(home), ["done", "given-up", "done"])
    assert agent.answered()[0] == "say go on"
    assert "do none of it again" in agent.answered()[1]


@pytest.mark.parametrize("at_limit", ["fail", "count-down", "arm", "menu"])
def test_deny_gives_the_turn_up_and_the_queue_still_waits(at_limit, home, clock):
    agent = limited(home, "agent", "reporting", "--at-limit", at_limit)
    home.run("send", "agent", "say second")
    home.run("wait", "agent", "--match", {"arm": "Continuing", "menu": "Upgrade"}.get(at_limit, "limit"))
    home.run("deny", "agent")
    assert (outcomes(home), agent.state()) == (["given-up"], "limited")
    assert "1 queued message" in home.json("inbox")[0]["summary"]
    fakes.end_limit(home)
    home.run("continue", "agent")
    until_equal(agent.answered, ["say second"])
    home.run("wait", "agent", "--until", "idle")
    assert "No limit" in home.fails(3, "continue", "agent")
    assert "Upgrade your plan" not in agent.choices()


def test_a_dialog_with_no_free_way_out_is_left_to_a_person(home, clock):
    menu = "Upgrade your plan|Stop and wait for limit to reset"
    agent = fakes.start(home, "agent", "reporting", "--at-limit", "menu", "--menu", menu)
    with (home.state / "profiles" / "claude.toml").open("a") as profile:
        profile.write("\nlimit.stop_option = 'no such option'")
    home.run("config", "reload")
    home.run("send", "agent", f"limit {HOURS}", "--wait")
    until_equal(lambda: [item["options"] for item in home.json("inbox")], [menu.split("|")])
    received = agent.received()
    reset(home, clock)
    home.fails(124, "wait", "agent", "--until", "idle", "--timeout", 3)
    assert agent.received() == received


def test_an_automation_stays_due_and_fires_once(home, clock):
    home.set_deadlines(clock_check=0.2)
    agent = limited(home)
    home.run("automation", "create", "every 1h", "agent", "say tick")
    clock.set_ahead(3700)
    until(lambda: "usage limit" in home.run("automation", "due"))
    assert home.json("queue", "ls") == []
    reset(home, clock)
    until_equal(lambda: agent.answered()[1:], ["say tick"])


def test_a_prompt_whose_agent_is_closed_during_a_limit_reaches_the_inbox(home, clock):
    limited(home)
    home.run("send", "agent", "say second")
    home.run("close", "agent")
    until_equal(
        lambda: sorted(each["text"][-5:] for each in home.json("queue", "ls", "--all")), ["econd", "first"]
    )
    assert [item["kind"] for item in home.json("inbox")] == ["undelivered"] * 2


@pytest.mark.parametrize("resumes", [True, False])
def test_an_agent_started_in_a_shell_carries_on_after_a_reboot_or_its_work_is_reported(resumes, home, clock):
    home.set_deadlines(resumption=30 if resumes else 2)
    program = fakes.install_as_claude(home)
    home.shell("own")
    agent = fakes.start_in_shell(home, "own")
    home.run("ask", "own", "say hello")
    prompts = [f"limit {HOURS}\nsay first", "say second"]
    for prompt in prompts:
        home.run("send", "own", prompt)
    agent.becomes("limited")
    until(lambda: '"is_held": true' in str(agent_scenarios.stored(home, "queue")))
    wait_until_stored(home)
    home.kill_everything()
    if resumes:
        agent.becomes("limited")
        reset(home, clock)
        until_equal(agent.answered, ["say hello", *prompts])
    else:
        program.write_text("#!/no/such/interpreter\n")
        until_equal(lambda: sorted(lost(home)), prompts)


@pytest.mark.parametrize("moment", ["queued", "unsent", "pasted", "entered"])
def test_a_kill_as_the_continuation_goes_in_neither_loses_nor_repeats_it(moment, home, clock):
    agent = limited(home, "agent", "reporting", "--transcript")
    home.run("send", "agent", "say second")
    home.inject(patches.die_once_in_delivery, moment, home.root / "died")
    home.run("server", "restart")
    reset(home, clock)
    until((home.root / "died").exists)
    until_equal(agent.answered, [f"limit {HOURS}\nsay first", "say second"])


def test_a_task_that_a_person_has_had_the_agent_work_on_is_not_sent_again(home, clock):
    agent = limited(home, "agent", "reporting", "--transcript")
    fakes.end_limit(home)
    type_by_hand(home, "agent", "continue\nact done.txt\nlimit 7000")
    until(lambda: len(agent_scenarios.stored(home, "open_turns")) == 2 and agent.refusals() == 2)
    agent.becomes("limited")
    reset(home, clock)
    assert "do none of it again" in until(agent.answered)[0]


def test_a_note_is_never_followed_by_the_bare_prompt(home, clock):
    agent = limited(home, "agent", "reporting", "--no-hooks", prompt=f"act done.txt\nlimit {HOURS}")
    home.run("continue", "agent")
    until(lambda: agent.refusals() == 2)
    agent.becomes("limited")
    reset(home, clock)
    until(agent.answered)
    assert (home.folder / "done.txt").read_text() == "acted\n"


def test_after_a_reboot_neither_an_interim_reply_nor_another_prompts_ends_the_turn(home, clock):
    (home.root / "gate").touch()
    prompt = f"subagent {home.root / 'gate'}\nact a\nlimit {HOURS}"
    agent = limited(home, "agent", "reporting", "--transcript", "--at-limit", "count-down", prompt=prompt)
    wait_until_stored(home)
    home.kill_everything()
    agent.becomes("limited")
    fakes.end_limit(home)
    type_by_hand(home, "agent", "say something else")
    until_equal(lambda: [turn["reply"] for turn in home.json("timeline")], ["ok", "something else"])
    assert len(agent.answered()) == 2


def test_a_locked_database_at_the_reset_only_delays_the_work(home, clock):
    agent = limited(home)
    home.run("send", "agent", "say second")
    until(lambda: '"is_held": true' in str(agent_scenarios.stored(home, "queue")))
    with locked(home):
        reset(home, clock)
        until(lambda: "cannot be written" in home.run("queue", "ls"))
    until_equal(agent.answered, [f"limit {HOURS}\nsay first", "say second"])


def test_a_reset_that_passed_with_no_server_is_not_taken_for_tomorrows(home, clock):
    refusal = f"You've hit your usage limit · resets {datetime.now() + timedelta(hours=1):%I:%M%p}"
    agent = fakes.start(home, "agent", "reporting", "--transcript", "--refusal", refusal)
    gate = agent.stall("limit 3600")

    def meanwhile():
        gate.touch()
        until(lambda: any("isApiError" in file.read_text() for file in home.root.glob(".claude/*/*/*.jsonl")))
        reset(home, clock, 3 * 3600)

    home.crash(meanwhile)
    until(agent.answered)


def test_a_prompt_typed_behind_a_stopped_message_or_after_a_deny_is_offered(home, clock):
    agent = limited(home)
    home.run("deny", "agent")
    home.run("queue", "push", home.json("send", "agent", "say pushed")["message"])
    until_equal(lambda: outcomes(home), ["given-up", "limited"])
    type_by_hand(home, "agent", "say my own")
    until(lambda: any("approve" in item["offers"] for item in home.json("inbox")))
    home.run("approve", "agent")
    reset(home, clock)
    until_equal(lambda: outcomes(home), ["given-up", "done", "done"])
    assert agent.answered()[0] == "say pushed"
    assert "say my own" in agent.answered()[1]


def test_a_typed_turn_that_the_queue_overtakes_stays_in_the_inbox(home, clock):
    agent = fakes.start(home, "agent")
    type_by_hand(home, "agent", f"limit {HOURS}")
    agent.becomes("limited")
    home.run("send", "agent", "say follow-up")
    reset(home, clock)
    until_equal(lambda: lost(home), [f"limit {HOURS}"])
    assert agent.answered() == ["say follow-up"]


def test_a_draft_that_stops_the_work_at_the_reset_is_in_the_inbox(home, clock):
    agent = limited(home)
    home.run("key", "agent", "x")
    reset(home, clock)
    until(lambda: any("there is a draft" in item["summary"] for item in home.json("inbox")))
    home.run("key", "agent", "ctrl+u")
    until(agent.answered)


def test_spent_credit_holds_the_account_only_while_the_inbox_tells_of_it(home, clock):
    sibling = fakes.start(home, "sibling")
    fakes.start(home, "agent", "reporting", "--refusal", "Credit balance is too low")
    home.fails(1, "ask", "agent", "limit 999")
    assert "out of credit" in home.run("send", "sibling", "say held")
    fakes.end_limit(home)
    type_by_hand(home, "agent", "/quit")
    until_equal(sibling.answered, ["say held"])


def test_a_stopped_turn_goes_to_no_other_agent_in_its_pane(home, clock):
    fakes.install_as_claude(home)
    home.shell("own")
    agent = fakes.start_in_shell(home, "own")
    home.run("send", "own", f"limit {HOURS}", "--wait")
    agent.becomes("limited")
    (process,) = (each for each in home.processes() if str(agent.log) in each.cmdline())
    process.send_signal(signal.SIGTSTP)
    until_equal(lambda: home.pane("own")["agent"], None)
    stranger = fakes.Fake(home, "stranger")
    home.run("send", "--shell", "own", f"cd ..; claude --report --log {stranger.log}")
    until(stranger.starts)
    reset(home, clock)
    until(lambda: home.pane("own")["state"] == "idle")
    home.fails(124, "wait", "own", "--until", "working", "--timeout", 4)
    assert stranger.prompts() == []


@pytest.mark.parametrize("at_limit", ["count-down", "arm"])
def test_continue_stops_a_clis_own_wait_and_tries_now(at_limit, home, clock):
    agent = limited(home, "agent", "reporting", "--at-limit", at_limit)
    until(lambda: "it waits by itself" in home.json("inbox")[0]["summary"])
    home.run("continue", "agent")
    until(lambda: agent.refusals() == 2)
    until_equal(lambda: outcomes(home), ["limited"])
    assert agent.prompts() == [f"limit {HOURS}\nsay first"] * 2


def test_a_try_that_is_refused_lets_nothing_in_to_the_rest_of_the_account(home):
    sibling = fakes.start(home, "sibling")
    agent = limited(home, "agent", "reporting", *NO_TIME)
    home.run("send", "sibling", "say held")
    home.run("continue", "agent")
    until(lambda: agent.refusals() == 2)
    agent.becomes("limited")
    assert "next try" in home.json("inbox")[0]["summary"]
    assert "stopped: usage limit" in home.run("quota")
    assert sibling.prompts() == []
    fakes.end_limit(home)
    home.run("continue", "agent")
    until_equal(sibling.answered, ["say held"])


def test_a_stopped_turn_has_none_of_the_tokens_of_the_turn_that_overtakes_it(home, clock):
    agent = fakes.start(home, "agent", "reporting", "--transcript", "--model", "claude-sonnet-4-5")
    type_by_hand(home, "agent", f"limit {HOURS}")
    agent.becomes("limited")
    reset(home, clock)
    home.run("ask", "agent", "say next")
    assert [turn["tokens"] for turn in home.json("timeline")] == [None, 1050]
