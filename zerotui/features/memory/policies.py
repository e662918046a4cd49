"""This reads the shipped policies, with a person's changes. It blocks."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

from zerotui.errors import ZerotuiError
from zerotui.platform.user_files import parse_toml, read_text
from zerotui.text import json_edit
from zerotui.text.strings import one_line, suggestion

Policies = dict[str, dict[str, Any]]  # the tables of policies.toml, which is their one definition

RECALLABLE = ("active", "verified")
_MAX_FILE, _LARGEST = 1 << 20, 1_000_000
_OPEN_TABLES = ("axes.types", "routing.categories", "routing.domains")
_is_name = re.compile(r"\w[\w -]{0,63}").fullmatch


@cache
def shipped() -> Policies:
    return tomllib.loads(Path(__file__).with_name("policies.toml").read_text(encoding="utf-8"))


class PolicyFiles:
    """This reads ``policies.toml`` and Agent OS's ``policies/NAME.json``, again when they change."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "policies.toml"
        self.problems: list[str] = []
        self._stamps: list[tuple[Path, int, int]] | None = None
        self._policies: Policies = {}

    def _files(self) -> Iterator[tuple[Path, int, int]]:
        for path in (*sorted(self.path.with_suffix("").glob("*.json")), self.path):
            with suppress(OSError):
                found = path.stat()
                yield path, found.st_mtime_ns, found.st_size

    def current(self) -> Policies:
        if (stamps := list(self._files())) != self._stamps:
            policies = deepcopy(shipped())
            problems = []
            for path, *_ in stamps:
                try:
                    problems += [f"{path}: {each}" for each in _merge(policies, _read(path))]
                except ZerotuiError as error:
                    problems.append(str(error))
                    for name in ("external", "external_write"):  # the file may have turned them off
                        policies[name]["enabled"] = False
            problems += [f"{self.path}: {each}" for each in _reconcile(policies)]
            self._stamps = stamps
            self._policies = policies
            self.problems = list(map(one_line, problems))
        return self._policies


def _read(path: Path) -> dict[str, Any]:
    text = read_text(path, _MAX_FILE)
    if path.suffix == ".toml":
        return parse_toml(text, path)
    try:
        return {path.stem.lower(): json_edit.read(text, path.name).value}
    except (ValueError, RecursionError) as error:
        raise ZerotuiError(f"{path} is not valid JSON: {error}.") from None


def _merge(known: dict[str, Any], given: dict[str, Any], place: str = "") -> Iterator[str]:
    """Merge the given entries, and yield a problem for each wrong one, which is left out.

    A wrong ``enabled`` counts as false.
    """
    for key, value in given.items():
        key = key.lower()
        name = f"{place}.{key}".lstrip(".")
        if (usual := known.get(key, "" if place in _OPEN_TABLES else None)) is None:
            yield f"{name} is no policy. {suggestion(key, known)}".strip()
        elif isinstance(usual, dict) and isinstance(value, dict):
            yield from _merge(usual, value, name)
        elif wanted := _unmet_type(usual, value):
            yield f"{name} must be {wanted}."
            if key == "enabled":
                known[key] = False
        else:
            known[key] = value


def _unmet_type(usual: object, value: Any) -> str:
    if isinstance(usual, bool):
        return "" if isinstance(value, bool) else "true or false"
    if isinstance(usual, int | float):
        is_right = type(value) in (int, type(usual)) and 0 <= value <= _LARGEST
        kind = "number" if isinstance(usual, float) else "whole number"
        return "" if is_right else f"a {kind} from 0 to {_LARGEST:,}"
    if isinstance(usual, list):
        is_right = isinstance(value, list) and all(isinstance(x, str) and _is_name(x) for x in value)
        return "" if is_right and value else "a list of names"
    if isinstance(usual, str):
        return "" if isinstance(value, str) and value.strip() else "a text"
    return "a table"


def _reconcile(policies: Policies) -> Iterator[str]:
    """Reset the entries that are wrong together with others, and yield a problem for each."""
    promotion = policies["promotion"]
    writing = policies["external_write"]
    if not {*policies["retrieval"]["recall_statuses"]} <= {*RECALLABLE}:
        policies["retrieval"]["recall_statuses"] = list(RECALLABLE)
        yield "retrieval.recall_statuses can hold only active and verified, since a person approves those."
    if not {*promotion["steps"], promotion["typed_evidence"]} <= {*policies["axes"]["evidence"]}:
        policies["axes"]["evidence"] = shipped()["axes"]["evidence"]
        promotion |= {name: shipped()["promotion"][name] for name in ("steps", "typed_evidence")}
        yield "axes.evidence must hold promotion.steps and promotion.typed_evidence."
    for name in (name for name in ("folder", "marker") if not _is_name(writing[name])):
        writing[name] = shipped()["external_write"][name]
        yield f"external_write.{name} must be a plain name."
