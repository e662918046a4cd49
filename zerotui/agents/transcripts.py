"""These functions find the reply to a prompt in the transcripts that an agent CLI keeps. They block."""

import glob
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from zerotui.agents import processes
from zerotui.agents.profile import TranscriptRule
from zerotui.agents.profile_paths import expand_path
from zerotui.agents.record_format import ENTRY_ERRORS, TranscriptStep, format_of

_ADDED_TAGS = re.compile(r"</?pasted_content[^>]*>")
_USER_ENTRY = re.compile(rb'"(?:type|role)": ?"user"')
_HEAD_BYTES = 1 << 20
_UNREADABLE = (OSError, *ENTRY_ERRORS)  # a format that has changed is as good as none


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


def find_turns(cli: str, files: Iterable[str], prompt: str, since: float) -> list[TranscriptTurn]:
    """Return a turn for each session that got this prompt since that time."""
    turns = []
    for path in files:
        with suppress(*_UNREADABLE):
            sessions = format_of(cli).read_sessions(path, since)
            turns += [turn for name, steps in sessions.items() if (turn := _turn(name, steps, prompt))]
    return turns


def recent_texts(cli: str, files: Iterable[str], since: float) -> dict[str, list[str]]:
    """Return the prompts and replies since that time, by the id that resumes their session."""
    texts = {}
    for path in files:
        with suppress(*_UNREADABLE):
            for name, steps in format_of(cli).read_sessions(path, since).items():
                texts[format_of(cli).session_id(name)] = [_ADDED_TAGS.sub("", text) for _, text in steps]
    return texts


def contains_prompt(path: str) -> bool:
    with suppress(OSError, ValueError), open(path, "rb") as file:
        return _USER_ENTRY.search(file.read(_HEAD_BYTES)) is not None
    return False


def _turn(session: str, steps: Iterable[TranscriptStep], prompt: str) -> TranscriptTurn | None:
    wanted = _normalized(prompt)
    turn = None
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
