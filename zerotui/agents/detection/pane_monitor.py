"""This module follows one pane: whether it holds an agent or a shell, and what state that is in."""

import math
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import trio

from zerotui.agents import processes
from zerotui.agents.detection.agent import Agent
from zerotui.agents.detection.evidence import ACTIVE, NO_EVIDENCE, Evidence
from zerotui.agents.detection.limit_tracker import LimitTracker
from zerotui.agents.detection.program_screen import ProgramScreen
from zerotui.agents.detection.tool_requests import HookPayload
from zerotui.agents.limits.quotas import Quotas
from zerotui.agents.processes import AgentProcess
from zerotui.agents.profile_loader import GENERIC, Profiles
from zerotui.agents.schema import StateChanged
from zerotui.mux.pacer import Pacer
from zerotui.mux.pane import Pane
from zerotui.runtime.bus import Bus, Signal
from zerotui.terminal import program_status
from zerotui.text.redaction import redact
from zerotui.text.strings import exited

_NEEDS_A_PERSON = ("blocked", "done", "error")
_AGENT_SECONDS, _OTHER_SECONDS = 0.05, 0.25  # between two looks at a pane that keeps printing
_IS_WINDOWS = sys.platform == "win32"
_JOB_START_SECONDS = 3.0 if _IS_WINDOWS else 0.0  # where a silent job can be that slow to appear
# The CLIs' own flags and subcommands for what is no work of an agent.
_HELP = {"--help", "-h", "--version", "-v", "-V", "help"}
_UPKEEP = {"completion", "doctor", "install", "update", "upgrade"}
_SETUP = {"auth", "login", "logout", "setup-token", "config", "extensions", "mcp", "models", "plugin"}
# These give their program a terminal of its own.
_REMOTE_RELAYS = {"ssh", "mosh-client", "et", "docker", "podman", "kubectl"}
_RELAYS = _REMOTE_RELAYS | {"script", "sudo", "su", "tmux", "screen"}


def is_one_shot(agent: Agent) -> bool:
    """Return whether the agent's command line does one thing and ends, without reading prompts."""
    batch = agent.profile.resume.batch if agent.profile.resume else ()
    words = {word.partition("=")[0] for word in processes.command_line_of(agent.pid)[1:]}
    return not words.isdisjoint({*batch, *_HELP, *_UPKEEP, *_SETUP})


