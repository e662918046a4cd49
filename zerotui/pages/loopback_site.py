"""This serves a page to this user's browser, and to nothing else."""

import contextlib
import hmac
import os
import secrets
import socket
from collections.abc import Sequence
from urllib.parse import quote

import uvicorn
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from zerotui.errors import ZerotuiError
from zerotui.pages import connection_owner

MAX_MESSAGE = 8 << 20  # on a WebSocket
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "strict-origin-when-cross-origin",  # the rest of the address has the token
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class LoopbackSite:
    """A site serves a web app on loopback, behind a token that lasts for one run.

    The token is no cookie, since every port would get one.

    With ``is_folder``, the token is the first part of each path, so that the links between files carry it.
    ``remedy`` ends the error that is raised if it can listen on none of the ports.
    """

    def __init__(
        self, app: ASGIApp, ports: Sequence[int], *, is_folder: bool = False, remedy: str = "Choose another."
    ) -> None:
        self._app = app
        self._is_folder = is_folder
        self._socket = _listen(ports, remedy)
        options = uvicorn.Config(
            self,
            interface="asgi3",
            lifespan="off",
            ws="auto" if is_folder else "none",
            ws_max_size=MAX_MESSAGE,
            ws_per_message_deflate=False,
            log_level="critical",
            proxy_headers=False,
            timeout_graceful_shutdown=1,
        )
        self._server = uvicorn.Server(options)
        self._token = secrets.token_urlsafe(24)
        self.port = port = self._socket.getsockname()[1]
        self._addresses = f"127.0.0.1:{port}", f"localhost:{port}"
        path = f"{self._token}/" if is_folder else f"?token={self._token}"
        self.url = f"http://{self._addresses[0]}/{path}"

    def _is_token(self, given: str) -> bool:
        return hmac.compare_digest(given.encode(errors="replace"), self._token.encode())

    def _responder(self, request: HTTPConnection) -> ASGIApp | str:
        """Return the app that answers the request, or else the objection to it."""
        # Other users can read the token in the browser's command line.
        if request.client and connection_owner.may_be_another_user(self.port, request.client.port):
            return "This page answers only the user who opened it."
        # A name of someone else's can be made to resolve to this machine.
        if (host := request.headers.get("host")) not in self._addresses:
            return "This page answers only at 127.0.0.1 and localhost."
        is_page = request.scope["type"] == "http"
        origin = f"http://{host}"
        path = request.scope["path"]
        if request.headers.get("origin", origin if is_page else "") != origin:
            return "Another page cannot use this one."
        if not self._is_folder:
            if self._is_token(request.headers.get("x-token") or request.query_params.get("token", "")):
                return self._app
        elif self._is_token(_first_part(path, "/")):
            request.scope["root_path"] = f"/{self._token}"
            return self._app
        elif is_page and self._is_token(_first_part(request.headers.get("referer", ""), f"{origin}/")):
            # One of its own pages has a link that starts with a slash.
            return redirect(request, f"/{self._token}{path}")
        return "Open the whole address that zerotui printed. Its token lasts for one run."

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        responder = self._responder(HTTPConnection(scope))
        if not isinstance(responder, str):
            await responder(scope, receive, with_headers)
        elif scope["type"] == "http":
            await PlainTextResponse(responder, 403)(scope, receive, with_headers)
        else:
            await send({"type": "websocket.close"})  # before the handshake, which makes it a 403

    def serve(self) -> None:
        """Serve until a signal, or :meth:`stop`."""
        with self._socket, contextlib.suppress(KeyboardInterrupt):
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def redirect(request: HTTPConnection, path: str) -> RedirectResponse:
    """Send a request to another path, with the same query."""
    query = request.scope["query_string"].decode("latin-1")
    return RedirectResponse(f"{quote(path)}?{query}" if query else quote(path))


def _first_part(text: str, after: str) -> str:
    return text.removeprefix(after).partition("/")[0] if text.startswith(after) else ""


def _listen(ports: Sequence[int], remedy: str) -> socket.socket:
    first, *others = ports
    try:
        return socket.create_server(("127.0.0.1", first))
    except OSError as error:
        if others:
            return _listen(others, remedy)
        cause = os.strerror(error.errno or 0)
        raise ZerotuiError(f"Cannot listen on port {first}: {cause}. {remedy}") from None
