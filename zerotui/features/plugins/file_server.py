"""This module serves a plugin's files, and gives each of its pages the bridge. It is for the worker."""

import mimetypes
import re
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response

from zerotui.features.plugins import staging_folder
from zerotui.pages.loopback_site import redirect
from zerotui.platform.user_files import encoding_of

_BRIDGE = "common/zero-bridge.js"
_HEADERS = {"Content-Security-Policy": "frame-ancestors 'self'", "Cross-Origin-Opener-Policy": "same-origin"}
# Python's own table, since a system's may be wrong about scripts.
_TYPES = mimetypes.MimeTypes().types_map[True] | {
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".ogg": "audio/ogg",
    ".webp": "image/webp",
    ".woff2": "font/woff2",
}
_PROLOGUE = re.compile(rb"(?is)(?:\s|<!--.*?-->|<\?.*?>)*+(?:<!doctype[^>]*>)?")
# The names by which AgentZero serves the bridge and the plugins.
_AGENTZERO_HOSTS = re.compile(rb"https://(?:zero|plugin)\.local/")


def respond(folder: Path, plugin_id: str, request: Request) -> Response:
    """Serve the plugin at ``/TOKEN/ID/`` and the bridge beside it, as AgentZero lays them out."""
    root, path = request.scope["root_path"], request.path_params["path"]
    if path == _BRIDGE:
        return FileResponse(Path(__file__).with_name("zero-bridge.js"), media_type=_TYPES[".js"])
    if not path.startswith(f"{plugin_id}/"):
        return redirect(request, f"{root}/{plugin_id}/{'' if path == plugin_id else path}")
    path = path.removeprefix(plugin_id)
    file = staging_folder.find(folder, f"{path}index.html" if path.endswith("/") else path)
    if file and file.is_dir() and not path.endswith("/"):
        return redirect(request, f"{root}/{plugin_id}{path}/")
    if not (file and file.is_file()):
        return PlainTextResponse("The plugin has no such file.", 404)
    kind = _TYPES.get(file.suffix.lower(), "application/octet-stream")
    if kind == "text/html":
        return _with_bridge(file.read_bytes(), root)
    return FileResponse(file, headers=_HEADERS, media_type=kind)


def _with_bridge(page: bytes, root: str) -> Response:
    mark, encoding = encoding_of(page)
    if mark:
        page = page[len(mark) :].decode(encoding, "replace").encode()
    page = _AGENTZERO_HOSTS.sub(f"{root}/".encode(), page)
    start = found.end() if (found := _PROLOGUE.match(page)) else 0  # before a doctype, it would bring quirks
    script = f'<script src="{root}/{_BRIDGE}"></script>'.encode()
    is_utf_8 = page.decode(errors="replace").encode() == page  # any other page names its own encoding
    headers = _HEADERS | {"Content-Type": "text/html; charset=utf-8" if is_utf_8 else "text/html"}
    return Response(page[:start] + script + page[start:], headers=headers)
