"""This service holds the coder's open conversations. Each runs one turn at a time."""

import os
import re
import secrets
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field

import trio

from zerotui.errors import RefusedError, UsageError, ZerotuiError
from zerotui.features.assistant.coder.archive import ConversationArchive
from zerotui.features.assistant.coder.runner import Coder
from zerotui.features.assistant.coder.running_turn import RunningTurn
from zerotui.features.assistant.consent import ApprovalReply, ConversationGrants
from zerotui.features.assistant.conversation import Conversation
from zerotui.features.assistant.conversation_flags import Flags
from zerotui.features.assistant.request_queue import checked_text
from zerotui.features.assistant.requests import Request
from zerotui.features.assistant.turn_runner import TurnRunner
from zerotui.features.plans.verbs import root_for
from zerotui.llm.model_choice import ModelChoice
from zerotui.mux.program_launch import check_folder
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.runtime.callers import Caller
from zerotui.runtime.services import ServerEnvironment, Services
from zerotui.runtime.supervisor import Supervisor
from zerotui.text.strings import printable

MAX_OPEN = 64
_WINDING_DOWN_SECONDS = 15


@dataclass(eq=False)
class OpenConversation:
    """An open conversation is one that is in memory, with its runner and its latest turn."""

    runner: TurnRunner
    running: RunningTurn | None = None  # the latest turn, which may be over
    is_held: bool = False
    is_stopped: bool = False
    driver: int | None = None  # the process whose answers of "always" count
    environment: Mapping[str, str] | None = None  # of the person who started it in the background

    @property
    def conversation(self) -> Conversation:
        return self.runner.conversation

    @property
    def is_busy(self) -> bool:
        return self.is_held or bool(self.running and not self.running.over.is_set())

    async def settle(self) -> None:
        """Give a turn that has been cancelled the time to end."""
        if self.running and self.running.scope.cancel_called:
            with trio.move_on_after(_WINDING_DOWN_SECONDS):
                await self.running.over.wait()

    async def cancel(self) -> None:
        if self.running:
            self.running.scope.cancel()
        await self.settle()

    @contextmanager
    def held(self) -> Iterator[None]:
        if self.is_busy:
            busy = f"The conversation {self.conversation.id} is busy with a turn."
            if self.conversation.background:
                raise RefusedError(f"{busy} `zerotui assistant session wait` or `cancel`, and ask again.")
            raise RefusedError(f"{busy} Wait for it, and ask again.")
        self.is_held = True
        try:
            yield
        finally:
            self.is_held = False


