"""A conversation holds what was said, what it has seen of the files, and what each turn changed."""

import re
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from zerotui.features.assistant.consent import ConversationGrants
from zerotui.features.assistant.history import ChatHistory
from zerotui.features.assistant.project_config import Project
from zerotui.features.assistant.schema import FlagValues
from zerotui.features.assistant.seen_lines import SeenLines
from zerotui.llm.chat_types import PromptMessage
from zerotui.llm.model_choice import NamedModel
from zerotui.text.redaction import redact
from zerotui.text.strings import count, one_line, shorten

MAX_UNDOS = 100
_MAX_VERSIONS, _MAX_FOUND, _MAX_TITLE, _RECAPPED = 500, 200, 80, 6
# Without a scheme, only endings that are not also those of files, as .md, .py and .sh are.
_addresses = re.compile(
    r"https?://([^\s/?#\"'<>`)]+)|(?<![\w./@-])((?:[a-z0-9-]{1,63}\.){1,8}(?:com|org|net|io|dev|edu|gov))(?![\w-]|\.\w)",
    re.IGNORECASE,
).findall


@dataclass
class Turn:
    """A turn is one request, with all the cycles that it led to."""

    number: int = 0
    request: str = ""
    messages: list[PromptMessage] = field(default_factory=list)
    plans: list[list[str]] = field(default_factory=list)  # the id and subject of each that is not undone
    commands: list[str] = field(default_factory=list)  # and other acts that cannot be undone
    is_over: bool = False


@dataclass(eq=False)
class Conversation:
    """A conversation is the state that lasts from one turn to the next, in either mode."""

    id: str = ""
    root: str = ""
    history: ChatHistory = field(default_factory=ChatHistory)
    _keep: Callable[["Conversation", Turn | None], Awaitable[None]] | None = None
    title: str = ""
    updated: float = field(default_factory=time.time)
    turn: Turn = field(default_factory=Turn)  # the latest
    pins: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)  # of files, as the model last saw them
    seen: SeenLines = field(default_factory=SeenLines)
    background: FlagValues | None = None  # its flags, while it is its workspace's background one
    sites: set[str] = field(default_factory=set)  # that a person has named
    grants: ConversationGrants = field(default_factory=ConversationGrants)

    def __post_init__(self) -> None:
        self.project = Project(NamedModel(self.root))
        self.changes: deque[Turn] = deque(maxlen=MAX_UNDOS)
        self.found_pages: deque[str] = deque(maxlen=_MAX_FOUND)

    @property
    def is_kept(self) -> bool:
        return self._keep is not None

    @property
    def last_answer(self) -> str:
        return next((message.text for message in self.history.messages()[-1:]), "")

    def recap(self) -> str:
        spoken = [each for each in self.history.messages() if each.role != "tool" and not each.calls]
        lines = (
            f"{'> ' if each.role == 'user' else '  '}{shorten(one_line(each.text), 76)}"
            for each in spoken[-_RECAPPED:]
        )
        return "\n".join([f"Resumed {self.id}, after {count(self.turn.number, 'turn')}.", *lines])

    def move_to(self, root: str) -> None:
        if root != self.root:
            self.root = root
            self.versions = {}
            self.grants = ConversationGrants()
            self.seen = SeenLines()

    def note_sites(self, text: str) -> None:
        named = (full or bare for full, bare in _addresses(text))
        self.sites |= {site.lower().rstrip(".,;:!").removeprefix("www.") for site in named}

    def note_version(self, path: str, version: str, *, is_own_edit: bool = False) -> None:
        if self.versions.pop(path, None) != version and not is_own_edit:
            self.seen.forget(path)
        self.versions[path] = version
        if len(self.versions) > _MAX_VERSIONS:
            oldest = next(iter(self.versions))
            del self.versions[oldest]
            self.seen.forget(oldest)

    async def begin_turn(self, request: str) -> None:
        self.seen.note_call(None)
        self.turn = Turn(self.turn.number + 1, request)
        self.title = self.title or one_line(redact(request), _MAX_TITLE)
        await self.save(self.turn)

    async def note_plan(self, plan: str, subject: str) -> None:
        if not self.turn.plans:
            self.changes.append(self.turn)
        self.turn.plans.append([plan, subject])
        await self.save(self.turn)

    async def note_irreversible(self, act: str) -> None:
        self.turn.commands.append(one_line(redact(act), _MAX_TITLE))
        await self.save(self.turn)

    async def end_cycle(self) -> None:
        self.turn.messages += self.history.unsaved
        self.history.unsaved = []
        self.turn.is_over = True
        await self.save(self.turn)

    async def save(self, turn: Turn | None = None) -> None:
        self.updated = time.time()
        if self._keep:
            await self._keep(self, turn)
