"""Each folder here holds all that zerotui knows of one agent CLI, and gives the CLI its name.

``profile.toml`` says how to start, recognise and read it. It may also have these, each imported at first use:

- ``records.py``, whose ``FORMAT`` is the :class:`RecordFormat` of its transcripts and usage records;
- ``hooks.py``, whose ``tool_arguments`` reads a tool's call from a hook's event that has no ``tool_input``.
"""

from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType


@cache
def files_called(name: str) -> dict[str, Path]:
    """Return the file of that name for each CLI that has one, in the order of the CLIs' names."""
    return {file.parent.name: file for file in sorted(Path(__file__).parent.glob(f"*/{name}"))}


def module_of(cli: str, name: str) -> ModuleType:
    return import_module(f"{__name__}.{cli}.{name}")
