"""A digest is what is kept of the turns that no longer fit in a model's context."""

import re
from collections import deque
from collections.abc import Iterable, Iterator

from zerotui.llm.chat_types import FunctionCall, PromptMessage, guess_tokens
from zerotui.text.strings import quoted

_LOOKED_AT, _LINE, _MAX_LINES = 4000, 220, 200  # the first two in characters
_MOST = {"Rules from the user": 10, "Files": 8, "Errors": 4, "Plan": 5}
_sentences = re.compile(r"(?<=[.!?])\s+|(?<=[。！])|\n").split
_is_rule = re.compile(
    r"\b(never|always|must|don'?t|don’t|do not|avoid|only use|use only|from now on|make sure)\b"
    r"|지 ?마|말고|반드시|항상|절대|不要|必须|禁止",
    re.IGNORECASE,
).search
_is_error = re.compile(r"\w*(Error|Exception)\b:|^(FAILED|Failed:|error\b|fatal:|panic:)").search
_is_step = re.compile(r"\s*(\d\d?[.)]|[-*] \[[ x]\]) ").match


def _clip(text: str, length: int = _LINE) -> str:
    line = " ".join(text[:_LOOKED_AT].split())
    return line if len(line) <= length else line[: length - 1] + "…"


def _subject(call: FunctionCall) -> tuple[str, str]:
    """Return the name and value of a call's first argument."""
    name, value = next(iter((call.parsed() or {}).items()), ("", ""))
    return name, _clip(str(value), 80)


def step_lines(cycle: list[PromptMessage]) -> Iterator[str]:
    """Yield a line for each call and its result."""
    for message in (each for each in cycle if each.role == "tool"):
        yield f"{message.calls[0].tool} {_subject(message.calls[0])[1]}: {_clip(message.text)}"


class HistoryDigest:
    """A digest keeps a line for each dropped turn, and pins its rules, files, errors and plan."""

    def __init__(self) -> None:
        self.turns = 0
        self._goal = ""
        self._lines: deque[str] = deque(maxlen=_MAX_LINES)
        self._pinned: dict[str, list[str]] = {name: [] for name in _MOST}

    def _pin(self, name: str, found: Iterable[str]) -> None:
        latest_first = dict.fromkeys(reversed([*self._pinned[name], *map(_clip, found)]))
        self._pinned[name] = list(latest_first)[: _MOST[name]][::-1]

    def take(self, cycle: list[PromptMessage]) -> None:
        request = cycle[0].text[:_LOOKED_AT]
        answer = cycle[-1].text[:_LOOKED_AT]
        calls = [call for each in cycle if each.role == "assistant" for call in each.calls]
        subjects = list(map(_subject, calls))
        results = (each.text[-_LOOKED_AT:] for each in cycle if each.role == "tool")
        self.turns += 1
        self._goal = self._goal or _clip(request, 2 * _LINE)
        self._pin("Rules from the user", filter(_is_rule, _sentences(request)))
        self._pin("Files", (value for name, value in subjects if name == "path"))
        self._pin("Errors", (line for result in results for line in result.splitlines() if _is_error(line)))
        if steps := list(filter(_is_step, answer.splitlines())):
            self._pinned["Plan"] = list(map(_clip, steps[: _MOST["Plan"]]))
        done = _clip(", ".join(f"{call.tool} {s[1]}" for call, s in zip(calls, subjects, strict=True)), 120)
        parts = f"user: {_clip(request, 140)}", done, f"you: {_clip(answer, 140)}"
        self._lines.append("- " + " → ".join(filter(None, parts)))

    def text(self, tokens: int) -> str:
        """Return it in so many tokens, with the person's rules first and the newest lines last."""
        if not self.turns:
            return ""
        heading = f"[{self.turns} earlier turns have been compressed.]"
        left = tokens - guess_tokens(heading + quoted("earlier turns", ""))

        def fitting(lines: Iterable[str]) -> Iterator[str]:
            nonlocal left
            for line in lines:
                if (size := guess_tokens(line)) <= left:
                    left -= size
                    yield line

        (_, rules), *others = self._pinned.items()
        own = list(fitting([*(f"The user said: {rule}" for rule in rules), f"First request: {self._goal}"]))
        seen = list(fitting(f"{name}: {'; '.join(items)}" for name, items in others if items))
        lines = list(fitting(reversed(self._lines)))[::-1]
        return "\n".join([heading, *own, quoted("earlier turns", "\n".join([*seen, *lines]))])
