"""With ``/evolve``, a model proposes a better system prompt, and a person applies it."""

import difflib
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, TypedDict

from pydantic import Field

from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.assistant.display import Display
from zerotui.features.assistant.tool_families import wording
from zerotui.features.assistant.toolbox import Toolbox
from zerotui.llm.chat_types import Prompt, PromptMessage
from zerotui.llm.service import Model
from zerotui.runtime.callers import Caller
from zerotui.runtime.store import Store, StoreError
from zerotui.runtime.verbs import EVERYONE, Arg, Risk, verb
from zerotui.text.redaction import redact_data
from zerotui.text.strings import abridge, one_line, printable, quoted, without_controls

_RECENT, _VERSIONS, _CANDIDATES, _MAX_PROMPT = 20, 5, 10, 4000
_GRADES = ("relevance", "tool_use", "conciseness")
Grade = Annotated[int, Arg("From 1 to 10."), Field(ge=1, le=10, json_schema_extra={"enum": [*range(1, 11)]})]


class _Candidate(TypedDict):
    """A candidate is a proposed prompt. It also has a key for each of the grades."""

    id: str
    status: str
    prompt: str
    reason: str
    base: str  # the prompt that it was to replace


class _State(TypedDict):
    active: str
    earlier: list[str]  # the prompts to roll back to
    candidates: list[_Candidate]


@verb("propose", Risk.READS, EVERYONE, section=None)
async def propose(
    relevance: Grade,
    tool_use: Grade,
    conciseness: Grade,
    prompt: Annotated[str, Arg("The better system prompt."), Field(min_length=1, max_length=_MAX_PROMPT)],
    reason: Annotated[str, Arg("Why it is better.")],
) -> None:
    """Grade the conversation, and propose a system prompt."""


async def _proposal(
    model: Model, caller: Caller, persona: str, messages: list[PromptMessage]
) -> dict[str, Any]:
    recent = messages[-_RECENT:]
    room = model.room // len(recent)
    lines = (
        f"{each.role}: {abridge(each.text or ' '.join(call.tool for call in each.calls), room)}"
        for each in recent
    )
    text = f"{quoted('the conversation', chr(10).join(lines))}\n{quoted('the system prompt', persona)}"
    toolbox = Toolbox(caller, list)
    offered = toolbox.specs([propose])
    tokens = min(_MAX_PROMPT // 2, (model.context or 1 << 20) // 8)
    prompt = Prompt("prose", wording("evolve"), [PromptMessage("user", text)], tokens, tools=offered)
    completion = await model.complete(prompt, Display())
    with suppress(UsageError, IndexError):
        step = toolbox.check([propose], offered, completion.calls[0])
        if step.tool is propose:
            return step.arguments
    raise ZerotuiError(
        "The model proposed no prompt in the form that it was asked for. Try again, or use a larger one."
    )


class PromptEvolution:
    """An evolution stores one workspace's proposed, active and earlier system prompts."""

    def __init__(self, store: Store, root: str) -> None:
        self._store = store
        self._name = f"prompts of {json.dumps(root)}"

    async def _load(self) -> _State:
        return await self._store.load(self._name) or _State(active="", earlier=[], candidates=[])

    async def active(self) -> str:
        with suppress(StoreError):
            return (await self._load())["active"]
        return ""

    async def run(self, model: Model, caller: Caller, persona: str, messages: list[PromptMessage]) -> str:
        if not messages:
            raise ZerotuiError("There is nothing to learn from yet. Have a turn or two first.")
        proposal = redact_data(await _proposal(model, caller, persona, messages))
        state = await self._load()
        prompt = without_controls(model.choice.redact(proposal["prompt"])).strip()
        if prompt in ("", persona):
            return f"{_grades(proposal)} The model proposes no change."
        earlier = state["candidates"][1 - _CANDIDATES :]
        for each in earlier:
            each["status"] = each["status"].replace("pending", "superseded")
        name = f"e{int(earlier[-1]['id'][1:]) + 1 if earlier else 1}"
        candidate = proposal | {"id": name, "status": "pending", "prompt": prompt, "base": persona}
        await self._store.save(self._name, {**state, "candidates": [*earlier, candidate]})
        return f"{_described(candidate)}\n/evolve diff shows it, and /evolve apply puts it to use."

    async def status(self) -> str:
        state = await self._load()
        in_use = "An evolved prompt is in use." if state["active"] else "The configured prompt is in use."
        candidates = state["candidates"]
        latest = _described(candidates[-1]) if candidates else "/evolve run makes a candidate."
        return f"{in_use} Versions to roll back to: {len(state['earlier'])}.\n{latest}"

    async def diff(self, name: str, persona: str) -> str:
        """Compare a candidate with the prompt that it would replace, or has replaced."""
        candidate = _find(await self._load(), name)
        before = candidate["base"] if candidate["prompt"] == persona else persona
        old, new = before.split("\n"), candidate["prompt"].split("\n")
        lines = difflib.unified_diff(old, new, "before", candidate["id"], lineterm="")
        return "\n".join(map(printable, lines))

    async def apply(self, name: str) -> str:
        state = await self._load()
        candidate = _find(state, name)
        if candidate["prompt"] == state["active"]:
            return f"{candidate['id']} is in use already."
        state["earlier"] = [*state["earlier"], state["active"]][-_VERSIONS:]
        state["active"] = candidate["prompt"]
        candidate["status"] = "applied"
        await self._store.save(self._name, state)
        return f"{candidate['id']} is now this workspace's prompt. /evolve rollback takes it back."

    async def rollback(self) -> str:
        state = await self._load()
        if not state["active"]:
            raise ZerotuiError("There is nothing to roll back: the configured prompt is in use.")
        for each in state["candidates"]:
            if each["prompt"] == state["active"]:
                each["status"] = "rolled back"
        state["active"] = state["earlier"].pop() if state["earlier"] else ""
        await self._store.save(self._name, state)
        return f"The {'earlier' if state['active'] else 'configured'} prompt is in use again."


def _find(state: _State, name: str) -> _Candidate:
    known = {each["id"]: each for each in state["candidates"]}
    if not known:
        raise ZerotuiError("There is no candidate. /evolve run makes one.")
    if (wanted := name.lower() or [*known][-1]) not in known:
        raise UsageError(f"There is no candidate {name!r}. Choose from: {', '.join(known)}.")
    return known[wanted]


def _grades(proposal: Mapping[str, object]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {proposal[name]}/10" for name in _GRADES).capitalize() + "."


def _described(candidate: _Candidate) -> str:
    return f"{candidate['id']} ({candidate['status']}). {_grades(candidate)}\n{one_line(candidate['reason'])}"
