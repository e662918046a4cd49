"""Adding, listing and removing hosts."""

import json
import shlex
from typing import Annotated, Any

import trio

from zerotui import __version__
from zerotui.core import userfiles
from zerotui.core.callers import Caller
from zerotui.core.errors import UsageError, ZerotuiError
from zerotui.core.option_types import Host
from zerotui.core.settings import Config
from zerotui.core.text import table
from zerotui.core.verbs import EVERYONE, PEOPLE, Arg, Opt, Progress, Risk, verb
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.remote import ssh
from zerotui.remote.dialling import LOGIN_SECONDS
from zerotui.remote.peer import Peer
from zerotui.remote.service import Hosts

SECTION = "Hosts"

Name = Annotated[str, Arg("A host's name.", "NAME", complete="host ls")]


def _describe(hosts: Hosts, config: Config, peer: Peer) -> dict[str, Any]:
    host = None if peer.is_visitor else config.settings.hosts.get(peer.name)
    described = {
        "name": peer.name,
        "destination": host.destination if host else None,
        "state": peer.state,
        "reason": peer.describe()["reason"],
        "version": peer.version or None,
        "panes": len(peer.survey.panes),
        "queued": sum(letter.host == peer.name for letter in hosts.outbox.letters),
        "allowed": peer.may_call_us,
        "visitor": peer.is_visitor,
    }
    return described | {"note": _note(described)}


def _note(host: dict[str, Any]) -> str:
    if host["visitor"]:
        return "It has logged in here." if host["state"] == "up" else "It has left."
    if host["reason"] or host["version"] in (None, __version__):
        return str(host["reason"])
    return f"It has zerotui {host['version']}. `zerotui host install {host['name']}` gives it {__version__}."


def _show_list(hosts: list[dict[str, Any]]) -> str:
    rows = [
        (
            h["name"],
            h["destination"] or "-",
            h["state"],
            h["panes"],
            h["queued"],
            "yes" if h["allowed"] else "no",
        )
        for h in hosts
    ]
    notes = [f"{host['name']}: {host['note']}" for host in hosts if host["note"]]
    if not rows:
        return "There is no host yet. Add one with `zerotui host add NAME DESTINATION`."
    return "\n".join([table([("NAME", "DESTINATION", "STATE", "PANES", "QUEUED", "ALLOWED"), *rows]), *notes])


def _show_link(host: dict[str, Any]) -> str | None:
    return f"{host['name']} is connected. {host['note']}".strip() if host["state"] == "up" else None


def _not_up(host: dict[str, Any]) -> ZerotuiError | None:
    name = host["name"]
    if host["state"] == "up":
        return None
    return ZerotuiError(
        f"{name} is not connected. {host['reason']}\n"
        f"`zerotui host connect {name}` tries again, and `zerotui host rm {name}` forgets it."
    )


def _added(hosts: Hosts, config: Config, name: str) -> tuple[Peer, Host]:
    if (peer := hosts.find(name)).is_visitor:
        raise UsageError(f"{peer.name} has logged in here, so it is that host that manages the link.")
    return peer, config.settings.hosts[peer.name]


async def _connect(hosts: Hosts, config: Config, mux: Mux, caller: Caller, name: str) -> dict[str, Any]:
    hosts.environment = caller.environment
    mux.ssh_agent.follow(caller.environment)
    await hosts.apply_settings()
    peer, _ = _added(hosts, config, name)
    await peer.reach(LOGIN_SECONDS + 5)
    return _describe(hosts, config, peer)


def _entry(name: str) -> str:
    return f"hosts.{json.dumps(name.lower(), ensure_ascii=False)}"


