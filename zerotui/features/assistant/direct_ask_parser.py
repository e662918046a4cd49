"""This module recognises a relay: a request such as "tell claude to…", which is passed on with no model."""

import re
from typing import NamedTuple

from zerotui.errors import UsageError
from zerotui.features.assistant import spoken_names
from zerotui.features.assistant.pane_list import PaneEntry, as_word, mentioned
from zerotui.text.strings import MENTION, suggestion

_NO_AGENT = "No agent is in this workspace or its worktrees. Name one, as in @codex."
_FORMS = (
    r"(?:please\s+)?(?:tell|ask|get)\s+@?{name}(?:\s+to\s+|\s*:\s*)(?P<text>.+)",
    r"@?{name}\s*(?:한테|에게)\s*(?:전해|말해)\s*(?:줘|주세요)?\s*:\s*(?P<text>.+)",
    r"""@?{name}\s*(?:한테|에게)\s+(?:["“'](?P<quoted>.+)["”']\s*이?라|(?P<text>.+[라다냐자]))고\s+(?:좀\s+)?"""
    r"(?:전해|말해|해|시켜|물어봐)\s*(?:줘|주세요)?[.!]?",
)
# Where a name stands that may be spelled by ear. A recogniser puts a comma where one would write a colon.
_IN_SPEECH = r"(?i)(?:please,?\s+)?(?:tell|ask)\s+([\w -]{1,30}?)(?:,?\s+to\s+|\s*[,:]\s*(?!and\b))(?=\w)"
_IN_KOREAN = r"([\w -]{1,30}?)(?=\s*(?:한테|에게))"
# The person wants something of the assistant too, or a key and not a message.
_needs_thought = re.compile(
    r"(\b(and|then)\s+|[,.;]\s*)(summari[sz]e|sum up|(tell|give|show) me|let me know|report back)\b"
    r"|^(stop|cancel|abort)( (it|that|now|working))?\W*$|^(멈추|그만하|중단하)라$",
    re.IGNORECASE,
).search


class Relay(NamedTuple):
    """A relay is a plain ask, parsed into its panes and the text for them."""

    targets: list[PaneEntry]
    text: str

    @property
    def is_command(self) -> bool:
        return self.text.startswith(("/", "!")) or not all(entry.is_agent for entry in self.targets)


def parse(request: str, entries: list[PaneEntry], *, is_spoken: bool = False) -> Relay | None:
    request = request.strip()
    if MENTION.match(request):
        return _addressed(request, entries)
    agents = [entry for entry in entries if entry.is_agent]
    if found := _worded(request, agents):
        return found
    respelled = _respelled(request, entries, is_spoken=is_spoken)
    return _worded(respelled, agents) if respelled != request else None


def _respelled(request: str, entries: list[PaneEntry], *, is_spoken: bool) -> str:
    """Put claude in place of "Clawed" or 클로드, if no other pane sounds like that."""
    known = {each.label: [each.label, each.program] if each.is_agent else [each.label] for each in entries}
    if is_spoken and (found := re.match(_IN_SPEECH, request)):
        heard, form = found[1], "tell {}: "
    elif (found := re.match(_IN_KOREAN, request)) and (is_spoken or not found[1].isascii()):
        heard, form = found[1], "{}"
    else:
        return request
    labels = spoken_names.closest(heard, known)
    return form.format(labels[0]) + request[found.end() :] if len(labels) == 1 else request


def _worded(request: str, agents: list[PaneEntry]) -> Relay | None:
    names = f"(?P<names>{_series(agents)})"
    for form in _FORMS:
        if found := re.fullmatch(form.format(name=names), request, re.IGNORECASE | re.DOTALL):
            text = found["text"] or found["quoted"]
            targets = _among(found["names"], agents)
            others = (other.label for other in agents if other not in targets)
            if not targets or _needs_thought(text) or as_word(*others).search(text):
                return None
            return Relay(targets, text)
    return None


def named_together(request: str, entries: list[PaneEntry]) -> list[PaneEntry]:
    """Return the agents of the first series in a request, such as "claude and codex"."""
    agents = [entry for entry in entries if entry.is_agent]
    groups = (_among(match[0], agents) for match in re.finditer(_series(agents), request, re.IGNORECASE))
    return next((group for group in groups if len(group) > 1), [])


def _series(agents: list[PaneEntry]) -> str:
    name = as_word(*(name for entry in agents for name in _names(entry, agents))).pattern
    return rf"{name}(?:(?:,?\s+(?:and|&)\s+|,\s*|\s*(?:이?랑|하고|[와과])\s+)@?{name})*"


def _among(series: str, agents: list[PaneEntry]) -> list[PaneEntry]:
    return mentioned(series, {name.casefold(): entry for entry in agents for name in _names(entry, agents)})


def _names(entry: PaneEntry, agents: list[PaneEntry]) -> list[str]:
    """Return an agent's names. It also goes by its kind, if it is the only one of that."""
    rivals = [each for each in agents if entry.program.casefold() in (each.program, each.label.casefold())]
    return [entry.label, entry.program] if rivals == [entry] else [entry.label]


def _addressed(text: str, entries: list[PaneEntry]) -> Relay:
    targets: list[PaneEntry] = []
    while match := MENTION.match(text):
        name = (match[1] or match[2]).casefold()
        text = text[match.end() :]
        if name == "all":
            found = [entry for entry in entries if entry.is_agent and entry.is_in_project]
        else:
            found = [entry for entry in entries if name in (entry.label.casefold(), entry.id)]
        if not found:
            hint = suggestion(name, (entry.label for entry in entries))
            raise UsageError(_NO_AGENT if name == "all" else f"No pane is called {name!r}. {hint}")
        targets += found
    if not text:
        raise UsageError("Write a message after the name.")
    return Relay(list(dict.fromkeys(targets)), text[1:] if text.startswith("@@") else text)
