"""This is the HTTP client for endpoints and downloads.

It is slow to import, so the server does that in a thread.
"""

import json
import re
import ssl
from collections.abc import Mapping
from contextlib import aclosing
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx2
import trio

from zerotui import __version__
from zerotui.errors import ZerotuiError
from zerotui.text.strings import one_line

MAX_BODY = 2 << 20
_CONNECT_SECONDS, _FETCH_SECONDS = 15, 30
_is_loopback = re.compile(r"localhost|127\.[\d.]+|::1").fullmatch


@cache
def _certificates() -> ssl.SSLContext:
    """Read the certificates once. It takes a tenth of a second, which each step of a turn would pay."""
    return httpx2.create_ssl_context()


def client(url: str, read_seconds: float) -> httpx2.AsyncClient:
    """Make a client that follows the usual proxy and certificate variables, except for this machine.

    This call blocks.
    """
    try:
        address = httpx2.URL(url)
        is_local = bool(_is_loopback(address.host))
        return httpx2.AsyncClient(
            headers={"User-Agent": f"zerotui/{__version__}"},
            verify=_certificates(),
            timeout=httpx2.Timeout(read_seconds, connect=_CONNECT_SECONDS),
            mounts={"all://" + address.netloc.decode(): None} if is_local else None,
        )
    except (httpx2.InvalidURL, ImportError, OSError, ValueError) as error:
        raise ZerotuiError(
            f"Cannot use {url}: {cause(error)}. Check it, and the proxy and SSL_CERT variables."
        ) from None


async def read_body(response: httpx2.Response, most: int) -> bytes:
    """Read a response's body, and stop once there is more than ``most`` bytes."""
    body = bytearray()
    async with aclosing(response.aiter_bytes()) as pieces:
        async for piece in pieces:
            body += piece
            if len(body) > most:
                break
    return bytes(body)


async def fetch(url: str, headers: Mapping[str, str], posted: object = None) -> tuple[httpx2.Response, bytes]:
    """Make one request, and follow no redirect. Return the response, and the start of its body."""
    try:
        async with await trio.to_thread.run_sync(client, url, _FETCH_SECONDS) as own:
            with trio.fail_after(_FETCH_SECONDS):
                method = "GET" if posted is None else "POST"
                async with own.stream(method, url, headers=headers, json=posted) as response:
                    body = await read_body(response, MAX_BODY)
    except (httpx2.HTTPError, trio.TooSlowError, UnicodeError) as error:
        why = "it timed out" if isinstance(error, trio.TooSlowError) else cause(error)
        raise ZerotuiError(f"Cannot reach {urlsplit(url).netloc}: {why}. Check its address.") from None
    return response, body[:MAX_BODY]


async def fetch_json(url: str, headers: Mapping[str, str], posted: object = None) -> Any:
    response, body = await fetch(url, headers, posted)
    host = urlsplit(url).netloc
    if response.status_code != 200:
        needs_key = response.status_code in (401, 403)
        remedy = f"If it needs a key, run `zerotui models key {host}`." if needs_key else "Check its address."
        raise ZerotuiError(f"{host} answered {response.status_code}. {remedy}")
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        raise ZerotuiError(f"{host} did not answer in JSON. Check its address.") from None


def cause(error: BaseException) -> str:
    """Return an error's innermost reason, since the outer ones are often empty."""
    if isinstance(error, httpx2.TimeoutException):
        return "it timed out"
    words = str(error)
    inner = error.__cause__ or error.__context__
    if isinstance(error, BaseExceptionGroup):
        inner = error.exceptions[0]
    elif isinstance(error, OSError) and error.strerror and not inner:
        words = error.strerror
    return one_line((inner and cause(inner)) or words, 200).rstrip(".")
