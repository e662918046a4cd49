"""These functions find the reply to a prompt in the transcripts that an agent CLI keeps. They block."""

import glob
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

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
    path: str
    prompt: str
    reply: str | None = None
    interrupted: bool = False
    error: str | None = None
    has_acted: bool = False  # it has called a tool
    is_shared: bool = False  # another prompt came before its end, and its reply may be that one's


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
    """Return a turn for each session that got this prompt since that time. An empty prompt stands for any."""
    turns = []
    for path in files:
        with suppress(*_UNREADABLE):
            sessions = format_of(cli).read_sessions(path, since)
            turns += [turn for name, steps in sessions.items() if (turn := _turn(path, name, steps, prompt))]
    return turns


def recent_texts(cli: str, files: Iterable[str], since: float) -> dict[str, list[str]]:
    """Return the prompts and replies since that time, by the id that resumes their session."""
    texts = {}
    for path in files:
        with suppress(*_UNREADABLE):
            for name, steps in format_of(cli).read_sessions(path, since).items():
                texts[format_of(cli).session_id(name)] = [
                    without_added_tags(text) for kind, text in steps if kind != "work"
                ]
    return texts


def steps_of(cli: str, path: str, session: str, since: float) -> list[TranscriptStep]:
    """Return what one session has recorded since that time."""
    with suppress(*_UNREADABLE):
        steps = format_of(cli).read_sessions(path, since).get(session, ())
        return [(kind, without_added_tags(text)) for kind, text in steps]
    return []


def without_added_tags(prompt: str) -> str:
    return _ADDED_TAGS.sub("", prompt)


def contains_prompt(path: str) -> bool:
    with suppress(OSError, ValueError), open(path, "rb") as file:
        return _USER_ENTRY.search(file.read(_HEAD_BYTES)) is not None
    return False


def _turn(path: str, session: str, steps: Iterable[TranscriptStep], prompt: str) -> TranscriptTurn | None:
    """Follow a turn to a person's next prompt. It may stop and go on, so its last ending counts."""
    wanted = _normalized(prompt)
    turn = None
    for kind, text in steps:
        if turn is None:
            if kind in ("prompt", "notice") and text and wanted in _normalized(text):
                turn = TranscriptTurn(session, path, without_added_tags(text).strip())
        elif kind == "prompt" and (turn.reply is not None or turn.error is not None or turn.interrupted):
            break
        elif kind == "prompt":
            turn = replace(turn, is_shared=True)
        elif kind in ("work", "notice"):  # so any reply was not the last
            turn = replace(turn, reply=None, has_acted=turn.has_acted or kind == "work")
        else:
            reply, error = (text if kind == each else None for each in ("reply", "error"))
            turn = replace(turn, reply=reply, error=error, interrupted=kind == "interrupted")
    return turn


def _normalized(prompt: str) -> str:
    """Drop what the CLIs change in a prompt: they expand tabs, trim, and wrap pasted text in tags."""
    return "".join(without_added_tags(prompt).split())
