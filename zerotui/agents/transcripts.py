"""These functions find the reply to a prompt in the transcripts that an agent CLI keeps. They block."""

import glob
import json
import mmap
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import apsw

from zerotui.agents import processes
from zerotui.agents.profile import TranscriptRule, expand_path

_OUT_OF_ORDER_SECONDS = 60
_CLOCK_SECONDS = 0.05
_ADDED_TAGS = re.compile(r"</?pasted_content[^>]*>")
_USER_ENTRY = re.compile(rb'"(?:type|role)": ?"user"')
_HEAD_BYTES, _UUID_LENGTH = 1 << 20, 36
# The formats are the CLIs' own business. One that has changed is as good as none.
_UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError, apsw.Error)

TranscriptEntry = dict[str, Any]  # one line of a transcript, in its CLI's own format
TranscriptStep = tuple[Literal["prompt", "reply", "interrupted", "error"], str]


@dataclass(frozen=True)
class TranscriptTurn:
    """A turn begins with the prompt. It has a reply, or an error, or was interrupted, or goes on."""

    session: str
    reply: str | None = None
    interrupted: bool = False
    error: str | None = None


def recent_files(pattern: str, since: float) -> list[str]:
    def changed(path: str) -> bool:
        with suppress(OSError):
            return os.path.getmtime(path) >= since - 2  # some file systems round the time
        return False

    folder, star, rest = pattern.partition("*")
    found = glob.glob(glob.escape(folder) + star + rest)
    return [path for path in found if changed(path) or changed(path + "-wal")]


def files_of(pid: int, transcript: TranscriptRule, since: float) -> list[str]:
    """Return the files that an agent may have written since then: of several, those that it has open."""
    files = recent_files(expand_path(transcript.files, processes.environment_of(pid)), since)
    held = processes.open_files(pid) if len(files) > 1 else set()
    return [path for path in files if os.path.realpath(path) in held] or files


def find_turns(kind: str, files: Iterable[str], prompt: str, since: float) -> list[TranscriptTurn]:
    """Return a turn for each session that got this prompt since that time."""
    turns = []
    for path in files:
        with suppress(*_UNREADABLE):
            sessions = _sessions(kind, path, since)
            turns += [turn for name, steps in sessions.items() if (turn := _turn(name, steps, prompt))]
    return turns


def recent_texts(kind: str, files: Iterable[str], since: float) -> dict[str, list[str]]:
    """Return the prompts and replies since that time, by the id that resumes their session."""
    texts = {}
    for path in files:
        with suppress(*_UNREADABLE):
            for name, steps in _sessions(kind, path, since).items():
                texts[_session_id(kind, name)] = [_ADDED_TAGS.sub("", text) for _, text in steps]
    return texts


def contains_prompt(path: str) -> bool:
    with suppress(OSError, ValueError), open(path, "rb") as file:
        return _USER_ENTRY.search(file.read(_HEAD_BYTES)) is not None
    return False


def _sessions(kind: str, path: str, since: float) -> dict[str, Iterable[TranscriptStep]]:
    if kind == "opencode":
        return _opencode_sessions(path, since)
    steps_in = {"claude": _claude_steps, "codex": _codex_steps, "gemini": _gemini_steps}[kind]
    return {path: steps_in(_entries(path, since))}


def _session_id(kind: str, session: str) -> str:
    if kind == "gemini":  # its file's name has only the start of the id
        with open(session, "rb") as file:
            return str(json.loads(file.readline(_HEAD_BYTES))["sessionId"])
    stem = os.path.splitext(os.path.basename(session))[0]
    return stem[-_UUID_LENGTH:] if kind == "codex" else stem


def _turn(session: str, steps: Iterable[TranscriptStep], prompt: str) -> TranscriptTurn | None:
    wanted, turn = _normalized(prompt), None
    for kind, text in steps:
        if turn is None:
            turn = TranscriptTurn(session) if kind == "prompt" and wanted in _normalized(text) else None
        elif kind != "prompt":
            reply = text if kind == "reply" else None
            return TranscriptTurn(session, reply, kind == "interrupted", text if kind == "error" else None)
    return turn


