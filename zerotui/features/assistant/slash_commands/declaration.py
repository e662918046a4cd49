"""These types declare a slash command, and hold what it is given."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from zerotui.features.assistant.coder.service import OpenConversation
from zerotui.features.assistant.conversation import Conversation
from zerotui.features.assistant.conversation_flags import Flags
from zerotui.features.assistant.turn_runner import TurnRunner
from zerotui.runtime.callers import Caller


@dataclass
class TypedCommand:
    """A typed command holds the words after a slash command, and who typed it in which conversation."""

    opened: OpenConversation
    caller: Caller
    words: str = ""
    flags: Flags = field(default_factory=Flags)  # a command can change them
    in_dock: bool = False

    @property
    def runner(self) -> TurnRunner:
        return self.opened.runner

    @property
    def conversation(self) -> Conversation:
        return self.runner.conversation

    async def read_project(self) -> None:
        """Read the project anew. AI mode has just done so, in a way that survives a broken config.yaml."""
        if not self.in_dock:
            await self.runner.read_project(self.caller, self.flags.config)


_Handler = Callable[..., Awaitable[str]]  # it takes the typed command, and then any services


@dataclass(frozen=True)
class SlashCommand:
    """A slash command has its names, its usage and the function that runs it."""

    run: _Handler
    names: Sequence[str]
    usage: str
    in_dock: bool
    is_exclusive: bool  # it cannot run beside a turn


def command(
    *names: str, usage: str = "", in_dock: bool = False, is_exclusive: bool = False
) -> Callable[[_Handler], SlashCommand]:
    return lambda run: SlashCommand(run, names, usage, in_dock, is_exclusive)
