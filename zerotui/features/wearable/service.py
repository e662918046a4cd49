"""This service keeps a link to the chosen watch, and to no other."""

import logging
from dataclasses import dataclass
from functools import partial

import trio

from zerotui.config.config_file import Config, SettingsChanged
from zerotui.errors import ZerotuiError
from zerotui.features.wearable.chat import WatchChat
from zerotui.features.wearable.hud import Hud
from zerotui.features.wearable.settings import WatchSettings
from zerotui.features.wearable.watch_link import WatchLink, checked_address, new_worker, require_bleak
from zerotui.runtime.bus import Bus, Signal
from zerotui.runtime.services import BackgroundService, Services
from zerotui.runtime.supervisor import Supervisor, Task, first_cause
from zerotui.runtime.workers import Worker
from zerotui.text.strings import one_line

log = logging.getLogger(__name__)

NONE_CHOSEN = "No watch is chosen. Run `zerotui watch scan`, then `zerotui watch connect ADDRESS`."
_REPLACED = "Another watch has been chosen meanwhile."
_FIRST_DELAY, _LONGEST_DELAY = 0.5, 30.0
_STEADY_SECONDS = 10.0  # a link that has lasted this long starts the back-off afresh


@dataclass
class WatchConnectionState:
    """This state tells how things stand with one choice of watch."""

    address: str = ""
    link: WatchLink | None = None  # once it has been greeted
    problem: str = ""
    failures: int = 0
    delay: float = _FIRST_DELAY  # before the next attempt
    worker: Worker | None = None
    task: Task | None = None  # which keeps it connected


@dataclass(eq=False)
class Wearable(BackgroundService):
    """The wearable service connects to the chosen watch, with back-off, and runs its HUD and Chat."""

    chat: WatchChat
    _config: Config
    _bus: Bus
    _supervisor: Supervisor
    _services: Services  # from which each choice of watch gets a HUD of its own

    def __post_init__(self) -> None:
        self.contact = WatchConnectionState()
        self._pause = trio.CancelScope()
        self._changed = Signal()

    async def run(self) -> None:
        """Follow the setting ``watch_device`` from now on."""
        with self._bus.subscribe(SettingsChanged) as changes:
            self.follow_setting()
            async for _ in changes:
                self.follow_setting()

    def follow_setting(self) -> None:
        address = self._config.of(WatchSettings).watch_device.strip().upper()
        if address != self.contact.address:
            if self.contact.task:
                self.contact.task.scope.cancel()
            self.contact = contact = WatchConnectionState(address)
            if address:
                contact.task = self._supervisor.start("watch link", partial(self._keep_connected, contact))
            self._changed.fire()

    async def reach(self) -> WatchLink:
        """Start the back-off afresh, and wait for how the next attempt goes."""
        self.follow_setting()
        contact = self.contact
        failures = contact.failures
        contact.delay = _FIRST_DELAY
        self._pause.cancel()
        while contact is self.contact and contact.address:
            if contact.link:
                return contact.link
            if contact.failures > failures:
                raise ZerotuiError(contact.problem)
            await self._changed.wait()
        raise ZerotuiError(_REPLACED if self.contact.address else NONE_CHOSEN)

    async def _keep_connected(self, contact: WatchConnectionState) -> None:
        contact.worker = worker = new_worker(self._supervisor, 2 * _LONGEST_DELAY)
        hud = self._services.call(Hud)
        try:
            while True:
                link = WatchLink(worker)
                try:
                    await self._run_connection(contact, link, hud)
                except* ZerotuiError as errors:
                    problem = str(first_cause(errors)).removesuffix(" Ask again.")
                    if problem != contact.problem:
                        log.info("The watch is not connected: %s", one_line(problem))
                    contact.problem = problem
                    contact.failures += 1
                    self._changed.fire()
                if trio.current_time() - link.opened_at > _STEADY_SECONDS:
                    contact.delay = _FIRST_DELAY
                delay, contact.delay = contact.delay, min(2 * contact.delay, _LONGEST_DELAY)
                with trio.CancelScope() as self._pause:
                    await trio.sleep(delay)
        finally:
            worker.rest()

    async def _run_connection(self, contact: WatchConnectionState, link: WatchLink, hud: Hud) -> None:
        """Connect, and serve the watch. This ends only by raising."""
        address = checked_address(contact.address)
        await require_bleak()
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(link.stay_connected, address)
                await link.opened.wait()
                await self.chat.greet(link)
                contact.link = link
                contact.problem = ""
                log.info("Connected to the watch %s", address)
                self._changed.fire()
                nursery.start_soon(hud.run, link)
                await self.chat.run(link)
        finally:
            contact.link = None
