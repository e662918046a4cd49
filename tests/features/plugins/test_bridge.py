"""Chat, summaries, panes and grants, as a page calls them."""

import threading

import pytest

from tests.support import fakes
from tests.support.endpoint import delta, fails, says, stream
from tests.support.plugins import bridge, files_of, launch, listed, request_in_inbox, write
from tests.support.waiting import until, until_equal
from zerotui.features.plugins.bridge.chat import TokenStream
from zerotui.features.plugins.bridge.summary import groups, pieces

TOO_LONG = fails(400, "This model's maximum context length is 10 tokens")


def test_pieces_end_at_sentences_and_lose_nothing():
    assert list(pieces("One two three. Four five six seven eight nine.", 20)) == [
        "One two three.",
        "Four five six",
        "seven eight nine.",
    ]
    assert list(pieces("你好世界。再见世界。" + "x" * 9, 7)) == ["你好世界。", "再见世界。", "x" * 7, "xx"]


def test_summaries_are_merged_in_pairs_even_when_too_long():
    assert [len(group) for group in groups(["long" * 9] * 5, 10)] == [2, 2, 1]


def test_a_second_try_repeats_no_token():
    tokens = TokenStream((sent := []).append)
    for so_far in ("He", "Hello", "", "Hel", "Hello you", "Bye"):
        tokens.generating(so_far)
    assert sent == ["He", "llo", " you", "\n\nBye"]


@pytest.mark.long
def test_chat_streams_remembers_and_keeps_to_the_spending_limit(home, endpoint):
    with bridge(launch(home)) as page:
        assert page.call("chat.status").items() >= {"available": True, "model": "scripted"}.items()
        endpoint.will(stream(delta(content="Hel"), rest := threading.Event(), delta("stop", content="lo")))
        call = page.begin("chat.stream", text="hi", streamId="s")
        assert page.event("chat.token") == {"streamId": "s", "token": "Hel"}
        rest.set()
        assert page.event("chat.done") == {"streamId": "s", "ok": True, "reply": "Hello", "turn": 1}
        assert (page.event("chat.token")["token"], page.reply(call)["ok"]) == ("lo", True)

        def sent(request: int = -1) -> list[str]:
            return [each["content"] for each in endpoint.requests[request]["messages"][1:]]

        endpoint.will(TOO_LONG, says("Fine"), says("Anew"))
        assert page.call("chat.send", text="more") == {"ok": True, "reply": "Fine", "turn": 2}
        assert (sent(-2), sent()) == (["hi", "Hello", "more"], ["more"])
        page.call("chat.reset")
        assert (page.call("chat.send", text="again")["turn"], sent()) == (1, ["again"])
        assert "tools" not in endpoint.requests[-1]

        endpoint.will(
            TOO_LONG, *(says(f"part {n} " + "x" * 60) for n in range(4)), *map(says, ("AB", "CD", "all"))
        )
        text = "".join(f"Sentence {n} " + "is long " * 11 + "too.\n" for n in range(4))
        summary = page.call("summarize", text=text, maxChars=220)
        assert summary == {"ok": True, "summary": "all", "inputChars": len(text), "chunks": 4}
        assert "AB\n\nCD" in endpoint.last_said()
        assert all(f"Sentence {n} " in endpoint.last_said(n - 7) for n in range(4))
        assert "nothing to summarise" in page.call("summarize", text=" ")["error"]
        assert "200 are the limit" in page.call("summarize", text="x" * 30_000, maxChars=100)["error"]

        endpoint.will(stream(delta(content="Long"), left := threading.Event()))
        page.begin("chat.stream", text="go on")
        page.event("chat.token")
    until(left.is_set)  # the request ends with its page

    home.reconfigure("llm_daily_requests = 3")
    with bridge(launch(home)) as page:
        for op in ("chat.send", "summarize"):
            assert "llm_daily_requests" in page.call(op, text="more")["error"]


@pytest.mark.long
def test_panes_need_a_grant_and_give_no_more_than_an_agents_rights(home):
    agent, typed = fakes.start(home, "helper"), home.logger("editor")
    with bridge(launch(home)) as page, bridge(launch(home, "other")) as other:
        call = page.begin("panes.list")
        request = request_in_inbox(home)
        assert (request["name"], listed(home)["grants"]["panes"]) == ("plugin hello", "asked")
        assert "read every pane" in page.event("grant.wait")["message"]
        for words in (
            f"approve {request['id']}",
            "plugin grant hello panes",
            "plugin open hello",
            "plugin install x",
        ):
            assert "Agents may not" in agent.sh(f"zerotui {words}")
        home.run("approve", request["id"])
        assert [pane["name"] for pane in page.reply(call)["result"]] == ["helper", "editor"]
        assert page.call("panes.read", target="editor", lines=5)["lines"] == ["logging"]

        call = other.begin("panes.read", target="editor")
        home.run("deny", request_in_inbox(home)["id"])
        assert "zerotui plugin grant other panes" in other.reply(call)["error"]

        assert page.call("panes.ask", target="helper", text="ping")["reply"] == "ok"
        assert agent.prompts()[-1].startswith("[Message from the plugin hello.")
        assert page.event("panes.state")["name"] == "helper"
        assert other.events("panes.state") == []

        call = page.begin("panes.send", target="editor", text="ls")
        request = request_in_inbox(home)
        assert (request["name"], typed.received()) == ("plugin hello", b"")
        assert "run any command" in request["summary"]
        home.run("approve", request["id"])
        assert page.reply(call)["result"]["status"] == "delivered"
        typed.expect(b"ls\r")

        agent.block()
        assert page.call("panes.send", target="helper", text="1")["status"] == "queued"
        for op in ("approve", "key", "panes.key", "plugin grant"):
            assert "no operation" in page.refusal(op, item="helper", target="helper")
        call = page.begin("panes.ask", target="helper", text="y")
        until_equal(lambda: [each["sender"] for each in home.json("queue", "ls")], ["plugin hello"] * 2)
        home.run("plugin", "revoke", "hello", "panes")
        assert "may not read" in page.reply(call)["error"]
        assert "may not read" in page.refusal("panes.list")
        assert (home.json("queue", "ls"), agent.choices(), agent.state()) == ([], [], "blocked")


@pytest.mark.long
def test_grants_outlast_an_update_and_a_restart_but_not_the_plugin(home):
    with bridge(launch(home, "hello", "panes")) as page:
        assert "No model is set up" in page.call("chat.status")["detail"]
        call = page.begin("note.start")
        page.call("note.stop")
        assert page.reply(call)["result"] == {"ok": False, "error": "It was stopped."}
        page.begin("music.start")
        assert "listen to the microphone" in request_in_inbox(home)["summary"]
        home.run("plugin", "close", "hello")
    assert home.json("inbox") == []
    home.run("server", "restart")
    assert home.json("plugin", "update", "hello")["grants"]["panes"] == "granted"
    elsewhere = write(home.root / "elsewhere", files_of())
    assert not any(home.json("plugin", "install", elsewhere, "--keep-data")["grants"].values())
    home.run("plugin", "grant", "hello", "microphone")
    home.run("plugin", "rm", "hello")
    assert not any(home.json("plugin", "install", elsewhere)["grants"].values())
