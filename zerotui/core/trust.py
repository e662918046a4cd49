"""Which folders the person trusts. Every feature that would run or obey something in a folder asks here."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from zerotui.core.callers import Caller
from zerotui.core.errors import ZerotuiError
from zerotui.core.paths import is_within
from zerotui.core.settings import Config
from zerotui.core.text import printable


def folders_in(given: Iterable[str], config_folder: Path, environment: Mapping[str, str]) -> list[str]:
    """Resolve the folders that a setting lists."""
    return [Caller(str(config_folder), environment).path(each) for each in given]


@dataclass(frozen=True)
class Trust:
    """The trusted folders, as they were when it was made."""

    folders: tuple[str, ...] = ()

    @classmethod
    def of(cls, config: Config, environment: Mapping[str, str]) -> Self:
        return cls(tuple(folders_in(config.settings.trusted_folders, config.path.parent, environment)))

    def covers(self, path: str) -> bool:
        """Whether a file or folder is trusted. A link counts as what it leads to."""
        return any(is_within(os.path.realpath(path), each) for each in self.folders)


async def set_trust(config: Config, person: Caller, folder: str, *, remove: bool = False) -> str:
    """Trust a folder, or stop trusting it. Return what to tell the person."""
    await config.reload()
    given = config.settings.trusted_folders
    resolved = folders_in(given, config.path.parent, person.environment)
    others = [spelling for spelling, each in zip(given, resolved, strict=True) if each != folder]
    for outer in (each for each in resolved if remove and each != folder and is_within(folder, each)):
        raise ZerotuiError(f"It is inside {printable(outer)}, which is trusted. Remove that.")
    await config.change("trusted_folders", json.dumps(others + [folder] * (not remove), ensure_ascii=False))
    if remove:
        return f"{printable(folder)} is not trusted."
    return f"{printable(folder)} is trusted: its Python tools run, and its config.yaml is obeyed."
