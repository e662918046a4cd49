"""Services that are loaded at their first use, so that they cost nothing until then."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

from zerotui.agents.approvals.permissions import DESKTOP, Permissions
from zerotui.config.config_file import SettingsChanged
from zerotui.features.assistant.office import Office
from zerotui.features.assistant.request_queue import RequestQueue
from zerotui.features.music.service import Music
from zerotui.features.voice.service import Voice
from zerotui.server.workbench_services import Workbench

if TYPE_CHECKING:
    from zerotui.features.desktop.service import Desktop
    from zerotui.features.plugins.service import Plugins
    from zerotui.features.wearable.service import Wearable


@dataclass
class Extras:
    office: Office
    request_queue: RequestQueue
    voice: Voice
    music: Music
    workbench: Workbench
    limits: Permissions

    @cached_property
    def desktop(self) -> "Desktop":
        from zerotui.features.desktop import grants
        from zerotui.features.desktop.service import Desktop

        office, limits = self.office, self.limits
        return Desktop(
            office.mux.paths,
            office.supervisor,
            office.bus,
            limits.name_of,
            partial(limits.require_grant, power=DESKTOP),
            partial(grants.require, limits, office.approvals, grants.SCROLLING),
            partial(grants.require, limits, office.approvals, grants.READING),
        )

    @cached_property
    def plugins(self) -> "Plugins":
        from zerotui.features.plugins.service import Plugins

        return Plugins(self.office, self.voice, self.music)

    @cached_property
    def wearable(self) -> "Wearable":
        from zerotui.features.wearable.service import Wearable

        return Wearable(self.office, self.request_queue, self.voice, self.workbench)

    def service(self, kind: type) -> object:
        if (package := kind.__module__.split(".")[2]) == "memory":
            return next(each for each in self.office.memory.services() if isinstance(each, kind))
        return getattr(self, package)

    async def attend_to_watch(self) -> None:
        with self.office.bus.subscribe(SettingsChanged) as changes:
            while not self.office.config.settings.watch_device:
                await anext(changes)
        await self.wearable.run()
