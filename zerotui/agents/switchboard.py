"""The one path for text on its way to a pane: from the command line, MCP and the dock alike."""

import time
from dataclasses import dataclass

import trio

from zerotui.agents import processes
from zerotui.agents.agent import Agent
from zerotui.agents.limits import Limits
from zerotui.agents.messages import Message
from zerotui.agents.post import Post
from zerotui.agents.replies import Entering, Question, Reply
from zerotui.agents.roster import Roster
from zerotui.agents.shell_asks import ask_program
from zerotui.agents.watch import Watch
from zerotui.core.callers import Caller, Origin
from zerotui.core.errors import RefusedError, UnconfirmedError, UsageError, ZerotuiError
from zerotui.core.text import whole, without_controls
from zerotui.mux import waiting
from zerotui.mux.typing_into import type_text

KEPT_SECONDS = 24 * 3600
_START_SECONDS, _LOOK_SECONDS = 6.0, 0.1


@dataclass(frozen=True)
class Options:
    submit: bool = True
    plain: bool = False
    expire: float = KEPT_SECONDS
    sender: str = ""  # these two stand in for what would be said of the caller
    heading: str = ""


def failure_of(name: str, pane: str, status: str, reason: str) -> ZerotuiError | None:
    if status == "unconfirmed":
        return UnconfirmedError(
            f"The message to {name!r} is unconfirmed: {reason}. It may have arrived, so look with "
            f"`zerotui read {pane}` before you send it again."
        )
    if status in ("queued", "sending", "delivered"):
        return None
    return ZerotuiError(f"The message to {name!r} was not delivered ({status}): {reason}.")


async def _let_it_start(watch: Watch) -> None:
    """A new program that has neither printed nor begun to read may yet discard its input, or be an agent."""
    pane = watch.pane
    deadline = pane.opened_at + _START_SECONDS
    if pane.has_printed or pane.record.is_shell or watch.shell or trio.current_time() > deadline:
        return
    with trio.move_on_at(deadline):
        while (
            pane.alive
            and not pane.has_printed
            and await trio.to_thread.run_sync(processes.is_occupied, pane.pty.pid)
        ):
            with trio.move_on_after(_LOOK_SECONDS):
                await pane.changed.wait()
        if pane.has_printed:
            await waiting.for_quiet(pane, _LOOK_SECONDS)
    await watch.search()
    pane.check_alive()


class Switchboard:
    def __init__(self, roster: Roster, post: Post, limits: Limits) -> None:
        self._roster = roster
        self._post = post
        self._limits = limits

    async def send(self, caller: Caller, watch: Watch, text: str, options: Options) -> Message | None:
        """Queue a message for an agent, and return it. Any other program gets the text at once."""
        if agent := await self._agent_in(caller, watch, text):
            message = self._compose(caller, watch, agent, text, options, is_ask=False)
            await self._post.add(watch, message)
            return message
        await type_text(watch.pane, text, enter=options.submit)
        return None

    async def ask(self, caller: Caller, watch: Watch, text: str, options: Options) -> Reply:
        with self._limits.waiting(caller, watch):
            if (agent := await self._agent_in(caller, watch, text)) is None:
                return await ask_program(watch, text)
            question = Question(watch, agent, self._compose(caller, watch, agent, text, options, is_ask=True))
            await question.put(self._post)
            return await self.answer(question)

    async def consult(
        self, caller: Caller, watch: Watch, agent: Agent, text: str, options: Options
    ) -> Question:
        """Like an ask, but the message goes in even if nobody is left to take the :meth:`answer`."""
        question = Question(watch, agent, self._compose(caller, watch, agent, text, options, is_ask=False))
        await question.put(self._post)
        return question

    def question(
        self, caller: Caller, watch: Watch, agent: Agent, text: str, options: Options, entering: Entering
    ) -> Question:
        """An ask that has yet to be put. A restart drops it from the queue, so its asker keeps track."""
        return Question(
            watch, agent, self._compose(caller, watch, agent, text, options, is_ask=True), entering
        )

    async def answer(self, question: Question) -> Reply:
        if reply := await question.answer(self._post):
            return reply
        message = question.message
        failure = failure_of(message.name, message.pane, message.status, message.reason)
        assert failure, "a message that did not go in says why"
        raise failure

    async def _agent_in(self, caller: Caller, watch: Watch, text: str) -> Agent | None:
        """None if the pane holds some other program, and the caller may type into it."""
        pane = watch.pane
        pane.check_alive()
        if watch.agent is None:
            await _let_it_start(watch)
        if watch.agent is None:
            await self._limits.require_grant(caller, f"type into {pane.name}: {text}")
            watch.look()
        if watch.agent is None:
            # Or an agent could have a person's shell approve things for it.
            pane.record.driver = caller.agent
        return watch.agent

    def _compose(
        self, caller: Caller, watch: Watch, agent: Agent, text: str, options: Options, *, is_ask: bool
    ) -> Message:
        text = whole(without_controls(text))
        if not text.strip():
            raise UsageError(
                f"The message is empty. To press Enter, use `zerotui key {watch.pane.id} enter`."
            )
        if caller.agent and (options.plain or not options.submit):
            raise RefusedError("Agents may only send whole messages that say who they are from.")
        now, pane = time.time(), watch.pane
        # A person's /command or !command works only at the very start.
        is_bare = options.plain or not options.submit or (not caller.agent and text.startswith(("/", "!")))
        return Message(
            pane=pane.id,
            name=pane.name,
            agent=agent.key,
            sender=options.sender or self._limits.name_of(caller),
            text=text,
            created=now,
            expires=now + options.expire,
            pid=agent.pid,
            author=caller.agent,
            heading=options.heading or ("" if is_bare else self._heading(caller, is_ask=is_ask)),
            submit=options.submit,
            hops=self._limits.count_message(caller),
            is_ask=is_ask,
        )

    def _heading(self, caller: Caller, *, is_ask: bool) -> str:
        own = self._roster.of(caller)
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
