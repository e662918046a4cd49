"""The dispatcher runs a verb for a caller, whichever front it came through."""

import json
import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from zerotui.errors import ZerotuiError
from zerotui.mux.dock_feed import DockFeed
from zerotui.mux.save_and_restore import LayoutArchive
from zerotui.mux.schema import CallFinished
from zerotui.mux.service import Mux
from zerotui.protocol.transport import DisconnectedError
from zerotui.remote.verb_router import HostRouter, RoutedCall
from zerotui.runtime.callers import Caller
from zerotui.runtime.services import Services
from zerotui.runtime.supervisor import first_cause
from zerotui.runtime.verbs import Emit, Progress, Verb
from zerotui.server.caller_identity import CallerIdentifier
from zerotui.server.verb_catalog import find_verb
from zerotui.text.redaction import remember, secrets_in
from zerotui.text.strings import one_line

log = logging.getLogger(__name__)

_SUMMARY_LENGTH = 200
_SILENT = Progress()


@dataclass(eq=False)
class Dispatcher:
    """This service checks a call, picks its host, hands the verb its services, and records the result."""

    _services: Services
    _identifier: CallerIdentifier
    _mux: Mux
    _dock: DockFeed
    _archive: LayoutArchive
    _router: HostRouter

    find = staticmethod(find_verb)

    async def run(
        self,
        verb: Verb,
        arguments: Mapping[str, Any],
        caller: Caller,
        emit: Emit,
        progress: Progress = _SILENT,
        host: str | None = None,
    ) -> Any:
        """Run a verb. Whatever goes wrong comes out as a ``ZerotuiError``."""
        remember(secrets_in(caller.environment))  # so that they are never stored
        try:
            if verb.callers.is_strict:
                caller = self._identifier.check_outside_panes(caller)
            checked = verb.check(caller, arguments)
            here = partial(self._run_here, verb, {Caller: caller, Emit: emit, Progress: progress})
            if self._router.is_needed(caller, host):
                return await self._router.run(RoutedCall(verb, checked, caller, emit, progress, here), host)
            return await here(checked)
        except (ZerotuiError, DisconnectedError):
            raise
        except Exception as error:
            log.exception("Verb %r failed", verb.name)
            cause = one_line(repr(first_cause(error)))
            raise ZerotuiError(
                f"`{verb.name}` failed unexpectedly: {cause}. The server's log has details."
            ) from None

    async def _run_here(self, verb: Verb, own: dict[type, object], checked: dict[str, Any]) -> Any:
        services = {kind: own[kind] if kind in own else self._services.get(kind) for kind in verb.services}
        return await verb.run(services, checked)

    async def run_for_host(
        self, verb: Verb, arguments: dict[str, Any], caller: Caller, emit: Emit, progress: Progress
    ) -> Any:
        if caller.origin is None:  # a UI
            return await self.run(verb, arguments, caller, emit, progress)
        return await self.run_and_record(verb, arguments, caller, emit, spelled(verb, arguments), progress)

    async def run_and_record(
        self,
        verb: Verb,
        arguments: Mapping[str, Any],
        caller: Caller,
        emit: Emit,
        spelling: str,
        progress: Progress = _SILENT,
        host: str | None = None,
    ) -> Any:
        """Run a remote-control call, and list it in the dock's Output tab."""
        if not verb.recorded:
            return await self.run(verb, arguments, caller, emit, progress, host)
        pane = self._mux.tree.panes.get(caller.pane or "")
        who = caller.origin.name if caller.origin else pane.name if pane else "cli"

        def record(status: int, result: str) -> None:
            command, result = one_line(spelling, _SUMMARY_LENGTH), one_line(result, _SUMMARY_LENGTH)
            self._dock.record_call(CallFinished(time.time(), who, command, status, result))

        try:
            result = await self.run(verb, arguments, caller, emit, progress, host)
        except ZerotuiError as error:
            record(error.status, str(error))
            raise
        await self._archive.save()  # what a script has been told must outlive a crash
        shortfall = verb.shortfall(result)
        record(shortfall.status if shortfall else 0, _summary(result))
        return result


def spelled(verb: Verb, arguments: Mapping[str, Any]) -> str:
    return f"{verb.name} {json.dumps(arguments, ensure_ascii=False)}".removesuffix(" {}")


def _summary(result: object) -> str:
    if isinstance(result, list):
        return f"{len(result)} listed"
    if isinstance(result, dict):
        brief = {key: len(value) if isinstance(value, list) else value for key, value in result.items()}
        return " ".join(f"{key}={json.dumps(brief[key], ensure_ascii=False)}" for key in list(brief)[:3])
    return ""
