"""These verbs send to a pane, ask it, and look after the queue."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Annotated, Any, TypedDict

import trio
from pydantic import Field

from zerotui.agents import schema
from zerotui.agents.approvals.permissions import Permissions
from zerotui.agents.delivery.message_router import MessageRouter, SendOptions
from zerotui.agents.delivery.messages import DEFAULT_EXPIRY_SECONDS, PaneMessage
from zerotui.agents.delivery.outcomes import delivery_error
from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.schema import AskResult, MessageOutcome, QueueRow, SendResult
from zerotui.errors import CommandFailedError, RefusedError, TimedOutError, UsageError, ZerotuiError
from zerotui.mux.dock_feed import DockFeed
from zerotui.mux.schema import PaneId
from zerotui.mux.service import Mux
from zerotui.mux.verbs.for_viewers import Targets
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Opt, Ref, Risk, Target, Timeout, verb
from zerotui.text.strings import duration, shorten, table, to_bytes

SECTION = "Agents"

Text = Annotated[str, Arg("The text, or on the command line - for standard input.", stdin=True)]
Plain = Annotated[bool, Opt("Leave out the line that says which pane it is from.", for_tools=False)]
ForShell = Annotated[
    bool, Opt("It is for the shell that an agent has left, and not for that agent.", for_tools=False)
]
MessageId = Annotated[str, Arg("A message's id, such as m7.", Ref("ID"))]


class ResultOptions(TypedDict):
    """These options of a verb word its result, and find the error in it."""

    show: Callable[[Any], str | None]
    shortfall: Callable[[Any], ZerotuiError | None]


def pane_argument(help: str) -> Arg:
    return Arg(help, Ref("TARGET", is_pane=True), complete="ls")


@contextmanager
def time_limit(seconds: float | None, explain: Callable[[], str]) -> Iterator[None]:
    """Raise TimedOutError if the block takes longer than that. ``explain`` ends the error's message."""
    # Even a timeout of zero leaves time for one look.
    with trio.move_on_after(math.inf if seconds is None else max(seconds, 0.05)) as scope:
        yield
    if scope.cancelled_caught:
        raise TimedOutError(f"Timed out after {seconds:g} s {explain()}")


def _without_last_break(text: str) -> str:
    """Drop a file's last line break, which is the Enter that follows and not a second one."""
    return text.removesuffix("\n").removesuffix("\r")


def _outcome(monitor: PaneMonitor, message: PaneMessage | None) -> SendResult:
    result = SendResult(id=monitor.pane.id, status=message.status if message else "delivered")
    if message:
        result |= {"name": message.name, "message": message.id, "reason": message.reason}
    return result


def _show_outcome(result: SendResult) -> str:
    is_queued = result["status"] == "queued"
    return f"queued as {result['message']}: {result['reason']}" if is_queued else result["status"]


def _failure(result: SendResult) -> ZerotuiError | None:
    name, reason = result.get("name", ""), result.get("reason", "")
    return delivery_error(name, result["id"], result["status"], reason)


SENDS = ResultOptions(show=_show_outcome, shortfall=_failure)  # for each verb that gives a SendResult


@verb("send", Risk.RUNS, EVERYONE, section=SECTION, tool="send", open_to="guests", **SENDS)
async def send(
    monitors: PaneMonitors,
    router: MessageRouter,
    delivery: DeliveryQueue,
    permissions: Permissions,
    caller: Caller,
    /,
    target: Target,
    text: Text,
    no_enter: Annotated[bool, Opt("Do not press Enter.", for_tools=False)] = False,
    raw: Annotated[bool, Opt("Write exactly these bytes, at once, past the queue.", for_tools=False)] = False,
    wait: Annotated[bool, Opt("If the message is queued, wait until it has gone in.")] = False,
    timeout: Timeout = None,
    expire: Annotated[
        float, Opt("Drop it if it has not gone in by then.", "SECONDS", for_tools=False), Field(gt=0, le=1e9)
    ] = DEFAULT_EXPIRY_SECONDS,
    plain: Plain = False,
    shell: ForShell = False,
) -> SendResult:
    """Type text into a pane and press Enter. It is queued while an agent is busy, or a menu is open."""
    monitor = await monitors.find(target, caller)
    if raw:
        if caller.agent:
            raise RefusedError("Agents may not send raw bytes, which could answer a dialog. Send a message.")
        monitor.pane.press(to_bytes(text))
        return _outcome(monitor, None)
    text = text if no_enter else _without_last_break(text)
    with permissions.waiting(caller, monitor) if wait and monitor.agent else nullcontext():
        options = SendOptions(not no_enter, plain, expire, may_answer=caller.may_answer, is_for_shell=shell)
        message = await router.send(caller, monitor, text, options)
        if message:
            stays = f"sending to {message.name!r}. It stays queued; `zerotui queue rm {message.id}` drops it."
            with time_limit(timeout, lambda: stays):
                await delivery.follow(monitor, message, to_the_end=wait)
    return _outcome(monitor, message)


def _command_failure(result: AskResult) -> ZerotuiError | None:
    return CommandFailedError(result["exit_code"]) if result["exit_code"] else None


_ASKS = ResultOptions(show=lambda result: result["reply"] or None, shortfall=_command_failure)


