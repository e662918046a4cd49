"""This module reads a task file, in JSON or TOML. Each complaint names the line."""

import graphlib
import re
import tomllib
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from zerotui.errors import ZerotuiError
from zerotui.features.task_graphs.graph import GraphTask
from zerotui.features.worktrees.lifecycle import branch_name, is_branch_name
from zerotui.platform.user_files import plain_toml, read_text
from zerotui.text import json_edit
from zerotui.text.strings import is_unicode, line_at, one_line, seconds_in, suggestion, without_controls

MAX_BYTES = 2 << 20
MAX_TASKS = 500
MAX_PROMPT = 100_000
_MAX_KEY = 100
_MAX_AGENTS = 20
_MAX_SECONDS = 1e8
_FIELDS = ("key", "prompt", "deps", "agent", "worktree", "check", "timeout")
_HEADER = re.compile(r"^[ \t]*\[\[[ \t]*[\"']?tasks[\"']?[ \t]*\]\]", re.IGNORECASE | re.MULTILINE)
_LONG_STRING_OR_COMMENT = re.compile(r"(?s)\"\"\".*?\"\"\"|'''.*?'''|(?m:^[ \t]*#[^\n]*)")

ValuePath = Sequence[str | int]  # the keys and indexes that lead to a value
Fields = dict[str, tuple[ValuePath, Any]]


def read(path: Path) -> tuple[str, list[GraphTask]]:
    """Return the graph's name, and its tasks with each after those that it depends on. This blocks."""
    text = plain_toml(read_text(path, MAX_BYTES))
    is_named_json = path.suffix.lower() == ".json" and "=" not in text
    is_json = is_named_json or re.match(r"\s*(\{|//|/\*|\[\s*\{)", text)
    document, offset_of = (_parse_json if is_json else _parse_toml)(text, path)

    def fail(place: ValuePath, complaint: str) -> NoReturn:
        line = line_at(text, offset_of(place))
        raise ZerotuiError(f"{path}, line {line}: {complaint}".strip())

    return _Reader(fail).graph(document, path.stem)


def _parse_json(text: str, path: Path) -> tuple[Any, Callable[[ValuePath], int]]:
    root = json_edit.read(text, path)

    def offset_of(place: ValuePath) -> int:
        return next(node.start for end in range(len(place), -1, -1) if (node := root.at(place[:end])))

    return root.value, offset_of


def _parse_toml(text: str, path: Path) -> tuple[Any, Callable[[ValuePath], int]]:
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        found = re.fullmatch(r"(.*) \(at (?:line (\d+), .*|end of document)\)", str(error))
        line = found[2] if found and found[2] else text.rstrip().count("\n") + 1
        raise ZerotuiError(f"{path}, line {line}: not valid TOML: {found[1] if found else error}.") from None
    return document, partial(_toml_offset, text)


def _toml_offset(text: str, place: ValuePath) -> int:
    """Find where a value stands in the text.

    tomllib keeps no positions, so search the text, with its long strings and comments blanked out.
    """
    text = _LONG_STRING_OR_COMMENT.sub(lambda found: " " * len(found[0]), text)
    starts = [found.start() for found in _HEADER.finditer(text)]
    starts = starts or [found.start() for found in re.finditer(r"\{(?=\s*[\w\"']+\s*=)", text)]
    start, end = 0, len(text)
    for part in place:
        key = re.compile(rf"(?<![\w-]){re.escape(str(part))}[\"']?[ \t]*[=.\]]")
        if isinstance(part, int) and part < len(starts):
            start, end = [*starts, len(text)][part : part + 2]
        elif found := key.search(text, start, end):
            start = found.start()
    return start


