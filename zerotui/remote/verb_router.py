"""This decides which hosts a verb runs on, and runs it there."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

import trio

from zerotui.agents.approvals.permissions import Permissions
from zerotui.agents.inbox import inbox_order
from zerotui.agents.verbs.messages import time_limit
from zerotui.errors import RefusedError, UnconfirmedError, UsageError, ZerotuiError
from zerotui.mux.dock_feed import DockFeed
from zerotui.mux.schema import ClipboardSet
from zerotui.mux.viewers import Viewers
from zerotui.remote import list_rows, sanitize
from zerotui.remote.addressee_check import call_addressee
from zerotui.remote.peer import Peer
from zerotui.remote.rpc_client import BRIEF_SECONDS, PATIENT_SECONDS, Addressee, LinkLostError, call_host
from zerotui.remote.schema import VerbArguments, VerbResult
from zerotui.remote.service import Hosts
from zerotui.runtime.bus import Bus
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import Parameter, Ref, Risk, VerbCall

_LATE_SECONDS = 3.0  # beyond a verb's own timeout, which the other host keeps


def _names_a_pane(parameter: Parameter) -> bool:
    return isinstance(parameter.spec.value, Ref) and parameter.spec.value.is_pane


def _in_time(timeout: float | None, peer: Peer) -> AbstractContextManager[None]:
    limit = None if timeout is None else timeout + _LATE_SECONDS
    return time_limit(limit, lambda: f"waiting for {peer.name}.")


@dataclass(frozen=True, kw_only=True)
class RoutedCall(VerbCall):
    """This is a call, with its arguments checked, that has yet to be given its host."""

    here: Callable[[VerbArguments], Awaitable[VerbResult]]  # runs the verb on this host


@dataclass(eq=False)
class HostRouter:
    """The router runs a verb here, on one other host, or on several with their results merged."""

    _hosts: Hosts
    _viewers: Viewers
    _permissions: Permissions
    _dock: DockFeed
    _bus: Bus

    def __post_init__(self) -> None:
        self._on_several_hosts = {
            "ls": self._ls,
            "inbox": self._inbox,
            "workspace ls": self._workspaces,
            "queue ls": self._queue,
            "queue rm": self._unqueue,
            "chat": self._chat,
            "copy": self._copy_shown,
        }
        self._on_one_host = {
            "send": self._send,
            "focus": self._focus,
            "workspace focus": self._focus,
            "copy": self._copy,
        }

    def is_needed(self, caller: Caller, host: str | None) -> bool:
        """Tell whether a call may concern other hosts. A caller on one reaches this one, and no further."""
        viewer = self._viewers.own(caller)
        is_from_another_host = caller.origin or (viewer and viewer not in self._hosts.remote_views)
        return bool(host or self._hosts.peers or self._hosts.outbox.messages) and not is_from_another_host

    async def run(self, call: RoutedCall) -> VerbResult:
        host = call.host
        if host is None and (across := self._on_several_hosts.get(call.verb.name)):
            return await across(call)
        if call.verb.runs == "in caller" and host:
            raise UsageError(
                f"`{call.verb.name}` needs this terminal or browser. Run it in a pane on {host}."
            )
        peer, arguments = self._place(call, host)
        if peer is None:
            return await call.here(arguments)
        # Defaults are left out, since a host with an earlier version would refuse an option that it lacks.
        declared = call.verb.parameters
        arguments = {name: each for name, each in arguments.items() if each != declared[name].default}
        run = self._on_one_host.get(call.verb.name, self._forward)
        return await run(replace(call, arguments=arguments), peer)

    def _references(self, call: RoutedCall) -> Iterator[tuple[Parameter, str]]:
        for name, value in call.arguments.items():
            parameter = call.verb.parameters[name]
            if value and isinstance(parameter.spec.value, Ref) and call.verb.runs != "in caller":
                yield from ((parameter, each) for each in (value if isinstance(value, list) else [value]))

    def _place(self, call: RoutedCall, host: str | None) -> tuple[Peer | None, VerbArguments]:
        """Return the host, and the arguments as that host spells them."""
        split = self._hosts.split
        reaches_out = call.verb.runs == "here"
        references = [(parameter, word, split(word)) for parameter, word in self._references(call)]
        named = [found[0] for p, _, found in references if found and not (reaches_out and _names_a_pane(p))]
        if (peer := self._hosts.find(host) if host else next(iter(named), None)) is None:
            return None, call.arguments
        # After --host, a bare name means a pane there. A UI's bare ids are always of panes here.
        takes_bare_panes = host and not self._viewers.own(call.caller)
        for parameter, word, there in references:
            is_here = _names_a_pane(parameter) and not takes_bare_panes
            if (there[0] is not peer) if there else is_here:
                raise UsageError(f"`{call.verb.name}` works on one host, and {word!r} is not on {peer.name}.")

        def bare(word: str) -> str:
            return found[1] if (found := split(word)) else word

        arguments = dict(call.arguments)
        for name in {parameter.name for parameter, _, _ in references}:
            value = arguments[name]
            arguments[name] = [bare(each) for each in value] if isinstance(value, list) else bare(value)
        return peer, arguments

    # On one other host

    async def _forward(self, call: RoutedCall, peer: Peer) -> VerbResult:
        verb, caller, hosts = call.verb, call.caller, self._hosts
        own = self._viewers.own(caller)
        view = hosts.remote_views[own] if own else None
        peer.check_allowed()
        timeout = call.arguments.get("timeout")
        with _in_time(timeout, peer):
            is_up = peer.state == "up" if view else await peer.reach()  # a UI's keys wait for its calls
            if not is_up:
                raise peer.unreachable()
        request = hosts.request(caller, verb.name, call.arguments)
        if view:
            view.open(peer)
            request = replace(request, viewer=view.number)
        if verb.name == "ask":
            self._permissions.count_message(caller)
            if names := peer.program_names(call.arguments["target"]):  # a cut link can make it late
                request = replace(request, addressee=Addressee(names))
        patience = PATIENT_SECONDS if "timeout" in verb.parameters else BRIEF_SECONDS
        waits = verb.name == "ask" or call.arguments.get("until") in ("idle", "done")
        try:
            with self._waiting(call, peer) if waits else nullcontext(), _in_time(timeout, peer):
                written = trio.current_time()
                value = await call_addressee(peer, request, written, 0 if view else patience, call)
        except LinkLostError as error:
            if verb.risk is Risk.READS:
                raise ZerotuiError(str(error)) from None
            doubt = f"{error} `{verb.name}` may have run there, so look before you repeat it."
            raise UnconfirmedError(doubt) from None
        has_own_ids = verb.result == "own ids" and not view
        value = sanitize.qualify_result(peer.name, verb.name, value, has_own_ids=has_own_ids)
        await self._follow_focus(call, peer, value)
        return value

    def _waiting(self, call: RoutedCall, peer: Peer) -> AbstractContextManager[None]:
        found = peer.panes_called(call.arguments["target"])
        if len(found) != 1 or not found[0]["agent"]:
            return nullcontext()
        return self._permissions.waiting_on(call.caller, found[0]["id"], f"{peer.name}:{found[0]['name']}")

    async def _follow_focus(self, call: RoutedCall, peer: Peer, value: VerbResult) -> None:
        view = self._hosts.remote_view_for(call.caller)
        is_asked = call.arguments.get("focus") and not call.caller.agent and isinstance(value, dict)
        is_done = view and view.shown is peer and self._viewers.own(call.caller)
        if view and is_asked and not (is_done or peer.is_visitor):
            await view.visit(peer, target=str(value.get("pane") or value.get("id")).partition(":")[2])

    async def _focus(self, call: RoutedCall, peer: Peer) -> VerbResult:
        if (view := self._hosts.remote_view_for(call.caller)) is None or peer.is_visitor:
            return await self._forward(call, peer)
        try:
            await view.visit(peer, **{name: value for name, value in call.arguments.items() if value})
        except LinkLostError as error:
            raise ZerotuiError(str(error)) from None
        return {"id": view.pane} if call.verb.name == "focus" else None

    async def _copy(self, call: RoutedCall, peer: Peer) -> VerbResult:
        if not self._viewers:
            return await call.here({})  # which says why not
        wanted = call.arguments | {"target": call.arguments.get("target") or ""}
        text = "\n".join((await self._hosts.run(call.caller, peer, "read", **wanted))["lines"]).rstrip("\n")
        self._bus.publish(ClipboardSet(text, by_program=False))
        return {"copied": True, "length": len(text)}

    async def _send(self, call: RoutedCall, peer: Peer) -> VerbResult:
        if call.arguments.get("raw"):
            return await self._forward(call, peer)
        arguments = dict(call.arguments)
        target = arguments.pop("target")
        wait = arguments.pop("wait", False)
        timeout = arguments.pop("timeout", None)
        stays = f"sending to {peer.name}:{target}. It stays queued; see `zerotui queue ls`."
        with self._waiting(call, peer) if wait else nullcontext(), time_limit(timeout, lambda: stays):
            sent = await self._hosts.send(call.caller, peer, target, wait=wait, may_answer=True, **arguments)
            if wait and sent["status"] == "queued":
                name = sent["message"].partition(":")[2]
                request = self._hosts.request(call.caller, "queue-follow", {"name": name})
                sent |= await call_host(peer, request, float("inf"))
        return sent

    # On several of them

    async def _copy_shown(self, call: RoutedCall) -> VerbResult:
        view = self._hosts.remote_view_for(call.caller)
        target = call.arguments.get("target") or (view.pane if view else None)
        if found := self._hosts.split(target or ""):
            return await self._copy(replace(call, arguments=call.arguments | {"target": found[1]}), found[0])
        return await call.here(call.arguments)

    async def _ls(self, call: RoutedCall) -> VerbResult:
        if self._viewers.own(call.caller):  # a UI has them in its state
            return await call.here(call.arguments)
        return [*await call.here(call.arguments), *list_rows.panes(self._hosts)]

    async def _inbox(self, call: RoutedCall) -> VerbResult:
        items = [*await call.here(call.arguments), *list_rows.inbox(self._hosts, call.caller)]
        return sorted(items, key=inbox_order)

    async def _workspaces(self, call: RoutedCall) -> VerbResult:
        return [*await call.here(call.arguments), *list_rows.workspaces(self._hosts)]

    async def _queue(self, call: RoutedCall) -> VerbResult:
        target = call.arguments.get("target") or ""
        there = list_rows.queue(self._hosts, everything=bool(call.arguments.get("everything")))
        if found := self._hosts.split(target):
            return list_rows.for_pane(there, *found)
        return [*await call.here(call.arguments), *([] if target else there)]

    async def _unqueue(self, call: RoutedCall) -> VerbResult:
        messages = {message.id: message for message in self._hosts.outbox.messages}
        ids = list(dict.fromkeys(call.arguments["ids"]))
        local = [name for name in ids if name.lower() not in messages and not self._hosts.split(name)]
        removed = await call.here({"ids": local}) if local else []
        for name in ids:
            if message := messages.get(name.lower()):
                if call.caller.agent not in (None, message.agent):
                    raise RefusedError(
                        "Agents may only take out their own messages. Ask the person you work with."
                    )
                await self._hosts.outbox.withdraw(message)
                removed.append(message.id)
            elif found := self._hosts.split(name):
                gone = await self._forward(replace(call, arguments={"ids": [found[1]]}), found[0])
                removed += [sanitize.qualify(found[0].name, each) for each in gone]
        return removed

    async def _chat(self, call: RoutedCall) -> VerbResult:
        text = call.arguments["text"]
        targets = list(dict.fromkeys(call.arguments["targets"]))
        local = [target for target in targets if not self._hosts.split(target)]
        if local == targets:
            return await call.here(call.arguments)
        self._dock.check_length(text)
        reached: list[str] = []
        failures: list[str] = []

        async def send(peer: Peer, target: str) -> None:
            try:
                await self._hosts.tell(call.caller, peer, target, text)
                names = [f"{peer.name}:{pane['name']}" for pane in peer.panes_called(target)]
                reached.extend(names or [target])
            except ZerotuiError as error:
                failures.append(str(error))

        async with trio.open_nursery() as nursery:
            for found in filter(None, map(self._hosts.split, targets)):
                nursery.start_soon(send, *found)
        if not (reached or local):
            raise ZerotuiError(" ".join(failures))
        if reached:
            await self._dock.say("you", reached, text)
        return failures + (await call.here({"targets": local, "text": text}) if local else [])
