"""All text for a pane passes the message router, whoever sends it."""

import math
import re
import time
from dataclasses import dataclass, replace
from typing import NamedTuple

import trio

from zerotui.agents import processes
from zerotui.agents.approvals.permissions import Permissions
from zerotui.agents.delivery import program_input
from zerotui.agents.delivery.agent_asks import AgentAsk, PaneReply
from zerotui.agents.delivery.agent_readiness import Delay
from zerotui.agents.delivery.guarded_input import UnreadInputError
from zerotui.agents.delivery.messages import DEFAULT_EXPIRY_SECONDS, MAX_MESSAGE_BYTES, PaneMessage
from zerotui.agents.delivery.outcomes import delivery_error, outcome_of
from zerotui.agents.delivery.queue import AGENT_LEFT, DeliveryQueue
from zerotui.agents.delivery.shell_asks import ask_program, ask_turn
from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.monitor_registry import PaneMonitors, workspace_names
from zerotui.agents.detection.pane_monitor import PaneMonitor, is_one_shot
from zerotui.agents.turns.service import Turns
from zerotui.errors import RefusedError, UnconfirmedError, UsageError, ZerotuiError
from zerotui.mux import output_waits
from zerotui.runtime.callers import Caller, Origin
from zerotui.text.strings import replace_surrogates, to_bytes, without_controls

_START_SECONDS, _LOOK_SECONDS = 6.0, 0.1
_COMMAND_SECONDS = 0.5  # for a shell to start what it was given
_is_fg = re.compile(r"fg( %?\d+)?").fullmatch  # which brings back a suspended agent, and is no prompt


@dataclass(frozen=True)
class SendOptions:
    """These options say how a text is to be sent."""

    submit: bool = True
    plain: bool = False
    expire: float = DEFAULT_EXPIRY_SECONDS
    sender: str = ""  # these two stand in for what would be said of the caller
    heading: str = ""
    may_answer: bool = False  # only for a person's own `send` and `ask`, on which their scripts rely
    is_for_shell: bool = False  # the sender knows that no agent is there, even if one was
    as_paste: bool = False


class _Request(NamedTuple):
    """A request is one caller's text for one pane."""

    caller: Caller
    monitor: PaneMonitor
    text: str
    options: SendOptions


async def _let_it_start(monitor: PaneMonitor) -> None:
    """Wait a little for a program that has only just started.

    A new program that has neither printed nor begun to read may yet discard its input, or be an agent.
    """
    pane = monitor.pane
    deadline = pane.opened_at + _START_SECONDS
    if pane.has_printed or pane.record.is_shell or monitor.shell or trio.current_time() > deadline:
        return
    with trio.move_on_at(deadline):
        while pane.alive and not pane.has_printed:
            if not await trio.to_thread.run_sync(processes.is_occupied, pane.pty.pid):
                break
            with trio.move_on_after(_LOOK_SECONDS):
                await pane.changed.wait()
        if pane.has_printed:
            await output_waits.for_quiet(pane, _LOOK_SECONDS)
    await monitor.search()


async def _let_agent_return(monitor: PaneMonitor) -> None:
    """Wait a little if a command has just been typed where an agent was, since it may start that again."""
    pane = monitor.pane
    while pane.alive and pane.record.last_agent and monitor.agent is None:
        waited = trio.current_time() - pane.typed.at
        if waited > (_COMMAND_SECONDS if monitor.shell else _START_SECONDS):
            return
        await trio.sleep(_LOOK_SECONDS)
        await monitor.search()


def _failure_of(message: PaneMessage) -> ZerotuiError:
    failure = delivery_error(message.name, message.pane, message.status, message.reason)
    assert failure, "a message that did not go in says why"
    return failure


