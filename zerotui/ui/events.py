"""This module turns the server's event messages into the ``Event`` classes that their readers ask for."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TypeVar, get_args

from zerotui.protocol.events import Event

E = TypeVar("E", bound=Event)


class Joined(Event):
    """The UI has attached to a server. It tells its own dialogs so."""


def read_event(message: Mapping[str, object], kinds: tuple[type[E], ...]) -> E | None:
    """Return the event in a message, if it is of one of these kinds."""
    for kind in kinds:
        if kind.name_on_wire() == message["event"]:
            with suppress(TypeError):  # a server of another version has left out a field
                return kind.from_data(message)
    return None


def kinds_taken_by(handler: Callable[..., object]) -> tuple[type[Event], ...]:
    """Return the class, or the union's classes, with which a handler annotates its ``event``."""
    annotation = inspect.signature(handler).parameters["event"].annotation
    return get_args(annotation) or (annotation,)
