"""These functions find the program that a new pane runs, and make its environment."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NewType

from zerotui import __version__
from zerotui.errors import UsageError, ZerotuiError
from zerotui.platform import server_address
from zerotui.platform.windows import command_lines as windows_programs

# These describe the terminal or multiplexer that the caller runs in, not the new pane.
_CALLER_ONLY = (
    r"TMUX(_PANE)?|STY|WINDOW|TERMCAP|ZELLIJ(_PANE_ID|_SESSION_NAME)?|HERDR_(ENV|PANE_ID)"
    r"|COLUMNS|LINES|COLORFGBG|WINDOWID|OLDPWD|SHLVL|_"
    r"|TERM_SESSION_ID|LC_TERMINAL(_VERSION)?|TERMINAL_EMULATOR|VTE_VERSION|XTERM_VERSION|WT_(SESSION|PROFILE_ID)"
    r"|(KITTY|WEZTERM|ITERM|ALACRITTY|GHOSTTY|KONSOLE|GNOME_TERMINAL)_.*"
)
# This pattern names the variables that describe the session of an agent CLI that the caller runs in.
AgentSessionVariables = NewType("AgentSessionVariables", str)
# An edit returns a command with more flags, given the command, its folder and its pane's environment.
CommandEdit = Callable[[list[str], str, Mapping[str, str]], list[str]]


@dataclass(frozen=True)
class Program:
    """A program is the command that a pane runs, with what zerotui knows about it."""

    argv: list[str]
    name: str
    is_shell: bool = False  # its pane closes when it exits
    agent: str | None = None
    environment: Mapping[str, str] = field(default_factory=dict)
    # These are added after the first word, and are not shown or saved as part of the command.
    flags: Sequence[str | CommandEdit] = ()
    definition: str | None = None


def locate(program: str, folder: str, environment: Mapping[str, str]) -> str | None:
    """Find a program as a shell in that folder would."""
    if sys.platform == "win32":
        return windows_programs.locate(program, folder, environment)
    if os.path.dirname(program):
        return shutil.which(os.path.join(folder, program))
    entries = environment.get("PATH", os.defpath).split(os.pathsep)
    return shutil.which(program, path=os.pathsep.join(os.path.join(folder, entry) for entry in entries))


def resolve(command: Sequence[str | CommandEdit], folder: str, environment: Mapping[str, str]) -> list[str]:
    """Check what can be checked before forking, give the program its full path, and apply any edits."""
    argv = [word for word in command if isinstance(word, str)]
    check_folder(folder)
    if any("\0" in word for word in (*argv, *environment, *environment.values())):
        raise UsageError("A command and its environment cannot hold NUL characters.")
    path = locate(argv[0], folder, environment)
    if path is None:
        shell = 'cmd /c "..."' if sys.platform == "win32" else "sh -c '...'"
        remedy = "Install it, or give its path."
        if " " in argv[0]:
            remedy = f"For a shell command line, use: -- {shell}"
        raise ZerotuiError(f"{argv[0]!r} was not found or is not executable. {remedy}")
    argv[0] = path
    for edit in command:
        if callable(edit):
            argv = edit(argv, folder, environment)
    return argv


def check_folder(folder: str) -> None:
    if not os.path.isdir(folder):
        raise ZerotuiError(f"{folder} is not a folder. Create it, or name another.")


def pane_environment(
    inherited: Mapping[str, str], agent_pattern: AgentSessionVariables, pane: str, folder: str, programs: str
) -> dict[str, str]:
    left_out = re.compile(f"{_CALLER_ONLY}|{agent_pattern}")
    environment = {name: value for name, value in inherited.items() if not left_out.fullmatch(name)}
    path = [entry for entry in environment.get("PATH", os.defpath).split(os.pathsep) if entry != programs]
    environment |= {
        "TERM": "xterm-256color",
        "COLORTERM": "truecolor",
        "TERM_PROGRAM": "zerotui",
        "TERM_PROGRAM_VERSION": __version__,
        "ZEROTUI_PANE": pane,
        "PATH": os.pathsep.join([programs, *path]),
        "PWD": folder,
    }
    if home := server_address.home_override():
        environment["ZEROTUI_HOME"] = home
    return environment
