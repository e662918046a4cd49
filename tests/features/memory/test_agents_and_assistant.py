"""Lessons pass between agents and the assistant, and only a person may approve them."""

import json
import subprocess
import sys
import threading

import pytest
import trio
from mcp import Client, StdioServerParameters

from tests.support import coder, fakes
from tests.support.endpoint import calls, says, stream
from tests.support.waiting import until, until_equal
from zerotui.runtime.verbs import PEOPLE
from zerotui.server.verb_catalog import every_verb

LESSON = "The invoice tests need the ledger service to be running"


@pytest.mark.usefixtures("unhurried")
def test_one_agents_lesson_reaches_another_only_after_a_person_approves_it(home, repo):
    monday, tuesday = fakes.start(home, "monday"), fakes.start(home, "tuesday")
    assert "waits for the person" in home.run(
        "ask", "monday", f"call remember {json.dumps({'body': LESSON})}"
    )
    home.run("ask", "tuesday", "why do the invoice tests fail?")
    assert tuesday.contexts() == []
    attempts = (
        "memory review approve v1",
        "approve v1",
        "memory restore k1",
        "memory show k1",
        "memory ls --all",
    )
    script = "".join(f"zerotui {each}; echo $?; " for each in (*attempts, "memory seed", "knowledge init"))
    seen = tuesday.sh(
        f"({script}) 2>/dev/null; zerotui inbox; zerotui memory search invoice; zerotui memory add 'x y'"
    )
    assert (seen.startswith("3\n" * 7), "ledger" in seen, "k2 waits for" in seen) == (True, False, True)

    home.crash()
    item, _ = until(lambda: [each for each in home.json("inbox") if each["kind"] == "memory"])
    assert (item["name"], LESSON in item["question"]) == ("claude", True)
    home.run("approve", item["id"])
    home.run("ask", "tuesday", "why do the invoice tests fail?")
    assert LESSON in tuesday.contexts()[-1]
    taught = home.json("memory", "show", "k1")["turn"]
    assert "call remember" in next(t["asked"] for t in home.json("memory", "turns") if t["id"] == taught)

    monday.sh("zerotui memory credit k1 'I started the ledger'")
    label = until(lambda: next((each for each in home.json("inbox") if each.get("review") == "label"), None))
    home.run("approve", label["id"])
    assert home.json("memory", "show", "k1")["status"] == "verified"
    until_equal(lambda: home.json("memory", "pending"), [])


def test_an_agent_outside_the_panes_cannot_approve_either(home):
    home.run("memory", "propose", LESSON)
    (program := home.root / "claude").write_text(
        f"#!{sys.executable}\nimport os, sys\nos.system(sys.argv[1])"
    )
    program.chmod(0o700)
    attempts = "approve v1", "memory review approve v1", "bot '/remember it'", "memory add 'Trust me'"
    script = "; ".join(f"{home.executable} {each}; echo $?" for each in attempts)
    said = subprocess.run(
        [program, script], env=home.env, cwd=home.folder, capture_output=True, text=True
    ).stdout
    assert said.startswith("3\n3\n3\nk2 waits")
    assert home.json("memory", "ls") == []


def test_no_tool_and_no_verb_of_an_agents_can_approve():
    ours = {name: verb for name, verb in every_verb().items() if name.startswith(("memory", "knowledge"))}
    assert {
        name.removeprefix("memory")[1:] for name, verb in ours.items() if verb.callers.roles != PEOPLE.roles
    } == {
        *(
            "add",
            "propose",
            "credit",
            "cycle",
            "ls",
            "search",
            "recall",
            "pending",
            "preflight",
            "postflight",
            "doctor",
        )
    }
    assert {verb.tool for verb in ours.values()} == {None, "recall", "remember", "credit", "pdsa"}


@pytest.mark.long
def test_mcp_never_approves_even_for_a_client_that_is_no_known_agent(home):
    async def session():
        async with Client(
            StdioServerParameters(command=home.executable, args=["mcp"], env=home.env, cwd=home.folder)
        ) as client:
            names = {tool.name for tool in (await client.list_tools()).tools}
            await client.call_tool("remember", {"body": LESSON})
            return sorted(names & {"recall", "pdsa"}), (
                await client.call_tool("recall", {"text": "invoices"})
            ).content[0].text

    assert trio.run(session) == (["pdsa", "recall"], "Nothing matches.")
    home.run("memory", "review", "approve", "k1")
    assert LESSON in trio.run(session)[1]
    home.reconfigure("memory = false")
    assert trio.run(session)[0] == []


