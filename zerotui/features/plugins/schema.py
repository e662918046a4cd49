"""These are the results of the plugin verbs."""

from typing import Literal, TypedDict

from zerotui.protocol.calls import Call

PluginGrant = Literal["microphone", "panes", "shells"]
GrantState = Literal["asked", "granted", "denied"] | None
PluginState = Literal["closed", "open", "listening"]


class PluginId(TypedDict):
    """This result names a plugin."""

    id: str


class PluginManifest(PluginId):
    """A manifest names a plugin and its first page."""

    name: str
    entry: str
    version: str
    icon: str
    description: str


class PluginRow(PluginManifest):
    """A row describes an installed plugin."""

    source: str
    folder: str
    origin: str
    state: PluginState
    pages: int
    grants: dict[PluginGrant, GrantState]


class DamagedPluginRow(PluginId):
    """This row stands for a plugin whose record cannot be read."""

    name: str
    state: Literal["damaged"]
    grants: dict[PluginGrant, GrantState]


class InstalledPlugin(PluginRow):
    """This result tells what an installation has done."""

    change: Literal["installed", "updated", "replaced"]


class OpenedPlugin(PluginId):
    """This result gives an open plugin's address, and tells whether a browser has taken it."""

    port: int
    shown: bool
    url: str
    note: str | None


INSTALL_PLUGIN = Call[InstalledPlugin]("plugin install")
UPDATE_PLUGIN = Call[InstalledPlugin]("plugin update")
LIST_PLUGINS = Call[list[PluginRow | DamagedPluginRow]]("plugin ls")
OPEN_PLUGIN = Call[OpenedPlugin]("plugin open")
CLOSE_PLUGIN = Call[None]("plugin close")
GRANT_PLUGIN = Call[None]("plugin grant")
REVOKE_PLUGIN = Call[None]("plugin revoke")
REMOVE_PLUGIN = Call[PluginId]("plugin rm")
