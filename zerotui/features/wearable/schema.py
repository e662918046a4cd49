"""These are the results of the watch's verbs."""

from typing import NotRequired, TypedDict


class WatchChoice(TypedDict):
    """This result gives the address of the chosen watch, if there is one."""

    device: str | None


class WatchStatus(WatchChoice):
    """The status tells whether the chosen watch is connected, and what last went wrong."""

    state: str
    problem: str | None
    name: str | None
    firmware: str | None
    packet_bytes: int | None
    worker_pid: int | None
    chat_problem: str | None
    cannot_hear: str | None
    cannot_speak: str | None


class FoundWatch(TypedDict):
    """A found watch is one that is in range."""

    address: str
    name: str
    rssi: int | None  # None for the one that is connected
    chosen: NotRequired[bool]  # the server adds it
