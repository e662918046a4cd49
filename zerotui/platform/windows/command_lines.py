"""These functions find a program, and make the one line that Windows hands it in place of arguments."""

import ntpath
import os
import re
from collections.abc import Mapping, Sequence
from subprocess import list2cmdline

from zerotui.errors import UsageError

_BATCH = (".cmd", ".bat")
_ENDINGS = (".com", ".exe", *_BATCH)
_MAX_SHIM = 4096
_npm_interpreter = re.compile(r'SET "_prog=(\w+)"').search
_npm_target = re.compile(r'(?:"%_prog%"((?: +-\S+)*) +|^)"%dp0%\\([^"%]+)" +%\*', re.MULTILINE).search


def locate(program: str, folder: str, environment: Mapping[str, str]) -> str | None:
    """Find a program. ``shutil.which`` would look in the server's folder, and can pick a Git Bash script."""
    places = [""] if os.path.dirname(program) else filter(None, environment.get("PATH", "").split(os.pathsep))
    endings = [""] if program.lower().endswith(_ENDINGS) else _ENDINGS
    paths = (os.path.join(folder, place.strip('"'), program + end) for place in places for end in endings)
    # The Store's programs, such as pwsh, are links that only Windows itself can follow.
    found = (path for path in paths if os.path.lexists(path) and not os.path.isdir(path))
    return next(map(os.path.normpath, found), None)


def cmd(environment: Mapping[str, str]) -> str:
    system = environment.get("SYSTEMROOT", r"C:\Windows")
    return environment.get("COMSPEC") or ntpath.join(system, "System32", "cmd.exe")


def command_line(argv: Sequence[str], environment: Mapping[str, str]) -> tuple[str, str]:
    """Return the executable for these words, and the text that gives it the rest unchanged."""
    program, *words = argv
    if program.lower().endswith(_BATCH):
        if direct := _behind_npm_shim(program, environment):
            return direct[0], list2cmdline([*direct[1:], *words])
        return cmd(environment), f'/d /v:off /s /c "{" ".join(_for_batch(word, program) for word in argv)}"'
    is_cmd = ntpath.basename(program).lower() == "cmd.exe"
    if is_cmd and len(words) > 1 and words[-2].lower() in ("/c", "/k"):  # it knows no backslash escapes
        return program, " ".join([*words[:-2], "/s", words[-2], f'"{words[-1]}"'])
    return program, list2cmdline(words)


def _behind_npm_shim(shim: str, environment: Mapping[str, str]) -> list[str] | None:
    """Find what an agent's batch file from npm runs, since cmd would cut a prompt at its first line break."""
    try:
        with open(shim, encoding="utf-8", errors="replace") as file:
            text = file.read(_MAX_SHIM)
    except OSError:
        return None
    if not (found := _npm_target(text)):
        return None
    folder = os.path.dirname(shim)
    target = os.path.normpath(os.path.join(folder, found[2]))
    if found[1] is None:
        return [target] if target.lower().endswith(".exe") else None
    name = f"{named[1]}.exe" if (named := _npm_interpreter(text)) else "node.exe"
    interpreter = locate(os.path.join(folder, name), folder, environment) or locate(name, folder, environment)
    return [interpreter, *found[1].split(), target] if interpreter else None


def _for_batch(word: str, script: str) -> str:
    if re.search(r"[%\r\n]", word):
        raise UsageError(
            f"{ntpath.basename(script)} is a batch file, so cmd would act on a % or a line break in its "
            "arguments. Leave them out, or name the program that it starts."
        )
    return quoted_for_cmd(word)


def quoted_for_cmd(word: str) -> str:
    """Quote a word. A quote in it is doubled, since cmd would take a lone one for the end."""
    if re.fullmatch(r"[\w#$*+\-./:?@\\]+", word):
        return word
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'
