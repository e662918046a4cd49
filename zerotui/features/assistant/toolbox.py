"""A toolbox describes verbs to a model as tools, and checks a call before anything is done."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Protocol

from pydantic import Field

from zerotui.errors import UsageError
from zerotui.features.assistant.pane_list import PaneEntry
from zerotui.features.assistant.schema import JsonSchema
from zerotui.llm.chat_types import FunctionCall, Prompt, ToolSpec
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, Arg, Ref, Risk, Verb, verb
from zerotui.text.redaction import redact
from zerotui.text.strings import is_unicode, one_line, suggestion

# An argument of this type can only be the label of a pane that is open.
PaneLabel = Annotated[str, Arg("The pane's name.", Ref(is_pane=True), complete="ls")]

_SUMMARY = 200


@verb("done", Risk.READS, EVERYONE, section=None)
async def done(text: Annotated[str, Arg("The answer."), Field(min_length=1)]) -> str:
    """Answer the user, and stop."""
    return text


@verb("ask_user", Risk.READS, EVERYONE, section=None)
async def ask_user(
    question: Annotated[str, Arg("One question."), Field(min_length=1)],
    options: Annotated[list[str] | None, Arg("Answers to choose from.")] = None,
) -> str:
    """Ask the user for something that the request lacks and that you cannot look up."""
    listed = "\n".join(f"{number}. {option}" for number, option in enumerate(options or (), start=1))
    return f"{question}\n\n{listed}".strip()


class Tool(Protocol):
    """A tool is something that a model can call: a verb, or a plugin's or an MCP server's function."""

    @property
    def name(self) -> str: ...

    @property
    def help(self) -> str: ...

    @property
    def risk(self) -> Risk: ...

    def tool_schema(self) -> JsonSchema: ...

    def check(self, caller: Caller, arguments: Mapping[str, Any]) -> dict[str, Any]: ...

    @property
    def function(self) -> Callable[..., Awaitable[Any]]:
        """It takes the tool context, then any services, and then the arguments by name."""


@dataclass(frozen=True)
class ToolStep:
    """A step is a call that has passed its checks."""

    tool: Tool
    arguments: dict[str, Any]

    @property
    def identity(self) -> str:
        return json.dumps([self.tool.name, self.arguments], sort_keys=True)

    @property
    def summary(self) -> str:
        is_edit = self.tool.risk is Risk.WRITES and "path" in self.arguments
        given = [self.arguments["path"]] if is_edit else self.arguments.values()
        return one_line(redact(" ".join([self.tool.name, *map(str, given)])), _SUMMARY)

    @property
    def is_on_pane(self) -> bool:
        return bool(_pane_arguments(self.tool))


@dataclass(eq=False)
class Toolbox:
    """A toolbox describes the tools of one cycle and checks their calls, which a subclass runs."""

    _caller: Caller
    _list_panes: Callable[[], list[PaneEntry]]

    def specs(self, tools: Sequence[Tool]) -> list[ToolSpec]:
        labels = [entry.label for entry in self._list_panes()]
        specs = []
        for tool in tools:
            schema = tool.tool_schema()
            for name in _pane_arguments(tool):
                schema["properties"][name]["enum"] = labels
            specs.append(ToolSpec(tool.name, tool.help, schema))
        return specs

    def check(self, tools: Sequence[Tool], offered: Sequence[ToolSpec], call: FunctionCall) -> ToolStep:
        """Return a call as a step, or raise ``UsageError`` with words for the model."""
        by_name = {tool.name: (tool, spec) for tool, spec in zip(tools, offered, strict=True)}
        if call.tool == done.name:  # a model with native calls is not offered it, but may know it
            by_name.setdefault(done.name, (done, self.specs([done])[0]))
        if call.tool not in by_name:
            raise UsageError(f"There is no tool {call.tool!r}. {suggestion(call.tool, by_name)}")
        tool, spec = by_name[call.tool]
        given = call.parsed()
        if given is None or not is_unicode(json.dumps(given, ensure_ascii=False)):
            raise UsageError("The arguments must be one JSON object.")
        given = {name: value for name, value in given.items() if value is not None}
        arguments = tool.check(self._caller, _without_strays(tool, given))
        for name in _pane_arguments(tool):
            labels = {label.casefold(): label for label in spec.schema["properties"][name]["enum"]}
            if (wanted := arguments[name].casefold()) not in labels:
                hint = suggestion(wanted, labels.values())
                raise UsageError(f"No pane is called {arguments[name]!r}. {hint}")
            arguments[name] = labels[wanted]
        return ToolStep(tool, arguments)

    def note_request(self, prompt: Prompt) -> None:
        """Hear what the model was sent, before the calls of its reply are made."""

    async def run(self, step: ToolStep) -> str:
        """Carry out a step, and return its result. Only a subclass has the context that a tool needs."""
        raise NotImplementedError


def _without_strays(tool: Tool, given: dict[str, Any]) -> dict[str, Any]:
    """Drop the arguments that small models add. In a read with all of its own, none is a misspelling."""
    if isinstance(tool, Verb) and tool.risk is Risk.READS and given.keys() >= tool.parameters.keys():
        return {name: given[name] for name in tool.parameters}
    return given


def _pane_arguments(tool: Tool) -> list[str]:
    declared = tool.parameters if isinstance(tool, Verb) else {}
    return [name for name, parameter in declared.items() if parameter.spec.complete == "ls"]
