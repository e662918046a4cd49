"""Text that crosses a link reaches only the program that it was written to.

Each survey names the program in each pane. A request repeats those names, and the pane's host checks them.
"""

from dataclasses import replace

import trio

from zerotui.agents import processes
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.remote.peer import Peer
from zerotui.remote.rpc_client import Addressee, MisaddressedError, RpcRequest, call_host
from zerotui.remote.schema import VerbResult
from zerotui.runtime.verbs import VerbCall

_PROMPT_SECONDS = 2.0


def program_names(monitor: PaneMonitor) -> list[str]:
    """Name the program that has the keyboard. An agent is also its session, which outlasts a reboot."""
    pane, agent = monitor.pane, monitor.agent
    if agent is None:
        return [f"{monitor.shell or 'job'} {monitor.job or pane.pty.pid}"]
    names = [f"agent {agent.key} under {pane.pty.pid}"]
    if (conversation := pane.record.conversation) and conversation.session:
        names.append(f"agent {agent.key} in {conversation.session}")
    return names


def check_addressee(monitor: PaneMonitor, addressee: Addressee) -> None:
    """Refuse text for a program that no longer has the pane's keyboard."""
    if addressee.names:
        is_there = not set(addressee.names).isdisjoint(program_names(monitor))
    else:
        age = trio.current_time() - addressee.written
        is_there = processes.seconds_running(monitor.job or monitor.pane.pty.pid) > age
    if not is_there:
        raise MisaddressedError(
            f"The program in {monitor.pane.name!r} is not the one that this was written to, so nothing was "
            f"typed. Look with `zerotui read {monitor.pane.id}` before you send it again."
        )


async def call_addressee(
    peer: Peer, request: RpcRequest, written: float, patience: float = 0, forwarded: VerbCall | None = None
) -> VerbResult:
    """Make a call that has an addressee. ``written`` is by trio's clock.

    A survey is always a moment old. So text that has not had to wait is treated as if sent on that host.
    """
    began = trio.current_time()
    try:
        return await call_host(peer, request, patience, forwarded)
    except MisaddressedError:
        if not peer.is_up_since(written) or trio.current_time() > began + _PROMPT_SECONDS:
            raise
    return await call_host(peer, replace(request, addressee=None), patience, forwarded)
