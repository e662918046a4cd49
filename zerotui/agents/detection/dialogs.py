"""This module reads a dialog on an agent's screen: its question, its options, and the keys that pick one."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from zerotui.agents.detection.narrowest_approval import narrowest_approval
from zerotui.protocol.cell_style import Style

_NUMBERED = re.compile(r" *(?:(?P<pointer>[❯›>●]) +)?(?P<number>\d\d?)[.)] +(?P<label>.*)")
_POINTED = re.compile(r" *[❯›] (?=\S)")
_FRAME = re.compile(r"^ *[│┃](?: │)?|(?:│ )?│$")
_RULE = re.compile(r"[ ─╌▔━╭╮╰╯│]*")
_CONFIRMS_A_LASTING_YES = re.compile(r"(?i)\W*always allow$", re.MULTILINE)  # opencode's second step


@dataclass(frozen=True)
class AgentDialog:
    """A dialog is a question on an agent's screen, with the options that answer it."""

    question: str
    command: str  # the shell command to approve, as it is shown
    options: tuple[str, ...] = ()
    selected: int | None = None
    sideways: bool = False
    typed: bool = False  # it takes y or n, and Enter
    by_digit: bool = False  # an option's number picks it
    cut: str | None = None  # set if the screen may lack a part of it: the CLI's own words for that, or ""

    @property
    def approval(self) -> int | None:
        """The option that a plain yes picks, if one grants no more than what is asked."""
        return None if _CONFIRMS_A_LASTING_YES.match(self.question) else narrowest_approval(self.options)

    def key_toward(self, option: int) -> str:
        back, forward = ("left", "right") if self.sideways else ("up", "down")
        return back if self.selected is not None and option < self.selected else forward


def read_dialog(groups: Mapping[str, str], choice_styles: Sequence[Style]) -> AgentDialog:
    """Build a dialog from the groups of the rule that matched. docs/profiles.md lists them."""
    lines = [_FRAME.sub("", line).rstrip() for line in groups["dialog"].split("\n")]
    command = _tidy(groups.get("command", "").split("\n"))
    if "typed" in groups:
        return AgentDialog(_tidy(lines), command, ("Yes", "No"), typed=True)
    if choices := groups.get("choices"):
        found = list(re.finditer(r"\S+(?: \S+)*", choices))
        selected = _odd_one_out([choice_styles[choice.start()] for choice in found])
        labels = tuple(choice[0] for choice in found)
        return AgentDialog(_tidy(lines), command, labels, selected, sideways=True)
    start, options, selected = _numbered(lines) or _pointed(lines) or (len(lines), [], None)
    return AgentDialog(_tidy(lines[:start]), command, tuple(options), selected, by_digit="digits" in groups)


def _tidy(lines: Sequence[str]) -> str:
    inner = (_FRAME.sub("", line) for line in lines)
    return "\n".join(line.strip() for line in inner if not _RULE.fullmatch(line))


DialogMenu = tuple[int, list[str], int | None]  # its first line, its options, and which is selected


def _numbered(lines: Sequence[str]) -> DialogMenu | None:
    """Find the last series of numbers that count up. One before it may be part of a diff or a plan."""
    menu: DialogMenu | None = None
    expected, indent = 0, 0
    for row, line in enumerate(lines):
        if match := _NUMBERED.fullmatch(line):
            start, options, selected = menu if menu and int(match["number"]) == expected else (row, [], None)
            menu = start, [*options, match["label"]], len(options) if match["pointer"] else selected
            expected = int(match["number"]) + 1
            indent = match.start("label")
        elif menu and indent and len(line) - len(line.lstrip()) >= indent:
            menu[1][-1] += " " + line.strip()
        else:
            indent = 0
    if menu is None or (menu[2] is None and any(map(_POINTED.match, lines))):
        return None
    return menu[0], [re.sub(" {2,}", "  ", label) for label in menu[1]], menu[2]


def _pointed(lines: Sequence[str]) -> DialogMenu | None:
    for row in reversed(range(len(lines))):
        if match := _POINTED.match(lines[row]):
            aligned = re.compile(rf" {{{match.end()}}}\S").match
            first = row - len(list(takewhile(aligned, reversed(lines[:row]))))
            last = row + len(list(takewhile(aligned, lines[row + 1 :])))
            return first, [line[match.end() :] for line in lines[first : last + 1]], row - first
    return None


def _odd_one_out(styles: Sequence[Style]) -> int | None:
    counts = Counter(styles)
    odd = [index for index, style in enumerate(styles) if counts[style] == 1]
    return odd[0] if len(odd) == 1 else None
