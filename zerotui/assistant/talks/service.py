"""The coding agent's open conversations. Each runs one turn at a time."""

import os
import re
import secrets
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import trio

from zerotui.assistant.consent import Leave, Reply
from zerotui.assistant.office import Office
from zerotui.assistant.requests import Request
from zerotui.assistant.secretary import checked_text, needs_no_model, plain_ask
from zerotui.assistant.talks.archive import Archive
from zerotui.assistant.talks.conversation import Conversation
from zerotui.assistant.talks.flags import Flags
from zerotui.assistant.talks.turns import Running
from zerotui.assistant.thinker import Thinker
from zerotui.core.callers import Caller
from zerotui.core.errors import RefusedError, UsageError, ZerotuiError
from zerotui.core.text import printable
from zerotui.llm.choosing import Choice
from zerotui.mux.launching import check_folder
from zerotui.plans.verbs import root_for

MAX_OPEN = 64
_WINDING_DOWN_SECONDS = 15


@dataclass(eq=False)
class Talk:
    thinker: Thinker
    running: Running | None = None  # the latest turn, which may be over
    is_held: bool = False
    is_stopped: bool = False
    driver: int | None = None  # the process whose answers of "always" count
    environment: Mapping[str, str] | None = None  # of the person who started it in the background

    @property
    def conversation(self) -> Conversation:
        return self.thinker.conversation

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
            how = (
                "`zerotui assistant session wait` or `cancel`"
                if self.conversation.background
                else "Wait for it"
            )
            raise RefusedError(
                f"The conversation {self.conversation.id} is busy with a turn. {how}, and ask again."
            )
        self.is_held = True
        try:
            yield
        finally:
            self.is_held = False


