"""These helpers read the dock's chat as a UI would get it."""

from tests.support.home import Home
from tests.support.waiting import until


def lines(home: Home) -> list[tuple[str, str]]:
    with home.connect() as raw:
        events = raw.call("dock-backlog")["value"]
    return [(each["sender"], each["text"]) for each in events if each["event"] == "chat-message"]


def shows(home: Home, sender: str, text: str) -> None:
    until(lambda: any(who == sender and text in said for who, said in lines(home)), lambda: lines(home))


def falls_idle(home: Home) -> None:
    until(lambda: home.json("assistant", "status")["phase"] == "idle")
