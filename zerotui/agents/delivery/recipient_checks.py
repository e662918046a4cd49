"""These checks say whether a message's own program has the keyboard, and what delays the message."""

import trio

from zerotui.agents import processes
from zerotui.agents.delivery import program_input
from zerotui.agents.delivery.agent_readiness import Delay, delay_for_agent
from zerotui.agents.delivery.messages import PaneMessage
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.mux.pane import Pane
from zerotui.platform.deadlines import deadline

_RESUME_SECONDS = deadline("resumption", 120.0)


def recipient_has_keyboard(monitor: PaneMonitor, message: PaneMessage) -> bool:
    """Return whether the program that the message is for has the keyboard."""
    if not monitor.pane.alive or message.is_for_agent != (monitor.agent is not None):
        return False
    reader = monitor.agent or program_input.reader_at(monitor.program)
    return message.agent == reader.key


def recipient_may_return(monitor: PaneMonitor, message: PaneMessage) -> bool:
    """Return whether that program is only paused, suspended, or waiting for a job of its own."""
    pane = monitor.pane
    if not pane.alive:
        # A machine that shuts down may end programs before the server.
        return (pane.is_paused or (message.is_held and not pane.record.is_over)) and message.agent == pane.id
    if is_awaiting_resumption(monitor, message):
        return True
    if message.is_for_agent:
        return processes.is_suspended(message.pid)
    return monitor.agent is None and program_input.reader_at(message.pid).key == message.agent


def is_awaiting_resumption(monitor: PaneMonitor, message: PaneMessage) -> bool:
    """Return whether a limit held the message for an agent that a shell is starting again, after a reboot."""
    return message.is_held and monitor.agent is None and is_resuming(monitor.pane)


def is_resuming(pane: Pane) -> bool:
    conversation = pane.record.conversation
    is_in_time = trio.current_time() < pane.opened_at + _RESUME_SECONDS
    return conversation is not None and conversation.pid == 0 and is_in_time


def delay_for(monitor: PaneMonitor, message: PaneMessage, now: float) -> Delay | None:
    """Return why the pane cannot take this message just now, whatever else is queued."""
    pane = monitor.pane
    if not recipient_has_keyboard(monitor, message):
        if pane.is_paused:
            return Delay("its pane is paused")
        if not pane.alive or is_awaiting_resumption(monitor, message):
            return Delay("its agent has yet to come back")
        if processes.is_suspended(message.pid):
            return Delay("it is suspended")
        return Delay(f"{pane.foreground_program() or 'a job'} is running")
    if monitor.agent is None:
        return program_input.delay_for_program(monitor, message, now)
    delay = delay_for_agent(monitor.agent, pane.typed, now, pushed=message.pushed)
    if delay is None and now < monitor.agent.stalled_until:
        return Delay("it is not reading its input", monitor.agent.stalled_until)
    return delay
