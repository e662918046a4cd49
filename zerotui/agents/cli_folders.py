"""These functions find the files in each agent CLI's folder, ``clis/NAME``, by listing."""

import tomllib
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Literal


@cache
def files_called(name: str) -> dict[str, Path]:
    """Return the file of that name for each CLI that has one, in the order of the CLIs' names."""
    return {file.parent.name: file for file in sorted(Path(__file__).parent.glob(f"clis/*/{name}"))}


def module_of(cli: str, name: str) -> ModuleType:
    return import_module(f"{__package__}.clis.{cli}.{name}")


def hook_modules() -> Iterator[ModuleType]:
    return (module_of(cli, "hooks") for cli in files_called("hooks.py"))


def private_pattern(key: Literal["session_variables", "login_files"]) -> str:
    """Join a key's patterns from every CLI's ``variables_and_logins.toml``, which no profile can change."""
    files = files_called("variables_and_logins.toml").values()
    tables = (tomllib.loads(file.read_text("utf-8")) for file in files)
    return "|".join(pattern for table in tables for pattern in table.get(key, []))
