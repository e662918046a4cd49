"""These functions split and quote command lines as this system's shells read them."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

from zerotui.platform.windows import command_lines

POWERSHELLS = ("pwsh", "powershell")


def default(environment: Mapping[str, str]) -> list[str]:
    if sys.platform != "win32":
        return [environment.get("SHELL") or shutil.which("bash") or "/bin/sh"]
    named = environment.get("SHELL") or os.sep  # Git Bash sets it
    if own := command_lines.locate(named, os.sep, environment):
        return [own]
    known = of_windows(environment)
    return known["powershell" if command_lines.locate(known["powershell"][0], os.sep, environment) else "cmd"]


def of_windows(environment: Mapping[str, str]) -> dict[str, list[str]]:
    """Return the commands of Windows' own shells, by their definitions' names. Elsewhere there are none."""
    if sys.platform != "win32":
        return {}
    powershell = "pwsh" if command_lines.locate("pwsh", os.sep, environment) else "powershell"
    return {"powershell": [powershell, "-NoLogo"], "cmd": [command_lines.cmd(environment)]}


def split(line: str) -> list[str]:
    """Split a line into words. On Windows a backslash belongs to a path, and escapes nothing."""
    if sys.platform != "win32":
        return shlex.split(line)
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    return list(lexer)


def join(words: Sequence[str]) -> str:
    """Join words into a line for a person to read or to paste."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def shell_command(line: str, environment: Mapping[str, str]) -> str | list[str]:
    """Return what ``subprocess`` needs to run a line with sh, or with cmd."""
    if sys.platform != "win32":
        return ["/bin/sh", "-c", line]
    words = [command_lines.cmd(environment), "/d", "/c", line]
    program, rest = command_lines.command_line(words, environment)
    return f'"{program}" {rest}'


def echoing_command(line: str, environment: Mapping[str, str]) -> list[str]:
    """Return a pane's command that prints a line and runs it."""
    if sys.platform != "win32":
        return ["sh", "-c", f'printf "$ %s\\n" "$0"; {line}', line]
    escaped = re.sub('[&|<>()^"]', r"^\g<0>", line)
    return [command_lines.cmd(environment), "/d", "/c", f"echo ^> {escaped}& {line}"]


def for_any_shell(program: str) -> str:
    """Spell a program for a hook, which may run in cmd, PowerShell or Git Bash.

    They agree only on a bare path with slashes.
    """
    if sys.platform != "win32":
        return shlex.quote(program)
    import pywintypes
    import win32api

    folder, name = os.path.split(program)
    if " " in folder:
        with suppress(pywintypes.error):
            folder = win32api.GetShortPathName(folder)
    path = os.path.join(folder, name).replace("\\", "/")
    return path if re.fullmatch(r"[\w~.:/-]+", path) else f'"{path}"'


def quoted_for_powershell(text: str) -> str:
    """Quote text as an expression. PowerShell takes curly quotes for quotes, and a typed tab completes."""
    quoted = "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", text) + "'"
    spelled = quoted.replace("\t", """'+"`t"+'""").replace("\n", """'+"`n"+'""")
    return quoted if spelled == quoted else f"({spelled})"


def launch_line(shell: str, words: Sequence[str], folder: str, variables: Mapping[str, str]) -> str:
    """Return what to type into a shell to run a program in a folder. No alias applies."""
    if shell in POWERSHELLS:
        quote = quoted_for_powershell
        settings = "".join(f"${{env:{name}}} = {quote(value)}; " for name, value in variables.items())
        return f"cd -LiteralPath {quote(folder)}; if ($?) {{ {settings}& {' '.join(map(quote, words))} }}"
    if shell == "cmd":
        settings = "".join(f'set "{name}={value}" && ' for name, value in variables.items())
        return f'cd /d "{folder}" && {settings}{" ".join(map(command_lines.quoted_for_cmd, words))}'
    run = shlex.join(["env", *(f"{name}={value}" for name, value in variables.items()), *words])
    return f"cd {shlex.quote(folder)} && {run}"
