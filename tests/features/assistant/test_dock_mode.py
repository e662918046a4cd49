"""AI mode as a person meets it, through a real PTY."""

import threading

from tests.support import chat, fakes
from tests.support.endpoint import calls, delta, says, stream
from tests.support.waiting import until

ESC, SHIFT_TAB = "\x1b[27u", "\x1b[Z"


def test_an_ask_goes_round_and_five_call_backs_each_wake_one_short_cycle(home, endpoint, attach):
    codex = fakes.start(home, "codex")
    home.shell("mine", "--focus")
    outer = attach()
    outer.command("a" + SHIFT_TAB * 2)
    outer.see("AI   → scripted at")
    endpoint.will(calls("send", pane="codex", text="say 12 tests pass"), says("Asked."), says("All green."))
    outer.type("ask Codex to run the tests and summarise\r")
    outer.see("▎All green.")
    assert "12 tests pass" in endpoint.last_said()
    assert ("", "→ codex: say 12 tests pass") in chat.lines(home)
    endpoint.has_had(3)

    for number in range(1, 6):
        endpoint.will(says(f"Heard part {number}."))
        codex.sh(f"zerotui bot-chat 'DONE(part {number})'")
        outer.see(f"▎Heard part {number}.")
        assert f"\npart {number}\n" in endpoint.last_said()
        endpoint.has_had(3 + number)
    chat.falls_idle(home)
    endpoint.has_had(8)


def test_phases_show_live_and_esc_cancels_then_leaves(home, endpoint, attach):
    pane = home.logger("pane")
    outer = attach("logging")
    thought, hung_up = threading.Event(), threading.Event()
    endpoint.will(stream(thought, delta(content="[b]Well"), delta(content=", let me see"), hung_up))
    outer.command("Bhello\r")
    outer.see("◌ Thinking")
    thought.set()
    outer.see("◐ Generating  [b]Well, let me see")
    outer.type(ESC)
    outer.see("Cancelled.")
    outer.miss("Generating")
    until(hung_up.is_set)

    endpoint.will(calls("wait", pane="pane"))
    outer.type("wait for it\r")
    outer.see("▶ Acting  wait pane")
    outer.type(ESC)
    outer.miss("Acting")
    outer.type(ESC + "x")
    pane.expect(b"x")


def test_the_advice_on_models_shrinks_for_one_who_does_without(home, attach):
    pane, outer = home.logger("pane"), attach(showing="logging")
    outer.command("B")
    outer.see("zerotui models pull")
    outer.type("@pane hi\r")
    outer.see("→ pane: hi")
    outer.miss("zerotui models pull")
    until(lambda: b"hi" in pane.received())


def test_with_no_model_it_says_how_to_get_one_and_keeps_the_request(home, attach):
    outer = attach()
    outer.command("B")
    outer.see("No model is set up. Run `zerotui models pull`")
    outer.type("hello\r")
    until(lambda: outer.text().count("No model is set up") == 2, outer.text)  # in a toast too
    home.run("config", "set", "llm_model", "echo")
    outer.see("→ echo hello")
    outer.type("\r/new\r")
    outer.see("A new conversation")
    assert chat.lines(home)[0] == ("you", "hello")
