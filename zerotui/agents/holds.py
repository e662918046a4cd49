"""These checks say whether a message's own program has the keyboard, and what delays the message."""

from zerotui.agents import processes, programs
from zerotui.agents.messages import Message
from zerotui.agents.readiness import Hold, hold_on
from zerotui.agents.watch import Watch


def has_its_reader(monitor: Watch, message: Message) -> bool:
    """Return whether the program that the message is for has the keyboard."""
    if not monitor.pane.alive or message.is_for_agent != (monitor.agent is not None):
        return False
    return message.agent == (monitor.agent.key if monitor.agent else programs.reader_at(monitor.program).key)


def reader_may_return(monitor: Watch, message: Message) -> bool:
    """Return whether that program is only paused, suspended, or waiting for a job of its own."""
    pane = monitor.pane
    if not pane.alive:
        return pane.is_paused and message.agent == pane.id
    if message.is_for_agent:
        return processes.is_suspended(message.pid)
    return monitor.agent is None and programs.reader_at(message.pid).key == message.agent


def hold_for(monitor: Watch, message: Message, now: float) -> Hold | None:
    """Return why the pane cannot take this message just now, whatever else is queued."""
    pane = monitor.pane
    if not has_its_reader(monitor, message):
        if pane.is_paused:
            return Hold("its pane is paused")
        if processes.is_suspended(message.pid):
            return Hold("it is suspended")
        return Hold(f"{pane.foreground_program() or 'a job'} is running")
    if monitor.agent:
        delay = hold_on(monitor.agent, pane.typed, now, pushed=message.pushed)
    else:
        delay = programs.hold_on_program(monitor, message, now)
    if delay is None and now < monitor.stalled_until:
        return Hold("it is not reading its input", monitor.stalled_until)
    return delay
