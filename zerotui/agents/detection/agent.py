"""This module adds up the evidence about one agent into its state and its question."""

import logging
import math
from dataclasses import replace

from zerotui.agents import processes
from zerotui.agents.detection.dialogs import AgentDialog
from zerotui.agents.detection.evidence import NO_EVIDENCE, Evidence, TurnTracker, weigh_evidence
from zerotui.agents.detection.hook_history import HookHistory
from zerotui.agents.detection.screen_rules import ScreenReading, ScreenText
from zerotui.agents.detection.tool_requests import ToolRequest, question_with, request_shown
from zerotui.agents.limits.accounts import Account, account_of
from zerotui.agents.limits.signs import LimitSign, sign_in
from zerotui.agents.profile import Profile, is_found
from zerotui.agents.profile_loader import GENERIC
from zerotui.mux.pane import Pane
from zerotui.runtime.approvals import MAX_QUESTION
from zerotui.terminal.program_status import StatusRecord
from zerotui.text.strings import abridge, one_line, shorten

log = logging.getLogger(__name__)

_MAX_REPLY, _MAX_SUMMARY = 2000, 300


class Agent:
    """An agent is one start of an AI CLI in a pane, with all that is known of it."""

    def __init__(self, key: str, kind: str, profile: Profile, announced: int) -> None:
        self.key = key
        self.kind = kind
        self.profile = profile
        self.pid = 0
        self.hooks = HookHistory()
        self.progress = TurnTracker(announced)
        self.report: StatusRecord | None = None
        self.reading: ScreenReading | None = None
        self.latest = NO_EVIDENCE  # as it is just now, which ``progress`` may not yet show
        self.box_since = math.inf  # since when its input box has shown without a break
        self.dialog_since = -math.inf
        self.free_since = math.inf  # when it first seemed able to take a message
        self.tools_loading = 0  # how many of zerotui's MCP servers it is starting
        self.tools_due: float | None = None  # once it has started one: when to stop waiting for the tools
        self.stalled_until = -math.inf  # it left a message unread, and gets no other till then
        self.has_shown_box = False
        self.has_worked = False
        self.submitted_at = -math.inf  # when a message was last seen to go in
        self.limit_sign: LimitSign | None = None
        self.background = 0  # its jobs and subagents that run on
        # These five are kept by `zerotui.agents.turns`.
        self.is_in_turn = False
        self.is_awaited = False  # an ask takes that turn's reply, so no person need look at it
        self.last_reply: str | None = None  # once its turn has ended. Empty if only the screen has it
        self.recorded_until = -math.inf  # its work up to then, and up to that count of turns, is on record
        self.recorded_turns = 0
        self.recorded_in = ""  # its session among the transcripts, once a reply has shown which
        self.hops = 0  # how many agents' messages lie between its task and a person's word
        self.request: ToolRequest | None = None  # what its dialog is about, if a hook has said
        self._account: tuple[object, Account] | None = None  # with what it was worked out from
        self._question = ""  # the dialog's question, with all of that request
        self._question_inputs: object = None
        self._slow_patterns: set[str] = set()

    @property
    def dialog(self) -> AgentDialog | None:
        return self.reading.dialog if self.reading and self.latest.state == "blocked" else None

    @property
    def account(self) -> Account:
        name = self.kind if self.profile.name == GENERIC else self.profile.name
        basis = name, self.pid
        if self._account is None or self._account[0] != basis:
            environment = processes.environment_of(self.pid)
            if environment or self._account is None:  # a process that has ended has none
                self._account = basis if environment else None, account_of(name, environment)
        return self._account[1]

    @property
    def error_text(self) -> str:
        """What its report, hook or screen says of its failed turn."""
        hook, reading = self.hooks.latest, self.reading
        from_hook = abridge(hook.text or "", _MAX_REPLY) if hook and hook.state == "error" else ""
        on_screen = reading.message if reading and reading.state == "error" else ""
        return self._reported_message or from_hook or on_screen

    @property
    def _reported_message(self) -> str:
        return self.report["message"] if self.report else ""

    def observe(self, pane: Pane, now: float) -> bool:
        """Take in the pane as it is now. Return whether a turn has ended."""
        asked = self.dialog.question if self.dialog else None
        self.reading = reading = ScreenReading(ScreenText(pane.emulator), self.profile)
        for pattern in set(reading.too_slow) - self._slow_patterns:
            self._slow_patterns.add(pattern)
            log.warning("A pattern of the profile %s takes too long to match: %s", self.profile.name, pattern)
        on_screen = Evidence(reading.state, "screen", reading.why)
        quiet_at = pane.last_output + self.profile.quiet_seconds
        goes_by_quiet = reading.state == "unknown" and self.profile.quiet_seconds > 0 and pane.has_printed
        if goes_by_quiet:
            on_screen = self._by_quiet(pane, is_quiet=now >= quiet_at)
        # A CLI does not report its own menus, which a profile that knows its layout can see.
        in_menu = self.profile.box.always_shown and reading.dialog is not None
        self.latest = weigh_evidence(self.report, self.hooks.latest, on_screen, pane.typed, in_menu=in_menu)
        self._look_past_background_jobs(pane)
        self._find_limit(reading)
        state = self.latest.state
        self.box_since = min(self.box_since, now) if reading.box else math.inf
        if state in ("idle", "done", "error"):
            self.free_since = min(self.free_since, now)
        if state != "blocked" or (self.dialog.question if self.dialog else None) != asked:
            self.dialog_since = now
        self._find_request()
        self.has_shown_box |= reading.box is not None
        self.has_worked |= state == "working"
        if self.progress.state == "blocked" and state != "blocked":
            pane.forget_typed()  # those keys went to the dialog
            pane.typed.entered_at = -math.inf
        announced = pane.emulator.reported.turns + (0 if self.report else self.hooks.turns)
        has_ended = self.progress.update(self.latest, announced, now)
        if goes_by_quiet and now < quiet_at:
            self.progress.look_again_at = min(self.progress.look_again_at, quiet_at)
        return has_ended

    def _look_past_background_jobs(self, pane: Pane) -> None:
        """Count its background jobs, and take its turn for done if it reports work for their sake alone."""
        hook, report = self.hooks.latest, self.report
        parts = [each for name, each in pane.emulator.reported.status.items() if name and each is not report]
        self.background = (
            sum(each["state"] == "working" for each in parts) if report else self.hooks.background
        )
        is_reported_work = self.latest.source == "report" and self.latest.state == "working"
        is_prompted = hook is not None and hook.meaning == "prompt"
        if (
            is_reported_work
            and not is_prompted
            and is_found(self.profile.background.report, self._reported_message)
        ):
            self.latest = Evidence("done", "report", f"its turn is over, with {self._reported_message}")
            self.background = max(self.background, 1)

    def _find_limit(self, reading: ScreenReading) -> None:
        """Look for a refusal, only where the CLI itself speaks. A reply may quote the same words."""
        rule, hook = self.profile.limit, self.hooks.latest
        sign = None
        if reading.state == "working" and self.latest.state != "blocked":
            sign = sign_in(reading.message, rule, "waits")
            if (
                sign and self.latest.state != "working"
            ):  # Claude Code reports an error as it waits for a reset
                self.latest = Evidence("working", "screen", reading.why)
        elif reading.state == self.latest.state == "blocked":
            sign = sign_in(reading.message, rule, "asks")
        if sign and (error := self._last_error()):  # which may have the time
            sign = replace(sign, text=f"{error} {sign.text}")
        if sign is None and self.latest.state == "error":
            sign = sign_in(self.error_text, rule, code=hook.code if hook else "")
        self.limit_sign = sign

    def _last_error(self) -> str:
        hook = self.hooks.latest
        if self.report and self.report["state"] == "error":
            return self._reported_message
        return abridge(hook.text or "", _MAX_REPLY) if hook and hook.meaning == "error" else ""

    def _find_request(self) -> None:
        dialog, hooks = self.dialog, self.hooks
        is_blocked = self.latest.state == "blocked"
        if self.request and not is_blocked:
            hooks.forget(self.request)  # no hook says that it was denied
        # A request can be long, and some CLIs keep drawing while they wait.
        if (basis := (is_blocked, dialog, hooks.requests)) == self._question_inputs:
            return
        self._question_inputs = basis
        if dialog:
            self.request = request_shown(hooks.requests, dialog, self._reported_message)
            asked = question_with(self.request, dialog) if self.request else _as_far_as_shown(dialog)
        else:
            self.request = hooks.requests[0] if is_blocked and len(hooks.requests) == 1 else None
            asked = self.request.text if self.request else ""
        self._question = abridge(asked, MAX_QUESTION)

    def _by_quiet(self, pane: Pane, *, is_quiet: bool) -> Evidence:
        if is_quiet:
            return Evidence("idle", "screen", f"it has printed nothing for {self.profile.quiet_seconds:g} s")
        if self.free_since == math.inf:
            return Evidence("unknown", "screen", "it is starting")
        if pane.typed.pending and self.latest.state != "working":
            return Evidence("idle", "screen", "it only echoes what is typed")
        return Evidence("working", "screen", "it is printing")

    def wording(self, *, is_done: bool) -> tuple[str, str]:
        """Return what it asks or has to say, in one line and in full."""
        state, hook = self.progress.evidence.state, self.hooks.latest
        if state in ("working", "unknown"):
            return "", ""
        dialog, said = self.dialog, self._reported_message
        if state == "error":
            said = self.error_text
        elif state != "blocked":
            said = "" if self.report and self.report["state"] == "working" else said
            is_own = hook is not None and hook.meaning == "reply" and hook.at >= self.recorded_until
            reply = hook.text if hook and is_own and self.last_reply is None else self.last_reply
            said = said or abridge(reply or "", _MAX_REPLY)
        elif hook and hook.state == state and not dialog:
            said = said or abridge(hook.text or "", _MAX_REPLY)
        if dialog and (self.latest.source == "screen" or (dialog.command and dialog.command in said)):
            said = ""
        full = "\n".join(filter(None, (said, self._question)))
        brief = self._brief(dialog, said) if dialog else said or full
        if is_done and self.reading:
            full = full or self.reading.last_words
        otherwise = {"blocked": "waits for an answer", "error": "its turn failed"}.get(state, "finished")
        summary = shorten(one_line(" ".join(brief[:_MAX_REPLY].split())), _MAX_SUMMARY)
        return summary or otherwise, full or otherwise

    def _brief(self, dialog: AgentDialog, said: str) -> str:
        if self.request and dialog.command:
            return f"run: {self.request.command or dialog.command}"
        if self.request or (said and not dialog.command):
            return said or self._question
        shown = f"run: {dialog.command}" if dialog.command else dialog.question
        return shown if dialog.cut is None else f"[partial] {shown}"


def _as_far_as_shown(dialog: AgentDialog) -> str:
    if dialog.cut is None:
        return dialog.question
    sign = f" ({dialog.cut})" if dialog.cut else ""
    warning = f"[Partial: its screen may not show the whole request{sign}. Read it in its pane.]"
    return f"{warning}\n{dialog.question}"
