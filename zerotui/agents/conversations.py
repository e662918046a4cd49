"""Keeping each pane's record up to date with the conversation that its agent is in."""

import math
import time
from collections.abc import Iterable, Mapping

import trio

from zerotui.agents import processes, transcripts
from zerotui.agents.agent import Agent
from zerotui.agents.profile import Transcript, variables_in
from zerotui.agents.resuming import holds_shell
from zerotui.agents.watch import Watch
from zerotui.core import marks
from zerotui.core.text import letters
from zerotui.mux import rights
from zerotui.mux.grace import was_told_to_leave
from zerotui.mux.record import Conversation
from zerotui.mux.service import Mux

_RETRY_SECONDS = (0.3, 1.0, 4.0)  # a transcript can lag behind the screen
_LAG_SECONDS = 15.0
_EXCERPT = 40


class Recorder:
    def __init__(self, watch: Watch, mux: Mux) -> None:
        self._watch, self._pane, self._record = watch, watch.pane, watch.pane.record
        self._mux = mux
        self._agent: Agent | None = None
        self._grace_key = f"agent in {watch.pane.id}"

    async def run(self) -> None:
        seen: object = None
        retries: Iterable[float] = ()
        retry_at = math.inf
        while self._pane.alive:
            if (basis := self._basis()) != seen:
                seen, retries = basis, _RETRY_SECONDS
            elif trio.current_time() < retry_at:
                with trio.move_on_at(retry_at):
                    await self._watch.changed.wait()
                continue
            delay, *retries = *retries, math.inf
            retry_at = math.inf if await self._update() else trio.current_time() + delay

    def _basis(self) -> object:
        if (agent := self._watch.agent) is None:
            return self._watch.job
        progress, hooks = agent.progress, agent.hooks
        sessions = hooks.session, hooks.prompted_session
        return agent, agent.profile.name, progress.state, progress.turns, agent.submitted_at, sessions

    async def _update(self) -> bool:
        """Return False if the session is in doubt, and another look may settle it."""
        agent = self._watch.agent
        if agent is None:
            rights.mark_program(self._pane)
            self._note_absence()
            return True
        is_new = agent is not self._agent
        talk, before = self._conversation_of(agent), self._record.conversation
        was = talk.session, talk.had_task, talk.profile
        self._record.conversation, talk.profile = talk, agent.profile.name
        is_unprompted = agent.free_since == math.inf and self._pane.typed.at < self._pane.opened_at
        talk.had_task |= agent.has_worked and is_unprompted
        if is_new:
            await self._mark(agent)
        session = await self._session_of(agent, talk)
        talk.session = talk.session if session is None else session
        if talk is not before or was != (talk.session, talk.had_task, talk.profile):
            self._mux.changed()
        return session is not None

    async def _mark(self, agent: Agent) -> None:
        """Mark the agent, and what it started before it was recognised."""
        mark, job = marks.mark_for(self._pane.id, self._record.maker or agent.key), self._watch.job
        marks.put(agent.pid, mark)
        for process in await trio.to_thread.run_sync(processes.family, job):
            marks.put(process.pid, mark)

    def _note_absence(self) -> None:
        talk = self._record.conversation

        def forget() -> None:
            # With the shell gone too, this was no ordinary exit.
            if self._record.conversation is talk and self._pane.alive:
                self._record.conversation = None
                self._mux.changed()

        if talk and talk.pid and holds_shell(self._record) and not processes.is_suspended(talk.pid):
            self._mux.grace.put_off(self._grace_key, forget, is_certain=was_told_to_leave(self._pane.typed))

    def _conversation_of(self, agent: Agent) -> Conversation:
        record, job, talk = self._record, self._watch.job, self._record.conversation
        if talk and (agent is self._agent or talk.pid == job or not holds_shell(record)):
            talk.pid = job
        else:
            command, folder = record.command, record.folder
            if holds_shell(record):
                command, folder = processes.words_of(job), processes.folder_of(job) or folder
            session = talk.session if talk and talk.session in command else ""
            talk = Conversation(agent.profile.name, command, folder, job, session=session)
        if agent.profile.transcript and (environment := processes.environment_of(agent.pid)):
            names = variables_in(agent.profile.transcript.files)
            talk.variables = {name: environment[name] for name in names if name in environment}
        self._agent = agent
        self._mux.grace.cancel(self._grace_key)
        return talk

    async def _session_of(self, agent: Agent, talk: Conversation) -> str | None:
        """Empty if there is nothing to resume, and None if that cannot be told."""
        hooks, transcript = agent.hooks, agent.profile.transcript
        if hooks.session:
            session, file = hooks.session, hooks.transcript
            # The CLIs refuse to resume a session that has had no prompt.
            if session == talk.session or session == hooks.prompted_session or not file:
                return session
            return session if await trio.to_thread.run_sync(transcripts.holds_prompt, file) else ""
        if transcript is None or not (agent.has_worked or agent.submitted_at > -math.inf):
            return talk.session
        panes = self._mux.tree.panes.values()
        taken = {
            pane.record.conversation.session
            for pane in panes
            if pane.record.conversation and pane.alive and pane is not self._pane
        }
        recent = await trio.to_thread.run_sync(_recent_sessions, transcript, agent.pid)
        shown = letters("".join(self._pane.emulator.screen_lines()))
        return _best_match({name: recent[name] for name in recent.keys() - taken}, shown, talk.session)


def _recent_sessions(transcript: Transcript, pid: int) -> dict[str, list[str]]:
    since = time.time() - _LAG_SECONDS
    return transcripts.recent_texts(transcript.format, transcripts.files_of(pid, transcript, since), since)


def _best_match(sessions: Mapping[str, list[str]], shown: str, present: str) -> str | None:
    """Several agents may be writing transcripts. This one's is the one whose words are on its screen."""

    def score(texts: list[str]) -> int:
        excerpts = {part for text in map(letters, texts) for part in (text[:_EXCERPT], text[-_EXCERPT:])}
        return sum(len(excerpt) for excerpt in excerpts if excerpt in shown)

    scores = {name: score(texts) for name, texts in sessions.items()}
    best = [name for name in scores if scores[name] == max(scores.values()) > 0]
    return present if present in best else best[0] if len(best) == 1 else None
