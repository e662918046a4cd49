"""This module keeps each pane's record up to date with the conversation that its agent is in."""

import math
import os
import time
from collections.abc import Iterator, Mapping

import trio

from zerotui.agents import processes, transcripts
from zerotui.agents.cli_config import launch_files
from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.pane_monitor import PaneMonitor
from zerotui.agents.launch.resume_plan import may_change_folder, without_moves
from zerotui.agents.profile import TranscriptRule
from zerotui.agents.profile_paths import variables_in
from zerotui.mux import agent_marks
from zerotui.mux.exit_grace import was_told_to_leave
from zerotui.mux.pane_record import SavedConversation
from zerotui.mux.service import Mux
from zerotui.platform import process_marks
from zerotui.text.strings import letters

_RETRY_SECONDS = (0.3, 1.0, 4.0)  # a transcript can lag behind the screen
_LAG_SECONDS = 15.0
_EXCERPT = 40


class ConversationRecorder:
    """A recorder notes one pane's agent and session, so that they can be resumed after a reboot."""

    def __init__(self, monitor: PaneMonitor, mux: Mux) -> None:
        self._monitor = monitor
        self._pane = monitor.pane
        self._record = monitor.pane.record
        self._mux = mux
        self._agent: Agent | None = None
        self._grace_key = f"agent in {monitor.pane.id}"

    async def run(self) -> None:
        if not self._pane.alive:  # it may be about to start again, with new launch files
            return
        await self._follow()
        running = {name for name, pane in self._mux.tree.panes.items() if pane.alive}
        launch_files.remove(self._mux.paths.launch_files, self._pane.id, running)

    async def _follow(self) -> None:
        seen: object = None
        retries: Iterator[float] = iter(())
        retry_at = math.inf
        while self._pane.alive:
            if (inputs := self._inputs()) != seen:
                seen = inputs
                retries = iter(_RETRY_SECONDS)
            elif trio.current_time() < retry_at:
                with trio.move_on_at(retry_at):
                    await self._monitor.changed.wait()
                continue
            delay = next(retries, math.inf)
            retry_at = math.inf if await self._update() else trio.current_time() + delay

    def _inputs(self) -> object:
        if (agent := self._monitor.agent) is None:
            return self._monitor.job
        progress, hooks = agent.progress, agent.hooks
        sessions = hooks.session, hooks.prompted_session
        return agent, agent.profile.name, progress.state, progress.turns, agent.submitted_at, sessions

    async def _update(self) -> bool:
        """Update the record. Return False if the session is in doubt, and another look may settle it."""
        agent = self._monitor.agent
        if agent is None:
            agent_marks.mark_program(self._pane)
            self._note_absence()
            return True
        is_new = agent is not self._agent
        before = self._record.conversation
        current = self._record.conversation = self._conversation_of(agent)
        was = current.session, current.had_task, current.profile, current.folder
        _follow_move(current, agent)
        current.profile = agent.profile.name
        is_unprompted = agent.free_since == math.inf and self._pane.typed.at < self._pane.opened_at
        current.had_task |= agent.has_worked and is_unprompted
        if is_new:
            await self._mark(agent)
        if (session := await self._session_of(agent, current)) is not None:
            current.session = session
        if current is not before or was != (
            current.session,
            current.had_task,
            current.profile,
            current.folder,
        ):
            self._mux.changed.fire()
        return session is not None

    async def _mark(self, agent: Agent) -> None:
        """Mark the agent, and what it started before it was recognised."""
        mark = process_marks.mark_for(self._pane.id, self._record.maker or agent.key)
        process_marks.put(agent.pid, mark)
        for process in await trio.to_thread.run_sync(processes.with_descendants, self._monitor.job):
            process_marks.put(process.pid, mark)

    def _note_absence(self) -> None:
        last = self._record.conversation

        def forget() -> None:
            # With the shell gone too, this was no ordinary exit.
            if self._record.conversation is last and self._pane.alive:
                self._record.conversation = None
                self._mux.changed.fire()

        if last and last.pid and processes.runs_shell(self._record) and not processes.is_suspended(last.pid):
            self._mux.grace.defer(self._grace_key, forget, is_certain=was_told_to_leave(self._pane.typed))

    def _conversation_of(self, agent: Agent) -> SavedConversation:
        record, job = self._record, self._monitor.job
        conversation = record.conversation
        in_shell = processes.runs_shell(record)
        if conversation and (agent is self._agent or conversation.pid == job or not in_shell):
            conversation.pid = job
        else:
            command, folder = record.command, record.folder
            if in_shell:
                command = processes.command_line_of(job)
                folder = processes.folder_of(job) or folder
                if may_change_folder(command, agent.profile):  # its arguments are paths from where it began
                    folder = processes.environment_of(job).get("PWD") or folder
            session = conversation.session if conversation and conversation.session in command else ""
            conversation = SavedConversation(agent.profile.name, command, folder, job, session=session)
        if agent.profile.transcript and (environment := processes.environment_of(agent.pid)):
            names = variables_in(agent.profile.transcript.files)
            conversation.variables = {name: environment[name] for name in names if name in environment}
        self._agent = agent
        self._mux.grace.cancel(self._grace_key)
        return conversation

    async def _session_of(self, agent: Agent, conversation: SavedConversation) -> str | None:
        """Return the session's id: empty if there is nothing to resume, and None if that cannot be told."""
        hooks, transcript = agent.hooks, agent.profile.transcript
        if hooks.session:
            session, file = hooks.session, hooks.transcript
            # The CLIs refuse to resume a session that has had no prompt.
            if session == conversation.session or session == hooks.prompted_session or not file:
                return session
            return session if await trio.to_thread.run_sync(transcripts.contains_prompt, file) else ""
        if transcript is None or not (agent.has_worked or agent.submitted_at > -math.inf):
            return conversation.session
        others = (pane for pane in self._mux.tree.panes.values() if pane.alive and pane is not self._pane)
        taken = {pane.record.conversation.session for pane in others if pane.record.conversation}
        recent = await trio.to_thread.run_sync(_recent_sessions, transcript, agent.pid)
        shown = letters("".join(self._pane.emulator.screen_lines()))
        unclaimed = {name: recent[name] for name in recent.keys() - taken}
        return _best_match(unclaimed, shown, conversation.session)


def _follow_move(conversation: SavedConversation, agent: Agent) -> None:
    """Note the folder that a flag has sent the agent to. It may be a worktree, which cannot be made twice."""
    command = without_moves(conversation.command, agent.profile)
    if command != conversation.command:
        folder = processes.folder_of(agent.pid)
        if folder not in ("", os.path.realpath(conversation.folder)):
            conversation.command = command
            conversation.folder = folder


def _recent_sessions(transcript: TranscriptRule, pid: int) -> dict[str, list[str]]:
    since = time.time() - _LAG_SECONDS
    return transcripts.recent_texts(transcript.format, transcripts.files_of(pid, transcript, since), since)


def _best_match(sessions: Mapping[str, list[str]], shown: str, present: str) -> str | None:
    """Return the session that is this agent's, or None if that is in doubt.

    Several agents may be writing transcripts. This one's is the one whose words are on its screen.
    """

    def score(texts: list[str]) -> int:
        excerpts = {part for text in map(letters, texts) for part in (text[:_EXCERPT], text[-_EXCERPT:])}
        return sum(len(excerpt) for excerpt in excerpts if excerpt in shown)

    scores = {name: score(texts) for name, texts in sessions.items()}
    best = [name for name in scores if scores[name] == max(scores.values()) > 0]
    if present in best:
        return present
    return best[0] if len(best) == 1 else None
