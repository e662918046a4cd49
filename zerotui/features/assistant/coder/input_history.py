"""One file holds the requests that Up recalls in `chat`, each redacted and with its conversation."""

import re
from collections.abc import Container, Iterator
from pathlib import Path

from zerotui.platform.user_files import write_whole
from zerotui.text.redaction import redact


def _entry(conversation: str, text: str) -> bytes:
    lines = "".join(f"+{line}\n" for line in redact(text).split("\n"))
    return f"\n# {conversation}\n{lines}".encode(errors="replace")


def _entries(path: Path) -> Iterator[tuple[str, str]]:
    stored = path.read_bytes().decode(errors="replace")
    for label, lines in re.findall(r"(?m)^# (.*)\n((?:\+.*\n)+)", stored):
        yield label, "\n".join(line[1:] for line in lines.split("\n")[:-1])


def append(path: Path, conversation: str, text: str) -> None:
    with path.open("ab") as file:
        file.write(_entry(conversation, text))


def rewrite(path: Path, conversation: str = "", requests: Container[str] = ()) -> None:
    """Redact it, and leave out one conversation. Older entries name none, so its requests are given too."""
    if path.exists():
        kept = (
            _entry(label, text)
            for label, text in _entries(path)
            if label != conversation and redact(text.strip()) not in requests
        )
        write_whole(path, b"".join(kept))
