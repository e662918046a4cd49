"""This serves ``zerotui memory dashboard`` from the calling process, through a few verbs that read."""

import base64
import hashlib
import json
import os
import sys
import threading
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from zerotui.errors import ZerotuiError
from zerotui.features.memory import schema
from zerotui.pages import browser
from zerotui.pages.loopback_site import LoopbackSite
from zerotui.protocol import client
from zerotui.protocol.calls import Call

_PORT = 8790
# All that the page can call: verbs that only read, their fixed arguments, and the one that the page gives.
_VIEWS: dict[str, tuple[Call[Any], dict[str, object], str | None]] = {
    "overview": (schema.CHECK_MEMORY, {}, None),
    "reviews": (schema.LIST_REVIEWS, {}, None),
    "cycles": (schema.LIST_CYCLES, {"everything": True}, None),
    "memories": (schema.LIST_MEMORIES, {"everything": True, "limit": 2000}, None),
    "memory": (schema.SHOW_MEMORY, {}, "memory"),
    "turns": (schema.LIST_TURNS, {"limit": 300}, None),
    # The assistant needs memory, so its own calls cannot be imported here.
    "conversations": (Call[object]("assistant session ls"), {"everywhere": True}, None),
    "conversation": (Call[object]("assistant session show"), {}, "session"),
    "graph": (schema.DRAW_GRAPH, {}, None),
    "cypher": (schema.QUERY_GRAPH, {}, "text"),
}


def _page(request: Request) -> Response:
    """Return the page. Only its own script and style are allowed, so stored text could never run."""
    page = Path(__file__).with_name("page.html").read_text("utf-8")
    allowed = []
    for tag, name in (("style", "page.css"), ("script", "page.js")):
        text = Path(__file__).with_name(name).read_text("utf-8")
        page = page.replace(f"<{tag}></{tag}>", f"<{tag}>{text}</{tag}>")
        digest = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
        allowed.append(f"{tag}-src 'sha256-{digest}'")
    rest = "default-src 'none'; connect-src 'self'; img-src data:"
    rest += "; frame-ancestors 'none'; form-action 'none'; base-uri 'none'"
    return HTMLResponse(page, headers={"Content-Security-Policy": "; ".join([*allowed, rest])})


def _view(request: Request) -> Response:
    if (name := request.path_params["name"]) not in _VIEWS:
        return Response(status_code=404)
    verb, arguments, own = _VIEWS[name]
    if own:
        arguments = arguments | {own: request.query_params.get("q", "")}
    try:
        if (connection := client.connect()) is None:  # a page that was left open must not start one
            raise ZerotuiError("The server is not running. Run `zerotui server start`.")
        body = client.call(connection, verb, **arguments)
    except ZerotuiError as error:
        return Response(json.dumps({"error": str(error)}), 400, media_type="application/json")
    return Response(json.dumps(body), media_type="application/json")


def _show(site: LoopbackSite) -> None:
    if not browser.show(site.url, os.environ):
        print(browser.advice(site.port, os.environ), file=sys.stderr, flush=True)


def serve(options: schema.DashboardOptions, *, as_json: bool) -> int:
    app = Starlette(routes=[Route("/", _page), Route("/api/{name}", _view)])
    site = LoopbackSite(app, [_PORT, 0] if options["port"] is None else [options["port"]])
    print(json.dumps({"url": site.url}) if as_json else site.url, flush=True)
    print("Anyone with this address can read your memory. Ctrl+C stops it.", file=sys.stderr, flush=True)
    if options["open"]:
        threading.Thread(target=_show, args=(site,), daemon=True).start()
    site.serve()
    return 0
