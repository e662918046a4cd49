"""These are the messages between the server and the watch's worker."""

from collections.abc import Sequence
from typing import Literal, Required, TypedDict

from zerotui.features.wearable.protocol import WatchRequest
from zerotui.features.wearable.schema import FoundWatch
from zerotui.runtime.worker_operations import Operation


class ScanRequest(TypedDict):
    """This request looks for watches for that many seconds."""

    seconds: float


class ConnectRequest(ScanRequest):
    """This request looks for one watch, and stays connected to it. It ends only in an error."""

    address: str


class WatchOrder(TypedDict, total=False):
    """An order is posted during a connection, with a number. That number with None drops it."""

    do: Required[Literal["write", "save", "speak"]]
    lines: Sequence[str]  # to write
    question: int  # whose sound to save, or to answer
    path: str  # to save it at
    files: list[str]  # to speak


class WatchNews(TypedDict, total=False):
    """An item of news tells that the watch has connected or said something, or that an order is done."""

    kind: Required[Literal["connected", "said", "done"]]
    packet_size: int
    said: WatchRequest  # JSON makes a list of it
    number: int  # of the order
    problem: str  # with what was said, or with the order. Empty if there is none


SCAN = Operation[ScanRequest, WatchNews, list[FoundWatch]]("scan")
CONNECT = Operation[ConnectRequest, WatchNews, None]("connect")
