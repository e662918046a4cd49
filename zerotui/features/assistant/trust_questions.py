"""This module asks the person, in the inbox and once for each folder, whether to trust it."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

import trio

from zerotui.config.config_file import Config, SettingsChanged
from zerotui.config.trust import Trust, set_trust
from zerotui.features.assistant import project_config
from zerotui.features.assistant.display import NAME
from zerotui.llm.dotenv_file import IgnoredConfig
from zerotui.platform.paths import is_within
from zerotui.runtime.approvals import Approvals
from zerotui.runtime.bus import Bus
from zerotui.runtime.callers import Caller
from zerotui.runtime.supervisor import Supervisor, Task
from zerotui.text.strings import printable


def _topic(folder: str) -> str:
    return f"trusting {json.dumps(folder)}"


def _question(folder: str) -> str:
    lines = [
        f"asks whether you trust {folder}",
        "If so, it obeys these from now on, and whatever they are changed to:",
        *(f"- {each}" for each in project_config.describe_obeyed(folder)),
        "An address there gets your conversations and your API key.",
        "As with `zerotui trust`, all folders inside it are trusted too, and its git commands run.",
        "You are asked only once.",
    ]
    return "\n".join(map(printable, lines))


@dataclass(eq=False)
class TrustQuestions:
    """This class holds the open questions. No request waits for one, and ``Approvals`` stores the answers."""

    _approvals: Approvals
    _config: Config
    _bus: Bus
    _supervisor: Supervisor
    _open: dict[str, Task] = field(default_factory=dict)  # by folder

    def is_declined(self, folder: str) -> bool:
        return self._approvals.decision(_topic(folder)) is False

    async def ask(self, person: Caller, ignored: Iterable[IgnoredConfig]) -> None:
        for folder in dict.fromkeys(each.folder for each in ignored):
            # One yes in the inbox must not trust every project in a home folder.
            if is_within(person.path("~"), folder) or self._is_asked(folder):
                continue
            question = await trio.to_thread.run_sync(_question, folder)
            if not self._is_asked(folder):
                wait = partial(self._wait, person, folder, question)
                self._open[folder] = self._supervisor.start("trusting a folder", wait, restart=False)

    def _is_asked(self, folder: str) -> bool:
        return folder in self._open or self._approvals.decision(_topic(folder)) is not None

    async def settle(self) -> None:
        """Wait until every yes that has been given is in the settings."""
        for folder, task in list(self._open.items()):
            if self._approvals.decision(_topic(folder)):
                await task.finished.wait()

    async def _wait(self, person: Caller, folder: str, question: str) -> None:
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._withdraw_once_trusted, person, folder)
                is_trusted = await self._approvals.ask(_topic(folder), None, NAME, question, math.inf)
                nursery.cancel_scope.cancel()
            if is_trusted:
                await set_trust(self._config, person, folder)
        finally:
            del self._open[folder]

    async def _withdraw_once_trusted(self, person: Caller, folder: str) -> None:
        with self._bus.subscribe(SettingsChanged) as changes:
            async for _ in changes:
                if Trust.of(self._config, person.environment).covers(folder):
                    self._approvals.withdraw(_topic(folder))
