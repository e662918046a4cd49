"""These flows must work with any agent. They run on the real CLIs and on the fake one."""

import json
import random
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import apsw

from tests.support.home import Home
from tests.support.waiting import until, until_equal

Prompts = Callable[[], list[str]]  # those that have reached an agent's model


def prose(paragraphs: int, words: int = 8) -> str:
    """Text that never repeats itself, since Gemini CLI halts a reply that does."""
    chance = random.Random(paragraphs)

    def word() -> str:
        return "".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=6))

    return "\n\n".join(
        f"Part {n}: " + " ".join(word() for _ in range(words)) for n in range(1, paragraphs + 1)
    )


def type_by_hand(home: Home, name: str, text: str) -> None:
    home.run("send", name, "--raw", f"\x1b[200~{text}\x1b[201~")
    home.run("wait", name, "--idle-ms", 300)
    home.run("key", name, "enter")


def twenty_prompts_go_in_once_each(home: Home, name: str, received: Prompts) -> None:
    kinds = [
        "say short",
        "say 안녕하세요 여러분",
        "say one\ntwo\nthree",
        "say ends with \\",
        "say see @README",
    ]
    prompts = [f"{kinds[n % len(kinds)].replace('say', f'say {n}', 1)}" for n in range(19)]
    prompts.insert(7, "say " + prose(300)[:20_000].strip())
    for prompt in prompts[:-1]:
        assert home.run("send", name, "-", stdin=prompt.encode()).startswith(("delivered", "queued"))
    assert home.run("send", name, prompts[-1], "--wait", patience=240) == "delivered"
    home.run("wait", name, "--until", "idle")
    until_equal(lambda: [prompt.strip() for prompt in received()], prompts)
    assert home.json("queue", "ls", "--all") == []


def a_long_reply_comes_back_whole(home: Home, name: str, source: str) -> None:
    reply = prose(100)
    answer = home.json("ask", name, f"say {reply}")
    assert (answer["source"], answer["reply"]) == (source, reply)
    assert "Part 50:" not in home.run("read", name)


def concurrent_asks_get_their_own_replies(home: Home, *names: str) -> None:
    asks = [(name, f"for {name} number {n}") for n in range(3) for name in names]
    with ThreadPoolExecutor(len(asks)) as pool:
        replies = list(pool.map(lambda ask: home.run("ask", ask[0], f"say {ask[1]}"), asks))
    assert replies == [text for _, text in asks]


def an_approval_holds_messages_until_a_person_answers(home: Home, name: str, received: Prompts) -> None:
    for verb, file in (("deny", "denied"), ("approve", "approved")):
        home.run("send", name, f"run touch {file}", "--wait")
        home.run("wait", name, "--until", "blocked")
        assert "dialog" in home.run("send", name, f"say after {file}")
        until_equal(lambda: [item["summary"] for item in home.json("inbox")], [f"run: touch {file}"])
        assert not (home.folder / file).exists()
        home.run(verb, name)
        until_equal(lambda: received()[-1].strip(), f"say after {file}")
        home.run("wait", name, "--until", "idle")
        assert (home.folder / file).exists() == (verb == "approve")


def one_asks_the_other_through_mcp(home: Home, asker: str, other: str, received: Prompts) -> None:
    arguments = json.dumps({"target": other, "text": f"say hello from {other}"})
    # The scripted model picks a tool by the end of its name, and most CLIs also have one called task.
    tool = "ask" if home.pane(asker)["agent"] == "codex" else "_ask"
    reply = home.run("ask", asker, f"call {tool} {arguments}")
    assert f"hello from {other}" in reply
    assert "say hello" not in reply
    heading, text = received()[-1].strip().split("\n")
    assert heading.startswith(f"[Message from {asker} (z")
    assert text == f"say hello from {other}"


def stored(home: Home, table: str) -> list[str]:
    """Return the bodies in one of the server's tables."""
    with closing(
        apsw.Connection(str(home.state / "zerotui.db"), flags=apsw.SQLITE_OPEN_READONLY)
    ) as database:
        database.set_busy_timeout(5000)
        return [body for (body,) in database.execute(f"SELECT body FROM {table}")]


def ten_prompts_outlast_a_limit(
    home: Home,
    name: str,
    seconds: int,
    answered: Prompts,
    during_the_limit: Callable[[], object],
    patience: float = 60,
) -> None:
    prompts = [f"say reply {n}" for n in range(1, 11)]
    prompts[2] = f"limit {seconds}\n{prompts[2]}"
    for prompt in prompts:
        home.run("send", name, prompt)
    until(lambda: home.pane(name)["state"] == "limited", patience=patience)
    assert [item["kind"] for item in home.json("inbox")] == ["limited"]
    during_the_limit()
    until(lambda: len(answered()) >= 10, answered, patience=patience)
    home.run("wait", name, "--until", "idle")
    assert [prompt.strip() for prompt in answered()] == prompts, answered()
    turns = [(turn["prompt"], turn["outcome"], turn["reply"]) for turn in home.json("timeline")]
    assert turns == [(prompt, "done", f"reply {n}") for n, prompt in enumerate(prompts, 1)], turns
    assert home.json("queue", "ls", "--all") == []
