"""This module works out the start of a turn that no message began."""

import trio

from zerotui.agents import processes
from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.turns.follower import TurnFollower
from zerotui.agents.turns.record import Turn
from zerotui.text.strings import is_end_in

_START_SECONDS = 15.0  # the most between a person's Enter, or a first prompt, and a sign of work


def has_unrecorded_work(monitor: PaneMonitor, agent: Agent) -> bool:
    """Return whether the agent has begun a turn that is not on record. A mere build takes no turns."""
    progress = agent.progress
    has_worked = progress.state == "working" or progress.turns != agent.recorded_turns
    is_prompted = agent.hooks.first_prompt_since(agent.recorded_until) is not None
    return bool(monitor.pane.record.last_agent) and (has_worked or is_prompted)


def follow_typed(monitor: PaneMonitor, agent: Agent, turn: Turn) -> TurnFollower:
    """Date a new turn back to its prompt, give it what is known of that, and return its follower."""
    pane, typed = monitor.pane, monitor.pane.typed
    now = trio.current_time()
    prompt = agent.hooks.first_prompt_since(agent.recorded_until)
    began = prompt.at if prompt else now
    # A resumed agent looks busy as it starts, and its transcript has the turns of the one before.
    earliest = max(agent.recorded_until, now - min(_START_SECONDS, processes.seconds_running(agent.pid)))
    is_entered = typed.entered_at > max(earliest, monitor.job_since)  # or the line went to a shell
    turn.started -= now - (min(typed.entered_at, began) if is_entered else began)
    turn.sent_at = turn.started if is_entered or prompt else turn.started - (now - earliest)
    if is_entered:
        pane.record.successor = ""  # a person has put it to work again
        if is_end_in(typed.entered, "".join(pane.emulator.screen_lines())):  # a password does not show
            turn.prompt = typed.entered
    follower = TurnFollower(monitor, agent, turn, began)
    follower.take_prompt_from_hook()
    return follower
