"""These are the lines of the watch's protocol: a tag, a space and JSON. The sizes are the firmware's.

The link is not encrypted, so every text is redacted on its way out.
"""

import json
import socket
from typing import NamedTuple

from zerotui.text.redaction import redact
from zerotui.text.strings import one_line, replace_surrogates, without_controls

RATE = 16_000
UNASKED = 0  # the id of an answer to no question
CAPTURE_SECONDS, SPEECH_SECONDS = 60, 20
REPLY_BYTES = 1199
_CHUNK_BYTES = 400
_TEXT_BYTES = {"stt": 255, "err": 95, "speak_end": 95}
_READ = 20_000  # characters, so that a secret that straddles a cut is seen whole
_VERSION = 3
_CUT = "..."


class WatchRequest(NamedTuple):
    """A watch request is one line from the watch. The names of its fields are the protocol's."""

    t: str = ""
    id: int = 0
    text: str = ""
    lang: str = ""
    tts: bool = False
    voice: str = ""
    fmt: str = "adpcm"
    rate: int = RATE
    ch: int = 1
    name: str = ""
    fw: str = ""


def parse(line: bytes) -> WatchRequest | None:
    """Parse a line, or return None for anything but a request. A field of the wrong type counts as absent."""
    try:
        found = json.loads(line[2:].decode(errors="replace"), strict=False)
    except (ValueError, RecursionError):
        return None
    if not (line.startswith(b"R ") and isinstance(found, dict)):
        return None
    defaults = WatchRequest._field_defaults
    given = {name: found[name] for name in defaults if type(found.get(name)) is type(defaults[name])}
    given |= {name: _plain(value) for name, value in given.items() if isinstance(value, str)}
    said = WatchRequest(**given)
    return said if said.t and 0 <= said.id <= 0xFF else None


def _plain(text: str) -> str:
    return replace_surrogates(without_controls(text))


def _head(text: str, size: int) -> str:
    """Return as much of a text's start as takes that many bytes in JSON."""
    head = text.encode()[:size].decode(errors="ignore")
    while (excess := len(json.dumps(head, ensure_ascii=False).encode()) - 2 - size) > 0:
        head = head[: -max(excess // 4, 1)]
    return head


def _label(text: str, size: int) -> str:
    text = one_line(redact(text[:_READ]))
    return text if _head(text, size) == text else _head(text, size - len(_CUT)) + _CUT


def _line(tag: str, **content: object) -> str:
    return f"{tag} {json.dumps(content, ensure_ascii=False, separators=(',', ':'))}\n"


def greeting(recognizer: str, chat: int, *, hears: bool, speaks: bool) -> str:
    names = {"host": _label(socket.gethostname(), 39), "provider": "zerotui"}
    return _line("H", **names, tts=speaks, sttReady=hears, stt=recognizer, chat=chat, v=_VERSION)


def stage(question: int, name: str, text: str = "", **more: object) -> str:
    if text:
        more["text"] = _label(text, _TEXT_BYTES[name])
    return _line("A", id=question, st=name, **more)


def shown(text: str) -> str:
    """Return as much of a reply as the watch has room for."""
    data = redact(_plain(text[:_READ])).strip().encode()
    if len(data) <= REPLY_BYTES:
        return data.decode()
    return data[: REPLY_BYTES - len(_CUT)].decode(errors="ignore") + _CUT


def reply(question: int, text: str, *, is_final: bool = True) -> list[str]:
    """Return a reply in chunks. The first replaces whatever reply the watch shows."""
    rest = shown(text)
    chunks: list[str] = []
    while rest or not chunks:
        chunks.append(_head(rest, _CHUNK_BYTES))
        rest = rest[len(chunks[-1]) :]
    count = len(chunks)
    return [
        _line("A", id=question, st="reply", seq=n, n=count, text=chunk, done=is_final and n == count - 1)
        for n, chunk in enumerate(chunks)
    ]


def status(session: str, label: str, model: str, usd: float, context: int | None = None) -> str:
    names = {"label": _label(label, 23), "model": _label(model, 23)}
    gauge = {} if context is None else {"context_used_pct": context}
    return _line("S", session=session, **names, cost_usd=round(usd, 4), **gauge)


def event(session: str, kind: str, words: str) -> str:
    return _line("E", session=session, type=kind, msg=_label(words, 63))
