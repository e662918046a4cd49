"""This module keeps what an agent's hooks have said."""

import math
from collections import deque
from dataclasses import dataclass
from itertools import dropwhile

from zerotui.agents.detection.tool_requests import HookPayload, ToolRequest, request_in
from zerotui.agents.profile import HookMeaning, Profile, is_found
from zerotui.protocol.wire import AgentState

_STATES: dict[HookMeaning, AgentState] = {
    "prompt": "working",
    "working": "working",
    "blocked": "blocked",
    "reply": "done",
    "interrupted": "idle",
    "error": "error",
}
_KEPT = 16


@dataclass(frozen=True)
class HookEvent:
    """A hook event is one event that an agent's CLI has told of."""

    name: str
    meaning: HookMeaning
    at: float
    text: str | None  # the prompt, the reply, the question or the error
    code: str = ""  # the CLI's name for that error
    is_own: bool = False  # the CLI has made up this prompt, as when a background job has ended
    has_helpers: bool = False  # subagents or teammates outlast this reply, and may bring another
    awaits_helpers: bool = False  # and surely will

    @property
    def state(self) -> AgentState:
        return "working" if self.awaits_helpers else _STATES[self.meaning]


class HookHistory:
    """This history holds one agent's recent hooks, with the session and requests that they name."""

    def __init__(self) -> None:
        self.latest: HookEvent | None = None
        self.session = ""
        self.prompted_session = ""
        self.transcript = ""
        self.window: object = None  # the size of its context, as it last gave it
        self.turns = 0
        self.background = 0  # the jobs and subagents that ran on after its last reply
        self.worked_at = -math.inf  # when it last called a tool
        self.requests: tuple[ToolRequest, ...] = ()  # calls that may still wait for approval
        self._turn_marks: deque[HookEvent] = deque(maxlen=_KEPT)

    def add(self, payload: HookPayload, profile: Profile, now: float, busy: bool) -> None:
        """Take in one hook's event.

        Another session's events in the middle of a turn are those of a child agent, and are ignored.
        """
        name = str(payload.get("hook_event_name"))
        session = str(payload.get("session_id") or self.session)
        in_turn = self.latest is not None and self.latest.state in ("working", "blocked")
        if name not in profile.hooks or (session != self.session and in_turn and busy):
            return
        self.session = session
        self.transcript = str(payload.get("transcript_path") or "")
        if isinstance(stated := payload.get("context_window"), dict) and not payload.get("agent_id"):
            self.window = stated.get("context_window_size")
        meaning = profile.hooks[name]
        if meaning != "session":
            self.prompted_session = session
        request = request_in(payload)
        text = _text(payload, meaning, request)
        text = None if meaning == "reply" and text and text == profile.empty_reply else text
        # opencode says that it is idle after it has said why.
        if meaning == "session" or (meaning == "reply" and not in_turn and text is None):
            return
        jobs = _background_jobs(payload)
        own_prompt = profile.background.own_prompt
        self.latest = HookEvent(
            name,
            meaning,
            now,
            text,
            code=str(payload.get("error") or "") if meaning == "error" else "",
            is_own=meaning == "prompt" and is_found(own_prompt, text or ""),
            has_helpers=meaning == "reply" and not set(profile.background.helpers).isdisjoint(jobs),
            awaits_helpers=meaning == "reply" and not set(profile.background.awaited).isdisjoint(jobs),
        )
        self._note_request(meaning, request, busy)
        if meaning == "reply":
            self.background = len(jobs)
        if meaning in ("reply", "error") and not self.latest.awaits_helpers:
            self.turns += 1
        if meaning in ("working", "blocked"):
            self.worked_at = now
        else:
            self._turn_marks.append(self.latest)

    def _note_request(self, meaning: HookMeaning, request: ToolRequest | None, busy: bool) -> None:
        if meaning in ("blocked", "working"):
            if request:
                self.forget(request)
                self.requests = (*self.requests, request)[-_KEPT:] if meaning == "blocked" else self.requests
        elif meaning != "prompt" or not busy:  # a prompt can be queued behind an open dialog
            self.requests = ()

    def forget(self, request: ToolRequest) -> None:
        self.requests = tuple(each for each in self.requests if each.arguments != request.arguments)

    def first_prompt_since(self, moment: float) -> HookEvent | None:
        return next(
            (hook for hook in self._turn_marks if hook.meaning == "prompt" and hook.at >= moment), None
        )

    def prompt_after_ending(self, moment: float) -> HookEvent | None:
        """Return a person's first prompt after the end of a turn that began since that moment."""
        after_ending = dropwhile(lambda hook: hook.state == "working", self._marks_of_turn(moment))
        return next((hook for hook in after_ending if hook.meaning == "prompt" and not hook.is_own), None)

    def ending_between(self, start: float, end: float = math.inf) -> HookEvent | None:
        """Return the hook that has ended a turn in that time. Of several stops, the last counts."""
        marks = [hook for hook in self._marks_of_turn(start) if hook.at < end]
        return marks[-1] if marks and marks[-1].meaning != "prompt" else None

    def _marks_of_turn(self, moment: float) -> list[HookEvent]:
        """Return the prompts and endings since that moment, without a late ending of the turn before."""
        recent = [hook for hook in self._turn_marks if hook.at >= moment]
        if any(hook.meaning == "prompt" for hook in self._turn_marks):
            return list(dropwhile(lambda hook: hook.meaning != "prompt", recent))
        return recent


def _text(payload: HookPayload, meaning: HookMeaning, request: ToolRequest | None) -> str | None:
    command = request.arguments.get("command") if request else None
    fields = ("last_assistant_message", "error", "prompt_response", "message", "tool_name")
    found = [payload.get("prompt")] if meaning == "prompt" else [command, *map(payload.get, fields)]
    return next((text for text in found if isinstance(text, str)), None)


def _background_jobs(payload: HookPayload) -> list[str]:
    """Return the kind of each job that runs on."""
    jobs = payload.get("background_tasks")
    listed = [each for each in jobs if isinstance(each, dict)] if isinstance(jobs, list) else []
    return [str(each.get("type")) for each in listed if each.get("status", "running") == "running"]
