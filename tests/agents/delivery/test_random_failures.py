"""This seeded, model-based test mixes messages from several senders with all that can go wrong.

No text reaches a shell or a dialog, and each message is delivered once, still queued, or in the inbox.
ZEROTUI_MISHAP_SEEDS=1000 runs that many seeds. One seed fixes the steps, though not their timing.
"""

import os
import random
import select
import time
from contextlib import ExitStack, suppress

import pytest

from tests.support import needs
from tests.support.frail import Frail
from tests.support.home import Home, Raw, is_running
from tests.support.waiting import until

SEEDS = range(int(os.environ.get("ZEROTUI_MISHAP_SEEDS", 6)))
PER_SERVER, STEPS = min(10, len(SEEDS) // 2), 14


class Scenario:
    """A scenario is one pane, the steps that can be taken in it, and the model of what must hold."""

    def __init__(self, home: Home, seed: int, stack: ExitStack) -> None:
        self.home, self.seed, self.stack = home, seed, stack
        self.name = f"agent{seed}"
        self.random = random.Random(seed)
        self.socket = home.json("status")["socket"]
        self.sent: dict[str, str] = {}  # each message's text, by its mark
        self.taken: list[str] = []
        self.is_hung = False
        self.shell = self.random.choice(["bash", "bash", "dash", "zsh", None])
        self.agent = Frail(home, self.name, *self.random.choice([[], [], ["--no-paste"]]))
        (home.root / ".zshrc").write_text("PS1='$ '")
        command = [needs.program(self.shell)] if self.shell else ["sh", "-c", f"exec {self.agent.command}"]
        self.pane = self.call("new", name=self.name, command=command)["id"]
        if self.shell:
            self.call("wait", target=self.name, match="[$#] $")
            self.start()
        until(self.agent.starts)
        until(self.is_seen)

    def call(self, verb: str, **arguments):
        with Raw(self.socket, self.home) as client:
            answer = client.call(verb, **arguments)
        assert answer["type"] == "result", (answer, self.story())
        return answer["value"]

    def story(self) -> str:
        logged = "".join(
            line for line in self.agent.log.read_text().splitlines(True) if '"draft"' not in line
        )
        return f"seed {self.seed} in {self.shell}: {' '.join(self.taken)}\n{logged[-1500:]}"

    def queue(self) -> list[dict]:
        return [each for each in self.call("queue ls", everything=True) if each["pane"] == self.pane]

    def state(self) -> str:
        return next(each["state"] for each in self.call("ls") if each["id"] == self.pane)

    def is_seen(self) -> bool:
        return any(each["agent"] and each["alive"] for each in self.call("ls") if each["id"] == self.pane)

    def is_up(self) -> bool:
        return is_running(self.agent.pid)

    def keys(self, text: str) -> None:
        with Raw(self.socket, self.home) as client:  # refused if the pane's program has ended
            client.call("send", target=self.name, text=text, raw=True)

    # Steps

    def send(self) -> None:
        mark = f"leak-{self.seed}-{len(self.sent)}."
        lines = [f"touch {mark}"] * self.random.choice([1, 3])
        self.sent[mark] = text = "\n".join(lines) + self.random.choice(["", "", "", " #ask"])
        verb, arguments = self.random.choice(
            [
                ("send", {"target": self.name, "text": text}),
                ("send", {"target": self.name, "text": text, "wait": True}),
                ("ask", {"target": self.name, "text": text}),
                ("chat", {"targets": [self.name], "text": text}),
                ("bot", {"text": f"@{self.name} {text}"}),
            ]
        )
        sender = self.stack.enter_context(Raw(self.socket, self.home))  # and nobody waits for its answer
        sender.send("call", id=1, verb=verb, args=arguments)

        def explain() -> str:
            said = sender.socket.recv(2000) if select.select([sender.socket], [], [], 0)[0] else ""
            return f"{verb} {mark} is nowhere: {said}\n{self.story()}"

        until(lambda: self.places(mark), explain)

    def draft(self) -> None:
        if self.is_up() and not self.is_hung:
            self.keys("# a draft ")

    def clear(self) -> None:
        self.keys("\x15")

    def dialog(self) -> None:
        """No terminal can hold back bytes that a program is reading just as it opens one."""
        if self.is_up() and not self.agent.is_asking() and (self.is_hung or not self.waiting()):
            self.agent.open_dialog()
            until(lambda: self.state() == "blocked", self.story)
            until(lambda: all(each["status"] != "sending" for each in self.queue()), self.story)

    def answer(self) -> None:
        if self.is_up() and self.agent.is_asking() and not self.is_hung:
            self.keys("\x1b")
            until(lambda: not self.agent.is_asking() or self.state() == "blocked", self.story)

    def hang(self) -> None:
        if self.is_up():
            self.agent.hang_or_go_on()
            self.is_hung = not self.is_hung

    def kill(self) -> None:
        if self.is_up():
            self.agent.kill()

    def quit(self) -> None:
        """As soon as it is free, it leaves slowly."""
        if self.is_up() and not (self.is_hung or self.agent.is_asking() or self.waiting()):
            self.keys("\x15/quit 0.5\r")
            self.send()
            until(lambda: not self.is_up() or self.agent.is_asking(), self.story)

    def start(self) -> None:
        if self.shell and not (self.agent.starts() and self.is_up()):
            until(lambda: not self.is_seen(), self.story)
            starts, self.is_hung = len(self.agent.starts()), False
            self.keys(f"\n{self.agent.command}\n")  # the first Enter runs whatever the shell was left
            until(lambda: len(self.agent.starts()) > starts, self.story)
            until(self.is_seen, self.story)

    def crash(self) -> None:
        self.home.crash()

    def take_steps(self) -> None:
        weights = {"send": 12, "draft": 1, "clear": 2, "dialog": 1, "answer": 3, "hang": 2, "kill": 2}
        weights |= {"quit": 1, "start": 4, "crash": 1}
        for step in self.random.choices(list(weights), list(weights.values()), k=STEPS):
            self.taken.append(step)
            getattr(self, step)()
            time.sleep(self.random.choice([0, 0, 0.05, 0.2, 0.5]))  # to meet a message at any of its stages

    # What must hold

    def waiting(self) -> list[dict]:
        return [each for each in self.queue() if each["status"] in ("queued", "sending")]

    def places(self, mark: str) -> list[str]:
        listed = [each["status"] for each in self.queue() if mark in each["text"]]
        return listed + ["delivered" for prompt in self.agent.prompts() if mark in prompt]

    def recover(self) -> None:
        """Put everything right, after which no message may stay in the queue."""
        if self.is_up() and self.is_hung:
            self.hang()
        for _ in range(60):
            if not self.waiting():
                return
            self.answer()
            self.clear()
            with suppress(AssertionError):
                until(lambda: not self.waiting(), patience=1.5)
        raise AssertionError(f"{self.waiting()}\n{self.story()}")

    def check(self) -> None:
        if self.random.random() < 0.5:
            self.recover()
        self.kill()
        until(lambda: not self.waiting(), self.story)
        if self.shell:
            self.keys("\necho done-$((6 * 7))\n")
            self.call("wait", target=self.name, match="done-42", timeout=20)
        assert not list(self.home.folder.glob("leak-*.")), self.story()
        assert "leak" not in "".join(self.agent.dialog_keys()), self.story()

        in_inbox = [each["question"] for each in self.call("inbox") if each["kind"] == "undelivered"]
        for mark, text in self.sent.items():
            places = self.places(mark)
            assert places in (["delivered"], ["failed"], ["unconfirmed"], ["unconfirmed", "delivered"]), (
                f"{mark} {places}\n{self.story()}"
            )
            assert places == ["delivered"] or any(text in question for question in in_inbox), self.story()
            for prompt in (each for each in self.agent.prompts() if mark in each):
                assert prompt == text or prompt.partition("]\n")[2] == text, self.story()


@pytest.mark.long
@pytest.mark.timeout(120 * PER_SERVER)
@pytest.mark.parametrize("first", SEEDS[::PER_SERVER])
def test_no_text_goes_astray_and_none_is_lost(first, home):
    # A hang is then noticed within a step or two.
    home.set_deadlines(start_reading=0.4, finish_reading=2, confirmation=2)
    home.set_deadlines(stall=1.5)  # a sender would sit out a delay of under a second, again and again
    home.run("server", "start")
    for seed in SEEDS[first : first + PER_SERVER]:
        with ExitStack() as stack:
            scenario = Scenario(home, seed, stack)
            scenario.take_steps()
            scenario.check()
            scenario.call("close", target=scenario.pane)