class PaneMonitor:
    """A pane monitor follows one pane and decides its agent's state."""

    def __init__(
        self,
        pane: Pane,
        profiles: Profiles,
        quotas: Quotas,
        bus: Bus,
        status_changed: Callable[[], None],
        observers: Sequence[Callable[["PaneMonitor"], None]],
    ) -> None:
        self.pane = pane
        self.limits = LimitTracker(pane, quotas, status_changed)
        self.agent: Agent | None = None
        self.shell = ""  # the name of the shell that has the keyboard, if one has
        self.job = 0  # the leader of the job that has the keyboard
        self.program = 0  # the process that stands for that job
        self.job_since = -math.inf
        self.evidence = NO_EVIDENCE
        self.since = time.time()  # of the present state
        self.summary = self.question = ""
        self.changed = Signal()  # after every look
        self.approves_at: float | None = None  # the end of an auto-approval's countdown
        self.turn_to_ask = trio.StrictFIFOLock()
        self._profiles = profiles
        self._bus = bus
        self._status_changed = status_changed
        self._observers = observers
        self._was_alive = pane.alive and pane.record.exit_code is None
        self._announced = pane.emulator.reported.turns
        self._declared = pane.record.agent  # the kind that its command was said to be, until that ends
        self._in_job: AgentProcess | None = None
        self._draft = ""  # as it was when no dialog showed
        self._searched: object = None
        self._unechoed_at = math.inf
        self._published = pane.state

    async def run(self, pacer: Pacer) -> None:
        """Follow the program until it exits. A pane that prints nothing is not looked at."""
        pane = self.pane
        while pane.alive:
            await pacer.give_way()
            await self.search()
            basis = pane.last_output, pane.alive, pane.typed.at, pane.state
            with trio.move_on_after(_AGENT_SECONDS if self.agent else _OTHER_SECONDS):
                await pane.exited.wait()
            if basis != (pane.last_output, pane.alive, pane.typed.at, pane.state):
                continue
            # A job can take the terminal just after the last output, which may be only an echo.
            if not pane.alive or (pane.pty.foreground_pid() or pane.pty.pid) != self.job:
                continue
            if self.shell and trio.current_time() < pane.last_output + _JOB_START_SECONDS:
                continue
            with trio.move_on_at(self.agent.progress.look_again_at if self.agent else math.inf):
                await pane.changed.wait()
        self.look()

    async def search(self) -> None:
        """Look, also for an agent under a wrapper. All of them turn on bracketed paste."""
        self.look()
        emulator, job = self.pane.emulator, self.job
        basis = job, emulator.input_modes.bracketed_paste, bool(emulator.reported.status)
        if basis != self._searched:
            self._searched = basis
            if any(basis[1:]) and not (self.shell or self._in_job or processes.agent_at(job, self._profiles)):
                found = await trio.to_thread.run_sync(processes.agent_in_job, job, self._profiles)
                self._in_job = found if job == self.job else None
                self.look()

    def look(self) -> None:
        """Read the pane as it is now, and publish any change of its state."""
        pane = self.pane
        before = pane.status, pane.state, self.question, pane.record.notice
        if pane.alive:
            self._identify()
        if pane.failure:
            self.evidence = Evidence("error", "process", "it did not start")
        elif not pane.alive:
            failed = self.agent is not None and bool(pane.exit_code)
            why = f"it {exited(pane.exit_code)}"
            self.evidence = Evidence("error" if failed else "unknown", "process", why)
            pane.record.unseen |= failed and pane.status.state != "error"
            self._note_exit()
        elif self.agent:
            self.evidence = self.limits.shown(self.agent, self._agent_evidence(self.agent))
        else:
            self.evidence = self._shell_evidence()
        state = "idle" if self.evidence.state == "done" else self.evidence.state
        if state != pane.status.state:
            self.since = time.time()
        kind = self.agent.kind if self.agent else self._declared
        resets_at = pane.record.limit.resets_at if pane.record.limit and state == "limited" else None
        background = self.agent.background if self.agent and pane.alive else 0
        pane.status = replace(
            pane.status, agent=kind, state=state, resets_at=resets_at, background=background
        )
        for observer in self._observers:
            observer(self)
        self.summary, self.question = self._wording()
        if before != (pane.status, pane.state, self.question, pane.record.notice):
            self._status_changed()  # which marks it seen if it is in sight
        if pane.state != self._published:
            previous, self._published = self._published, pane.state
            agent, needs_you = pane.status.agent, self._needs_a_person()
            change = StateChanged(pane.id, pane.name, agent, pane.state, previous, self.summary, needs_you)
            self._bus.publish(change)
        self.changed.fire()

    def _needs_a_person(self) -> bool:
        if (limit := self.pane.record.limit) and self.pane.state == "limited":
            return limit.is_news
        return self.agent is not None and self.pane.state in _NEEDS_A_PERSON and self.approves_at is None

    async def until(self, condition: Callable[[], object], seconds: float = math.inf) -> None:
        """Wait until the condition holds after some look, or the time is up."""
        with trio.move_on_after(seconds):
            await self.changed.until(condition)

    def take_hook(self, payload: HookPayload, sender: int | None) -> None:
        self.look()
        if sender and processes.is_under_two_agents(sender, self.pane.pty.pid, self._profiles):
            return
        if agent := self.agent:
            agent.hooks.add(payload, agent.profile, trio.current_time(), agent.progress.state in ACTIVE)
            self.pane.changed.fire()
            self.look()

    # What runs in the pane

    def _identify(self) -> None:
        pane, record, reported = self.pane, self.pane.record, self.pane.emulator.reported
        job = pane.pty.foreground_pid() or pane.pty.pid
        if self.job not in (0, job) and not self.shell:
            if pane.typed.at < pane.last_output:
                pane.forget_typed()  # those keys went to a job that has ended
            else:
                self._unechoed_at = pane.typed.at
        elif self._unechoed_at == pane.typed.at < pane.last_output:
            # The job's end was seen before its last output. Keys that the shell got show on its line.
            self._unechoed_at = math.inf
            line = pane.emulator.screen_lines()[pane.emulator.view().cursor[1]]
            if not line.endswith(pane.typed.pending.strip()[-1:]):
                pane.forget_typed()
        has_reporter_left = job != self.job and self._has_reporter_left()
        if job != self.job:
            self.job_since = trio.current_time()
        if job != self.job or not (words := processes.command_line_of(self.program)):
            self.program = processes.member_of(job, pane.pty.pid)
            words = processes.command_line_of(self.program)
        if job != self.job or (self._in_job and not processes.command_line_of(self._in_job.pid)):
            self.job, self._in_job = job, None
        self.shell = processes.interactive_shell(words)
        is_at_shell = bool(self.shell) or self._shows_remote_shell(words)
        if is_at_shell or has_reporter_left:
            self._note_reported_failure()
            reported.status.clear()  # whatever reported has left, and what follows must not pass for it
        if is_at_shell:
            self._declared = None
        own = self._profiles.of_program(processes.program_of(words))
        found = AgentProcess(own, self.program) if own else self._in_job
        report = program_status.summary(reported.status)
        app = report["app"] if report else ""
        key = pane.id if self._declared or job == pane.pty.pid else f"{pane.id}:{job}"
        if not (self._declared or found or report):
            self.agent = None
            self._announced = reported.turns
            record.unseen = False
            return
        recognised = found.profile if found else self._profiles.of_app(app)
        profile = self._profiles.by_name.get(self._declared or "") or recognised or self._profiles.generic
        kind = self._declared or (app if app and profile.name == GENERIC else profile.name)
        if self.agent is None or self.agent.key != key:
            self.agent = Agent(key, kind, profile, self._announced)
        self.agent.kind, self.agent.profile, self.agent.report = kind, profile, report
        self.agent.pid = found.pid if found else self.program
        if record.last_agent != kind and self._takes_prompts(self.agent, is_named=found is not None):
            record.last_agent = kind
            self._status_changed()

    def _note_exit(self) -> None:
        """Keep the failure of a command that was the pane's own program, for the inbox."""
        pane = self.pane
        if self._was_alive and not (self.agent and pane.exit_code):
            if pane.exit_code and not pane.record.is_shell:
                pane.record.notice = exited(pane.exit_code)
                self.since = time.time()
            self._note_reported_failure()
        self._was_alive = False

    def _note_reported_failure(self) -> None:
        """Keep the error that a program reported before it left, unless somebody has seen it."""
        pane = self.pane
        report = program_status.summary(pane.emulator.reported.status)
        is_seen = self.agent is not None and self.agent.report is report and not pane.record.unseen
        if report and report["state"] == "error" and not is_seen:
            pane.record.notice = redact(report["message"]) or f"{report['app'] or 'a command'} has failed"
            self.since = time.time()

    def _has_reporter_left(self) -> bool:
        """Return whether the last report is that of a job which has ended."""
        report = program_status.summary(self.pane.emulator.reported.status)
        is_old = self.agent is not None and report is not None and self.agent.report is report
        return is_old and not processes.is_running(self.program)

    def _shows_remote_shell(self, words: list[str]) -> bool:
        """Return whether a dead agent's shell shows its prompt. Behind ssh there is no process to see."""
        agent = self.agent
        if agent is None or agent.free_since == math.inf or processes.program_of(words) not in _RELAYS:
            return False
        is_at_rest = agent.latest.state != "working" and not self.pane.typed.pending
        return is_at_rest and ProgramScreen.of(self.pane).shows_shell_after_program()

    def _takes_prompts(self, agent: Agent, *, is_named: bool) -> bool:
        """Return whether it reads prompts, unlike `claude -p` or a build that reports its progress."""
        if self._declared or (agent.report is not None and agent.report["state"] == "idle"):
            return True
        if is_named and agent.profile.resume:
            return (agent.has_shown_box and agent.profile.box.always_shown) or not is_one_shot(agent)
        return agent.has_shown_box or self.job_reads_keys()

    def job_reads_keys(self) -> bool:
        """Return whether a job other than the shell has the keyboard and takes single keys, as agents do."""
        pty = self.pane.pty
        # In this order, or the mode could be that of the shell, just back.
        is_raw = not _IS_WINDOWS and pty.line_limit() is None
        return is_raw and not self.shell and (pty.foreground_pid() or pty.pid) == self.job

    # Its state

    def _agent_evidence(self, agent: Agent) -> Evidence:
        pane = self.pane
        was_blocked = agent.progress.state == "blocked"
        ended = agent.observe(pane, trio.current_time())
        evidence = agent.progress.evidence
        if evidence.source != "message":  # or the last refusal would pass for that of the new message
            self.limits.observe(agent)
        self._keep_draft(was_blocked=was_blocked, is_blocked=evidence.state == "blocked")
        self._announced = pane.emulator.reported.turns
        if pane.typed.is_in_doubt and agent.latest.state == "working":
            pane.forget_typed()  # it did take that message
        # Reports and hooks say `idle` of a turn that was interrupted, and of one that was looked at.
        if evidence.state in ACTIVE or (evidence.state == "idle" and evidence.source != "screen"):
            pane.record.unseen = False
        elif ended and not agent.is_awaited:
            pane.record.unseen = True
            self.since = time.time()
        return evidence

    def _keep_draft(self, *, was_blocked: bool, is_blocked: bool) -> None:
        """Remember a draft across a dialog.

        Keys that a dialog got are forgotten, but a draft from before it is still in the input line.
        """
        typed = self.pane.typed
        if is_blocked and not was_blocked:
            if typed.is_in_doubt:
                self._draft = typed.pending
            elif not typed.pending.startswith(self._draft):
                self._draft = ""
        elif was_blocked and not is_blocked and self._draft:
            typed.pending = self._draft
            self.pane.note_unfinished_message(False)
        elif not is_blocked:
            self._draft = typed.pending

    def _shell_evidence(self) -> Evidence:
        marked = self.pane.emulator.reported.shell_state
        if marked == "working":
            return Evidence("working", "shell", "it marked the start of a command with OSC 133")
        # A mark is older than the job if the shell that made it has gone, or if ssh carries it.
        is_own_job = self.job == self.pane.pty.pid
        if marked and (self.shell or is_own_job or self.pane.emulator.input_modes.bracketed_paste):
            return Evidence("idle", "shell", "it marked a prompt with OSC 133")
        if self.shell:
            return Evidence("idle", "process", f"{self.shell} has the keyboard")
        if is_own_job:
            return NO_EVIDENCE
        return Evidence("working", "process", f"{self.pane.foreground_program() or 'a job'} has the keyboard")

    def _wording(self) -> tuple[str, str]:
        if self.pane.failure:
            return (self.pane.failure,) * 2
        if self.agent and not self.pane.alive:
            return (exited(self.pane.exit_code),) * 2
        limit = self.limits.holding(self.agent)
        if limit and self.evidence.why == limit.reason:
            return limit.summary, limit.message
        return self.agent.wording(is_done=self.pane.state == "done") if self.agent else ("", "")
