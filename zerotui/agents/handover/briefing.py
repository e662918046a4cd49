"""This module writes what an agent needs in order to take over: the conversation, the diff and the task."""

import os
import re
import stat
from collections.abc import Iterable
from contextlib import suppress

import trio

from zerotui.agents import transcripts
from zerotui.agents.delivery.continuation import quote
from zerotui.agents.detection.agent import Agent
from zerotui.agents.turns.record import Turn
from zerotui.errors import ZerotuiError
from zerotui.git.commands import Git
from zerotui.mux.pane import Pane
from zerotui.text.redaction import redact, redact_file
from zerotui.text.strings import abridge, replace_surrogates, without_controls, without_mentions

_CONVERSATION, _ENTRY, _DIFF, _FILE, _LIST = 20_000, 3000, 16_000, 4000, 2000  # characters
_START, _CHANGES = "[Hand-over:", "Its changes:"
_FINISH = "Finish its task. Check what is already done, and do none of it again:\n"
_MOST_NEW_FILES = 20
_EARLIER_SECONDS = 6 * 3600  # of conversation, before the first turn on record
_GIT_SECONDS = 10
_SPEAKERS = {
    "prompt": "The person",
    "notice": "The CLI",
    "reply": "The agent",
    "work": "The agent",
    "error": "Error",
}
# Such files are named, and their contents stay here. So do the arguments of a call that names one.
_names_private_file = re.compile(
    r"""(?ix) secret | credential | \b id_(?:rsa|dsa|ecdsa|ed25519) | \.(?:aws|ssh|kube|gnupg|docker) /
    | \. (?: pem | key | p12 | pfx | env | envrc | tfvars | tfstate | npmrc | pypirc | netrc | pgpass ) \b"""
).search


async def write_briefing(
    pane: Pane, agent: Agent, earlier: list[Turn], task: Turn | None, git: Git | None
) -> str:
    """Return the first message for the agent that takes over. All but the task is bounded and redacted."""
    turns = [*earlier, *([task] if task else [])]
    conversation = await trio.to_thread.run_sync(_recorded_conversation, agent, turns)
    conversation = conversation or _conversation_on_record(pane, earlier)
    changes = await _changes(git, turns[0].started if turns else None) if git else ""
    parts = [f"{_START} you take over from another coding agent, {agent.kind}, in the same folder.]"]
    for heading, text in (("Its conversation so far, as a record:", conversation), (_CHANGES, changes)):
        if text:
            parts.append(f"{heading}\n{quote(without_mentions(without_controls(replace_surrogates(text))))}")
    if task is None:
        parts.append(
            "It had no task in hand. Say in one line that you are ready, and wait for the next message."
        )
    elif task.prompt:
        parts.append(_FINISH + _task_in(task.prompt))
    else:
        parts.append("Finish what it was last asked. Check what is already done, and do none of it again.")
    return "\n\n".join(parts)


def _task_in(prompt: str) -> str:
    """Return the task alone, if the prompt is itself the briefing of an earlier hand-over."""
    return prompt.partition(f"\n{_FINISH}")[2] or prompt if prompt.startswith(_START) else prompt


def _recorded_conversation(agent: Agent, turns: list[Turn]) -> str:
    """Return the end of the conversation as the CLI has recorded it, with its tool calls. This blocks."""
    rule = agent.profile.transcript
    known = next((turn for turn in reversed(turns) if turn.transcript), None)
    if rule is None or known is None:
        return ""
    steps = transcripts.steps_of(
        rule.format, known.transcript, known.session, turns[0].started - _EARLIER_SECONDS
    )
    hidden = "[calls a tool on a private file]"
    entries = (
        (kind, hidden if kind == "work" and _names_private_file(text) else text) for kind, text in steps
    )
    return _ending((_SPEAKERS[kind], text) for kind, text in entries if kind in _SPEAKERS)


def _conversation_on_record(pane: Pane, turns: list[Turn]) -> str:
    entries = [entry for turn in turns for entry in (("The person", turn.prompt), ("The agent", turn.reply))]
    screen = "\n".join(filter(str.strip, pane.emulator.screen_lines()))
    return _ending([*entries, ("Its screen", screen)])


def _ending(entries: Iterable[tuple[str, str]]) -> str:
    """Return as many of the last entries as fit."""
    kept: list[str] = []
    room = _CONVERSATION
    for speaker, text in reversed([each for each in entries if each[1].strip()]):
        if text.lstrip().startswith(_START):  # its diff is out of date
            speaker, text = "zerotui", text.partition(f"\n{_CHANGES}")[0].partition(f"\n{_FINISH}")[0]
        entry = f"{speaker}: {abridge(redact(abridge(text.strip(), 4 * _ENTRY)), _ENTRY)}"
        if (room := room - len(entry)) < 0:
            kept.append("[Earlier entries are left out.]")
            break
        kept.append(entry)
    return "\n".join(reversed(kept))


async def _changes(git: Git, since: float | None) -> str:
    """Return its commits, and the diff of all that is not committed."""
    parts = []
    with trio.move_on_after(_GIT_SECONDS), suppress(ZerotuiError):
        if since and (
            commits := await git.attempt("log", "--oneline", "--stat", f"--since=@{since - 1:.0f}", "-20")
        ):
            parts.append(f"Commits:\n{abridge(commits, _LIST)}")
        if status := await git.text("status", "--short"):
            parts.append(f"Not committed:\n{abridge(status, _LIST)}")
        changed = (
            await git.fields("diff", "--name-only", "-z", "HEAD", "--") if await git.commit("HEAD") else []
        )
        diff = ""
        if shown := [name for name in changed if not _names_private_file(name)][:200]:
            diff = await git.text(
                "--literal-pathspecs",
                "diff",
                "--no-ext-diff",
                "--no-textconv",
                "--no-color",
                "HEAD",
                "--",
                *shown,
            )
        new = await git.fields("ls-files", "-z", "--others", "--exclude-standard")
        diff += await trio.to_thread.run_sync(
            _new_files, git.folder, [each for each in new if not _names_private_file(each)]
        )
        clean = await trio.to_thread.run_sync(
            lambda: redact_file(abridge(diff, 4 * _DIFF), (), is_settings=False)
        )
        parts.append(abridge(clean, _DIFF))
    return redact("\n".join(filter(None, parts))).strip()


def _new_files(root: str, names: list[str]) -> str:
    """Return the start of each new text file. This blocks."""
    shown = ""
    for name in names[:_MOST_NEW_FILES]:
        path = os.path.join(root, name)
        with suppress(OSError, UnicodeError):
            if stat.S_ISREG(os.lstat(path).st_mode):  # a link could lead out of the folder
                with open(path, encoding="utf-8") as file:
                    text = file.read(4 * _FILE)
                shown += "" if "\0" in text else f"\nNew file {name}:\n{redact(text)[:_FILE]}"
    return shown
