"""Several widgets post these messages, and the app acts on them."""

from dataclasses import dataclass

from textual.message import Message


@dataclass
class TargetChosen(Message):
    """The person wants to see a pane or a workspace, by id, or ``HOST:``. An empty one means the panes."""

    target: str


@dataclass
class ActionChosen(Message):
    """The person has clicked on something that runs an action of the key map."""

    action: str
    arguments: tuple[object, ...] = ()