@verb("ask", Risk.RUNS, EVERYONE, section=SECTION, tool="ask", open_to="guests", **_ASKS)
async def ask(
    monitors: PaneMonitors,
    router: MessageRouter,
    caller: Caller,
    /,
    target: Target,
    text: Text,
    timeout: Timeout = None,
    plain: Plain = False,
    shell: ForShell = False,
) -> AskResult:
    """Prompt an agent and print its whole reply. A shell gives the command's output and exit status."""
    monitor = await monitors.find(target, caller)
    pane = monitor.pane
    advice = f"See `zerotui explain {pane.id}`."
    with time_limit(timeout, lambda: f"asking {pane.name!r}, which is {pane.state}. {advice}"):
        options = SendOptions(plain=plain, may_answer=caller.may_answer, is_for_shell=shell)
        reply = await router.ask(caller, monitor, _without_last_break(text), options)
    return {"id": pane.id, "source": reply.source, "exit_code": reply.exit_code, "reply": reply.text}


@verb("release", Risk.WRITES, PEOPLE, section=SECTION)
async def release(monitors: PaneMonitors, mux: Mux, caller: Caller, /, target: Target) -> PaneId:
    """Let messages reach the shell that an agent has left, or an agent whose work was handed over."""
    monitor = await monitors.find(target, caller)
    record = monitor.pane.record
    if not (monitor.agent and monitor.pane.alive):
        record.last_agent = ""
    elif not record.successor:
        raise RefusedError(f"The agent in {monitor.pane.name!r} is running. Quit it first.")
    record.successor = ""
    mux.changed.fire()
    return {"id": monitor.pane.id}


@verb(schema.CHAT, Risk.RUNS, PEOPLE, section=None)
async def chat(
    monitors: PaneMonitors,
    router: MessageRouter,
    dock: DockFeed,
    caller: Caller,
    /,
    targets: Targets,
    text: Annotated[str, Arg("The message.")],
) -> list[str]:
    """Send one message to some panes and put it in the dock's chat. Returns why any did not get it."""
    dock.check_length(text)
    reached: list[str] = []
    failures: list[str] = []
    for monitor in dict.fromkeys([await monitors.find(target, caller) for target in targets]):
        try:
            await router.send(caller, monitor, text, SendOptions())
            reached.append(monitor.pane.name)
        except ZerotuiError as error:
            failures.append(str(error))
    if not reached:
        raise ZerotuiError(" ".join(failures) or "There is no pane to send to.")
    await dock.say("you", reached, text)
    return failures


def _show_queue(messages: list[QueueRow]) -> str:
    def row(message: QueueRow) -> tuple[str, ...]:
        left = duration(message["expires"] - time.time()) if message["status"] == "queued" else "-"
        why = f"{message['status']}: {message['reason']}".rstrip(": ")
        return message["id"], message["name"], message["sender"], left, why, shorten(message["text"][:80], 40)

    heading = ("ID", "TO", "FROM", "EXPIRES", "STATUS", "TEXT")
    return table([heading, *map(row, messages)]) if messages else "No message is waiting."


@verb(
    schema.LIST_QUEUE,
    Risk.READS,
    EVERYONE,
    section=SECTION,
    show=_show_queue,
    open_to="guests",
    result="own ids",
)
async def queue_ls(
    monitors: PaneMonitors,
    delivery: DeliveryQueue,
    caller: Caller,
    /,
    target: Annotated[str | None, pane_argument("Only this pane's.")] = None,
    everything: Annotated[
        bool, Opt("Also those that expired, failed or are unconfirmed.", flag="--all")
    ] = False,
) -> list[QueueRow]:
    """List the messages that wait, with the reason for each."""
    only = (await monitors.find(target, caller)).pane.id if target else None
    return [each for each in delivery.listing(everything=everything) if only in (None, each["pane"])]


@verb("queue-follow", Risk.READS, EVERYONE, section=None, recorded=False, open_to="guests")
async def queue_follow(
    monitors: PaneMonitors, delivery: DeliveryQueue, /, name: MessageId, timeout: Timeout = None
) -> MessageOutcome:
    """Wait until a message has gone in or been given up."""
    message = next((each for each in delivery.settled if each.id == name), None) or delivery.find(name)
    if monitor := monitors.by_pane.get(message.pane):
        with time_limit(timeout, lambda: f"waiting for {name}."):
            await delivery.follow(monitor, message, to_the_end=True)
    return {"status": message.status, "reason": message.reason}


@verb(schema.REMOVE_QUEUED, Risk.WRITES, EVERYONE, section=SECTION, open_to="guests")
async def queue_rm(
    delivery: DeliveryQueue,
    caller: Caller,
    /,
    ids: Annotated[list[str], Arg("Messages' ids, such as m7.", Ref("ID"))],
) -> list[str]:
    """Take messages out of the queue. An agent can take out only its own."""
    messages = list(dict.fromkeys(map(delivery.find, ids)))
    if caller.agent and any(message.author != caller.agent for message in messages):
        raise RefusedError("Agents may only take out their own messages. Ask the person you work with.")
    for message in messages:
        await delivery.withdraw(message)
    return [message.id for message in messages]


@verb(schema.PUSH_QUEUED, Risk.RUNS, PEOPLE, section=SECTION, result="own ids", **SENDS)
async def queue_push(monitors: PaneMonitors, delivery: DeliveryQueue, /, name: MessageId) -> SendResult:
    """Let a message in despite doubt or a limit. One for an agent still waits for a dialog, turn or draft."""
    message = delivery.find(name)
    if message.is_settled or message.pane not in monitors.by_pane:
        raise UsageError(f"{message.id} is {message.status}, and is never sent again. Send its text anew.")
    monitor = monitors.by_pane[message.pane]
    message.pushed = True
    monitor.look()
    await delivery.follow(monitor, message, to_the_end=False)
    return _outcome(monitor, message)
