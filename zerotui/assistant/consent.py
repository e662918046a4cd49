"""Getting a person's approval of an act, by its risk. Nothing that a model writes or reads has a say here."""

import math
from dataclasses import dataclass, field
from enum import IntEnum

import trio

from zerotui.assistant.office import Office
from zerotui.assistant.requests import Request
from zerotui.assistant.showing import NAME, Unseen
from zerotui.core.errors import RefusedError
from zerotui.core.text import abridge, printable

_MAX_DECLINES = 3  # in a turn, after which the person is asked no more
_IN_INBOX = 30_000


class DeclinedError(RefusedError):
    """With words for the model. The person has been told."""


class Level(IntEnum):
    LOW = 1
    MEDIUM = 2
    HIGH = 3
    RISKY = 4  # only a person's answer to this very act will do

    @property
    def word(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class Act:
    words: str  # they follow "wants to"
    level: Level
    warning: str = ""
    preview: str = ""
    kind: str = ""  # what an answer of "always" would cover
    pane: str | None = None


@dataclass
class Reply:
    """What a person in `chat` can add to a yes or no."""

    is_lasting: bool = False
    words: str = ""


@dataclass
class Leave:
    """What a conversation's person has allowed for good, and what they are being asked."""

    kinds: set[str] = field(default_factory=set)
    secret_files: set[tuple[str, str]] = field(default_factory=set)  # each with the version that it may read
    replies: dict[str, Reply] = field(default_factory=dict)  # by the request's id


class Consent:
    """For one cycle. ``unasked`` is the highest level that needs no answer, unless a pane has woken it."""

    def __init__(
        self,
        office: Office,
        request: Request,
        display: Unseen,
        leave: Leave,
        unasked: Level,
        *,
        is_woken: bool,
    ) -> None:
        self._office = office
        self._request = request
        self._display = display
        self._leave = leave
        self._unasked = Level.LOW if is_woken else unasked
        self._is_woken = is_woken
        self._declines = 0

    def _report(self, event: str, text: str, **more: object) -> None:
        self._request.report(self._display, event, text, **more)

    def would_ask(self, act: Act) -> bool:
        is_allowed = act.level <= self._unasked or (act.kind in self._leave.kinds and not self._is_woken)
        return act.level is Level.RISKY or not is_allowed

    async def require(self, act: Act, *, may_ask: bool = True) -> None:
        """Raises ``DeclinedError``."""
        if act.preview:
            self._report("diff", act.preview)
        if not self.would_ask(act):
            return
        is_attended = self._request.is_attended or (self._office.viewers and not self._request.is_trial)
        if not (may_ask and is_attended) or self._declines >= _MAX_DECLINES:
            can_waive = act.level < Level.RISKY and not self._request.caller.agent
            how = "in an attached UI, or use --yes" if can_waive else "in `assistant chat` or an attached UI"
            self._report(
                "note",
                " ".join(filter(None, (f"Not allowed to {act.words}.", act.warning, f"Approve it {how}."))),
            )
            raise DeclinedError("The user has not allowed that. Do not try again; tell them.")
        reply = Reply()
        with trio.move_on_after(math.inf if self._request.is_attended else self._patience) as clock:
            is_approved = await self._ask(act, reply)
        if clock.cancelled_caught:
            self._declines = _MAX_DECLINES
            self._report("note", f"No answer came, so it did not {act.words}")
            raise DeclinedError("The user did not answer. Do not try again; tell them.")
        if not is_approved:
            self._declines += not reply.words
            self._report("note", f"Declined: {act.words}")
            raise DeclinedError(
                f"The user declined, and said: {reply.words}"
                if reply.words
                else "The user declined. Do not try again."
            )
        if reply.is_lasting and act.kind and act.level < Level.RISKY:
            self._leave.kinds.add(act.kind)

    @property
    def _patience(self) -> float:
        return self._office.config.settings.assistant_seconds

    async def _ask(self, act: Act, reply: Reply) -> bool:
        request, asked = self._request, []
        words = "\n".join(map(printable, act.words.split("\n")))

        def tell(name: str) -> None:
            asked.append(name)
            self._leave.replies[name] = reply
            self._display.acting(f"waiting for you in the inbox, to {words}")
            always = act.kind if act.level < Level.RISKY else ""
            self._report("ask", words, id=name, risk=act.level.word, warning=act.warning, always=always)

        source = "The request came from the watch." if request.remote else ""
        lines = (
            f"wants to {words}",
            source,
            act.warning,
            abridge(act.preview, _IN_INBOX),
            "This allows that one act.",
        )
        question = request.redact("\n".join(filter(None, lines)))
        pane = act.pane or (request.caller.pane if request.is_attended else None)
        try:
            return await self._office.approvals.confirm(
                pane,
                NAME,
                question,
                tell,
                is_in_pane=request.is_attended and not act.pane,
                folder=request.caller.folder,
            )
        finally:
            for name in asked:
                del self._leave.replies[name]
                self._report("answered", "", id=name)
