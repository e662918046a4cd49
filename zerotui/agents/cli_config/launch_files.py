"""A launch file holds settings that were made for one pane's agent. They may be secret."""

import json
import time
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from zerotui.platform.user_files import os_errors_as, write_whole

_STARTING_SECONDS = 60  # a file is written before its pane is listed


def write(folder: Path, pane: str, name: str, content: object) -> Path:
    path = folder / f"{pane}.{name}.json"
    with os_errors_as(f"Cannot write {path}"):
        folder.mkdir(mode=0o700, exist_ok=True)
        write_whole(path, json.dumps(content, indent=2).encode())
    return path


def remove(folder: Path, pane: str, running: Container[str]) -> None:
    """Remove the files of a pane whose program has ended, and any that a power cut has left."""
    for path in folder.glob("*.json"):
        owner = path.name.partition(".")[0]
        with suppress(OSError):
            is_old = time.time() - path.stat().st_mtime > _STARTING_SECONDS
            if owner not in running and (owner == pane or is_old):
                path.unlink()
