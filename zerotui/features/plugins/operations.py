"""These are the messages between the server and a plugin's worker."""

from typing import TypedDict

from zerotui.runtime.worker_operations import Operation


class ServePluginRequest(TypedDict):
    """This request serves a plugin's folder, until None is posted to the worker."""

    folder: str
    id: str
    port: int


class PageCall(TypedDict):
    """A page call is one use of ``window.zero``."""

    id: int
    op: str
    args: dict[str, object]


class PluginNews(TypedDict, total=False):
    """An item of news has one of the first three keys, or else the last two. Pages are known by number."""

    url: str  # it is now served there
    came: int
    left: int
    page: int
    call: PageCall


SERVE = Operation[ServePluginRequest, PluginNews, None]("serve")