@dataclass(eq=False)
class MessageRouter:
    """The router decides which program a text is for, checks permissions, and types or queues the text."""

    _monitors: PaneMonitors
    _delivery: DeliveryQueue
    _turns: Turns
    _permissions: Permissions

    async def send(
        self, caller: Caller, monitor: PaneMonitor, text: str, options: SendOptions
    ) -> PaneMessage | None:
        """Queue a message, and return it. None means that a program that is no agent took it at once."""
        request = _Request(caller, monitor, text, options)
        if agent := await self._agent_in(request):
            message = self._for_agent(request, agent, is_ask=False)
        else:
            message = self._for_program(request, await program_input.addressee(monitor, options.may_answer))
            monitor.look()
            if not self._delivery.delay(monitor, message):
                await self._type_at_once(monitor, message)
                return None
        await self._delivery.add(monitor, message)
        return message

    async def ask(self, caller: Caller, monitor: PaneMonitor, text: str, options: SendOptions) -> PaneReply:
        request = _Request(caller, monitor, text, options)
        with self._permissions.waiting(caller, monitor):
            if agent := await self._agent_in(request):
                message = self._for_agent(request, agent, is_ask=True)
                await self._delivery.add(monitor, message)
                return await self.answer(message)
            async with ask_turn(monitor, may_answer=options.may_answer):
                if await self._agent_in(request):
                    raise ZerotuiError(f"An agent has started in {monitor.pane.name!r} meanwhile. Ask again.")
                reader = program_input.reader_at(monitor.program)

                async def type_line(line: str) -> None:
                    await self._type_at_once(monitor, self._for_program(request._replace(text=line), reader))

                return await ask_program(monitor, text, type_line)

    def delay_for_line(self, monitor: PaneMonitor, text: str) -> Delay | None:
        """Return why an unattended line for a program that is no agent would wait beyond a moment."""
        reader = program_input.reader_at(monitor.program)
        message = self._for_program(_Request(Caller("/", {}), monitor, text, SendOptions()), reader)
        delay = self._delivery.delay(monitor, message)
        return delay if delay and delay.until == math.inf else None

    async def _type_at_once(self, monitor: PaneMonitor, message: PaneMessage) -> None:
        """Type a message past the queue. It is stored only if it is lost, since it may be a password."""
        try:
            await program_input.type_into(monitor, message)
        except (UnreadInputError, UnconfirmedError) as error:
            message.status, message.reason = outcome_of(error)
            await self._delivery.report_lost(message)
            raise _failure_of(message) from None

    async def consult(
        self, caller: Caller, monitor: PaneMonitor, agent: Agent, text: str, options: SendOptions
    ) -> PaneMessage:
        """Queue a message that goes in even if nobody is left to take the :meth:`answer`."""
        message = self._for_agent(_Request(caller, monitor, text, options), agent, is_ask=False)
        await self._delivery.add(monitor, message)
        return message

    def question(
        self, caller: Caller, monitor: PaneMonitor, agent: Agent, text: str, options: SendOptions
    ) -> PaneMessage:
        """Build an ask without queueing it. A restart drops it from the queue, so its asker keeps track."""
        message = self._for_agent(_Request(caller, monitor, text, options), agent, is_ask=True)
        return replace(message, is_retried=True)

    async def answer(self, message: PaneMessage) -> PaneReply:
        return await AgentAsk(self._delivery, self._turns, message).answer()

    async def _agent_in(self, request: _Request) -> Agent | None:
        """Return the pane's agent, or None if it holds some other program and the text may go to that."""
        caller, monitor, text, options = request
        pane = monitor.pane
        if options.is_for_shell and caller.agent:
            raise RefusedError("Only a person can say that text is for the shell that an agent left.")
        if monitor.agent is None and pane.alive:
            await _let_it_start(monitor)
        if not (options.is_for_shell or (options.may_answer and _is_fg(text))):
            await _let_agent_return(monitor)
            await self._refuse_if_agent_left(request)
        pane.check_alive()
        if monitor.agent is None and caller.agent:
            await self._permissions.require_grant(caller, f"type into {pane.name}: {text}")
            monitor.look()
            await self._refuse_if_agent_left(request)
        if monitor.agent and options.is_for_shell:
            raise RefusedError(
                f"An agent has the keyboard in {pane.name!r}, so its shell would not get this."
            )
        return monitor.agent

    async def _refuse_if_agent_left(self, request: _Request) -> None:
        caller, monitor, _, _ = request
        pane = monitor.pane
        if not pane.record.last_agent or (pane.alive and monitor.agent):
            return
        message = self._for_program(request, program_input.InputReader(pane.id, 0))
        message = replace(message, status="failed", reason=AGENT_LEFT, is_for_agent=True)
        kept = ""
        if message.text.strip() and len(to_bytes(message.text)) <= MAX_MESSAGE_BYTES:
            self._permissions.count_message(caller)
            await self._delivery.report_lost(message)
            kept = f" The text is in the inbox as {message.id}."
        if not pane.alive:
            raise RefusedError(f"{pane.not_running()}{kept}")
        instead = monitor.shell or "another program"
        remedy = (
            "Tell the person."
            if caller.agent
            else f"To start it again or run any command there: `zerotui send --shell {pane.id} COMMAND`. "
            f"`zerotui release {pane.id}` makes it an ordinary pane again."
        )
        raise RefusedError(
            f"The agent in {pane.name!r} ({pane.record.last_agent}) has left or is suspended, and "
            f"{instead} would get this instead, so nothing was typed.{kept} {remedy}"
        )

    def _for_program(self, request: _Request, reader: program_input.InputReader) -> PaneMessage:
        """Build a message of the bare text, for a program that is no agent."""
        caller, monitor, text, options = request
        pane = monitor.pane
        now = time.time()
        return PaneMessage(
            pane=pane.id,
            name=pane.name,
            workspace=workspace_names(self._monitors.tree).get(pane.id, ""),
            agent=reader.key,
            pid=reader.pid,
            is_for_agent=False,
            sender=options.sender or self._permissions.name_of(caller),
            author=caller.agent,
            text=without_controls(text),
            created=now,
            expires=now + options.expire,
            submit=options.submit,
            may_answer=options.may_answer,
            as_paste=options.as_paste,
        )

    def _for_agent(self, request: _Request, agent: Agent, *, is_ask: bool) -> PaneMessage:
        caller, monitor, text, options = request
        pane = monitor.pane
        text = replace_surrogates(without_controls(text))
        if not text.strip():
            raise UsageError(f"The message is empty. To press Enter, use `zerotui key {pane.id} enter`.")
        if pane.record.successor:
            latest = self._monitors.successor_of(monitor).pane
            successor = pane.record.successor if latest is pane else latest.id
            raise RefusedError(
                f"{pane.name!r} has handed its work over to {successor}, and gets nothing more. "
                f"Send it there, or take this agent back with `zerotui release {pane.id}`."
            )
        if caller.agent and (options.plain or not options.submit):
            raise RefusedError("Agents may only send whole messages that say who they are from.")
        # A person's /command or !command works only at the very start.
        is_bare = options.plain or not options.submit or (not caller.agent and text.startswith(("/", "!")))
        if not is_one_shot(agent):
            pane.record.last_agent = agent.kind
        return replace(
            self._for_program(request._replace(text=text), program_input.InputReader(agent.key, agent.pid)),
            is_for_agent=True,
            may_answer=False,
            heading=options.heading or ("" if is_bare else self._heading(caller, is_ask=is_ask)),
            hops=self._permissions.count_message(caller),
            is_ask=is_ask,
        )

    def _heading(self, caller: Caller, *, is_ask: bool) -> str:
        own = self._monitors.of(caller)
        sender = Origin(own.pane.name, own.pane.id, 0, own.agent is not None) if own else caller.origin
        if caller.agent is None and not (sender and sender.pane):
            return ""
        who = "an agent outside zerotui"
        if sender:
            who = f"{sender.name} ({sender.pane})" if sender.pane else sender.name
        if is_ask:
            how = "It is waiting: just answer, and your reply goes back to it"
        elif sender and sender.takes_messages:
            how = f'To answer, use the zerotui tool send, or run: zerotui send {sender.pane} "TEXT"'
        else:
            how = "Just answer here"
        return f"[Message from {who}. {how}]"
