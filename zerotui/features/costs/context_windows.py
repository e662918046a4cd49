"""These functions measure the context of each agent in a pane. Nothing is read until somebody asks."""

import glob
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import trio

from zerotui.agents import processes, transcripts
from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.profile import TranscriptRule, expand_path
from zerotui.features.costs import context_records
from zerotui.features.costs.schema import ContextRow

_GEMINI_ID = 8  # its file's name has only the start of the id


def _files(transcript: TranscriptRule, agent: Agent, session: str) -> Iterator[str]:
    if agent.hooks.transcript and agent.hooks.session == session:
        yield agent.hooks.transcript
    pattern = expand_path(transcript.files, processes.environment_of(agent.pid))
    head, star, tail = pattern.rpartition("*")
    if star and transcript.format != "opencode":
        name = session[:_GEMINI_ID] if transcript.format == "gemini" else session
        pattern = f"{head}*{glob.escape(name)}{tail}"
    yield from sorted(transcripts.recent_files(pattern, 0), reverse=True)


def _measure(agent: Agent, session: str) -> tuple[int | None, int | None, str]:
    """Return the tokens, the window, and why one is missing. This blocks."""
    window = context_records.window_from(agent.hooks.window)
    transcript = agent.profile.transcript
    if transcript is None:
        return None, window, "its profile names no transcript"
    files = _files(transcript, agent, session) if session.isprintable() and session else ()
    found = next(
        filter(None, (context_records.read(transcript.format, path, session) for path in files)), None
    )
    if found is None:
        return None, window, "no reply is on record"
    if found.tokens is None:
        return None, window, "cut since its last reply"
    window = found.window or window
    return found.tokens, window, "" if window else "it has stated no window"


async def rows(monitors: Iterable[PaneMonitor]) -> list[ContextRow]:
    found: list[ContextRow] = []
    for monitor in list(monitors):
        pane = monitor.pane
        if (agent := monitor.agent) and pane.alive:
            conversation = pane.record.conversation
            session = agent.hooks.session or (conversation.session if conversation else "")
            tokens, window, note = await trio.to_thread.run_sync(_measure, agent, session)
            row: ContextRow = {
                "id": pane.id,
                "name": pane.name,
                "agent": agent.kind,
                "tokens": tokens,
                "window": window,
                "percent": min(round(100 * tokens / window), 100) if tokens and window else None,
                "note": note,
            }
            found.append(row)
    return found


class _Share(NamedTuple):
    id: str
    percent: int | None


async def of(monitors: Iterable[PaneMonitor]) -> list[_Share]:
    """Return only each pane's id and percentage."""
    return [_Share(row["id"], row["percent"]) for row in await rows(monitors)]
