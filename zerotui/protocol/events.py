"""An event is a frozen dataclass that the server publishes, and that clients get as a JSON object."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, ClassVar, Self


@dataclass(frozen=True)
class Event:
    """An event tells that something has happened. On the wire it has its class's name, in kebab case."""

    public: ClassVar[bool] = True  # whether `zerotui events` shows it

    @classmethod
    def name_on_wire(cls) -> str:
        return re.sub(r"(?<=.)(?=[A-Z])", "-", cls.__name__).lower()

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        """Keys that this version does not know are passed over."""
        return cls(**{each.name: data[each.name] for each in fields(cls) if each.name in data})

    def as_data(self) -> dict[str, Any]:
        return {"event": self.name_on_wire(), **asdict(self)}
