"""These events stay inside the server. Those that clients get are in ``schema.py``."""

from typing import ClassVar

from zerotui.protocol.events import Event


class CalledBack(Event):
    """Someone has used `bot-chat`."""

    public: ClassVar[bool] = False
    pane: str | None  # of an agent, which cannot speak for another
    sender: str
    text: str
