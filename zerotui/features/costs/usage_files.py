"""This module finds the files in which the CLIs keep their usage records."""

import glob
import os
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from zerotui.agents.record_format import format_names, format_of

UsagePattern = tuple[str, str, str]  # the CLI, a folder, and a glob inside it


class UsageFile(NamedTuple):
    """A usage file holds records of one CLI."""

    cli: str
    path: str
    size: int
    mark: str  # differs once the file has changed


def patterns_for(environment: Mapping[str, str], folder: str) -> set[UsagePattern]:
    """Return the patterns that a CLI started in that folder, with that environment, would use."""
    places = {cli: format_of(cli).usage_places(environment, folder) for cli in format_names()}
    return {(cli, *place) for cli in places for place in places[cli]}


def find(patterns: Iterable[UsagePattern]) -> list[UsageFile]:
    """List the files that match. This blocks."""
    found = {}
    for cli, folder, files in patterns:
        with suppress(ValueError):  # a NUL in a variable
            root = os.path.realpath(folder)
            for name in glob.iglob(files, root_dir=root, recursive=True):
                path = os.path.join(root, name)
                with suppress(OSError):
                    facts = format_of(cli).stat_usage(path)
                    if facts and stat.S_ISREG(facts[0].st_mode):
                        mark = " ".join(f"{each.st_size}:{each.st_mtime_ns}" for each in facts)
                        found[path] = UsageFile(cli, path, facts[0].st_size, mark)
    return [found[path] for path in sorted(found)]
