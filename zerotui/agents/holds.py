"""Whether a message's own program has the keyboard, and what keeps the message from it."""

from zerotui.agents import processes, programs
from zerotui.agents.messages import Message
from zerotui.agents.readiness import Hold, hold_on
from zerotui.agents.watch import Watch


def has_its_reader(watch: Watch, message: Message) -> bool:
    """Whether the program that the message is for has the keyboard."""
    if not watch.pane.alive or message.is_for_agent != (watch.agent is not None):
        return False
    return message.agent == (watch.agent.key if watch.agent else programs.reader_at(watch.program).key)


def reader_may_return(watch: Watch, message: Message) -> bool:
    """Whether that program is only paused, suspended, or waiting for a job of its own."""
    pane = watch.pane
    if not pane.alive:
        return pane.is_paused and message.agent == pane.id
    if message.is_for_agent:
        return processes.is_suspended(message.pid)
    return watch.agent is None and programs.reader_at(message.pid).key == message.agent


def hold_for(watch: Watch, message: Message, now: float) -> Hold | None:
    """Why the pane cannot take this message just now, whatever else is queued."""
    pane = watch.pane
    if not has_its_reader(watch, message):
        if pane.is_paused:
            return Hold("its pane is paused")
        if processes.is_suspended(message.pid):
            return Hold("it is suspended")
        return Hold(f"{pane.foreground_program() or 'a job'} is running")
    if watch.agent:
        hold = hold_on(watch.agent, pane.typed, now, pushed=message.pushed)
    else:
        hold = programs.hold_on_program(watch, message, now)
    if hold is None and now < watch.stalled_until:
        return Hold("it is not reading its input", watch.stalled_until)
    return hold
