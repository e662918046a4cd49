"""These rules say whether an agent can take a message just now, and if not, why."""

import math
from dataclasses import dataclass

from zerotui.agents.detection.agent import Agent
from zerotui.mux.typed_input import TypedInput

_TYPING_SECONDS = 0.7  # a key may not have been drawn yet, or may be the first of several


@dataclass(frozen=True)
class Delay:
    """A delay is a reason why a message has to wait."""

    reason: str
    until: float = math.inf  # when it ends by itself, if it does


def delay_for_agent(agent: Agent, typed: TypedInput, now: float, *, pushed: bool = False) -> Delay | None:
    """Return why the agent cannot take a message just now.

    A person can push a message past doubt, but not into a dialog, a turn or a draft that shows.
    """
    reading = agent.reading
    states = agent.latest.state, agent.progress.state
    if reading is None or "blocked" in states:
        return Delay("it waits for an answer to a dialog")
    if "working" in states:
        until = math.inf if agent.latest.state == "working" else agent.progress.look_again_at
        return Delay("it is working", until)
    # A loose pattern can match what is no input box, but a draft takes keys.
    exact = agent.profile.box.always_shown
    if reading.box and reading.box.text and (exact or typed.at > agent.submitted_at):
        return Delay("there is a draft in its input box")
    if pushed:
        return None
    if "unknown" in states:
        return Delay("its state is unknown")
    if reading.box is None and exact and agent.has_shown_box:
        return Delay("its input box is not showing")
    if reading.box is None and typed.pending:
        return Delay("something has been typed in it and not submitted")
    if not agent.has_worked and now < (started_at := _started_at(agent)):
        return Delay("it is starting", started_at)
    if now < typed.at + _TYPING_SECONDS:
        return Delay("someone is typing in it", typed.at + _TYPING_SECONDS)
    return None


def _started_at(agent: Agent) -> float:
    """Return when the agent counts as started.

    The CLIs draw their box before they can take a prompt, and take one before they have their tools.
    """
    moments = []
    if agent.latest.source == "screen":
        shown_at = agent.box_since if agent.box_since < math.inf else agent.free_since
        moments.append(shown_at + agent.profile.startup_seconds)
    if agent.tools_due is not None:
        moments.append(agent.tools_due)
    elif agent.profile.config:  # it may yet start zerotui's MCP server
        moments.append(agent.free_since + agent.profile.startup_seconds)
    return max(moments, default=-math.inf)
