"""The context of each agent in a pane. Nothing is read until somebody asks."""

import glob
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import trio

from zerotui.agents import processes, transcripts
from zerotui.agents.agent import Agent
from zerotui.agents.profile import Transcript, expand
from zerotui.agents.watch import Watch
from zerotui.workbench.costs import fullness

_GEMINI_ID = 8  # its file's name has only the start of the id


@dataclass(frozen=True)
class Context:
    id: str
    name: str
    agent: str
    tokens: int | None = None
    window: int | None = None
    percent: int | None = None
    note: str = ""  # why a number is missing


def _files(transcript: Transcript, agent: Agent, session: str) -> Iterator[str]:
    if agent.hooks.transcript and agent.hooks.session == session:
        yield agent.hooks.transcript
    pattern = expand(transcript.files, processes.environment_of(agent.pid))
    head, star, tail = pattern.rpartition("*")
    if star and transcript.format != "opencode":
        name = session[:_GEMINI_ID] if transcript.format == "gemini" else session
        pattern = f"{head}*{glob.escape(name)}{tail}"
    yield from sorted(transcripts.recent_files(pattern, 0), reverse=True)


def _measure(agent: Agent, session: str) -> tuple[int | None, int | None, str]:
    """This blocks."""
    window = fullness.window_from(agent.hooks.window)
    if (transcript := agent.profile.transcript) is None:
        return None, window, "its profile names no transcript"
    files = _files(transcript, agent, session) if session.isprintable() and session else ()
    found = next(filter(None, (fullness.read(transcript.format, path, session) for path in files)), None)
    if found is None:
        return None, window, "no reply is on record"
    if found.tokens is None:
        return None, window, "cut since its last reply"
    window = found.window or window
    return found.tokens, window, "" if window else "it has stated no window"


async def of(watches: Iterable[Watch]) -> list[Context]:
    found = []
    for watch in list(watches):
        pane, talk = watch.pane, watch.pane.record.conversation
        if (agent := watch.agent) and pane.alive:
            session = agent.hooks.session or (talk.session if talk else "")
            tokens, window, note = await trio.to_thread.run_sync(_measure, agent, session)
            percent = min(round(100 * tokens / window), 100) if tokens and window else None
            found.append(Context(pane.id, pane.name, agent.kind, tokens, window, percent, note))
    return found
