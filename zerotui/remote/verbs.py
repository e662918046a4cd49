"""These verbs add, list, connect and remove hosts, and serve the UIs of other hosts."""

import json
import shlex
from functools import partial
from typing import Annotated

import trio

from zerotui import __version__
from zerotui.config.setting_types import HostSettings
from zerotui.errors import UsageError, ZerotuiError
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.platform import user_files
from zerotui.platform.deadlines import deadline
from zerotui.remote import schema, ssh
from zerotui.remote.dialer import LOGIN_SECONDS
from zerotui.remote.peer import Peer
from zerotui.remote.schema import HostRow
from zerotui.remote.service import Hosts
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Opt, Progress, Risk, verb
from zerotui.text.strings import table

_SLOW_LINK_SECONDS = deadline("slow_link", 5.0)

Name = Annotated[str, Arg("A host's name.", "NAME", complete="host ls")]


# Only this host's own callers manage its links.
_host_verb = partial(verb, section="Hosts", open_to="nobody")


def _describe(hosts: Hosts, peer: Peer) -> HostRow:
    host = None if peer.is_visitor else hosts.config.settings.hosts.get(peer.name)
    return {
        "name": peer.name,
        "destination": host.destination if host else None,
        "state": peer.state,
        "reason": peer.describe()["reason"],
        "version": peer.version or None,
        "panes": len(peer.survey.panes),
        "queued": sum(message.host == peer.name for message in hosts.outbox.messages),
        "allowed": peer.may_call_us,
        "visitor": peer.is_visitor,
        "note": _note(peer),
    }


def _note(peer: Peer) -> str:
    if peer.is_visitor:
        return "It has logged in here." if peer.state == "up" else "It has left."
    if (reason := peer.describe()["reason"]) or peer.version in ("", __version__):
        return reason
    return f"It has zerotui {peer.version}. `zerotui host install {peer.name}` gives it {__version__}."


def _show_list(hosts: list[HostRow]) -> str:
    if not hosts:
        return "There is no host yet. Add one with `zerotui host add NAME DESTINATION`."
    rows: list[tuple[object, ...]] = [("NAME", "DESTINATION", "STATE", "PANES", "QUEUED", "ALLOWED")]
    for host in hosts:
        state = host["state"], host["panes"], host["queued"], "yes" if host["allowed"] else "no"
        rows.append((host["name"], host["destination"] or "-", *state))
    return "\n".join([table(rows), *(f"{host['name']}: {host['note']}" for host in hosts if host["note"])])


def _show_link(host: HostRow) -> str | None:
    return f"{host['name']} is connected. {host['note']}".strip() if host["state"] == "up" else None


def _not_up(host: HostRow) -> ZerotuiError | None:
    name = host["name"]
    if host["state"] == "up":
        return None
    return ZerotuiError(
        f"{name} is not connected. {host['reason']}\n"
        f"`zerotui host connect {name}` tries again, and `zerotui host rm {name}` forgets it."
    )


def _find_added(hosts: Hosts, name: str) -> tuple[Peer, HostSettings]:
    if (peer := hosts.find(name)).is_visitor:
        raise UsageError(f"{peer.name} has logged in here, so it is that host that manages the link.")
    return peer, hosts.config.settings.hosts[peer.name]


async def _connect(hosts: Hosts, caller: Caller, name: str) -> HostRow:
    hosts.use_login(caller.environment)
    await hosts.apply_settings()
    peer, _ = _find_added(hosts, name)
    with trio.move_on_after(_SLOW_LINK_SECONDS):  # its answer may be on the way just now
        await peer.changed.until(lambda: peer.state != "slow")
    await peer.reach(LOGIN_SECONDS + 5)
    return _describe(hosts, peer)


def _setting_key(name: str) -> str:
    return f"hosts.{json.dumps(name.lower(), ensure_ascii=False)}"


