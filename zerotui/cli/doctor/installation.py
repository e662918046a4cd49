"""These checks are of zerotui itself: its server, folders and settings."""

import os
import platform
from collections.abc import Iterator

from zerotui import __version__
from zerotui.agents.launch.launcher import Launcher
from zerotui.cli.doctor import logind
from zerotui.cli.doctor.check import Check
from zerotui.config.settings import Settings
from zerotui.config.themes import load_themes
from zerotui.errors import ZerotuiError
from zerotui.platform.paths import Paths
from zerotui.protocol import client
from zerotui.protocol.server_schema import STATUS


def checks(paths: Paths, launcher: Launcher, settings: Settings, problems: list[str]) -> Iterator[Check]:
    yield Check("zerotui", "ok", f"{__version__} on Python {platform.python_version()}, {platform.system()}")
    yield _server(paths)
    yield _state(paths)
    themes, theme_problems = load_themes(paths.themes)
    problems = problems + theme_problems
    if settings.default_cli.lower() not in launcher.definitions(os.environ):
        problems.append(f"{paths.config}: default_cli names no definition. See `zerotui clis`.")
    yield from (Check("settings", "problem", problem) for problem in problems)
    if not problems:
        yield Check("settings", "ok", f"{paths.config}{'' if paths.config.exists() else ' (none yet)'}")
    yield Check("themes", "ok", ", ".join(themes))
    if logind.kills_at_logout():
        fix = "loginctl enable-linger && systemd-run --user --scope zerotui"
        yield Check("logout", "note", "systemd-logind ends your programs when you log out.", fix)


def _server(paths: Paths) -> Check:
    try:
        connection = client.connect()
        if connection is None:
            return Check("server", "ok", f"not running; it starts on demand. Log: {paths.log}")
        found = client.call(connection, STATUS)
    except ZerotuiError as error:
        return Check("server", "problem", f"{error} Log: {paths.log}")
    if faults := found["faults"]:
        return Check("server", "problem", " ".join(faults))
    if found["version"] != __version__:
        return Check("server", "note", f"It is version {found['version']}.", "zerotui server restart")
    return Check("server", "ok", f"process {found['pid']}. Log: {found['log']}")


def _state(paths: Paths) -> Check:
    nearest = next(folder for folder in (paths.state_folder, *paths.state_folder.parents) if folder.exists())
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        return Check("state", "ok", str(paths.state_folder))
    return Check(
        "state", "problem", f"Cannot write to {nearest}. Set ZEROTUI_HOME to a folder you can write to."
    )
