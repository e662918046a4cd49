"""This module knows which folders are trusted. Whatever would run or obey something in one asks here."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from zerotui.config.config_file import Config
from zerotui.config.settings import Settings
from zerotui.errors import ZerotuiError
from zerotui.git.commands import Git, checkout_around, repository_of
from zerotui.platform.paths import is_within
from zerotui.runtime.callers import Caller, Role
from zerotui.text.strings import listing, printable


def folders_in(given: Iterable[str], config_folder: Path, environment: Mapping[str, str]) -> list[str]:
    """Resolve the folders that a setting lists."""
    return [Caller(str(config_folder), environment).path(each) for each in given]


@dataclass(frozen=True)
class Trust:
    """This is the set of trusted folders, as it was when the object was made."""

    folders: tuple[str, ...] = ()

    @classmethod
    def of(cls, config: Config, environment: Mapping[str, str]) -> Self:
        return cls.listed_in(config.settings, config.path.parent, environment)

    @classmethod
    def listed_in(cls, settings: Settings, config_folder: Path, environment: Mapping[str, str]) -> Self:
        return cls(tuple(folders_in(settings.trusted_folders, config_folder, environment)))

    def covers(self, path: str) -> bool:
        """Tell whether a file or folder is trusted. A link counts as what it leads to."""
        return self.granted_by(path) is not None

    def granted_by(self, path: str) -> str | None:
        """Find the trusted folder that holds a path, or the same path in a worktree's repository."""
        spellings = list(_spellings(path)) if self.folders else []
        return next((each for each in self.folders for same in spellings if is_within(same, each)), None)


def _spellings(path: str) -> Iterator[str]:
    real = Path(os.path.realpath(path))
    yield str(real)
    for folder in (real, *real.parents):
        if repository := repository_of(str(folder)):
            yield str(repository / real.relative_to(folder))


def git_for(config: Config, caller: Caller, folder: str, *, is_asked: bool = False) -> Git:
    """Return git in the checkout around a folder. ``is_asked`` counts only if the caller is a person."""
    return replace(
        Git.around(folder, caller.environment),
        trusts=Trust.of(config, caller.environment).covers,
        is_asked=is_asked and caller.role is Role.PERSON,
    )


async def set_trust(config: Config, person: Caller, folder: str, *, remove: bool = False) -> str:
    """Trust a folder, or stop trusting it. Return what to tell the person."""
    await config.reload()
    given = config.settings.trusted_folders
    resolved = folders_in(given, config.path.parent, person.environment)
    others = {spelling: each for spelling, each in zip(given, resolved, strict=True) if each != folder}
    rest = Trust(tuple(others.values()))
    if remove and (outer := rest.granted_by(folder)):
        where = "inside" if is_within(folder, outer) else "in a worktree of"
        raise ZerotuiError(f"It is {where} {printable(outer)}, which is trusted. Remove that.")
    wanted = list(others) if remove else [*others, folder]
    await config.change("trusted_folders", json.dumps(wanted, ensure_ascii=False))
    if remove:
        inner = [printable(each) for each in rest.folders if is_within(each, folder)]
        still = f" Inside it, these still are: {listing(inner)}." if inner else ""
        return f"{printable(folder)} is not trusted.{still}"
    said = (
        f"{printable(folder)} is trusted, with all that is inside it: "
        "its git commands and Python tools run, and its .env and config.yaml are obeyed."
    )
    checkout = checkout_around(folder)
    if checkout and checkout != folder and not rest.covers(checkout):
        said += f"\nThe repository around it, {printable(checkout)}, is not, so its git commands stay off."
    return said
