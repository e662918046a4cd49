"""``zerotui memory dashboard``. It runs in the calling process, and reads memory through a few verbs."""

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

from zerotui.core import client
from zerotui.core.errors import ZerotuiError
from zerotui.pages import browser
from zerotui.pages.site import Site

_PORT = 8790
# All that the page can call: verbs that only read, their fixed arguments, and the one that the page gives.
_VIEWS: dict[str, tuple[str, dict[str, Any], str | None]] = {
    "overview": ("memory doctor", {}, None),
    "reviews": ("memory review list", {}, None),
    "cycles": ("pdsa status", {"everything": True}, None),
    "memories": ("memory ls", {"everything": True, "limit": 2000}, None),
    "memory": ("memory show", {}, "memory"),
    "turns": ("memory turns", {"limit": 300}, None),
    "conversations": ("assistant session ls", {"everywhere": True}, None),
    "conversation": ("assistant session show", {}, "session"),
    "graph": ("memory-graph", {}, None),
    "cypher": ("memory cypher", {}, "text"),
}


def _page(request: Request) -> Response:
    """Only its own script and style are allowed, so stored text could not run even as markup."""
    page, allowed = Path(__file__).with_name("page.html").read_text("utf-8"), []
    for tag, name in (("style", "page.css"), ("script", "page.js")):
        text = Path(__file__).with_name(name).read_text("utf-8")
        page = page.replace(f"<{tag}></{tag}>", f"<{tag}>{text}</{tag}>")
        allowed.append(
            f"{tag}-src 'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
        )
    rest = "default-src 'none'; connect-src 'self'; img-src data:"
    rest += "; frame-ancestors 'none'; form-action 'none'; base-uri 'none'"
    return HTMLResponse(page, headers={"Content-Security-Policy": "; ".join([*allowed, rest])})


def _view(request: Request) -> Response:
    if (name := request.path_params["name"]) not in _VIEWS:
        return Response(status_code=404)
    verb, fixed, own = _VIEWS[name]
    try:
        if (connection := client.connect()) is None:  # a page that was left open must not start one
            raise ZerotuiError("The server is not running. Run `zerotui server start`.")
        status, body = (
            200,
            client.call(
                connection, verb, **fixed, **({own: request.query_params.get("q", "")} if own else {})
            ),
        )
    except ZerotuiError as error:
        status, body = 400, {"error": str(error)}
    return Response(json.dumps(body), status, media_type="application/json")


def _show(site: Site) -> None:
    if not browser.show(site.url, os.environ):
        print(browser.advice(site.port, os.environ), file=sys.stderr, flush=True)


def serve(options: dict[str, Any], *, as_json: bool) -> int:
    app = Starlette(routes=[Route("/", _page), Route("/api/{name}", _view)])
    site = Site(app, [_PORT, 0] if options["port"] is None else [options["port"]])
    print(json.dumps({"url": site.url}) if as_json else site.url, flush=True)
    print("Anyone with this address can read your memory. Ctrl+C stops it.", file=sys.stderr, flush=True)
    if options["open"]:
        threading.Thread(target=_show, args=(site,), daemon=True).start()
    site.serve()
    return 0
