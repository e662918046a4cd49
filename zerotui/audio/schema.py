"""These results and events are shared by voice and music."""

from typing import TypedDict

from zerotui.protocol.events import LocalUiEvent


class AudioFailed(LocalUiEvent):
    """A device or an engine has failed, with no caller there to get the error."""

    message: str


class AudioDevice(TypedDict):
    """An audio device is a microphone or a speaker."""

    kind: str
    name: str
    default: bool


class DeviceNote(TypedDict):
    """A device note is what a person should know about the device that was just opened."""

    note: str | None
