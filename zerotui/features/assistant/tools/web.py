"""These tools read a page and search the web."""

import importlib
import ipaddress
import re
import socket
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import unquote, urlencode, urljoin, urlsplit

import trio
from pydantic import Field

from zerotui.errors import ZerotuiError
from zerotui.features.assistant.consent import Act, RiskLevel
from zerotui.features.assistant.tools.context import ToolContext
from zerotui.features.assistant.tools.files import contents
from zerotui.features.assistant.tools.operations import CONVERT_PAGE, HtmlPage
from zerotui.llm import api_keys, model_choice
from zerotui.runtime.verbs import EVERYONE, Arg, Risk, verb
from zerotui.text.redaction import redact_keys, remembered
from zerotui.text.strings import one_line

if TYPE_CHECKING:
    from httpx2 import Response

MAX_PAGE = 24_000
_MAX_URL, _MAX_REDIRECTS, _RESULTS = 2000, 5, 8
_ACCEPT = {"Accept": "text/markdown, text/html, text/*;q=0.9, */*;q=0.5"}
_ADDRESSES = {"brave": "https://api.search.brave.com", "tavily": "https://api.tavily.com"}
_is_text = re.compile(r"^$|^text/|json|xml|javascript|yaml|toml").search


async def _load_client() -> None:
    await trio.to_thread.run_sync(importlib.import_module, "zerotui.llm.http_client")


def _site_of(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        is_plain = parts.hostname and not re.search(r"[@\s\\]", parts.netloc)
        if parts.scheme in ("http", "https") and is_plain and parts.port != 0:
            return parts.netloc.lower().removeprefix("www.")
    raise ZerotuiError("An address is like https://example.com/page, with no password.")


async def _is_private(host: str) -> bool:
    with suppress(OSError, ValueError):  # a proxy may know a name that this machine does not
        found = await trio.socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        return not all(ipaddress.ip_address(each[4][0]).is_global for each in found)
    return False


async def _allow_secrets(context: ToolContext, act: str) -> None:
    if redact_keys(unquote(act), remembered()) != unquote(act):
        await context.consent.require(Act(act, RiskLevel.RISKY, "It would send a secret to that site."))


async def _allow(context: ToolContext, url: str) -> None:
    """Get approval for an address, which can carry data away or reach this network.

    Only a site that the person named is free.
    """
    site = _site_of(url)
    words = f"read {url}"
    await _allow_secrets(context, words)
    if site in context.conversation.sites:
        return
    if url not in context.conversation.found_pages:
        await context.consent.require(Act(words, RiskLevel.MEDIUM, kind=f"pages of {site}"))
    if await _is_private(urlsplit(url).hostname or ""):
        await context.consent.require(Act(words, RiskLevel.RISKY, "It is on this machine or its network."))


async def _fetch(context: ToolContext, url: str) -> tuple[str, "Response", bytes]:
    await _allow(context, url)
    await _load_client()
    from zerotui.llm import http_client

    for _ in range(_MAX_REDIRECTS):
        response, body = await http_client.fetch(url, _ACCEPT)
        if not (response.is_redirect and "location" in response.headers):
            return url, response, body
        before = url
        try:
            url = urljoin(url, response.headers["location"])
        except ValueError:
            raise ZerotuiError("It redirects to no valid address.") from None
        if _site_of(url) != _site_of(before):
            await _allow(context, url)
    raise ZerotuiError(f"It redirects more than {_MAX_REDIRECTS} times.")


@verb("web_read", Risk.READS, EVERYONE, section=None)
async def web_read(
    context: ToolContext,
    /,
    url: Annotated[str, Arg("Its address."), Field(max_length=_MAX_URL)],
    start: Annotated[int, Arg("The character to start at."), Field(ge=0)] = 0,
) -> str:
    """Read a web page as text."""
    url, response, body = await _fetch(context, url if "://" in url else f"https://{url}")
    kind = response.headers.get("content-type", "").partition(";")[0].lower()
    if response.status_code != 200:
        raise ZerotuiError(f"{_site_of(url)} answered {response.status_code}.")
    if not _is_text(kind):
        raise ZerotuiError(f"It is {one_line(kind, 80)}, and not text.")
    if "html" in kind or (not kind and b"<html" in body[:1000].lower()):
        page = HtmlPage(html=body.decode("latin-1"), encoding=response.charset_encoding, url=url)
        text = await context.look(CONVERT_PAGE, "", page)
    else:
        try:
            text = body.decode(response.encoding or "utf-8", "replace")
        except (LookupError, UnicodeError):
            text = body.decode(errors="replace")
    end = start + min(context.room, MAX_PAGE)
    more = f"\nGive start={end} for more." if end < len(text) else ""
    return contents(_site_of(url), text[start:end]) + more


async def _search(context: ToolContext, query: str) -> Any:
    settings = context.settings
    provider = settings.search_provider
    address = model_choice.checked_address(settings.search_url or _ADDRESSES.get(provider, ""), "search_url")
    host = urlsplit(address).netloc
    key = model_choice.checked_key(await trio.to_thread.run_sync(api_keys.key_for, context.paths.keys, host))
    if not key and provider in _ADDRESSES:
        raise ZerotuiError(f"Searching needs a key. The user can run `zerotui models key {host}`.")
    await _load_client()
    from zerotui.llm.http_client import fetch_json

    bearer = {"Authorization": f"Bearer {key}"} if key else {}
    if provider == "tavily":
        found = await fetch_json(f"{address}/search", bearer, {"query": query, "max_results": _RESULTS})
        return found["results"]
    if provider == "brave":
        url = f"{address}/res/v1/web/search?{urlencode({'q': query, 'count': _RESULTS})}"
        found = await fetch_json(url, {"X-Subscription-Token": key, "Accept": "application/json"})
        return found.get("web", {}).get("results", [])
    url = f"{address.removesuffix('/search')}/search?{urlencode({'q': query, 'format': 'json'})}"
    return (await fetch_json(url, bearer))["results"]


@verb("web_search", Risk.READS, EVERYONE, section=None)
async def web_search(
    context: ToolContext, /, query: Annotated[str, Arg("A few words."), Field(min_length=1, max_length=400)]
) -> str:
    """Search the web."""
    await _allow_secrets(context, f"search the web for {query}")
    try:
        results = [
            (each.get("title") or "", each["url"], each.get("content") or each.get("description") or "")
            for each in (await _search(context, query))[:_RESULTS]
        ]
    except (KeyError, TypeError, AttributeError):
        raise ZerotuiError(
            "The search provider's answer has an unknown form. Check search_provider."
        ) from None
    context.conversation.found_pages.extend(str(url) for _, url, _ in results)
    entries = ("\n".join(one_line(re.sub(r"</?strong>", "", str(part))) for part in each) for each in results)
    return contents("web_search", "\n\n".join(entries) or "Nothing was found.")