class _Reader:
    def __init__(self, fail: Callable[[ValuePath, str], NoReturn]) -> None:
        self._fail = fail

    def graph(self, document: Any, default_name: str) -> tuple[str, list[GraphTask]]:
        top = self._table(document, [], ("name", "tasks"), 'Write {"name": …, "tasks": [ … ]}.')
        place, entries = top.get("tasks", ([], None))
        if not isinstance(entries, list) or not 0 < len(entries) <= MAX_TASKS:
            remedy = "In TOML, start each with [[tasks]]."
            self._fail(place, f"tasks must be a list of 1 to {MAX_TASKS} tasks. {remedy}")
        name = self._name(*top["name"]) if top.get("name", ([], ""))[1] != "" else one_line(default_name)
        tasks: dict[str, GraphTask] = {}
        places: dict[str, ValuePath] = {}
        for number, entry in enumerate(entries):
            fields = self._table(entry, [*place, number], _FIELDS, "A task needs a key and a prompt.")
            task = self._task(fields, [*place, number])
            if task.key in tasks:
                self._fail(fields["key"][0], f"two tasks have the key {task.key!r}. Rename one.")
            tasks[task.key] = task
            places[task.key] = fields.get("deps", fields["key"])[0]
        return name, self._in_order(tasks, places)

    def _table(self, value: Any, place: ValuePath, known: Sequence[str], remedy: str) -> Fields:
        """Return each field's place and value, by its name in lower case. A null counts as left out."""
        if not isinstance(value, dict):
            self._fail(place, f"expected an object or a table. {remedy}")
        for name in value:
            if name.lower() not in known:
                self._fail([*place, name], f"{name!r} is not known here. {suggestion(name.lower(), known)}")
        return {name.lower(): ([*place, name], each) for name, each in value.items() if each is not None}

    def _task(self, fields: Fields, place: ValuePath) -> GraphTask:
        if "key" not in fields:
            self._fail(place, 'this task has no key. Give it one, such as "build".')
        key = self._name(*fields["key"])
        if "prompt" not in fields:
            self._fail(place, f"the task {key!r} has no prompt. Say what the agent is to do.")
        task = GraphTask(key, without_controls(self._text(*fields["prompt"])))
        if not task.prompt.strip():
            self._fail(fields["prompt"][0], f"the prompt of {key!r} is empty. Say what the agent is to do.")
        given = {name: each for name, each in fields.items() if each[1] != ""}
        if "deps" in given:
            place, deps = given["deps"]
            task.deps = [self._name(place, each) for each in (deps if isinstance(deps, list) else [deps])]
        if "worktree" in given and given["worktree"][1] is not False:
            place, branch = given["worktree"]
            task.worktree = "" if branch is True else self._name(place, branch)
            if task.worktree and not is_branch_name(task.worktree):
                nearest = branch_name(task.worktree)
                self._fail(place, f"{branch!r} cannot be a branch's name. Try {nearest!r}.")
        task.agent = self._agents(*given["agent"]) if "agent" in given else None
        task.check = self._text(*given["check"]) if "check" in given else None
        task.timeout = self._seconds(*given["timeout"]) if "timeout" in given else None
        return task

    def _agents(self, place: ValuePath, value: Any) -> str | list[str] | None:
        if not isinstance(value, list):
            return self._name(place, value)
        if len(value) > _MAX_AGENTS:
            self._fail(place, f"agent may list {_MAX_AGENTS} agents.")
        return list(dict.fromkeys(self._name(place, each) for each in value)) or None

    def _text(self, place: ValuePath, value: Any) -> str:
        if not isinstance(value, str) or not is_unicode(value) or "\0" in value:
            self._fail(place, f"{place[-1]} must be text, in quotes.")
        if len(value) > MAX_PROMPT:
            self._fail(place, f"{place[-1]} may have {MAX_PROMPT:,} characters. Put more in a file.")
        return value

    def _name(self, place: ValuePath, value: Any) -> str:
        text = str(value) if type(value) is int else self._text(place, value)
        name = unicodedata.normalize("NFC", text).strip()  # one editor composes "é" and another does not
        if not name or one_line(name, _MAX_KEY) != name:
            self._fail(place, f"{place[-1]} needs 1 to {_MAX_KEY} characters, on one line.")
        return name

    def _seconds(self, place: ValuePath, value: Any) -> float:
        if isinstance(value, str):
            value = seconds_in(value) or seconds_in(value + "s")
        if type(value) not in (int, float) or not 0 < value <= _MAX_SECONDS:
            self._fail(place, 'timeout must be a number of seconds above 0, or a text such as "10m".')
        return float(value)

    def _in_order(self, tasks: dict[str, GraphTask], places: dict[str, ValuePath]) -> list[GraphTask]:
        folded = {key.casefold(): key for key in tasks}
        for task in tasks.values():
            deps = (key if key in tasks else folded.get(key.casefold(), key) for key in task.deps)
            task.deps = list(dict.fromkeys(deps))
            if unknown := next((key for key in task.deps if key not in tasks), None):
                complaint = f"{task.key!r} depends on {unknown!r}, which is no task's key."
                self._fail(places[task.key], f"{complaint} {suggestion(unknown, tasks.keys() - {task.key})}")
        sorter = graphlib.TopologicalSorter({key: task.deps for key, task in tasks.items()})
        try:
            sorter.prepare()
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            complaint = f"these deps form a cycle: {' → '.join(circle)}. Remove one of them."
            self._fail(places[circle[0]], complaint)
        ordered: list[GraphTask] = []
        while ready := sorted(sorter.get_ready(), key=list(tasks).index):
            ordered += [tasks[key] for key in ready]
            sorter.done(*ready)
        return ordered
