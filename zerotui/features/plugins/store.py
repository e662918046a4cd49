"""These blocking calls keep installed plugins on disk, with the port that gives each its origin.

``ID/files`` is what was installed and ``ID/plugin.json`` is its record, so one rename changes both.
"""

import json
import secrets
import shutil
import socket
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from zerotui.errors import RefusedError, UsageError, ZerotuiError
from zerotui.features.plugins.manifest import is_id
from zerotui.features.plugins.schema import PluginManifest
from zerotui.platform import user_files
from zerotui.text.strings import suggestion

FILES = "files"
_RECORD, _ORIGINS = "plugin.json", "origins.json"
_STAGED, _OUTGOING = ".staged-", ".outgoing-"
_PORTS = range(20_000, 32_768)  # below those that systems hand out


@dataclass(frozen=True)
class Plugin:
    """A plugin is a manifest, with where it came from and the port that it is served on."""

    manifest: PluginManifest
    source: str
    port: int
    key: str  # of this installation, to which grants belong

    @property
    def id(self) -> str:
        return self.manifest["id"]


class PluginStore:
    """The plugin store is the folder of installed plugins."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def files_of(self, plugin: Plugin) -> Path:
        return self._folder / plugin.id / FILES

    def recover(self) -> None:
        """Take back what a crash left half done."""
        for outgoing in self._folder.glob(f"{_OUTGOING}*"):
            if not (place := self._folder / outgoing.name.removeprefix(_OUTGOING)).exists():
                outgoing.rename(place)
        for leftover in (*self._folder.glob(f"{_STAGED}*"), *self._folder.glob(f"{_OUTGOING}*")):
            self.discard(leftover)

    def ids(self) -> list[str]:
        return sorted(each.name for each in self._folder.glob("*") if is_id(each.name) and each.is_dir())

    def known(self, name: str) -> str:
        """Return the id of the plugin that has this id, or else alone has this name, in any case."""
        if name.lower() in (ids := self.ids()):
            return name.lower()
        whole = filter(None, map(self.get_if_whole, ids))
        named = [each.id for each in whole if each.manifest["name"].lower() == name.lower()]
        if len(named) != 1:
            remedy = suggestion(name, named or ids) or "See `zerotui plugin ls`."
            raise UsageError(f"No plugin has the id {name!r}. {remedy}")
        return named[0]

    def get(self, name: str) -> Plugin:
        plugin_id = self.known(name)
        if (plugin := self.get_if_whole(plugin_id)) is None:
            raise ZerotuiError(f"The record of {plugin_id} is damaged. Install it again.")
        return plugin

    def get_if_whole(self, plugin_id: str) -> Plugin | None:
        try:
            record = json.loads((self._folder / plugin_id / _RECORD).read_bytes())
            record["manifest"] = record["manifest"] | {"id": plugin_id}
            return Plugin(**record) if set(record["manifest"]) == PluginManifest.__required_keys__ else None
        except (OSError, ValueError, TypeError, KeyError):
            return None

    # Installing and removing

    def new_draft(self) -> Path:
        draft = self._folder / f"{_STAGED}{secrets.token_hex(4)}"
        draft.mkdir(parents=True)
        return draft

    def discard(self, draft: Path) -> None:
        shutil.rmtree(draft, ignore_errors=True)

    def put(
        self, draft: Path, manifest: PluginManifest, source: str, *, replaces: bool, keeps_data: bool
    ) -> Plugin:
        """Move a draft, which has its files already, into place."""
        old = self.get_if_whole(manifest["id"])
        if old and old.source == source:
            plugin = replace(old, manifest=manifest)
        elif old and not (replaces or keeps_data):
            raise RefusedError(
                f"{old.id} is installed from {old.source}. Add --replace, and also --keep-data if this is "
                "the same plugin and may have what that one saved."
            )
        else:
            port = self._port_for(manifest["id"], source, old.port if old and keeps_data else None)
            plugin = Plugin(manifest, source, port, secrets.token_hex(4))
        _write(draft / _RECORD, asdict(plugin))
        place, outgoing = self._folder / plugin.id, self._folder / f"{_OUTGOING}{plugin.id}"
        if place.exists():
            place.rename(outgoing)
        try:
            draft.rename(place)
        except OSError:
            with suppress(FileNotFoundError):
                outgoing.rename(place)
            raise
        self.discard(outgoing)
        return plugin

    def remove(self, plugin_id: str) -> None:
        draft = self.new_draft()
        (self._folder / plugin_id).rename(draft / plugin_id)
        self.discard(draft)

    # Origins

    def move(self, plugin: Plugin) -> Plugin:
        """Move a plugin to a port that no plugin has had."""
        moved = replace(plugin, port=self._port_for(plugin.id, plugin.source, _unused_port(self._origins())))
        _write(self._folder / plugin.id / _RECORD, asdict(moved))
        return moved

    def _origins(self) -> list[tuple[int, str, str]]:
        """Return each port ever given, with an id and a source. The browser may still have its data."""
        if not (path := self._folder / _ORIGINS).exists():
            return []
        try:
            return [(int(port), name, source) for port, name, source in json.loads(path.read_bytes())]
        except (ValueError, TypeError):
            raise ZerotuiError(f"{path} is damaged. Delete it: installed plugins keep their data.") from None

    def _port_for(self, plugin_id: str, source: str, chosen: int | None) -> int:
        origins = self._origins()
        owners = {port: (name, place) for port, name, place in origins}  # the latest of each
        own = [port for port, _, _ in origins if owners[port] == (plugin_id, source)]
        if chosen is None and own:
            return own[-1]
        port = chosen or _unused_port(origins)
        _write(self._folder / _ORIGINS, [*origins, (port, plugin_id, source)])
        return port


def _write(path: Path, document: object) -> None:
    user_files.replace_file(path, json.dumps(document, indent=2).encode())


def _unused_port(origins: list[tuple[int, str, str]]) -> int:
    """Pick a free port at random, since other homes and other programs use the same browser."""
    ports = list(set(_PORTS) - {port for port, _, _ in origins})
    for port in secrets.SystemRandom().sample(ports, min(len(ports), 100)):
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
            return port
    raise ZerotuiError(
        "No port on 127.0.0.1 is free for the plugin. Check that the loopback interface is up."
    )
