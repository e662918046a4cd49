"""Other hosts add these rows to the lists here. They come from surveys, so no list waits for a host."""

from collections.abc import Iterator

from zerotui.mux.schema import WorkspaceRow
from zerotui.remote.peer import Peer
from zerotui.remote.sanitize import SurveyRow
from zerotui.remote.service import Hosts
from zerotui.runtime.callers import Caller


def panes(hosts: Hosts) -> list[SurveyRow]:
    return [pane | {"reachable": bool(p.link)} for p in hosts.peers.values() for pane in p.survey.panes]


def inbox(hosts: Hosts, caller: Caller) -> list[SurveyRow]:
    return [
        {**item, "state": item["kind"]}
        for peer in hosts.added()
        for item in peer.survey.inbox
        if peer.link and not (caller.agent and item["kind"] == "memory")
    ]


def workspaces(hosts: Hosts) -> Iterator[WorkspaceRow]:
    for peer in hosts.added():
        for each in peer.survey.workspaces:
            count = sum(len(tab["panes"]) for tab in each["tabs"])
            yield WorkspaceRow(name=each["name"], folder=each["folder"], tabs=len(each["tabs"]), panes=count)


def queue(hosts: Hosts, *, everything: bool) -> list[SurveyRow]:
    arrived = (each for peer in hosts.added() for each in peer.survey.queue)
    messages = (*arrived, *hosts.outbox.listing())
    return [message for message in messages if everything or message["status"] in ("queued", "sending")]


def for_pane(messages: list[SurveyRow], peer: Peer, target: str) -> list[SurveyRow]:
    """Keep the messages for one pane.

    Until a host has been seen, its panes are known only as the messages name them.
    """
    wanted = (peer.pane(target)["id"] if peer.has_survey else f"{peer.name}:{target}").casefold()
    keys = ("pane",) if peer.has_survey else ("pane", "name")
    return [each for each in messages if any(each[key].casefold() == wanted for key in keys)]
