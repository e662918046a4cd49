"""These helpers use memory with no server, and its contract through the command line."""

import json
from typing import Any

import apsw

from tests.support.home import Home
from zerotui.features.memory import policies
from zerotui.features.memory.agent_os.requests import RunSignals
from zerotui.features.memory.learning import lessons, reviews, turns, verdict
from zerotui.features.memory.retrieval import prompt_block, recall, task_classifier
from zerotui.features.memory.schema import Learning
from zerotui.features.memory.storage.rows import GLOBAL, MIGRATIONS, Memory, MemoryReview, MemoryTurn
from zerotui.features.memory.storage.transaction import Transaction


class ScratchMemory(Transaction):
    """This is a transaction on an empty database, at a time of the test's choosing."""

    def __init__(self) -> None:
        super().__init__(apsw.Connection(":memory:"), json.loads(json.dumps(policies.shipped())), 1.8e9)
        for step in MIGRATIONS:
            self.query(step)

    def _draft(self, body: str, fields: dict[str, str]) -> Memory:
        return lessons.revised(self, Memory(), {"body": body, **fields})

    def add(self, body: str, **fields: str) -> lessons.EnteredLesson:
        return lessons.add(self, self._draft(body, fields))

    def propose(self, body: str, **fields: str) -> lessons.EnteredLesson:
        return lessons.propose(self, self._draft(body, fields))

    def learn(self, body: str) -> Memory:
        entered = self.propose(body)
        reviews.approve(self, entered.review)
        return self.get(Memory, entered.memory.number)

    def found(self, text: str) -> list[str]:
        return [
            each.memory.body
            for each in recall.memories(self, task_classifier.classify(text, self.policies), [GLOBAL])
        ]

    def injection(self, task: str, scopes: tuple[str, ...] = (GLOBAL,)) -> prompt_block.Injection:
        return prompt_block.render(
            self, recall.relevant(self, task_classifier.classify(task, self.policies), scopes), []
        )

    def run(self, *credited: Memory, recalled: tuple[Memory, ...] = (), **signals: object) -> Learning:
        turn = self.save(MemoryTurn(loop=turns.new_loop(), host="test", scope=GLOBAL, started=self.now))
        turns.note_recalls(self, turn, [memory.id for memory in recalled])
        for memory in credited:
            turns.credit(self, turn, memory)
        return turns.end(
            self,
            turn,
            verdict.judge(RunSignals(**signals), [], self.policies["outcome"]),
            [],
            is_reported=True,
        )

    def waiting(self) -> list[MemoryReview]:
        return self.find(MemoryReview)


def call_contract(home: Home, phase: str, **payload: object) -> dict[str, Any]:
    return json.loads(home.run("memory", phase, "--payload-stdin", stdin=json.dumps(payload).encode()))


def injected(home: Home, task: str, **payload: object) -> str:
    document = call_contract(home, "preflight", task=task, **payload)
    assert document["aos_status"] == "ok", document
    return document["memory"]["injection"]["text"]


def fill(home: Home, hostile: str = "") -> None:
    """Store every kind of row, through the product. The home's folder must be a repository."""

    def run(task: str, **signals: object) -> None:
        begun = call_contract(home, "preflight", task=task, session_id="s1", model="m")
        (home.folder / f"made-{begun['artifacts']['turn']}.py").write_text("")
        call_contract(home, "postflight", task_id=begun["task_id"], loop_id=begun["loop_id"], **signals)

    options = "--tags", "db", "--title", "Port", "--when", "locally", "--revalidate-after", "2999-01-01"
    home.run("memory", "add", f"The database listens on port 5432 {hostile}", *options)
    home.run("memory", "add", f"Release notes go in the changelog {hostile}")
    run(f"fix the database port {hostile}", outcome="success", memories_used=["k1"])
    run("fix the cache", outcome="failure", response_summary=f"Clearing the cache hides the bug {hostile}")
    run("check the database", memories_used=["k1"], response_summary="Checked.")
    home.run("memory", "propose", f"The database listens on port 6543 {hostile}", "--why", "I saw it")
    home.run("memory", "credit", "k2", f"It is gone {hostile}", "--wrong")
    home.run("memory", "propose", f"Clearing the cache never hides the bug {hostile}")
    home.run("memory", "review", "approve", "k3")
    home.attempt("memory", "review", "approve", "k5")
    (home.folder / "guide.md").write_text(f"# Deploying {hostile}\n\nUse the blue cluster.\n")
    home.run("knowledge", "init")
    for actual in ("300", "100"):
        home.run("pdsa", "plan", f"speed up the database port {hostile}", "--expect", "p95 < 200 ms")
        home.run("pdsa", "do", f"an index, take {actual}")
        call_contract(home, "preflight", task="measure it")
        home.run("pdsa", "study", actual)
        home.run("pdsa", "act")
