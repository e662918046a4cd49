"""This module holds the settings as the UI knows them."""

from typing import Any

from zerotui.config.keymap import Keymap
from zerotui.protocol.wire import Message


class Preferences:
    """The preferences are the settings that the server last sent, and the key map that they give."""

    def __init__(self, message: Message) -> None:
        self.take(message)

    def take(self, message: Message) -> None:
        self.settings: dict[str, Any] = message["settings"]
        self.problems: list[str] = message["problems"]
        self.palette_verbs: list[dict[str, str]] = message["palette"]
        self.keymap = Keymap(self.settings["prefix"], self.settings["keys"], self.settings["direct_keys"])
