"""This module plans what to run in a pane whose program has ended. An agent resumes its conversation."""

import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from zerotui.agents.launch.conversation_folder import own_folder
from zerotui.agents.launch.launcher import Launcher
from zerotui.agents.processes import interactive_shell, package_of, program_of, runs_shell
from zerotui.agents.profile import Profile, ResumeRule
from zerotui.agents.profile_loader import Profiles
from zerotui.mux.pane_record import PaneRecord, SavedConversation
from zerotui.mux.relaunch import RelaunchPlan
from zerotui.platform import shells

_SESSION = "{session}"


class Resumption(NamedTuple):
    """A resumption is the command that starts an agent again, and the folder for it."""

    command: list[str]
    is_harmless: bool  # it does no work until it is given a prompt
    folder: str


def plan_relaunch(
    launcher: Launcher, profiles: Profiles, record: PaneRecord, environment: Mapping[str, str]
) -> RelaunchPlan:
    known = {*launcher.definitions(environment), *profiles.by_name}
    kind = record.definition if record.definition in known else None
    conversation = record.conversation
    if conversation is None and record.agent:
        conversation = SavedConversation(record.agent, record.command, record.folder)
    profile = profiles.by_name.get(conversation.profile if conversation else "", profiles.generic)
    folder = own_folder(conversation, profile, environment) if conversation else ""

    if runs_shell(record):
        shell = launcher.choose(environment, kind, record.command)
        if conversation and _place_of_cli(conversation.command, profile) is not None:
            resumed = resumption(conversation, profile, folder)
            if resumed.is_harmless:
                typed = _for_shell(interactive_shell(shell.argv), resumed, conversation)
                return RelaunchPlan(shell, conversation.folder, True, is_shell=True, typed=typed)
        return RelaunchPlan(shell, record.last_folder or record.folder, True, is_shell=True)
    # A script that happens to run an agent may do much else.
    is_script = not record.agent and profile.processes and _place_of_cli(record.command, profile) is None
    if conversation is None or is_script:
        return RelaunchPlan(launcher.choose(environment, kind, record.command), record.folder, False)
    resumed = resumption(conversation, profile, folder)
    program = launcher.choose({**environment, **conversation.variables}, kind, resumed.command)
    program = replace(program, environment={**conversation.variables, **program.environment})
    return RelaunchPlan(program, resumed.folder, resumed.is_harmless)


def resumption(conversation: SavedConversation, profile: Profile, folder: str = "") -> Resumption:
    """Return the command that carries on a conversation, whose own ``folder`` may be known.

    The original flags stay. The first prompt goes, or the agent would be given it again.
    """
    command, start, rule = conversation.command, conversation.folder, profile.resume
    if rule is None:
        return Resumption(command, not conversation.had_task, start)
    can_resume = bool(conversation.session) or _SESSION not in rule.args
    ending = [conversation.session if word == _SESSION else word for word in rule.args]
    place = _place_of_cli(command, profile)
    if place is None:  # a wrapper, whose own words cannot be told from the CLI's
        is_added = can_resume and not set(ending) <= set(command)
        return Resumption(command + ending if is_added else command, not conversation.had_task, start)

    program = command[: place + 1]
    arguments = list(_arguments(command[place + 1 :], rule, start))
    roles = {role for role, _ in arguments}
    if "batch" in roles:
        return Resumption(command, False, start)
    if not can_resume:
        return Resumption(command, "prompt" not in roles, start)
    flags = [words for role, words in arguments if role == "flag"]
    if folder:
        flags = [words for words in flags if _name_of(words) not in rule.moves]
    if folder not in ("", start):
        program = [_from(start, word) if "/" in word else word for word in program]
        flags = [_with_paths_from(start, words, rule) for words in flags]
    return Resumption([*program, *chain(*flags), *ending], True, folder or start)


def without_moves(command: list[str], profile: Profile) -> list[str]:
    """Return a command without the flags that choose or make the folder to work in."""
    rule, place = profile.resume, _place_of_cli(command, profile)
    if rule is None or place is None:
        return command
    arguments = _arguments(command[place + 1 :], rule, "")
    kept = (words for _, words in arguments if _name_of(words) not in rule.moves)
    return [*command[: place + 1], *chain(*kept)]


def may_change_folder(command: Sequence[str], profile: Profile) -> bool:
    """Return whether a command's arguments may send the CLI to another folder as it starts."""
    rule, place = profile.resume, _place_of_cli(command, profile)
    if rule is None or place is None:
        return False
    return any(
        role == "pick" or (rule.takes_folder and not words[0].startswith("-"))
        for role, words in _arguments(command[place + 1 :], rule, "")
    )


def _name_of(words: Sequence[str]) -> str:
    return words[0].partition("=")[0]


def _with_paths_from(folder: str, words: list[str], rule: ResumeRule) -> list[str]:
    """Make a flag's paths absolute, so that they mean the same in another folder."""
    name, equals, value = words[0].partition("=")
    if name not in rule.paths:
        return words
    if equals:
        return [f"{name}={_from(folder, value)}"]
    return [name, *(_from(folder, word) for word in words[1:])]


def _from(folder: str, word: str) -> str:
    path = os.path.join(folder, word)
    return path if word and os.path.exists(path) else word  # it may be JSON


def _arguments(words: Sequence[str], rule: ResumeRule, folder: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each flag with its values, and each bare word, as a "flag", "pick", "prompt" or "batch"."""
    rest = list(words)
    while rest:
        taken = [rest.pop(0)]
        if taken == ["--"]:
            yield "prompt", taken + rest
            return
        is_flag = taken[0].startswith("-")
        name = taken[0].partition("=")[0] if is_flag else taken[0]
        takes_values = ("=" not in taken[0] and name not in rule.switches) if is_flag else name in rule.picks
        while takes_values and rest and not rest[0].startswith("-"):
            taken.append(rest.pop(0))
            takes_values = name in rule.lists
        if name in rule.batch:
            yield "batch", taken
        elif name in rule.picks:
            yield "pick", taken
        elif is_flag:
            yield "prompt" if name in rule.prompts else "flag", taken
        else:
            is_folder = rule.takes_folder and os.path.isdir(os.path.join(folder, name))
            yield "flag" if is_folder else "prompt", taken


def _place_of_cli(command: Sequence[str], profile: Profile) -> int | None:
    """Find the word that names the CLI, as in `env A=1 claude`, `node gemini.js` or `npx @openai/codex`."""
    names = "|".join(map(re.escape, profile.processes))
    names_it = re.compile(rf"(?:[^\s=]*/|/.*/)?(?:{names})(?:-code|-cli|-ai)?(?:\.\w+|@[\w.]+)?").fullmatch
    if sys.platform == "win32":
        command = [
            package_of(word) or (program_of([word]) if os.path.isabs(word) else word) for word in command
        ]
    return next((place for place, word in enumerate(command) if names and names_it(word)), None)


def _for_shell(shell: str, resumed: Resumption, conversation: SavedConversation) -> str:
    """Return the line to type into a shell. An alias has left its flags in the command already."""
    command = resumed.command
    # Some version managers put programs in a folder that lasts for one login.
    words = [
        os.path.basename(word) if place < 2 and os.path.isabs(word) and not os.path.exists(word) else word
        for place, word in enumerate(command)
    ]
    if len(words) > 1 and words[1] != command[1]:
        del words[0]  # the interpreter of a script that is now found on the PATH
    # The folder is named, since a start-up file may have gone elsewhere.
    return shells.launch_line(shell, words, resumed.folder, conversation.variables)
