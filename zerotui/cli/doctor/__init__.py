"""``zerotui doctor`` checks the set-up without changing it."""

import json
import shutil
import sys
import textwrap
from collections import Counter
from dataclasses import asdict

import typer

from zerotui.agents.launch.launcher import Launcher
from zerotui.agents.profile_loader import Profiles, load_profiles
from zerotui.cli.doctor import extras, installation, programs, terminal
from zerotui.cli.doctor.check import Check
from zerotui.config.config_file import Config
from zerotui.platform.paths import Paths
from zerotui.runtime.bus import Bus
from zerotui.runtime.typer_commands import JsonFlag
from zerotui.text.strings import count, one_line

_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


def doctor(as_json: JsonFlag = False) -> None:
    """Check the terminal, settings, agents, extras and models, and say how to get what is missing.

    Exits with status 1 on a problem. What is optional is only a note.
    """
    groups = _examine()
    tally = Counter(check.status for checks in groups.values() for check in checks)
    if as_json:
        found = [{"group": group, **asdict(check)} for group, checks in groups.items() for check in checks]
        print(json.dumps({"ok": not tally["problem"], "checks": found}, indent=2))
    else:
        for group, checks in groups.items():
            typer.secho(group, bold=True)
            for check in checks:
                typer.echo(_worded(check))
        problems = count(tally["problem"], "problem") if tally["problem"] else "No problems"
        typer.echo(f"\n{problems}.{' Notes are about optional parts.' if tally['note'] else ''}")
    raise typer.Exit(1 if tally["problem"] else 0)


def _examine() -> dict[str, list[Check]]:
    paths = Paths.from_environment()
    config = Config(paths.config, Bus())
    profiles = Profiles(paths.profiles)
    config.settings, problems = config.read()
    profiles.by_name, profile_problems = load_profiles(paths.profiles)
    settings = config.settings
    launcher = Launcher(config, profiles, paths)
    return {
        "zerotui": list(installation.checks(paths, launcher, settings, problems + profile_problems)),
        "Terminal": list(terminal.checks(settings)),
        "Agents and programs": list(programs.checks(paths, launcher, profiles, settings)),
        "Extras": list(extras.extra_checks(settings)),
        "Models": list(extras.model_checks(paths, settings)),
    }


def _worded(check: Check) -> str:
    """Word a check. A command is never wrapped, so that it can be pasted."""
    status, name = f"{check.status:<7}", f"{one_line(check.name):<10}"
    indent = " " * (len(status) + len(name) + 4)
    width = max(shutil.get_terminal_size().columns - len(indent), 30) if sys.stdout.isatty() else sys.maxsize
    lines = textwrap.wrap(one_line(check.detail, 4000), width, break_long_words=False, break_on_hyphens=False)
    if check.fix and check.fix not in check.detail:
        lines.append(typer.style(f"$ {one_line(check.fix, 4000)}", bold=True))
    return f"  {typer.style(status, fg=_COLOURS[check.status])} {name} " + f"\n{indent}".join(lines)