def _normalized(prompt: str) -> str:
    """Drop what the CLIs change in a prompt: they expand tabs, trim, and wrap pasted text in tags."""
    return "".join(_ADDED_TAGS.sub("", prompt).split())


def _entries(path: str, since: float) -> list[TranscriptEntry]:
    """Return the entries since that time. They are read from the end, since a file can have gigabytes."""
    entries = []
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = len(data)
        while end > 0:
            start = data.rfind(b"\n", 0, end - 1) + 1
            line, end = data[start:end], start
            with suppress(ValueError, LookupError, TypeError):  # such as a line that is half written
                entry = json.loads(line)
                written = datetime.fromisoformat(entry["timestamp"]).timestamp()
                if written < since - _OUT_OF_ORDER_SECONDS:
                    break
                if written >= since - _CLOCK_SECONDS:
                    entries.append(entry)
    return entries[::-1]


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content or () if "text" in part and not part.get("thought"))


def _claude_steps(entries: list[TranscriptEntry]) -> Iterator[TranscriptStep]:
    own = [each for each in entries if each["type"] in ("user", "assistant") and not each.get("isSidechain")]
    for entry in own:
        message = entry["message"]
        text = _text(message["content"])
        if entry["type"] == "user" and text:
            yield "interrupted" if text.startswith("[Request interrupted by user") else "prompt", text
        elif entry.get("isApiErrorMessage"):
            yield "error", text
        elif text and message.get("stop_reason") not in (None, "tool_use", "pause_turn"):
            # Each block of a reply has a line of its own.
            blocks = (each["message"] for each in own if each["message"].get("id") == message["id"])
            yield "reply", "\n\n".join(filter(None, (_text(block["content"]) for block in blocks)))


def _codex_steps(entries: list[TranscriptEntry]) -> Iterator[TranscriptStep]:
    for payload in (entry.get("payload") or {} for entry in entries):
        if payload.get("type") == "message" and payload["role"] == "user":
            yield "prompt", _text(payload["content"])
        elif payload.get("type") == "task_complete" and payload.get("error"):
            yield "error", payload["error"].get("message", "")
        elif payload.get("type") == "task_complete":
            yield "reply", payload.get("last_agent_message") or ""
        elif payload.get("type") == "turn_aborted":
            yield "interrupted", ""


def _gemini_steps(entries: list[TranscriptEntry]) -> Iterator[TranscriptStep]:
    # A message is written again on each update. Nothing marks the last of a turn but its lack of calls.
    for entry in {entry["id"]: entry for entry in entries}.values():
        text = _text(entry.get("content"))
        if entry["type"] == "user" and text:
            yield "prompt", text
        elif entry["type"] == "gemini" and text and not entry.get("toolCalls"):
            yield "reply", text
        elif entry["type"] == "error":
            yield "error", text
        elif entry["type"] == "info" and text.startswith("Request cancelled"):
            yield "interrupted", ""


def _opencode_sessions(path: str, since: float) -> dict[str, Iterable[TranscriptStep]]:
    sessions: dict[str, list[TranscriptStep]] = {}
    with closing(apsw.Connection(path, flags=apsw.SQLITE_OPEN_READONLY)) as database:
        database.set_busy_timeout(1000)
        recent = "SELECT id, session_id, data FROM message WHERE time_created >= ? ORDER BY time_created, id"
        for name, session, data in database.execute(recent, ((since - _CLOCK_SECONDS) * 1000,)).fetchall():
            message = json.loads(str(data))
            steps = sessions.setdefault(str(session), [])
            rows = database.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", (name,))
            parts = [json.loads(str(part)) for (part,) in rows]
            text = "\n\n".join(part["text"] for part in parts if part["type"] == "text")
            if message["role"] == "user":
                steps.append(("prompt", text))
            elif error := message.get("error"):
                was_stopped = error["name"] == "MessageAbortedError"
                steps.append(("interrupted" if was_stopped else "error", error["data"].get("message", "")))
            elif message["time"].get("completed") and message.get("finish") not in (None, "tool-calls"):
                steps.append(("reply", text))
    return dict(sessions)
