"""This module keeps a pane's record of the limit that its agent has met."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from zerotui.agents import processes
from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.evidence import ACTIVE, Evidence
from zerotui.agents.limits.quotas import Quotas
from zerotui.agents.limits.reset_times import ResetTime, reset_time_in, zone_called
from zerotui.agents.limits.signs import LimitSign, Response
from zerotui.mux.pane import Pane
from zerotui.mux.pane_record import UsageLimit
from zerotui.platform.deadlines import deadline
from zerotui.protocol.wire import AgentState
from zerotui.text.redaction import redact
from zerotui.text.strings import one_line

_BACK_OFF_SECONDS = deadline("limit_back_off", 60.0)  # with no time given. It doubles with each refusal
_LONGEST_BACK_OFF = 30 * _BACK_OFF_SECONDS
_THROTTLED_SECONDS = _BACK_OFF_SECONDS / 6
_MARGIN_SECONDS = deadline("limit_margin", 3.0)  # two clocks never quite agree
# A CLI that waits by itself is only throttled for up to this long, whether or not it speaks of a limit.
_BRIEF_SECONDS, _BRIEF_SECONDS_IN_DOUBT = 15.0, 70.0
_SAME_LIMIT_SECONDS = 600.0  # a refusal this soon after a try is that try's
_SAME_RESET_SECONDS = 120.0
_DAY = 86_400


class LimitTracker:
    """A limit tracker turns an agent's signs of a limit into one record, which outlasts those signs.

    The words of a refusal stay on the screen after the limit has ended, and are gone after a reboot.
    """

    def __init__(self, pane: Pane, quotas: Quotas, changed: Callable[[], None]) -> None:
        self._record = pane.record
        self._quotas = quotas
        self._changed = changed
        self.last_response: Response = "stops"  # to its latest refusal, until it has stopped
        self._has_tried = False  # since its limit was lifted, so that a sign is of a new refusal
        self._last_sign: LimitSign | None = None
        self._past_reset: float | None = None  # of the limit before this one
        self._freezes = 0

    def of(self, agent: Agent | None) -> UsageLimit | None:
        """Return the agent's limit. One that another CLI met in this pane is not its own."""
        limit = self._record.limit
        return limit if agent and limit and limit.account == agent.account.key else None

    def holding(self, agent: Agent | None) -> UsageLimit | None:
        """Return the agent's limit, unless it has been lifted."""
        limit = self.of(agent)
        return limit if limit and not limit.is_lifted else None

    def observe(self, agent: Agent) -> None:
        """Take in what the agent shows now."""
        sign, previous = agent.limit_sign, self._last_sign
        self._last_sign = sign
        if self._freezes:
            return
        limit = self.of(agent)
        if limit and limit.is_lifted:
            self._has_tried |= sign is None and agent.latest.state == "working"
        has_gone_on = sign is None and previous is not None and previous.response != "stops"
        if limit and has_gone_on and agent.latest.state == "working":
            self.lift(has_tried=True)
        if sign is None:
            return
        if sign.response != "stops":
            self.last_response = sign.response
        if limit and not limit.is_lifted:
            # Words such as "in two hours" count from when they appeared, and stay as they are.
            is_new_wait = sign.response == "waits" and (previous is None or previous.response != "waits")
            if sign != previous and (limit.resets_at is None or (is_new_wait and limit.is_due)):
                self._read_reset(agent, limit, sign)
        elif (limit is None or self._has_tried or sign.response != "stops") and _is_lasting(agent, sign):
            self.note(agent, sign if sign.response == "stops" else replace(sign, kinds=("usage",)))

    def note(
        self, agent: Agent, sign: LimitSign, *, tried_at: float = 0, said_at: float | None = None
    ) -> None:
        """Record a refusal. If a limit holds already, only a try since it began can tell anything new."""
        limit = self.holding(agent)
        if limit and self._freezes:
            return
        if limit is None or (limit.kind != sign.kind and tried_at > limit.since):
            limit = self._record.limit = self._new_limit(agent, sign)
            self._has_tried = False
            self.last_response = sign.response
        if limit.resets_at is None or tried_at > limit.since or said_at:
            self._read_reset(agent, limit, sign, said_at)
        if tried_at:
            limit.message = _tidied(sign.text)  # a turn's record has it whole
        self.follow_meters(agent)
        self._changed()

    def _read_reset(
        self, agent: Agent, limit: UsageLimit, sign: LimitSign, said_at: float | None = None
    ) -> None:
        before = limit.resets_at
        zone = zone_called(processes.environment_of(agent.pid).get("TZ"))
        stated = reset_time_in(sign.text, said_at or time.time(), zone)
        if stated and self._past_reset and abs(stated.at - self._past_reset - _DAY) < _SAME_RESET_SECONDS:
            stated = None  # it names the time of day that has just passed
        self._set_reset(limit, self._metered_reset(agent, stated) or stated)
        if said_at and stated and said_at < stated.at + stated.slack < time.time() and limit.kind == "usage":
            limit.resets_at = limit.retry_at = stated.at  # it has come and gone meanwhile
        if limit.resets_at != before:
            self._changed()

    def follow_meters(self, agent: Agent) -> None:
        """Take the reset from the account's meters, which may tell of it later than the refusal."""
        limit = self.holding(agent)
        if limit and not limit.is_due:
            before = limit.resets_at
            self._set_reset(limit, self._metered_reset(agent, ResetTime(before, 0) if before else None))
            if limit.resets_at != before:
                self._changed()

    def lift(self, *, has_tried: bool = False) -> None:
        """Let work go to the agent again."""
        if limit := self._record.limit:
            limit.is_lifted = True
            limit.retry_at = time.time()
            self._has_tried = has_tried
            self._record.unseen = False  # its failed turn is no news any more
            self._changed()

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Ignore the agent's signs meanwhile. As it closes a dialog it looks busy, and repeats its error."""
        self._freezes += 1
        try:
            yield
        finally:
            self._freezes -= 1

    def clear(self) -> None:
        """Forget the limit, since the agent has had a reply from its model."""
        if self._record.limit:
            self._record.limit = None
            self._changed()

    def shown(self, agent: Agent, evidence: Evidence) -> Evidence:
        """Return the evidence as the limit changes it."""
        limit, sign = self.of(agent), agent.limit_sign
        if sign and sign.response == "waits" and not self.holding(agent):
            return replace(evidence, why="it is being throttled, and tries again by itself")
        if limit is None:
            return evidence
        if limit.is_lifted:
            is_old = evidence.state == "error" and sign is not None and not self._has_tried
            return replace(evidence, state="idle", why="its limit has ended") if is_old else evidence
        is_busy = evidence.state in ACTIVE or (agent.is_in_turn and evidence.state == "done")
        if is_busy and not (sign and sign.response != "stops"):
            return evidence  # a person has given it something else to do
        state: AgentState = "error" if limit.kind == "credit" else "limited"
        return replace(evidence, state="working" if limit.is_brief else state, why=limit.reason)

    def _new_limit(self, agent: Agent, sign: LimitSign) -> UsageLimit:
        now = time.time()
        earlier = self.of(agent)
        self._past_reset = earlier.resets_at if earlier else None
        is_same = (
            earlier and earlier.kind == sign.kind and now < (earlier.retry_at or 0) + _SAME_LIMIT_SECONDS
        )
        tries = earlier.tries + 1 if earlier and is_same else 0
        limit = UsageLimit(sign.kind, _tidied(sign.text), agent.account.key, now, now, tries=tries)
        limit.holds_account = sign.kind != "throttled"
        if sign.kind != "credit":
            first = _THROTTLED_SECONDS if sign.kind == "throttled" else _BACK_OFF_SECONDS
            limit.retry_at = now + min(first * 2 ** min(tries, 10), _LONGEST_BACK_OFF)
        if tries and earlier:
            limit.is_dismissed, limit.first_since = earlier.is_dismissed, earlier.first_since
            if earlier.resets_at and earlier.resets_at > now:  # it was tried early
                self._set_reset(limit, ResetTime(earlier.resets_at, 0))
        return limit

    def _metered_reset(self, agent: Agent, stated: ResetTime | None) -> ResetTime | None:
        """Return when the account's full window resets, unless the CLI has named quite another time."""
        reset = self._quotas.full_until(agent.account)
        return (
            ResetTime(reset, 0)
            if reset and (stated is None or abs(stated.at - reset) < _SAME_RESET_SECONDS)
            else None
        )

    @staticmethod
    def _set_reset(limit: UsageLimit, reset: ResetTime | None) -> None:
        # A time that has passed has proved wrong, so the back-off stays.
        if reset and limit.kind == "usage" and reset.at + reset.slack > time.time():
            limit.resets_at = reset.at
            limit.retry_at = reset.at + reset.slack + _MARGIN_SECONDS


def _tidied(text: str) -> str:
    """Return a CLI's words without the progress bar under them, or the hints that follow a countdown."""
    words = re.sub(r"[■⬝]+", " ", re.sub(r"(?s)(attempt #\d+\]).*", r"\1", text))
    return one_line(redact(" ".join(words.split())))


def _is_lasting(agent: Agent, sign: LimitSign) -> bool:
    """Return whether a sign is of a limit that holds now, and for longer than a moment."""
    if sign.response == "stops":
        return sign.kind != "throttled" and not _is_replayed(agent)
    if "usage" not in sign.kinds or sign.response == "asks":
        return "usage" in sign.kinds
    now = time.time()
    if (reset := reset_time_in(sign.text, now)) is None:
        return sign.kind == "usage"
    return reset.at + reset.slack - now > (
        _BRIEF_SECONDS if sign.kind == "usage" else _BRIEF_SECONDS_IN_DOUBT
    )


def _is_replayed(agent: Agent) -> bool:
    """Return whether its screen only shows how a resumed conversation once ended."""
    rule = agent.profile.resume
    if agent.has_worked or agent.latest.source != "screen" or rule is None:
        return False
    return any(word.partition("=")[0] in rule.picks for word in processes.command_line_of(agent.pid)[1:])
