"""Tools come in families. A small model routes well only among few tools, so it picks a family first."""

import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from zerotui.features.assistant.toolbox import Tool
from zerotui.llm.chat_types import FunctionCall, Prompt, PromptMessage
from zerotui.llm.grammar import to_json
from zerotui.text.strings import abridge

_PROMPTS = tomllib.loads(Path(__file__).with_name("prompts.toml").read_text(encoding="utf-8"))
_GIST, _CHOICE_TOKENS = 600, 8


@dataclass(frozen=True)
class ToolKit:
    """A kit holds tools that work together, and the prompt that teaches them.

    With no tools, the model answers in prose.
    """

    name: str
    system: str
    examples: Sequence[PromptMessage]
    tools: Sequence[Tool]
    has_context: bool = True  # without tools, whether it is still told what messages carry beside their text


@dataclass(frozen=True)
class ToolFamily:
    """A family is one kind of request, with the kit and the tools that may serve it."""

    name: str
    kit: ToolKit
    # The first call is one of these, and each later one is a follower. None means any of the kit.
    openers: Sequence[Tool] = ()
    followers: Sequence[Tool] = ()
    within: Sequence["ToolFamily"] = ()  # which a second choice decides between


def wording(name: str) -> str:
    return str(_PROMPTS["wording"][name]).strip()


def kit(name: str, tools: Sequence[Tool] = ()) -> ToolKit:
    entry = _PROMPTS["kit"][name]
    turns = tuple(turn for example in entry.get("examples", ()) for turn in _turns(example))
    return ToolKit(name, entry["system"].strip(), turns, tools, entry.get("has_context", True))


def _turns(example: dict[str, Any]) -> Iterator[PromptMessage]:
    if "ask" in example:
        yield PromptMessage("user", example["ask"], example.get("panes", ""))
    else:
        yield PromptMessage("tool", example["result"])
    yield PromptMessage("assistant", calls=(FunctionCall(example["tool"], to_json(example["args"])),))


def family_prompt(menu: str, gist: str, families: Sequence[ToolFamily]) -> Prompt:
    """Return the prompt that asks for a family, in which the model continues a list.

    As turns of a chat, the same examples route far worse.

    The list always has every family, so that it is read only once.
    """
    entry = _PROMPTS["choosing"][menu]
    task = "\n".join([entry["task"], *(f"- {name}: {about}" for name, about in entry["families"].items())])
    solved = "".join(f"Request: {ask}\nAction: {answer}\n\n" for ask, answer in entry["examples"])
    opening = f"{solved}Request: {' '.join(abridge(gist, _GIST).split())}\nAction:"
    choices = [f" {family.name}" for family in families]
    asked = [PromptMessage("user", task)]
    lane = f"choosing {menu}"
    return Prompt(lane, entry["system"], asked, _CHOICE_TOKENS, choices=choices, opening=opening)
