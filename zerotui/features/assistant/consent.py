"""This module gets a person's approval of an act, according to its risk.

Nothing that a model writes or reads has a say here.
"""

import math
from collections.abc import Container
from dataclasses import dataclass, field
from enum import IntEnum

import trio

from zerotui.config.config_file import Config
from zerotui.errors import RefusedError
from zerotui.features.assistant.display import NAME
from zerotui.features.assistant.requests import Request
from zerotui.features.assistant.settings import CycleSettings
from zerotui.mux.viewers import Viewers
from zerotui.runtime.approvals import Approvals
from zerotui.text.strings import abridge, printable

_MAX_DECLINES = 3  # in a turn, after which the person is asked no more
_IN_INBOX = 30_000


class DeclinedError(RefusedError):
    """This error tells the model that an act was not allowed. The person has been told already."""


class RiskLevel(IntEnum):
    """A level says how risky an act is."""

    LOW = 1
    MEDIUM = 2
    HIGH = 3
    RISKY = 4  # only a person's answer to this very act will do

    @property
    def word(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class Act:
    """An act is something that a tool wants to do, as the person is asked about it."""

    words: str  # they follow "wants to"
    level: RiskLevel
    warning: str = ""
    preview: str = ""
    kind: str = ""  # what an answer of "always" would cover
    pane: str | None = None


@dataclass
class ApprovalReply:
    """A reply holds what a person in `chat` can add to a yes or a no."""

    is_lasting: bool = False
    words: str = ""


@dataclass
class ConversationGrants:
    """These grants hold what a conversation's person has allowed for good, and is being asked now."""

    kinds: set[str] = field(default_factory=set)
    secret_files: set[tuple[str, str]] = field(default_factory=set)  # each with the version that it may read
    replies: dict[str, ApprovalReply] = field(default_factory=dict)  # by the request's id


@dataclass(eq=False)
class Consent:
    """A consent asks the person about the acts of one cycle, but for those that are allowed unasked."""

    _request: Request
    _grants: ConversationGrants
    _approvals: Approvals
    _viewers: Viewers
    _config: Config
    unasked_level: RiskLevel = RiskLevel.LOW
    unasked_kinds: Container[str] = ()
    _declines: int = 0

    def would_ask(self, act: Act) -> bool:
        is_allowed = act.level <= self.unasked_level or act.kind in self.unasked_kinds
        return act.level is RiskLevel.RISKY or not is_allowed

    async def require(self, act: Act, *, may_ask: bool = True) -> None:
        """Return once the act is allowed, or raise ``DeclinedError``."""
        request = self._request
        if act.preview:
            request.report("diff", act.preview)
        if not self.would_ask(act):
            return
        is_attended = request.is_attended or (self._viewers and not request.is_trial)
        if not (may_ask and is_attended) or self._declines >= _MAX_DECLINES:
            can_waive = act.level < RiskLevel.RISKY and not request.caller.agent
            how = "in an attached UI, or use --yes" if can_waive else "in `assistant chat` or an attached UI"
            request.note(f"Not allowed to {act.words}. {act.warning}".rstrip() + f" Approve it {how}.")
            raise DeclinedError("The user has not allowed that. Do not try again; tell them.")
        reply = ApprovalReply()
        seconds = self._config.of(CycleSettings).assistant_seconds
        with trio.move_on_after(math.inf if request.is_attended else seconds) as clock:
            is_approved = await self._ask(act, reply)
        if clock.cancelled_caught:
            self._declines = _MAX_DECLINES
            request.note(f"No answer came, so it did not {act.words}")
            raise DeclinedError("The user did not answer. Do not try again; tell them.")
        if not is_approved:
            request.note(f"Declined: {act.words}")
            if reply.words:
                raise DeclinedError(f"The user declined, and said: {reply.words}")
            self._declines += 1
            raise DeclinedError("The user declined. Do not try again.")
        if reply.is_lasting and act.kind and act.level < RiskLevel.RISKY:
            self._grants.kinds.add(act.kind)

    async def _ask(self, act: Act, reply: ApprovalReply) -> bool:
        request = self._request
        asked = []
        words = "\n".join(map(printable, act.words.split("\n")))

        def tell(name: str) -> None:
            asked.append(name)
            self._grants.replies[name] = reply
            request.display.acting(f"waiting for you in the inbox, to {words}")
            always = act.kind if act.level < RiskLevel.RISKY else ""
            request.report("ask", words, id=name, risk=act.level.word, warning=act.warning, always=always)

        source = "The request came from the watch." if request.remote else ""
        preview = abridge(act.preview, _IN_INBOX)
        lines = f"wants to {words}", source, act.warning, preview, "This allows that one act."
        question = request.redact("\n".join(filter(None, lines)))
        pane = act.pane or (request.caller.pane if request.is_attended else None)
        is_in_pane = request.is_attended and not act.pane
        try:
            return await self._approvals.confirm(
                pane, NAME, question, tell, is_in_pane=is_in_pane, folder=request.caller.folder
            )
        finally:
            for name in asked:
                del self._grants.replies[name]
                request.report("answered", "", id=name)