@_host_verb(schema.ADD_HOST, Risk.RUNS, PEOPLE.strict, show=_show_link, shortfall=_not_up)
async def add(
    hosts: Hosts,
    caller: Caller,
    /,
    name: Annotated[str, Arg("What to call it in HOST:TARGET.", "NAME")],
    destination: Annotated[str, Arg("As you give it to ssh, such as me@example.org.", "DESTINATION")],
    options: Annotated[list[str] | None, Arg("Options for ssh, after `--`.", "SSH_OPTION")] = None,
    command: Annotated[str, Opt("What runs zerotui there, if it is not on the PATH.", "COMMAND")] = "",
) -> HostRow:
    """Connect to another machine through your ssh, and keep connected. Adding a name again changes it."""
    await hosts.config.reload()
    before = hosts.config.settings.hosts.get(name.lower())
    # An option such as -p can lead to another machine.
    is_same = before and (before.destination, list(before.ssh)) == (destination, options or [])
    stays_allowed = bool(before and before.allow and is_same)
    optional = {"ssh": shlex.join(options or []), "command": command, "allow": stays_allowed}
    fields = {"destination": destination} | {key: value for key, value in optional.items() if value}
    entries = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in fields.items())
    hosts.environment = caller.environment
    await hosts.config.change(_setting_key(name), f"{{ {', '.join(entries)} }}")
    return await _connect(hosts, caller, name)


@_host_verb(schema.LIST_HOSTS, Risk.READS, EVERYONE.strict, show=_show_list)
async def ls(hosts: Hosts, /) -> list[HostRow]:
    """List the hosts, and why any is not connected."""
    return [_describe(hosts, peer) for peer in hosts.peers.values()]


@_host_verb(schema.CONNECT_HOST, Risk.RUNS, PEOPLE.strict, show=_show_link, shortfall=_not_up)
async def connect(hosts: Hosts, caller: Caller, /, name: Name) -> HostRow:
    """Try a host again now, with this login's ssh-agent."""
    await hosts.config.reload()
    return await _connect(hosts, caller, name)


@_host_verb(schema.ALLOW_HOST, Risk.RUNS, PEOPLE.strict)
async def allow(hosts: Hosts, /, name: Name, revoke: Annotated[bool, Opt("Take it back.")] = False) -> None:
    """Let a host list, read and message the panes here, with an agent's rights."""
    peer, _ = _find_added(hosts, name)
    await hosts.config.change(f"{_setting_key(peer.name)}.allow", None if revoke else "true")
    await hosts.apply_settings()


@_host_verb(schema.INSTALL_ON_HOST, Risk.RUNS, PEOPLE.strict, show=_show_link, shortfall=_not_up)
async def install(hosts: Hosts, caller: Caller, progress: Progress, /, name: Name) -> HostRow:
    """Copy this zerotui to a host, which fetches its libraries with pip. Programs there keep running."""
    from zerotui.remote import installer

    peer, host = _find_added(hosts, name)
    if host.command:
        raise UsageError(f"{peer.name} would not use it. {ssh.how_to_install(peer.name, host)}")
    progress.tell(f"Installing zerotui {__version__} in ~/.local/share/zerotui on {peer.name}…")
    await installer.install(peer.name, host, caller.environment)
    return await _connect(hosts, caller, name)


@_host_verb(schema.REMOVE_HOST, Risk.WRITES, PEOPLE.strict)
async def remove(hosts: Hosts, /, name: Name) -> None:
    """Forget a host. Its programs keep running, and messages that have not reached it go to the inbox."""
    peer, _ = _find_added(hosts, name)
    await hosts.config.change(_setting_key(peer.name), None)
    await hosts.apply_settings()


@verb(schema.COMPLETE_PATH, Risk.READS, PEOPLE, section=None)
async def paths_like(caller: Caller, /, start: Annotated[str, Arg("The start of a path.")]) -> list[str]:
    """Complete a path for a UI on another host. Each is spelled as its start was."""
    return await trio.to_thread.run_sync(user_files.completions, start, caller.folder, abandon_on_cancel=True)


@verb("visit", Risk.WRITES, PEOPLE, section=None)
async def visit(
    mux: Mux,
    viewers: Viewers,
    caller: Caller,
    /,
    target: Annotated[str | None, Arg("A pane.")] = None,
    workspace: Annotated[str | None, Arg("Or a workspace.")] = None,
) -> None:
    """Start showing this host in a UI of another."""
    if viewer := viewers.own(caller):
        if target:
            pane = mux.tree.find(target)
            viewers.focus(caller, mux.tree.tab_of(pane).workspace, pane)
        elif workspace:
            viewers.focus(caller, mux.tree.find_workspace(workspace, caller.path(workspace)), None)
        viewers.unpark(viewer)
