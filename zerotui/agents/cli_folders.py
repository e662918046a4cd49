"""These functions find the files in each agent CLI's folder, ``clis/NAME``, by listing."""

import tomllib
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, TypedDict


class AccountRule(TypedDict, total=False):
    """This table of ``variables_and_logins.toml`` names the variables that choose a CLI's account."""

    folder: str  # where it keeps its login, with `~` and `${NAME:-default}`
    endpoints: list[str]  # these hold URLs
    names: list[str]  # these hold names that are no secret, such as a cloud project's
    switches: dict[str, str]  # each turns on a provider, whose name is given
    keys: list[str]  # these hold secrets, so all that counts is whether each is set


@cache
def files_called(name: str) -> dict[str, Path]:
    """Return the file of that name for each CLI that has one, in the order of the CLIs' names."""
    return {file.parent.name: file for file in sorted(Path(__file__).parent.glob(f"clis/*/{name}"))}


def module_of(cli: str, name: str) -> ModuleType:
    return import_module(f"{__package__}.clis.{cli}.{name}")


def hook_modules() -> Iterator[ModuleType]:
    return (module_of(cli, "hooks") for cli in files_called("hooks.py"))


@cache
def quota_readers(name: Literal["windows_in_transcript", "windows_in_hook"]) -> dict[str, Callable[..., Any]]:
    """Return the function of that name for each CLI whose ``quota.py`` has it."""
    modules = {cli: module_of(cli, "quota") for cli in files_called("quota.py")}
    return {cli: getattr(module, name) for cli, module in modules.items() if hasattr(module, name)}


@cache
def _variables_and_logins() -> dict[str, dict[str, Any]]:
    files = files_called("variables_and_logins.toml")
    return {cli: tomllib.loads(file.read_text("utf-8")) for cli, file in files.items()}


def account_rule(cli: str) -> AccountRule:
    rule: AccountRule = _variables_and_logins().get(cli, {}).get("account", {})
    return rule


def private_pattern(key: Literal["session_variables", "login_files"]) -> str:
    """Join a key's patterns from every CLI's ``variables_and_logins.toml``, which no profile can change."""
    tables = _variables_and_logins().values()
    return "|".join(pattern for table in tables for pattern in table.get(key, []))
