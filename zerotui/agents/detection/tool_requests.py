"""Hooks tell the whole of what an agent asks to do, where its dialog shows only what fits in the pane."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from zerotui.agents import cli_folders
from zerotui.agents.detection.dialogs import AgentDialog
from zerotui.text.strings import letters, printable

# The arguments by which a dialog names its request. The first that a request has counts.
_SUBJECTS = ("file_path", "filePath", "filepath", "notebook_path", "command", "plan")
_ENOUGH_LETTERS = 24
_LINE_NUMBER = re.compile(r"^\d+ *")

HookPayload = Mapping[str, Any]  # each CLI has its own keys, and changes them between versions


@dataclass(frozen=True, eq=False)
class ToolRequest:
    """A tool request is one call of a tool that waits for approval."""

    arguments: Mapping[str, Any]

    @property
    def command(self) -> str:
        command = self.arguments.get("command")
        return command if isinstance(command, str) else ""

    @cached_property
    def text(self) -> str:
        """Every argument, the short ones first, with invisible characters spelled out."""
        short, long = [], []
        for name, value in self.arguments.items():
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
            if "\n" in text:
                long += [f"{name}:", *text.replace("\r\n", "\n").removesuffix("\n").split("\n")]
            else:
                short.append(f"{name}: {text}")
        return "\n".join(map(printable, (*short, *long)))

    @cached_property
    def _lines(self) -> list[str]:
        return [line for text in _texts(self.arguments) for line in text.split("\n") if line.strip()]

    @cached_property
    def _letters(self) -> str:
        return letters("".join(self._lines))

    def holds(self, shown: str) -> bool:
        """Return whether a row of a dialog is a piece of this request, however it is wrapped or numbered."""
        return letters(_LINE_NUMBER.sub("", shown)) in self._letters

    def is_whole_in(self, dialog: AgentDialog) -> bool:
        shown = "".join("".join((dialog.question, *dialog.options)).split())
        return dialog.cut is None and all("".join(line.split()) in shown for line in self._lines)

    def is_named_in(self, shown: str) -> bool:
        """Return whether a dialog shows this request's file, or the start or end of one of its lines."""
        name = next((each for each in _SUBJECTS if isinstance(self.arguments.get(each), str)), None)
        lines = self.arguments[name].split("\n") if name else self._lines
        if name and "path" in name.lower():
            lines = re.split(r"[/\\]", lines[0])[-1:]
        shown = letters(shown)
        pieces = filter(None, map(letters, lines))
        return any(each[:_ENOUGH_LETTERS] in shown or each[-_ENOUGH_LETTERS:] in shown for each in pieces)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from _texts(list(value.values()))
    elif isinstance(value, list):
        for each in value:
            yield from _texts(each)


def request_in(payload: HookPayload) -> ToolRequest | None:
    """Return the call that a hook's event is about, if it names one, in any CLI's way."""
    readings = (hooks.tool_arguments(payload) for hooks in cli_folders.hook_modules())
    arguments = payload.get("tool_input") or next(filter(None, readings), None)
    return ToolRequest(arguments) if isinstance(arguments, dict) else None


def request_shown(requests: Sequence[ToolRequest], dialog: AgentDialog, report: str) -> ToolRequest | None:
    """Return the request that the dialog is about. Several can wait, and to show another would mislead."""
    rows = dialog.question.split("\n")
    scores = {
        request: sum(map(request.holds, rows))
        for request in requests
        if request.is_named_in(f"{report}\n{dialog.question}")
    }
    best = [request for request, score in scores.items() if score == max(scores.values())]
    return best[-1] if len({request.text for request in best}) == 1 else None


def question_with(request: ToolRequest, dialog: AgentDialog) -> str:
    """Return the dialog's own words, with the whole request in place of the part that it shows."""
    if request.is_whole_in(dialog):
        return dialog.question
    rows = dialog.question.split("\n")
    start = next((number for number, row in enumerate(rows) if request.holds(row)), len(rows) - 1)

    def own_words(part: Sequence[str]) -> list[str]:
        return [row for row in part if not request.holds(row) and not (dialog.cut and dialog.cut in row)]

    return "\n".join([*own_words(rows[:start]), request.text, *own_words(rows[start:])])
