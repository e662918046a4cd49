"""This module holds the settings as the UI knows them."""

from typing import cast

from zerotui import __version__
from zerotui.config.keymap import Keymap
from zerotui.protocol.client import GreetedConnection
from zerotui.protocol.wire import SettingsMessage


def settings_of(greeted: GreetedConnection) -> SettingsMessage:
    return cast(SettingsMessage, greeted.settings)


class Preferences:
    """The preferences are the settings that the server last sent, and the key map that they give."""

    def __init__(self, message: SettingsMessage) -> None:
        self.settings = message["settings"]
        self.problems = message["problems"]
        self.palette_verbs = message["palette"]
        self.server_version = message.get("version", __version__)
        self.keymap = Keymap(self.settings["prefix"], self.settings["keys"], self.settings["direct_keys"])
