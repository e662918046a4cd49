"""Launcher scripts give panes and agents this very zerotui, without the rest of its environment."""

import os
import re
import shlex
import sys
from pathlib import Path

from zerotui.platform import server_address
from zerotui.platform.paths import Paths
from zerotui.platform.user_files import write_whole

# Not the installer's script, which may import `re` and so take half as long again.
_SCRIPT = "from zerotui.cli.entry import main\nmain()\n"


def install(paths: Paths) -> None:
    paths.programs.mkdir(mode=0o700, exist_ok=True)
    home = server_address.home_override()
    if sys.platform == "win32":
        _write_executable(paths.launcher, _SCRIPT)
        setting = f"from os import environ\nenviron['ZEROTUI_HOME'] = {home!r}\n" if home else ""
        _write_executable(paths.connector, setting + _SCRIPT)
        return
    if paths.launcher.is_symlink():  # or the file that it leads to would be overwritten
        paths.launcher.unlink()
    if re.fullmatch(r"[!-~]{1,120}", sys.executable):  # what a #! line can hold
        script = f"#!{sys.executable} -P\n{_SCRIPT}"
    else:
        script = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m zerotui "$@"\n'
    write_whole(paths.launcher, os.fsencode(script), mode=0o700)
    setting = f"export ZEROTUI_HOME={shlex.quote(home)}\n" if home else ""
    connector = f'#!/bin/sh\n{setting}exec {shlex.quote(str(paths.launcher))} "$@"\n'
    write_whole(paths.connector, os.fsencode(connector), mode=0o700)


def _write_executable(path: Path, script: str) -> None:
    """Write an executable as pip does. A batch file would let cmd act on a message's & and %."""
    from distlib.scripts import ScriptMaker

    maker = ScriptMaker(None, str(path.parent))
    maker.variants = {""}
    maker.script_template = script.replace("%", "%%")
    maker.make(f"{path.stem} = zerotui.cli.entry:main", {"interpreter_args": ["-P"]})
