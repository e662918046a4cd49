"""This runs verbs for another host. A call outlasts its link, and its answer waits to be heard."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from zerotui.errors import RefusedError, UnconfirmedError, ZerotuiError
from zerotui.protocol.wire import Message
from zerotui.remote import sanitize
from zerotui.remote.addressee_check import check_addressee
from zerotui.remote.inbound_viewers import InboundViewers
from zerotui.remote.local_services import LocalServices
from zerotui.remote.peer import Peer
from zerotui.remote.rpc_client import MisaddressedError, RpcRequest
from zerotui.runtime.callers import Caller
from zerotui.runtime.store import StoreError
from zerotui.runtime.supervisor import Task
from zerotui.runtime.verbs import Emit, Progress, Risk, Verb, VerbCall
from zerotui.text.strings import one_line

MAX_CALLS = 256
_KEPT_RECEIPTS = 10_000  # however old the clock says they are, since it may have jumped


@dataclass
class _InboundCall:
    is_message: bool  # once it has come, it is seen through
    task: Task | None = None
    answer: Message | None = None


@dataclass(eq=False)
class RpcServer:
    """This runs the calls that one host makes here, and sends it their answers."""

    _peer: Peer
    _local: LocalServices
    _report: Callable[[], None]  # sends that host what has changed here
    login: Caller = field(default_factory=lambda: Caller("/", {}))  # verbs get its folder and environment
    viewers: InboundViewers | None = None  # while there is a link
    _calls: dict[str, _InboundCall] = field(default_factory=dict)

    def take(self, message: Message, link_opened_at: float) -> None:
        request = sanitize.checked(RpcRequest, message).with_clock_moved(link_opened_at)
        if call := self._calls.get(request.key):
            if call.answer:
                self._send(request.key, **call.answer)
        elif len(self._calls) >= MAX_CALLS:
            self._send(request.key, **_failure(RefusedError(f"{MAX_CALLS} calls are in progress. End some.")))
        else:
            call = self._calls[request.key] = _InboundCall(is_message=bool(request.remember))
            is_same_server = message.get("instance") == self._local.instance
            is_repeat = not is_same_server or request.key in self._local.abandoned
            work = partial(self._answer, call, request, is_repeat=is_repeat)
            call.task = self._local.supervisor.start(f"call from {self._peer.name}", work, restart=False)

    def end(self, key: str) -> None:
        """Drop a call whose answer has been heard, or whose caller has left."""
        if (call := self._calls.get(key)) and call.task and (call.answer or not call.is_message):
            del self._calls[key]
            call.task.scope.cancel()

    def keep_only(self, keys: list[str]) -> None:
        for key in self._calls.keys() - set(keys):
            self.end(key)

    def abandon(self) -> None:
        """End the calls, but remember their keys.

        Their callers may yet ask again, as after a sleep, and must not run them twice.
        """
        self._local.abandoned.extend(key for key, call in self._calls.items() if not call.is_message)
        self.keep_only([])

    def revoke(self) -> None:
        for key, call in self._calls.items():
            if not (call.answer or call.is_message):
                self._send(key, **_failure(self._not_allowed()))
        self.abandon()

    def _not_allowed(self) -> RefusedError:
        return RefusedError(
            f"It does not let this host use its panes. See `zerotui host allow {self._peer.name}`."
        )

    def _send(self, key: str, type: str, **fields: object) -> None:
        if self._peer.link:
            self._peer.link.send(type, key=key, **fields)

    async def _answer(self, call: _InboundCall, request: RpcRequest, *, is_repeat: bool) -> None:
        try:
            verb, caller = self._admit(request)
            if request.remember:
                answer = await self._run_at_most_once(verb, request, caller)
            elif is_repeat and not (verb.risk is Risk.READS or verb.repeatable):
                raise UnconfirmedError(
                    f"`{verb.name}` was cut short by a restart or a long silence. Look before you repeat it."
                )
            else:
                await self._check_addressee(request, caller)
                answer = await self._run(verb, request, caller)
        except ZerotuiError as error:
            answer = _failure(error)
        if self.viewers:
            await self.viewers.flush(request.viewer)
        self._report()  # so that the caller's next `ls` or key already meets the change
        call.answer = answer
        self._send(request.key, **answer)

    def _admit(self, request: RpcRequest) -> tuple[Verb, Caller]:
        peer, origin = self._peer, request.origin
        if not peer.may_call_us:
            raise self._not_allowed()
        verb = self._local.verbs.find(request.verb)
        is_offered = peer.is_visitor or verb.open_to == "guests"
        if verb.open_to == "nobody" or not is_offered:
            raise RefusedError(f"Another host may not use `{verb.name}` there.")
        if peer.is_visitor and request.viewer:
            if self.viewers is None:
                raise RefusedError("The link was cut. Try again.")
            return verb, self.viewers.caller(request.viewer)
        # Nobody has logged in here from a guest, so its people count as agents too.
        agent = request.agent or (None if peer.is_visitor else "a person")
        if origin.name == "you" and not agent:
            name = "you"
        elif origin.pane:
            name = sanitize.qualify(peer.name, origin.name)
        else:
            name = f"{one_line(origin.name)} on {peer.name}"
        pane = origin.pane and sanitize.qualify(peer.name, origin.pane)
        takes_messages = origin.takes_messages and peer.we_may_call
        origin = replace(origin, name=name, pane=pane, takes_messages=takes_messages)
        key = agent and f"{one_line(agent)} on {peer.name} ({peer.machine})"
        return verb, replace(self.login, pid=None, pane=None, agent=key, origin=origin)

    async def _check_addressee(self, request: RpcRequest, caller: Caller) -> None:
        if request.addressee:
            monitor = await self._local.pane_monitors.find(str(request.arguments.get("target")), caller)
            check_addressee(monitor, request.addressee)

    async def _run(self, verb: Verb, request: RpcRequest, caller: Caller) -> Message:
        send = partial(self._send, request.key)

        async def emit(item: object) -> None:
            send("item", value=item)

        progress = Progress(
            lambda line: send("progress", tell=line),
            lambda *bar: send("progress", show=bar),
            lambda line: send("progress", print=line),
        )
        call = VerbCall(verb, request.arguments, caller, Emit(emit), progress=progress)
        try:
            value = await self._local.verbs.run_for_host(call)
        except ZerotuiError as error:
            return _failure(error)
        return {"type": "result", "value": value}

    async def _run_at_most_once(self, verb: Verb, request: RpcRequest, caller: Caller) -> Message:
        """Run the verb, or repeat its stored answer.

        The receipt is stored first, so a crash can leave doubt but no second copy.
        """
        store = self._local.store
        key = f"{self._peer.machine} {request.key}"
        now = time.time()
        if found := await store.execute("SELECT answer FROM receipts WHERE key = ?", key):
            doubt = UnconfirmedError("The server stopped as the message came in. It may have arrived.")
            stored: Message = json.loads(found[0][0]) if found[0][0] else _failure(doubt)
            return stored
        trim = "DELETE FROM receipts WHERE until < ? AND rowid <= (SELECT max(rowid) FROM receipts) - ?"
        await store.execute(trim, now, _KEPT_RECEIPTS)
        await self._check_addressee(request, caller)  # with no receipt, so that it can be addressed anew
        await store.execute("INSERT INTO receipts VALUES (?, ?, NULL)", key, now + request.remember)
        answer = await self._run(verb, request, caller)
        with suppress(StoreError):
            await store.execute("UPDATE receipts SET answer = ? WHERE key = ?", json.dumps(answer), key)
        return answer


def _failure(error: ZerotuiError) -> Message:
    answer = {"type": "error", "status": error.status, "message": str(error)}
    return answer | {"is_misaddressed": isinstance(error, MisaddressedError)}
