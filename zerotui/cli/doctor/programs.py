"""These checks are of the agent CLIs, and of the other programs that zerotui runs."""

import os
import shutil
from collections.abc import Iterator

from zerotui.agents.cli_config.installer import SettingsFile
from zerotui.agents.launch.launcher import ASSISTANT, Launcher
from zerotui.agents.profile import Profile
from zerotui.agents.profile_loader import Profiles
from zerotui.cli.doctor.check import Check, Status, from_error
from zerotui.config.settings import Settings
from zerotui.errors import ZerotuiError
from zerotui.mux import program_launch
from zerotui.platform import system_packages
from zerotui.platform.paths import Paths

_TOOLS = (("git", "git", "Worktrees and review need it."), ("ssh", "openssh", "Other machines need it."))


def checks(paths: Paths, launcher: Launcher, profiles: Profiles, settings: Settings) -> Iterator[Check]:
    for name, definition in launcher.definitions(os.environ).items():
        if name == ASSISTANT and name not in settings.cli:
            continue  # it is zerotui itself
        program = launcher.choose(os.environ, name, []).argv[0]
        if not (path := program_launch.locate(program, os.curdir, {**os.environ, **definition.env})):
            status: Status = "problem" if name == settings.default_cli.lower() else "note"
            yield Check(name, status, f"{program} is not installed.", _with_npm(definition.install))
        elif (profile := profiles.by_name.get(name)) and profile.config:
            yield _integration(profile, path, paths)
        else:
            yield Check(name, "ok", path)
    for name, package, purpose in _TOOLS:
        if path := shutil.which(name):
            yield Check(name, "ok", path)
        else:
            yield Check(name, "note", f"Not installed. {purpose}", system_packages.install_command(package))


def _with_npm(command: str) -> str:
    lacks_npm = command.startswith("npm ") and not shutil.which("npm")
    return f"{system_packages.install_command('npm')} && {command}" if lacks_npm else command


def _integration(profile: Profile, path: str, paths: Paths) -> Check:
    try:
        if all(
            SettingsFile(profile, part, paths.connector, os.environ).is_installed() for part in profile.config
        ):
            return Check(profile.name, "ok", f"{path}, integrated")
    except ZerotuiError as error:
        return from_error(profile.name, "note", error)
    detail = f"{path}. It works as it is. Integrating gives it hooks and MCP however it is started."
    return Check(profile.name, "ok", detail, f"zerotui integrate install {profile.name}")
