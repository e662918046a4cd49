"""This module finds the files in which the CLIs keep their usage records."""

import glob
import os
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from zerotui.agents.profile import expand_path

UsagePattern = tuple[str, str, str]  # the CLI, a folder, and a glob inside it

_PLACES = (
    # Subagents have folders of their own.
    ("claude", "${CLAUDE_CONFIG_DIR:-~/.claude}/projects", "**/*.jsonl"),
    ("claude", "${XDG_CONFIG_HOME:-~/.config}/claude/projects", "**/*.jsonl"),
    ("codex", "${CODEX_HOME:-~/.codex}/sessions", "**/*.jsonl"),
    ("codex", "${CODEX_HOME:-~/.codex}/archived_sessions", "**/*.jsonl"),
    ("gemini", "${GEMINI_CLI_HOME:-~}/.gemini/tmp", "*/chats/**/*.json*"),
    ("opencode", "${XDG_DATA_HOME:-~/.local/share}/opencode", "opencode*.db"),
)


@dataclass(frozen=True)
class UsageFile:
    """A usage file holds the records of the CLI that ``kind`` names."""

    kind: str
    path: str
    size: int
    mark: str  # differs once the file has changed


def patterns_for(environment: Mapping[str, str], folder: str) -> set[UsagePattern]:
    """Return the patterns that a CLI started in that folder, with that environment, would use."""
    found = {
        (kind, os.path.join(folder, expand_path(place, environment)), files) for kind, place, files in _PLACES
    }
    if database := environment.get("OPENCODE_DB"):
        place, name = os.path.split(os.path.join(expand_path(_PLACES[-1][1], environment), database))
        found.add(("opencode", place, glob.escape(name)))
    return found


def find(patterns: Iterable[UsagePattern]) -> list[UsageFile]:
    """List the files that match. This blocks."""
    found = {}
    for kind, folder, files in patterns:
        with suppress(ValueError):  # a NUL in a variable
            root = os.path.realpath(folder)
            for name in glob.iglob(files, root_dir=root, recursive=True):
                if source := _source(kind, os.path.join(root, name)):
                    found[source.path] = source
    return [found[path] for path in sorted(found)]


def _source(kind: str, path: str) -> UsageFile | None:
    try:
        facts = [os.stat(path)]
    except OSError:
        return None
    if kind == "opencode":
        with suppress(OSError):
            log = os.stat(path + "-wal")
            if log.st_size:  # reading makes an empty one
                facts.append(log)
    elif not path.endswith((".json", ".jsonl")):
        return None
    mark = " ".join(f"{each.st_size}:{each.st_mtime_ns}" for each in facts)
    return UsageFile(kind, path, facts[0].st_size, mark) if stat.S_ISREG(facts[0].st_mode) else None
