"""A pane's processes are marked with the agent that they act for, so the mark outlasts a detach."""

from zerotui.mux.pane import Pane
from zerotui.platform import process_marks


def mark_program(pane: Pane) -> None:
    """Bring the mark of the pane's own program up to date, while no agent that was started in it runs."""
    record = pane.record
    if pane.alive:
        agent = record.maker or (record.agent and pane.id) or record.driver
        process_marks.put(pane.pty.pid, process_marks.mark_for(pane.id, agent))


def set_driver(pane: Pane, agent: str | None) -> None:
    """Note which agent is about to type in a pane, or with None that a person is."""
    record = pane.record
    if agent != record.driver:
        record.driver = agent
        if pane.alive and not (record.maker or pane.status.agent):
            for pid in (pane.pty.pid, pane.pty.foreground_pid() or 0):
                process_marks.put(pid, process_marks.mark_for(pane.id, agent))
