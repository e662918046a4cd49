"""This module lists the CLI definitions, and works out the program that each stands for."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from zerotui.agents import processes
from zerotui.agents.cli_config import launch_settings
from zerotui.agents.profile_loader import Profiles
from zerotui.config.config_file import Config
from zerotui.config.setting_types import CliDefinition
from zerotui.errors import UsageError
from zerotui.mux.program_launch import Program
from zerotui.platform import shells
from zerotui.platform.paths import Paths
from zerotui.text.strings import suggestion

SHELL, ASSISTANT = "shell", "assistant"


def _name_of(argv: Sequence[str]) -> str:
    return os.path.basename(argv[0]).removesuffix(".exe")


@dataclass(eq=False)
class Launcher:
    """The launcher turns a CLI definition or a command into the program for a pane."""

    _config: Config
    _profiles: Profiles
    _paths: Paths

    async def reload(self) -> None:
        await self._config.reload()
        await self._profiles.reload()

    def definitions(self, environment: Mapping[str, str]) -> dict[str, CliDefinition]:
        """Return every definition by name.

        A table in config.toml can change a built-in definition, but it stays an agent's.
        """
        settings = self._config.settings
        commands = {SHELL: settings.shell or shells.default(environment), **shells.of_windows(environment)}
        known = {name: CliDefinition(command=command) for name, command in commands.items()}
        for name, profile in self._profiles.by_name.items():
            if profile.command:
                known[name] = CliDefinition(
                    command=profile.command, agent=True, env=profile.env, install=profile.install
                )
        known[ASSISTANT] = CliDefinition(command=[str(self._paths.launcher), "assistant", "chat"])
        for name, own in settings.cli.items():
            kept = known[name].model_dump(include={"agent", "install"}) if name in known else {}
            known[name] = CliDefinition.model_validate(kept | own.model_dump(exclude_unset=True))
        return known

    def definition(self, kind: str, environment: Mapping[str, str]) -> CliDefinition:
        known = self.definitions(environment)
        if kind not in known:
            raise UsageError(f"No CLI definition is called {kind!r}. {suggestion(kind, known)}")
        return known[kind]

    def choose(self, environment: Mapping[str, str], kind: str | None, command: Sequence[str]) -> Program:
        """Return the program to start.

        A command runs as given. A kind names a definition, which runs unless there is a command.
        """
        if command and kind is None:
            return Program(list(command), _name_of(command))
        kind = (kind or self._config.settings.default_cli).lower()
        if kind in self._profiles.by_name and kind not in self.definitions(environment):
            if not command:
                raise UsageError(f"The profile {kind!r} has no command of its own. Give one after --.")
            return Program(list(command), _name_of(command), agent=kind, definition=kind)
        definition = self.definition(kind, environment)
        argv = list(command) or [os.path.expanduser(word) for word in definition.command]
        added = {name: os.path.expanduser(value) for name, value in definition.env.items()}
        if not definition.agent:
            name = _name_of(argv) if kind == SHELL else kind
            is_shell = kind == SHELL or kind in shells.of_windows(environment)
            return Program(argv, name, is_shell and not command, environment=added, definition=kind)
        program = Program(argv, kind, agent=kind, environment=added, definition=kind)
        return self._with_hooks_and_tools(program, {**environment, **added})

    def _with_hooks_and_tools(self, program: Program, environment: Mapping[str, str]) -> Program:
        """Add the flags and variables that give an agent its hooks and tools.

        Only the CLI itself gets flags. A wrapper might not pass them on, or choke on them.
        """
        recognised = self._profiles.of_program(processes.program_of(program.argv[:1]))
        profile = self._profiles.by_name.get(program.name) or recognised
        if profile is None:
            return program
        variables = launch_settings.variables_for(profile, self._paths.connector, environment)
        needed = [flag for flag in profile.required_flags if flag not in program.argv]
        added = {**program.environment, **variables}
        add_flags = partial(launch_settings.add_flags, profile, self._paths)
        return replace(program, environment=added, flags=[*needed, add_flags] if recognised else [])
