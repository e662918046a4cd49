"""These functions measure the context of each agent in a pane."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

import trio

from zerotui.agents import processes, transcripts
from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.profile import TranscriptRule
from zerotui.agents.profile_paths import expand_path
from zerotui.agents.record_format import format_of
from zerotui.agents.token_usage import ContextUsage
from zerotui.features.costs.schema import ContextRow
from zerotui.mux.pane import Pane

_MAX_WINDOW = 10**10


def _files(transcript: TranscriptRule, agent: Agent, session: str) -> Iterator[str]:
    if agent.hooks.transcript and agent.hooks.session == session:
        yield agent.hooks.transcript
    pattern = expand_path(transcript.files, processes.environment_of(agent.pid))
    pattern = format_of(transcript.format).session_glob(pattern, session)
    yield from sorted(transcripts.recent_files(pattern, 0), reverse=True)


def read_context(cli: str, paths: Iterable[str], session: str) -> ContextUsage | None:
    """Return how full a session is, by the first file that tells of it. This blocks."""
    for path in paths:
        with suppress(OSError, ValueError):
            # A hook names it, and a pipe would never open.
            if os.path.isfile(path) and (found := format_of(cli).read_context(path, session)):
                return found
    return None


def _window(stated: object) -> int | None:
    return stated if type(stated) is int and 0 < stated < _MAX_WINDOW else None


def _measure(agent: Agent, session: str) -> tuple[int | None, int | None, str]:
    """Return the tokens, the window, and why one is missing. This blocks."""
    window = _window(agent.hooks.window)
    transcript = agent.profile.transcript
    if transcript is None:
        return None, window, "its profile names no transcript"
    files = _files(transcript, agent, session) if session.isprintable() and session else ()
    found = read_context(transcript.format, files, session)
    if found is None:
        return None, window, "no reply is on record"
    if found.tokens is None:
        return None, window, "cut since its last reply"
    window = _window(found.window) or window
    return found.tokens, window, "" if window else "it has stated no window"


def session_of(pane: Pane, agent: Agent) -> str:
    conversation = pane.record.conversation
    return agent.hooks.session or (conversation.session if conversation else "")


async def rows(monitors: Iterable[PaneMonitor]) -> list[ContextRow]:
    found: list[ContextRow] = []
    for monitor in list(monitors):
        pane = monitor.pane
        if (agent := monitor.agent) and pane.alive:
            tokens, window, note = await trio.to_thread.run_sync(_measure, agent, session_of(pane, agent))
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
