"""Settings, themes and profiles are applied as soon as their files change."""

from dataclasses import dataclass

import trio

from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.profile_loader import Profiles
from zerotui.config.config_file import Config, SettingsChanged
from zerotui.mux.service import Mux
from zerotui.platform import file_watcher
from zerotui.runtime.bus import Bus
from zerotui.runtime.faults import Faults


@dataclass(eq=False)
class ConfigReloader:
    """This service reads the settings and profiles again, when asked or when a file changes."""

    _config: Config
    _profiles: Profiles
    _pane_monitors: PaneMonitors
    _mux: Mux
    _bus: Bus
    _faults: Faults
    _has_started: bool = False

    def __post_init__(self) -> None:
        # Kept here, since a launch or `clis` may read a saved profile before the watcher does.
        self._known_problems = self._profiles.problems

    async def reload(self) -> list[str]:
        """Read all the files again, and return what is wrong with them."""
        config = self._config
        before = config.settings, config.problems
        await config.reload()
        if (config.settings, config.problems) == before:
            config.announce()  # a theme file may have changed all the same
        await self._profiles.reload()
        self._pane_monitors.look_at_all()
        self._known_problems = self._profiles.problems
        return config.problems + self._profiles.problems

    async def read_files(self) -> None:
        """Reload, but let a UI hear of it only if a setting has changed."""
        await self._config.reload()
        await self._profiles.reload()

    async def run(self) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._follow_files)
            with self._bus.subscribe(SettingsChanged) as changes:
                async for _ in changes:
                    for pane in self._mux.tree.panes.values():
                        if self._config.settings.save_history != bool(pane.journal):
                            self._mux.keep_journal(pane)

    async def _follow_files(self) -> None:
        paths = self._mux.paths
        try:
            await file_watcher.follow([paths.config, paths.themes, paths.profiles], self._take_change)
        except OSError as error:
            self._faults.tell(
                f"Cannot watch {paths.config_folder}: {error}. Run `zerotui config reload` after a change."
            )

    async def _take_change(self) -> None:
        known = self._known_problems
        if self._has_started:
            await self.reload()
        else:  # a UI that is attaching would hear of each problem twice
            self._has_started = True
            await self.read_files()
            self._known_problems = self._profiles.problems
        for problem in self._known_problems:
            if problem not in known:
                self._faults.tell(problem)