@dataclass(eq=False)
class Conversations:
    """This service opens, closes and stops the coder's conversations, and begins their turns."""

    archive: ConversationArchive
    _services: Services
    _mux: Mux
    _viewers: Viewers
    _supervisor: Supervisor
    _environment: ServerEnvironment
    _open: dict[str, OpenConversation] = field(default_factory=dict)  # the longest unused first
    _opening: trio.Lock = field(default_factory=trio.Lock)

    def root(self, caller: Caller, given: str | None) -> str:
        return root_for(self._mux, caller, given or ".", "use the assistant")

    def person(self, opened: OpenConversation, caller: Caller) -> Caller:
        """Return whose environment a turn has. An agent's could make a command mean something else."""
        if not caller.agent:
            return caller
        leader = self._viewers.leader
        fallback = leader.environment if leader else self._environment
        return Caller(opened.conversation.root, opened.environment or fallback)

    async def open(self, caller: Caller, flags: Flags) -> OpenConversation:
        """Open a conversation. The flags then name it, and no longer depend on the caller's folder."""
        if flags.resume and flags.no_session:
            raise UsageError("Give --resume or --no-session, not both.")
        async with self._opening:
            root = self.root(caller, flags.root)
            opened = await self._get(root, flags)
        conversation = opened.conversation
        if conversation.root != root and (flags.root or caller.agent):
            raise UsageError(f"{conversation.id} works in {printable(conversation.root)}. Leave out --root.")
        check_folder(conversation.root)
        flags.root = conversation.root
        flags.session = conversation.id
        flags.resume = False
        flags.config = flags.config and caller.path(flags.config)
        return opened

    @asynccontextmanager
    async def using(self, caller: Caller, flags: Flags) -> AsyncIterator[OpenConversation]:
        """Open a conversation, and close it afterwards."""
        opened = await self.open(caller, flags)
        try:
            yield opened
        finally:
            self.close(opened)

    async def latest(self, root: str) -> str | None:
        return next((each["id"] for each in await self.archive.listing(root) if not each["background"]), None)

    async def _get(self, root: str, flags: Flags) -> OpenConversation:
        """Return the conversation that the flags name or resume, or a new one. The caller holds the lock."""
        if flags.resume and not flags.session:
            flags.session = await self.latest(root)
            if not flags.session:
                hint = "See `zerotui assistant session ls --all`."
                raise ZerotuiError(f"{printable(root)} has no conversation to resume. {hint}")
        name = checked_name(flags.session or f"{time.strftime('%m%d-%H%M')}-{secrets.token_hex(3)}")
        if name not in self._open:
            idle = [each for each in self._open.values() if not each.is_busy]
            if len(self._open) >= MAX_OPEN:
                if not idle:
                    raise RefusedError(f"{MAX_OPEN} conversations are busy. Let one finish.")
                self._drop(idle[0])
            stored = None if flags.no_session or not flags.session else await self.archive.load(name)
            conversation = stored or self.archive.new(name, root, is_kept=not flags.no_session)
            self._open[name] = OpenConversation(self._services.call(Coder, conversation))
        self._open[name] = opened = self._open.pop(name)
        return opened

    async def _background(self, root: str) -> OpenConversation | None:
        for opened in self._open.values():
            if opened.conversation.background is not None and opened.conversation.root == root:
                return opened
        stored = [each["id"] for each in await self.archive.listing(root) if each["background"]]
        return await self._get(root, Flags(session=stored[0])) if stored else None

    async def background(self, root: str) -> OpenConversation | None:
        async with self._opening:
            return await self._background(root)

    async def start_background(self, root: str, flags: Flags) -> OpenConversation:
        """Return a workspace's background conversation. If there is none, start it with these flags."""
        async with self._opening:
            if opened := await self._background(root):
                return opened
            opened = await self._get(root, flags)
            conversation = opened.conversation
            if conversation.root != root:
                raise UsageError(
                    f"{conversation.id} works in {printable(conversation.root)}. Run this there."
                )
            conversation.background = flags.model_dump(exclude={"root", "session", "resume"})
            await conversation.save()
            return opened

    def find(self, name: str) -> OpenConversation | None:
        return self._open.get(name.lower())

    def close(self, opened: OpenConversation) -> None:
        """Close it, unless it is in use. A turn that has been cancelled first comes to its end."""

        async def close() -> None:
            await opened.settle()
            if not opened.is_busy:
                self._drop(opened)

        if opened.conversation.background is None:
            self._supervisor.start("closing a conversation", close, restart=False)

    def _drop(self, opened: OpenConversation) -> None:
        opened.runner.extensions.close()
        if self._open.get(opened.conversation.id) is opened:
            del self._open[opened.conversation.id]

    async def stop(self, opened: OpenConversation) -> None:
        """End a conversation, even a background one.

        This goes on if the caller leaves, and nobody opens the conversation while it is half stored.
        """
        opened.is_stopped = True
        with trio.CancelScope(shield=True):
            await opened.cancel()
            async with self._opening:
                self._drop(opened)
                opened.conversation.background = None
                if opened.conversation.turn.number:
                    await opened.conversation.save()
                else:
                    await self.archive.remove(opened.conversation.id)

    def reply_to(self, question: str) -> ApprovalReply | None:
        replies = (opened.conversation.grants.replies for opened in self._open.values())
        return next((each[question] for each in replies if question in each), None)

    async def choice_here(self, caller: Caller, model: str | None, base_url: str | None) -> ModelChoice:
        """Return the choice of a model that `run` would make."""
        flags = Flags(no_session=True, model=model, base_url=base_url)
        async with self.using(caller, flags) as opened:
            await opened.runner.read_project(caller)
            return await opened.runner.choose(caller, flags)

    async def begin(
        self, opened: OpenConversation, caller: Caller, text: str, flags: Flags, *, is_attended: bool = False
    ) -> RunningTurn:
        text = checked_text(text)
        conversation = opened.conversation
        person = self.person(opened, caller)
        await opened.settle()
        with opened.held():
            await opened.runner.read_project(person, flags.config)
            if opened.driver != caller.pid:
                opened.driver = caller.pid
                conversation.grants = ConversationGrants()
            request = Request(text, caller, person, caller.pane, flags, is_attended=is_attended)
            with suppress(UsageError):  # here, an @ is more likely to mark a file
                opened.runner.agent_replies.look_for_relay(request)
            await opened.runner.choose_for(request)
            if opened.is_stopped:
                raise RefusedError(f"The conversation {conversation.id} was stopped meanwhile. Ask again.")
            opened.running = RunningTurn(opened.runner, request, self._supervisor)
        return opened.running


def checked_name(given: str) -> str:
    """Check a conversation's name, which names a folder too."""
    if not re.fullmatch(r"\w[\w.-]{0,63}", given) or len(os.fsencode(given)) > 200:
        raise UsageError(
            f"{given!r} cannot name a conversation. Use up to 64 letters, digits, dots and dashes."
        )
    return given.lower()
