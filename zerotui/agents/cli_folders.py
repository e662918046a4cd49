"""These functions find the files in each agent CLI's folder, ``clis/NAME``, by listing."""

from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType


@cache
def files_called(name: str) -> dict[str, Path]:
    """Return the file of that name for each CLI that has one, in the order of the CLIs' names."""
    return {file.parent.name: file for file in sorted(Path(__file__).parent.glob(f"clis/*/{name}"))}


def module_of(cli: str, name: str) -> ModuleType:
    return import_module(f"{__package__}.clis.{cli}.{name}")
