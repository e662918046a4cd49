"""This module weighs the evidence for an agent's state, and counts its turns. It needs no clock or PTY."""

import math
from dataclasses import dataclass
from typing import Literal

from zerotui.agents.detection.hook_history import HookEvent
from zerotui.mux.typed_input import TypedInput
from zerotui.protocol.wire import AgentState
from zerotui.terminal.program_status import StatusRecord

ACTIVE = ("working", "blocked")
STEADY_SECONDS = 0.5  # a screen can look idle or unknown between two frames of a turn
_HOOK_LAG_SECONDS = 3.0  # a hook that was on its way can arrive after the key that ended its turn


@dataclass(frozen=True)
class Evidence:
    """Evidence is a state, with where it was learned and the reason in words."""

    state: AgentState
    source: Literal["report", "hook", "screen", "shell", "process", "message", "none"]
    why: str


NO_EVIDENCE = Evidence("unknown", "none", "it reports nothing, and has no profile")


def weigh_evidence(
    report: StatusRecord | None, hook: HookEvent | None, screen: Evidence, typed: TypedInput, *, in_menu: bool
) -> Evidence:
    """Return the evidence that counts.

    A report outranks a hook, and a hook the screen, except where hooks are known to stay silent.
    """
    if report and not (in_menu and report["state"] not in ACTIVE):
        return Evidence(report["state"], "report", f"it reported {report['state']} through OSC 7501")
    if hook is None:
        return screen
    # No hook fires when a person interrupts a turn or answers a dialog, nor for every dialog or turn.
    typed_at = typed.at + _HOOK_LAG_SECONDS if typed.ends_with_cancel else typed.at
    overtaken = hook.state in ACTIVE and typed_at > hook.at and screen.state != "unknown"
    is_new_turn = screen.state in ("working", "error") and hook.state not in ACTIVE
    unannounced = screen.state == "blocked" or is_new_turn
    if screen.state != hook.state and (overtaken or unannounced):
        return screen
    return Evidence(hook.state, "hook", f"its last hook was {hook.name}")


class TurnTracker:
    """This tracks the state as it is shown: steadied, and with the end of each turn counted once."""

    def __init__(self, announced: int) -> None:
        self.evidence = NO_EVIDENCE
        self.turns = 0
        self.look_again_at = math.inf
        self._announced = announced
        self._in_turn = False
        self._doubt: tuple[AgentState, float] | None = None
        self._presumed_until = -math.inf

    @property
    def state(self) -> AgentState:
        """The state, with `done` as `idle`. Only the pane knows whether someone has looked."""
        return "idle" if self.evidence.state == "done" else self.evidence.state

    def presume_work(self, until: float) -> None:
        """Count the agent as working while a message goes in. It must not seem free before work shows."""
        self._presumed_until = until

    def update(self, evidence: Evidence, announced: int, now: float) -> bool:
        """Take in new evidence, and return whether a turn has ended.

        ``announced`` counts the turns that reports and hooks have ended.
        """
        is_news = announced != self._announced
        self._announced = announced
        self.look_again_at = math.inf
        if is_news or evidence.state in ACTIVE:
            self._presumed_until = -math.inf
        if now < self._presumed_until:
            self.look_again_at = self._presumed_until
            self.evidence = Evidence("working", "message", "it is taking a message")
            return False
        if evidence.source == "screen" and evidence.state not in ACTIVE and self._is_unsteady(evidence, now):
            self._in_turn |= is_news
            return False
        self._doubt = None
        self._in_turn |= (self.state, evidence.state) == ("idle", "error")  # it failed between two looks
        self.evidence = evidence
        self._in_turn |= is_news or evidence.state == "working"
        # A hook may end a turn while the screen still shows it, and then the two are one turn.
        at_rest = evidence.state not in (*ACTIVE, "unknown")
        if self._in_turn and (at_rest or (is_news and evidence.source == "report")):
            self._in_turn = not at_rest
            self.turns += 1
            return True
        return False

    def _is_unsteady(self, evidence: Evidence, now: float) -> bool:
        if self.state in (evidence.state, "unknown") or self.evidence.source == "message":
            return False
        if self._doubt is None or self._doubt[0] != evidence.state:
            self._doubt = evidence.state, now + STEADY_SECONDS
        if now >= self._doubt[1]:
            return False
        self.look_again_at = self._doubt[1]
        return True
