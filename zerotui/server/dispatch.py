"""The dispatcher runs a verb for a caller, whichever front it came through."""

import json
import logging
import time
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
from zerotui.runtime.verbs import Emit, Progress, Verb, VerbCall
from zerotui.server.caller_identity import CallerIdentifier
from zerotui.server.verb_catalog import find_verb
from zerotui.text.redaction import remember, secrets_in
from zerotui.text.strings import one_line

log = logging.getLogger(__name__)

_SUMMARY_LENGTH = 200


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

    async def run(self, call: VerbCall) -> Any:
        """Run a verb. Whatever goes wrong comes out as a ``ZerotuiError``."""
        verb, caller = call.verb, call.caller
        remember(secrets_in(caller.environment))  # so that they are never stored
        try:
            if verb.callers.is_strict:
                caller = self._identifier.check_outside_panes(caller)
            checked = verb.check(caller, call.arguments)
            here = partial(self._run_here, verb, {Caller: caller, Emit: call.emit, Progress: call.progress})
            if self._router.is_needed(caller, call.host):
                routed = RoutedCall(verb, checked, caller, call.emit, call.host, call.progress, here=here)
                return await self._router.run(routed)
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

    async def run_for_host(self, call: VerbCall) -> Any:
        is_from_a_ui = call.caller.origin is None
        return await (self.run(call) if is_from_a_ui else self.run_and_record(call))

    async def run_and_record(self, call: VerbCall, typed: str = "") -> Any:
        """Run a remote-control call, and list it in the dock's Output tab, as it was ``typed`` if it was."""
        verb, caller = call.verb, call.caller
        if not verb.recorded:
            return await self.run(call)
        spelling = typed or f"{verb.name} {json.dumps(call.arguments, ensure_ascii=False)}".removesuffix(
            " {}"
        )
        pane = self._mux.tree.panes.get(caller.pane or "")
        local_name = pane.name if pane else "cli"
        who = caller.origin.name if caller.origin else local_name

        def record(status: int, result: str) -> None:
            command = one_line(spelling, _SUMMARY_LENGTH)
            result = one_line(result, _SUMMARY_LENGTH)
            self._dock.record_call(CallFinished(time.time(), who, command, status, result))

        try:
            result = await self.run(call)
        except ZerotuiError as error:
            record(error.status, str(error))
            raise
        await self._archive.save()  # what a script has been told must outlive a crash
        shortfall = verb.shortfall(result)
        record(shortfall.status if shortfall else 0, _summary(result))
        return result


def _summary(result: object) -> str:
    if isinstance(result, list):
        return f"{len(result)} listed"
    if isinstance(result, dict):
        brief = {key: len(value) if isinstance(value, list) else value for key, value in result.items()}
        return " ".join(f"{key}={json.dumps(brief[key], ensure_ascii=False)}" for key in list(brief)[:3])
    return ""
