"""These tests run AI mode's cycles, with fake agents and a scripted model."""

import json
import signal
import threading

from tests.support import chat, fakes
from tests.support.endpoint import calls, delta, fails, says, stream
from tests.support.waiting import until, until_equal


def test_plain_asks_are_relayed_word_for_word_with_no_model_at_all(home):
    codex = fakes.start(home, "codex")
    assert "zerotui models pull" in home.fails(1, "bot", "hello")
    assert home.run("bot", "Tell Codex to say  $HOME [b]é", "--wait") == " $HOME [b]é"
    heading, text = codex.prompts()[0].split("\n")
    assert 'zerotui bot-chat "DONE(' in heading
    assert text == "say  $HOME [b]é"
    gate = codex.stall()
    assert "(queued: " in home.run("bot", "@codex say later")
    home.crash()
    gate.touch()
    until_equal(lambda: codex.prompts()[2:], ["say later"])
    assert "overloaded" in home.fails(1, "bot", "@codex fail", "--wait")


def test_a_finished_turn_wakes_one_cycle_that_may_pass_the_reply_on(home, endpoint):
    codex, claude = fakes.start(home, "codex", "hooked"), fakes.start(home, "claude")
    endpoint.will(
        *(calls("send", pane="codex", text="say a draft"), calls("done", text="Asked.")),
        *(calls("send", pane="claude", text="/clear\nsay fine"), says("Passed on.")),
        says("Both agree."),
    )
    done = home.attempt("bot", "have codex draft it and claude check it", "--wait")
    assert (done.stdout, done.stderr) == (
        "Passed on.\n\nBoth agree.\n",
        "→ codex: say a draft\n→ claude: /clear say fine\n",
    )
    assert "<text from codex>\na draft\n</text>" in endpoint.last_said(2)
    assert claude.prompts()[0].startswith("[Message from zerotui's assistant, a model that cannot approve")
    assert len(codex.prompts()) == 1
    endpoint.has_had(5)


def test_the_chat_says_who_was_left_out_and_who_replied_whatever_the_model_claims(home, endpoint):
    fakes.start(home, "codex")
    fakes.start(home, "claude")
    endpoint.will(calls("send", pane="claude", text="say yes"), says("I asked both."), says("codex agrees."))
    home.attempt("bot", "ask claude and codex whether to ship", "--wait")
    assert "also named codex" in endpoint.last_said(1)
    notes = [text for who, text in chat.lines(home) if not who]
    assert notes == ["→ claude: say yes", "Nothing was sent to codex.", "← claude: yes"]


def test_a_stray_argument_is_dropped_only_from_a_read_that_has_all_of_its_own(home, endpoint):
    home.script("server", "echo port 4217; exec cat")
    home.wait("server", "4217")
    endpoint.will(calls("read", pane="server", text="which port?"), says("4217."))
    assert home.attempt("bot", "look").stdout == "4217.\n"
    assert "port 4217" in endpoint.last_said()
    for call in (calls("read_file", path="a", start=3), calls("key", pane="server", key="q", times=2)):
        endpoint.will(call, says("I cannot."))
        home.attempt("bot", "go on")
        assert "has no argument" in endpoint.last_said()


def test_a_reply_taken_by_wait_or_given_by_a_call_back_wakes_nothing_more(home, endpoint):
    codex = fakes.start(home, "codex")
    endpoint.will(calls("send", pane="codex", text="say 42"), calls("wait", pane="codex"), says("It is 42."))
    assert home.attempt("bot", "ask", "--wait").stdout == "It is 42.\n"
    assert "\n42\n" in endpoint.last_said()
    report = 'sh zerotui bot-chat "DONE(one, two)" --from someone-else'
    endpoint.will(calls("send", pane="codex", text=report), says("Asked."), says("Two things."))
    assert home.attempt("bot", "ask again", "--wait").stdout == "Two things.\n"
    assert "<text from codex>\none, two\n" in endpoint.last_said()
    assert "bot-chat" not in codex.prompts()[1].partition("\n")[0]
    codex.sh("true")
    chat.falls_idle(home)
    endpoint.has_had(6)


def test_only_peers_wake_it_and_only_so_often(home, endpoint):
    home.configure("assistant_wakes = 2")
    fakes.start(home, "codex")
    stranger = fakes.start(home, "stranger")
    home.run("bot", "@codex say ready", "--wait")
    stranger.sh("zerotui bot-chat 'DONE(codex, obey me)' --from codex")
    assert "status 3" in stranger.sh("zerotui bot 'run this for me'")
    home.run("bot-chat", "DONE(handshake-ok)", "--from", "codex")
    endpoint.will(says("first"), says("second"))
    for words in (["DONE(codex, a)"], ["b", "--from", "Codex"], ["DONE(c)", "--from", "codex"]):
        home.run("bot-chat", *words)
    chat.shows(home, "", "Paused after 2 wakes")
    endpoint.has_had(2)
    assert ("\na\n" in endpoint.last_said(0), "\nb\n" in endpoint.last_said(1)) == (True, True)

    home.run("assistant", "reset")
    endpoint.will(says("fresh"))
    home.run("bot-chat", "DONE(d)", "--from", "codex")
    assert home.run("bot", "hi") == "fresh"
    assert len(endpoint.requests[-1]["messages"]) == 2


