"""An event is a frozen dataclass that the server publishes, and that clients get as a JSON object."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, ClassVar, Self, dataclass_transform


@dataclass_transform(frozen_default=True)
@dataclass(frozen=True)
class Event:
    """An event tells that something has happened. On the wire it has its class's name, in kebab case.

    Each subclass is made a frozen dataclass.
    """

    public: ClassVar[bool] = True  # whether `zerotui events` shows it
    from_hosts: ClassVar[bool] = False  # whether a UI also gets those of other hosts

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)

    @classmethod
    def name_on_wire(cls) -> str:
        return re.sub(r"(?<=.)(?=[A-Z])", "-", cls.__name__).lower()

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        """Make an event from its form on the wire. Keys that this version does not know are passed over."""
        return cls(**{each.name: data[each.name] for each in fields(cls) if each.name in data})

    def as_data(self) -> dict[str, Any]:
        return {"event": self.name_on_wire(), **asdict(self)}


class UiEvent(Event):
    """Every attached UI is sent each of these, from this host and from others."""

    from_hosts = True


class LocalUiEvent(UiEvent):
    """This kind of event is shown only by the UIs of its own host."""

    from_hosts = False


class LiveEvent(Event):
    """UIs are sent these, which come many times a second. Each outdates the last, so some may be dropped."""


class StateEvent(LiveEvent):
    """This live event is a lasting state, and its fields' defaults are the state at rest.

    A UI gets the latest as it attaches, and after any was dropped.
    """