class Talks:
    def __init__(self, office: Office, environment: Mapping[str, str]) -> None:
        self.office = office
        self.archive = Archive(office.store, office.mux.paths)
        self._environment = environment
        self._open: dict[str, Talk] = {}  # the longest unused first
        self._opening = trio.Lock()

    def root(self, caller: Caller, given: str | None) -> str:
        return root_for(self.office.mux, caller, given or ".", "use the assistant")

    def person(self, talk: Talk, caller: Caller) -> Caller:
        """Never an agent's environment, which could make a command mean something else."""
        if not caller.agent:
            return caller
        leader = self.office.viewers.leader
        return Caller(
            talk.conversation.root, talk.environment or (leader.environment if leader else self._environment)
        )

    async def open(self, caller: Caller, flags: Flags) -> Talk:
        """The flags then name it, and no longer depend on the caller's folder."""
        if flags.resume and flags.no_session:
            raise UsageError("Give --resume or --no-session, not both.")
        async with self._opening:
            root = self.root(caller, flags.root)
            if flags.resume and not flags.session:
                flags.session = await self._latest(root)
            talk = await self._get(checked_name(flags.session) if flags.session else _new_name(), root, flags)
        conversation = talk.conversation
        if conversation.root != root and (flags.root or caller.agent):
            raise UsageError(f"{conversation.id} works in {printable(conversation.root)}. Leave out --root.")
        check_folder(conversation.root)
        flags.root, flags.session, flags.resume = conversation.root, conversation.id, False
        flags.config = flags.config and caller.path(flags.config)
        return talk

    async def latest(self, root: str) -> str | None:
        return next((each["id"] for each in await self.archive.listing(root) if not each["background"]), None)

    async def _latest(self, root: str) -> str:
        if name := await self.latest(root):
            return name
        raise ZerotuiError(
            f"{printable(root)} has no conversation to resume. See `zerotui assistant session ls --all`."
        )

    async def _get(self, name: str, root: str, flags: Flags) -> Talk:
        if name not in self._open:
            idle = [each for each in self._open.values() if not each.is_busy]
            if len(self._open) >= MAX_OPEN:
                if not idle:
                    raise RefusedError(f"{MAX_OPEN} conversations are busy. Let one finish.")
                self._drop(idle[0])
            stored = None if flags.no_session or not flags.session else await self.archive.load(name)
            conversation = stored or self.archive.new(name, root, is_kept=not flags.no_session)
            self._open[name] = Talk(Thinker(self.office, conversation, is_coder=True))
        self._open[name] = talk = self._open.pop(name)
        return talk

    async def background(self, root: str, flags: Flags | None = None) -> Talk | None:
        """With flags, it starts one if there is none."""
        async with self._opening:
            for talk in self._open.values():
                if talk.conversation.background is not None and talk.conversation.root == root:
                    return talk
            for each in (each for each in await self.archive.listing(root) if each["background"]):
                return await self._get(each["id"], root, Flags(session=each["id"]))
            if flags is None:
                return None
            if flags.resume and not flags.session:
                flags.session = await self._latest(root)
            talk = await self._get(checked_name(flags.session) if flags.session else _new_name(), root, flags)
            if talk.conversation.root != root:
                raise UsageError(
                    f"{talk.conversation.id} works in {printable(talk.conversation.root)}. Run this there."
                )
            talk.conversation.background = flags.model_dump(exclude={"root", "session", "resume"})
            await talk.conversation.save()
            return talk

    def find(self, name: str) -> Talk | None:
        return self._open.get(name.lower())

    def close(self, talk: Talk) -> None:
        """Unless it is in use. A turn that has been cancelled first comes to its end."""
        if talk.conversation.background is None:
            self.office.supervisor.start("closing a conversation", partial(self._close, talk), restart=False)

    async def _close(self, talk: Talk) -> None:
        await talk.settle()
        if not talk.is_busy:
            self._drop(talk)

    def _drop(self, talk: Talk) -> None:
        talk.thinker.extensions.close()
        if self._open.get(talk.conversation.id) is talk:
            del self._open[talk.conversation.id]

    async def stop(self, talk: Talk) -> None:
        """It goes on if the caller leaves, and nobody opens the conversation while it is half stored."""
        talk.is_stopped = True
        with trio.CancelScope(shield=True):
            await talk.cancel()
            async with self._opening:
                self._drop(talk)
                talk.conversation.background = None
                if talk.conversation.turn.number:
                    await talk.conversation.save()
                else:
                    await self.archive.remove(talk.conversation.id)

    def reply_to(self, question: str) -> Reply | None:
        replies = (talk.conversation.leave.replies for talk in self._open.values())
        return next((each[question] for each in replies if question in each), None)

    async def choose(self, talk: Talk, person: Caller, flags: Flags) -> Choice:
        name = "echo" if flags.provider == "echo" else flags.model
        choice = await talk.thinker.choose(person, name, flags.base_url)
        if flags.provider not in (None, choice.provider):
            remedy = "--base-url and --model" if flags.provider == "openai" else "--model with a GGUF file"
            raise UsageError(f"{choice.label} is {choice.provider}'s, not {flags.provider}'s. Give {remedy}.")
        return choice

    async def choice_here(self, caller: Caller, flags: Flags) -> Choice:
        """The one that `run` would use."""
        talk = await self.open(caller, flags)
        try:
            await talk.thinker.read_project(caller)
            return await self.choose(talk, caller, flags)
        finally:
            self.close(talk)

    async def begin(
        self, talk: Talk, caller: Caller, text: str, flags: Flags, *, is_attended: bool = False
    ) -> Running:
        text, conversation, person = checked_text(text), talk.conversation, self.person(talk, caller)
        await talk.settle()
        with talk.held():
            await talk.thinker.read_project(person, flags.config)
            if talk.driver != caller.pid:
                talk.driver, conversation.leave = caller.pid, Leave()
            request = Request(
                text, caller, person, caller.pane, None, flags.yes, is_attended=is_attended, flags=flags
            )
            try:
                plain = plain_ask(self.office, request)
            except UsageError:  # here, an @ is more likely to mark a file
                plain = None
            try:
                request.choice = await self.choose(talk, person, flags)
            except ZerotuiError:
                if not (plain or needs_no_model(conversation, text)):
                    raise
            if talk.is_stopped:
                raise RefusedError(f"The conversation {conversation.id} was stopped meanwhile. Ask again.")
            talk.running = Running(talk.thinker, request, plain)
        return talk.running


def checked_name(given: str) -> str:
    """It names a folder too."""
    if not re.fullmatch(r"\w[\w.-]{0,63}", given) or len(os.fsencode(given)) > 200:
        raise UsageError(
            f"{given!r} cannot name a conversation. Use up to 64 letters, digits, dots and dashes."
        )
    return given.lower()


def _new_name() -> str:
    return f"{time.strftime('%m%d-%H%M')}-{secrets.token_hex(3)}"