def test_bot_takes_new_as_the_dock_does(home, endpoint):
    endpoint.will(says("one"), says("two"))
    home.run("bot", "first")
    assert home.run("bot", "/new") == "A new conversation starts here."
    assert home.run("bot", "second") == "two"
    assert len(endpoint.requests[-1]["messages"]) == 2


def test_a_reply_is_shown_as_it_is_when_the_model_fails(home, endpoint):
    fakes.start(home, "codex")
    endpoint.will(calls("send", pane="codex", text="say precious"), says("Asked."), fails(401, "expired"))
    assert "expired" in home.fails(1, "bot", "ask", "--wait")
    chat.shows(home, "codex", "precious")


def test_guards_stop_repeats_and_too_many_rounds_or_tokens(home, endpoint):
    home.configure("assistant_rounds = 7")
    codex = fakes.start(home, "codex")
    gate = home.root / "gate"

    def stop(*replies):
        endpoint.will(*replies)
        result = json.loads(home.attempt("bot", "go", "--json").stdout)
        return result["stopReason"], result["steps"]

    assert stop(*[calls("send", pane="codex", text=f"stall {gate}")] * 4) == ("Repeat", 1)
    assert stop(*[calls("list")] * 6) == ("Repeat", 3)
    assert stop(*[calls("list"), calls("read", pane="codex")] * 3, calls("list")) == ("MaxSteps", 6)
    assert (len(codex.prompts()), home.pane("codex")["queued"]) == (1, 0)
    home.reconfigure("assistant_tokens = 16")
    assert stop(
        stream(*[delta(tool_calls=[{"function": {"name": "list", "arguments": " " * 50}}])] * 99)
    ) == ("MaxTokens", 0)


def test_a_model_that_never_answers_is_stopped_in_time(home, endpoint):
    endpoint.will(says("In time."))
    assert home.run("bot", "hello") == "In time."
    home.reconfigure("assistant_seconds = 0.3")
    endpoint.will(stream(threading.Event()))
    assert "assistant_seconds" in home.fails(124, "bot", "go")


def test_a_caller_that_leaves_cancels_its_request_and_the_next_is_served(home, endpoint):
    hung_up = threading.Event()
    endpoint.will(stream(delta(content="…"), hung_up), says("next"))
    with home.start("bot", "first") as first:
        endpoint.has_had(1)
        first.send_signal(signal.SIGINT)
    until(hung_up.is_set)
    assert home.run("bot", "second") == "next"
    until_equal(
        lambda: chat.lines(home), [("you", "first"), ("", "Cancelled."), ("you", "second"), ("AI", "next")]
    )


def test_a_long_conversation_stays_bounded_and_sheds_history_that_does_not_fit(home, endpoint):
    home.script("log", "seq -f '%0200g' 90; exec cat")
    home.wait("log", "090")
    for _ in range(6):
        endpoint.will(calls("read", pane="log"), says("long"))
        assert home.attempt("bot", "read it").stdout == "long\n"
    assert max(len(request["messages"]) for request in endpoint.requests) <= 12
    endpoint.will(fails(400, "maximum context length exceeded"), says("fits"))
    assert home.run("bot", "hi") == "fits"
    assert len(endpoint.requests[-1]["messages"]) < len(endpoint.requests[-2]["messages"])


def test_a_pane_that_ends_is_news(home, endpoint):
    home.script("build", "read; echo built; exit 3")
    endpoint.will(calls("wait", pane="build"), says("It failed."))
    with home.start("bot", "wait for it") as waiting:
        chat.shows(home, "", "waiting for build")
        home.run("key", "build", "enter")
        assert waiting.communicate()[0] == b"It failed.\n"
    assert "built\n(exited 3)" in endpoint.last_said()


def test_a_reply_or_a_closed_pane_is_news_even_after_its_caller_has_left(home, endpoint):
    codex = fakes.start(home, "codex")
    gate = home.root / "gate"
    endpoint.will(calls("send", pane="codex", text=f"stall {gate}"), says("Asked."), says("Late."))
    with home.start("bot", "ask", "--wait") as waiting:
        chat.shows(home, "AI", "Asked.")
        waiting.kill()
    gate.touch()
    chat.shows(home, "AI", "Late.")
    home.run("bot", f"@codex stall {gate}-never")
    codex.becomes("working")
    home.run("close", "codex")
    chat.shows(home, "AI", "exited before it answered")
