"""This module keeps what an agent's hooks have said."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import dropwhile

from zerotui.agents.detection.tool_requests import HookPayload, ToolRequest, request_in
from zerotui.agents.profile import HookMeaning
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
    text: str | None  # the reply, the question or the error

    @property
    def state(self) -> AgentState:
        return _STATES[self.meaning]


class HookHistory:
    """This history holds one agent's recent hooks, with the session and requests that they name."""

    def __init__(self) -> None:
        self.latest: HookEvent | None = None
        self.session = ""
        self.prompted_session = ""
        self.transcript = ""
        self.window: object = None  # the size of its context, as it last gave it
        self.turns = 0
        self.requests: tuple[ToolRequest, ...] = ()  # calls that may still wait for approval
        self._turn_marks: deque[HookEvent] = deque(maxlen=_KEPT)

    def add(self, payload: HookPayload, meanings: Mapping[str, HookMeaning], now: float, busy: bool) -> None:
        """Take in one hook's event.

        Another session's events in the middle of a turn are those of a child agent, and are ignored.
        """
        name = str(payload.get("hook_event_name"))
        session = str(payload.get("session_id") or self.session)
        in_turn = self.latest is not None and self.latest.state in ("working", "blocked")
        if name not in meanings or (session != self.session and in_turn and busy):
            return
        self.session = session
        self.transcript = str(payload.get("transcript_path") or "")
        if isinstance(stated := payload.get("context_window"), dict) and not payload.get("agent_id"):
            self.window = stated.get("context_window_size")
        meaning = meanings[name]
        if meaning != "session":
            self.prompted_session = session
        request = request_in(payload)
        text = _text(payload, request)
        # opencode says that it is idle after it has said why.
        if meaning == "session" or (meaning == "reply" and not in_turn and text is None):
            return
        self.latest = HookEvent(name, meaning, now, text)
        self._note_request(meaning, request, busy)
        if meaning in ("reply", "error"):
            self.turns += 1
        if meaning not in ("working", "blocked"):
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

    def prompted_since(self, moment: float) -> bool:
        return any(hook.meaning == "prompt" and hook.at >= moment for hook in self._turn_marks)

    def ending_since(self, moment: float) -> HookEvent | None:
        """Return the hook that ended the first turn to start after that moment."""
        recent: Iterable[HookEvent] = (hook for hook in self._turn_marks if hook.at >= moment)
        if any(hook.meaning == "prompt" for hook in self._turn_marks):
            recent = dropwhile(lambda hook: hook.meaning != "prompt", recent)
        return next((hook for hook in recent if hook.meaning != "prompt"), None)


def _text(payload: HookPayload, request: ToolRequest | None) -> str | None:
    command = request.arguments.get("command") if request else None
    fields = ("error", "last_assistant_message", "prompt_response", "message", "tool_name")
    return next((text for text in (command, *map(payload.get, fields)) if isinstance(text, str)), None)
