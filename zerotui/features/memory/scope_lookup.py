"""A scope says where a memory belongs. This finds the scopes that a folder can recall, and blocks."""

import os
from dataclasses import dataclass
from pathlib import Path

from zerotui.errors import UsageError
from zerotui.features.memory.storage.rows import GLOBAL
from zerotui.git.commands import checkout_around, repository_of
from zerotui.runtime.callers import Caller
from zerotui.text.strings import one_line, replace_surrogates

PROJECT, SESSION = "project:", "session:"


@dataclass(frozen=True)
class ProjectPlace:
    """A place is a folder's project, and the scopes that are recalled there."""

    root: str  # the checkout, or else the folder
    is_repository: bool
    project: str
    scopes: list[str]


def place_of(folder: str, session: str = "") -> ProjectPlace:
    folder = os.path.realpath(folder)
    checkout = checkout_around(folder)
    # All worktrees of a repository are one project.
    project = Path((repository_of(checkout) or checkout) if checkout else folder)
    # Agent OS knows a project by its folder's name.
    names = [project, project.name, *(() if checkout else project.parents)]
    scopes = [GLOBAL, *(PROJECT + replace_surrogates(str(name)) for name in names)]
    if session:
        scopes.append(SESSION + replace_surrogates(session))
    return ProjectPlace(checkout or folder, checkout is not None, scopes[1], scopes)


def scope_from(given: str, caller: Caller) -> str:
    kind, _, name = replace_surrogates(given).strip().partition(":")
    if kind.lower() == GLOBAL and not name:
        return GLOBAL
    if kind.lower() == "project":
        if os.path.isdir(folder := caller.path(name or ".")):
            return place_of(folder).project
        if "/" not in name:
            return PROJECT + one_line(name)
        raise UsageError(f"{one_line(folder)} is not a folder, so it cannot be a project.")
    if kind.lower() == "session" and name:
        return SESSION + one_line(name)
    raise UsageError(f"{one_line(given, 60)!r} is no scope. Give global, project, project:DIR or session:ID.")


def describe_scope(scope: str) -> str:
    if scope == GLOBAL:
        return "everywhere"
    if scope.startswith(PROJECT):
        return f"in {scope.removeprefix(PROJECT)}"
    return f"in {scope.replace(':', ' ', 1)}"