@verb("host add", Risk.RUNS, PEOPLE, section=SECTION, show=_show_link, shortfall=_not_up)
async def add(
    hosts: Hosts,
    config: Config,
    mux: Mux,
    caller: Caller,
    /,
    name: Annotated[str, Arg("What to call it in HOST:TARGET.", "NAME")],
    destination: Annotated[str, Arg("As you give it to ssh, such as me@example.org.", "DESTINATION")],
    options: Annotated[list[str] | None, Arg("Options for ssh, after `--`.", "SSH_OPTION")] = None,
    command: Annotated[str, Opt("What runs zerotui there, if it is not on the PATH.", "COMMAND")] = "",
) -> dict[str, Any]:
    """Connect to another machine through your ssh, and keep connected. Adding a name again changes it."""
    await config.reload()
    before = config.settings.hosts.get(name.lower())
    # An option such as -p can lead to another machine.
    is_same = before and (before.destination, list(before.ssh)) == (destination, options or [])
    stays_allowed = bool(before and before.allow and is_same)
    fields = {
        "destination": destination,
        "ssh": shlex.join(options or []),
        "command": command,
        "allow": stays_allowed,
    }
    entries = (
        f"{key} = {json.dumps(value, ensure_ascii=False)}"
        for key, value in fields.items()
        if value or key == "destination"
    )
    hosts.environment = caller.environment
    await config.change(_entry(name), f"{{ {', '.join(entries)} }}")
    return await _connect(hosts, config, mux, caller, name)


@verb("host ls", Risk.READS, EVERYONE, section=SECTION, show=_show_list)
async def ls(hosts: Hosts, config: Config, /) -> list[dict[str, Any]]:
    """List the hosts, and why any is not connected."""
    return [_describe(hosts, config, peer) for peer in hosts.peers.values()]


@verb("host connect", Risk.RUNS, PEOPLE, section=SECTION, show=_show_link, shortfall=_not_up)
async def connect(hosts: Hosts, config: Config, mux: Mux, caller: Caller, /, name: Name) -> dict[str, Any]:
    """Try a host again now, with this login's ssh-agent."""
    await config.reload()
    return await _connect(hosts, config, mux, caller, name)


@verb("host allow", Risk.RUNS, PEOPLE, section=SECTION)
async def allow(
    hosts: Hosts, config: Config, /, name: Name, revoke: Annotated[bool, Opt("Take it back.")] = False
) -> None:
    """Let a host list, read and message the panes here, with an agent's rights."""
    peer, _ = _added(hosts, config, name)
    await config.change(f"{_entry(peer.name)}.allow", None if revoke else "true")
    await hosts.apply_settings()


@verb("host install", Risk.RUNS, PEOPLE, section=SECTION, show=_show_link, shortfall=_not_up)
async def install(
    hosts: Hosts, config: Config, mux: Mux, caller: Caller, progress: Progress, /, name: Name
) -> dict[str, Any]:
    """Copy this zerotui to a host, which fetches its libraries with pip. Programs there keep running."""
    from zerotui.remote import installing

    peer, host = _added(hosts, config, name)
    if host.command:
        raise UsageError(f"{peer.name} would not use it. {ssh.how_to_install(peer.name, host)}")
    progress.tell(f"Installing zerotui {__version__} in ~/.local/share/zerotui on {peer.name}…")
    await installing.install(peer.name, host, caller.environment)
    return await _connect(hosts, config, mux, caller, name)


@verb("host rm", Risk.WRITES, PEOPLE, section=SECTION)
async def remove(hosts: Hosts, config: Config, /, name: Name) -> None:
    """Forget a host. Its programs keep running, and messages that have not reached it go to the inbox."""
    peer, _ = _added(hosts, config, name)
    await config.change(_entry(peer.name), None)
    await hosts.apply_settings()


@verb("paths-like", Risk.READS, PEOPLE, section=None)
async def paths_like(caller: Caller, /, start: Annotated[str, Arg("The start of a path.")]) -> list[str]:
    """Complete a path for a UI on another host. Each is spelled as its start was."""
    return await trio.to_thread.run_sync(userfiles.completions, start, caller.folder, abandon_on_cancel=True)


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
