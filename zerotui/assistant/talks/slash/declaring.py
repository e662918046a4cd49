"""Declaring a slash command, and what it is given."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from types import ModuleType

from zerotui.assistant.talks.conversation import Conversation
from zerotui.assistant.talks.flags import Flags
from zerotui.assistant.talks.service import Talk, Talks
from zerotui.assistant.thinker import Thinker
from zerotui.core.callers import Caller
from zerotui.llm.choosing import Choice


@dataclass
class Asked:
    talks: Talks
    talk: Talk
    caller: Caller
    words: str = ""
    flags: Flags = field(default_factory=Flags)  # a command can change them

    @property
    def thinker(self) -> Thinker:
        return self.talk.thinker

    @property
    def conversation(self) -> Conversation:
        return self.thinker.conversation

    async def read_project(self) -> None:
        """AI mode has just done so, and in a way that survives a broken config.yaml."""
        if self.thinker.is_coder:
            await self.thinker.read_project(self.caller, self.flags.config)

    async def choose(self, flags: Flags | None = None) -> Choice:
        return await self.talks.choose(self.talk, self.caller, flags or self.flags)


_Handler = Callable[[Asked], Awaitable[str]]


@dataclass(frozen=True)
class Command:
    run: _Handler
    names: Sequence[str]
    usage: str
    in_dock: bool
    is_exclusive: bool  # it cannot run beside a turn


def command(
    *names: str, usage: str = "", in_dock: bool = False, is_exclusive: bool = False
) -> Callable[[_Handler], Command]:
    return lambda run: Command(run, names, usage, in_dock, is_exclusive)


def commands_in(*modules: ModuleType) -> list[Command]:
    return [found for module in modules for found in vars(module).values() if isinstance(found, Command)]
