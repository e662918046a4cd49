"""A tool for the assistant. Name this folder in tool_folders, or copy the file to .zerotui/tools."""

import os
from collections import Counter
from pathlib import Path

from zerotui.tools import tool


@tool()
def count_lines(suffixes: list[str] | None = None) -> dict[str, int]:
    """Count the workspace's lines, by kind of file.

    Args:
        suffixes: Such as [".py", ".ts"]. Python by default.
    """
    lines: Counter[str] = Counter()
    for folder, inner, names in os.walk("."):  # a tool starts in the workspace
        inner[:] = [name for name in inner if not name.startswith(".")]
        for path in (Path(folder, name) for name in names):
            if path.suffix in (suffixes or [".py"]) and path.is_file() and not path.is_symlink():
                lines[path.suffix] += path.read_bytes().count(b"\n")
    return lines