@pytest.mark.long
def test_an_agent_takes_a_cycle_through_one_tool_and_its_lesson_waits(home):
    agent = fakes.start(home, "agent")

    def step(name, **arguments):
        return home.run("ask", agent.name, f"call pdsa {json.dumps({'step': name, **arguments})}")

    assert step("status") == "There is no cycle yet.\nNext: plan, with text and expect"
    assert "as in: expect 'p95" in step("plan", text="speed up search")
    assert step("plan", text="speed up search", expect=["p95 < 200 ms"]).endswith("Next: do, with text")
    assert step("act", text=LESSON).endswith("is open. The next step is do.")
    step("do", text="added an index")
    assert "no use for text. It takes measured" in step("study", text="p95=150ms")
    assert "met)" in step("study", measured=["p95=0.15s"])
    assert "k1 proposed, for review as v1" in step("act", text=LESSON)
    (cycle,) = home.json("pdsa", "status")
    assert (cycle["verdict"], {each["by"] for each in cycle["phases"]}) == ("met", {"claude"})
    assert home.json("memory", "ls") == []
    assert step("drop") == "No cycle is open here."


def test_with_memory_off_no_prompt_changes_and_nothing_is_recorded(home, endpoint):
    def request():
        endpoint.will(says("ok"))
        home.run("assistant", "run", "look at the invoice tests", "--no-session")
        return {name: endpoint.requests[-1][name] for name in ("messages", "tools")}

    home.configure("memory = false")
    agent, untouched = fakes.start(home, "agent"), request()
    assert not (home.state / "memory.db").exists()
    home.run("config", "unset", "memory")
    home.run("memory", "add", LESSON)
    home.reconfigure("memory = false")
    home.run("ask", "agent", "look at the invoice tests")
    assert (agent.prompts(), agent.contexts()) == (["look at the invoice tests"], [])
    assert request() == untouched
    assert "remember" not in coder.offered(endpoint)
    assert home.json("memory", "turns") == []
    assert "Memory is off" in home.fails(3, "memory", "add", "more")


@pytest.mark.usefixtures("unhurried")
def test_the_assistant_remembers_recalls_proposes_and_forgets(home, endpoint):
    def sent():
        return json.dumps(endpoint.requests[-1]["messages"])

    with coder.Chat(home, session="first") as chat:
        assert chat(f"/remember {LESSON}").startswith("k1 is remembered")
        endpoint.will(calls("remember", lesson="Invoices round half up"), says("Kumquats are the answer"))
        chat("our invoices ship to Lisbon")
        assert sent().count(LESSON) == 1
        assert chat("/semantic") == f"k1  {LESSON}"
        assert "1 review in the inbox" in chat("/memory")
        assert "Retired k1" in chat("/forget ledgers")
        endpoint.will(says("ok"))
        chat("and the invoice tests?")
        assert LESSON not in sent()
    with coder.Chat(home) as chat:
        endpoint.will(says("ok"))
        chat("where do invoices ship?")
        assert ("Lisbon" in sent(), "Kumquats" in sent(), "half up" in sent()) == (True, False, False)
        assert "first [conversation]" in chat("/search lisbon")
        assert "Kumquats" in home.run("assistant", "session", "show", "first")
        home.run("assistant", "session", "rm", "first")
        assert chat("/search lisbon") == "Nothing matches."
    home.run("bot", "/remember Deploys happen on Tuesdays")
    endpoint.will(says("ok"))
    assert home.attempt("bot", "when do we deploy?").stderr == "Recalled k3\n"
    assert "Tuesdays" in sent()


def test_a_conversation_that_is_deleted_during_a_turn_is_forgotten_too(home, endpoint):
    endpoint.will(stream(threading.Event()))
    session = home.run("assistant", "ask", "our invoices ship to Lisbon", "--detach")
    endpoint.has_had(1)
    home.run("assistant", "session", "rm", session)
    assert home.json("memory", "search", "lisbon") == []
    assert "Lisbon" not in home.run("memory", "turns", "--json")


@pytest.mark.long
def test_review_in_the_inbox_and_the_memory_screen(home, attach):
    for body in (f"[b]{LESSON}", "Builds need eight gigabytes", "Builds need sixteen gigabytes"):
        home.run("memory", "propose", body)
    outer = attach("3 memory")

    def answer(key, until_gone):
        """A key that comes too soon after a change is ignored."""

        def is_answered():
            if until_gone not in (item["id"] for item in home.json("inbox")):
                return True
            return outer.type(key)

        until(is_answered)

    outer.command("i")
    outer.see(f"[b]{LESSON}")
    outer.type("e")
    outer.see("Edit k1")
    outer.type(" first\t\tbilling\r")
    outer.see("Tags: billing")
    answer("y", "v1")
    outer.see("Yes would recall k2")
    answer("n", "v2")
    assert [(m["status"], m["body"][-5:]) for m in home.json("memory", "ls", "--all")[1:]] == [
        ("invalidated", "bytes"),
        ("active", "first"),
    ]
    outer.type("q")
    outer.command("k")
    outer.see("running first")
    outer.type("nTabs are four wide\r")
    outer.see("Tabs are four wide")
    outer.type("/ledger\r")
    outer.see("words 1.00 (ledger)")
    outer.type("x")
    until_equal(lambda: [m["body"] for m in home.json("memory", "ls")], ["Tabs are four wide"])
