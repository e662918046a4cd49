"""The tools that read a page and search the web."""

import importlib
import ipaddress
import re
import socket
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import unquote, urlencode, urljoin, urlsplit

import trio
from pydantic import Field

from zerotui.assistant.consent import Act, Level
from zerotui.assistant.tools.bench import Bench
from zerotui.assistant.tools.files import contents
from zerotui.core.errors import ZerotuiError
from zerotui.core.redaction import redact_keys, remembered
from zerotui.core.text import one_line
from zerotui.core.verbs import EVERYONE, Arg, Risk, verb
from zerotui.llm import keys
from zerotui.llm.choosing import checked_address, checked_key

if TYPE_CHECKING:
    from zerotui.llm.web import Fetched

MAX_PAGE = 24_000
_MAX_URL, _MAX_REDIRECTS, _RESULTS = 2000, 5, 8
_ADDRESSES = {"brave": "https://api.search.brave.com", "tavily": "https://api.tavily.com"}
_is_text = re.compile(r"^$|^text/|json|xml|javascript|yaml|toml").search


async def _load_client() -> None:
    await trio.to_thread.run_sync(importlib.import_module, "zerotui.llm.web")


def _site_of(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if (
            parts.scheme in ("http", "https")
            and parts.hostname
            and parts.port != 0
            and not re.search(r"[@\s\\]", parts.netloc)
        ):
            return parts.netloc.lower().removeprefix("www.")
    raise ZerotuiError("An address is like https://example.com/page, with no password.")


async def _is_private(host: str) -> bool:
    with suppress(OSError, ValueError):  # a proxy may know a name that this machine does not
        found = await trio.socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        return not all(ipaddress.ip_address(each[4][0]).is_global for each in found)
    return False


async def _allow_secrets(bench: Bench, act: str) -> None:
    if redact_keys(plain := unquote(act), remembered()) != plain:
        await bench.consent.require(Act(act, Level.RISKY, "It would send a secret to that site."))


async def _allow(bench: Bench, url: str) -> None:
    """An address can carry data away, or reach this network. So only a site that the person named is free."""
    site, conversation = _site_of(url), bench.conversation
    await _allow_secrets(bench, f"read {url}")
    if site in conversation.sites:
        return
    act = Act(f"read {url}", Level.MEDIUM, kind=f"pages of {site}")
    if url not in conversation.found_pages:
        await bench.consent.require(act)
    if await _is_private(urlsplit(url).hostname or ""):
        await bench.consent.require(Act(act.words, Level.RISKY, "It is on this machine or its network."))


async def _fetch(bench: Bench, url: str) -> tuple[str, "Fetched"]:
    await _allow(bench, url)
    await _load_client()
    from zerotui.llm import web

    for _ in range(_MAX_REDIRECTS):
        fetched = await web.fetch(url, {"Accept": "text/markdown, text/html, text/*;q=0.9, */*;q=0.5"})
        if not (fetched.response.is_redirect and "location" in fetched.response.headers):
            return url, fetched
        try:
            before, url = url, urljoin(url, fetched.response.headers["location"])
        except ValueError:
            raise ZerotuiError("It redirects to no valid address.") from None
        if _site_of(url) != _site_of(before):
            await _allow(bench, url)
    raise ZerotuiError(f"It redirects more than {_MAX_REDIRECTS} times.")


@verb("web_read", Risk.READS, EVERYONE, section=None)
async def web_read(
    bench: Bench,
    /,
    url: Annotated[str, Arg("Its address."), Field(max_length=_MAX_URL)],
    start: Annotated[int, Arg("The character to start at."), Field(ge=0)] = 0,
) -> str:
    """Read a web page as text."""
    url, (response, body) = await _fetch(bench, url if "://" in url else f"https://{url}")
    kind = response.headers.get("content-type", "").partition(";")[0].lower()
    if response.status_code != 200:
        raise ZerotuiError(f"{_site_of(url)} answered {response.status_code}.")
    if not _is_text(kind):
        raise ZerotuiError(f"It is {one_line(kind, 80)}, and not text.")
    if "html" in kind or (not kind and b"<html" in body[:1000].lower()):
        text = await bench.look(
            "page", html=body.decode("latin-1"), encoding=response.charset_encoding, url=url
        )
    else:
        try:
            text = body.decode(response.encoding or "utf-8", "replace")
        except (LookupError, UnicodeError):
            text = body.decode(errors="replace")
    end = start + min(bench.room, MAX_PAGE)
    return contents(_site_of(url), text[start:end]) + f"\nGive start={end} for more." * (end < len(text))


async def _search(bench: Bench, query: str) -> Any:
    settings = bench.office.config.settings
    provider = settings.search_provider
    address = checked_address(settings.search_url or _ADDRESSES.get(provider, ""), "search_url")
    host = urlsplit(address).netloc
    key = checked_key(await trio.to_thread.run_sync(keys.key_for, bench.office.mux.paths.keys, host))
    if not key and provider in _ADDRESSES:
        raise ZerotuiError(f"Searching needs a key. The user can run `zerotui models key {host}`.")
    await _load_client()
    from zerotui.llm.web import fetch_json

    bearer = {"Authorization": f"Bearer {key}"} if key else {}
    if provider == "tavily":
        return (await fetch_json(f"{address}/search", bearer, {"query": query, "max_results": _RESULTS}))[
            "results"
        ]
    if provider == "brave":
        url = f"{address}/res/v1/web/search?{urlencode({'q': query, 'count': _RESULTS})}"
        found = await fetch_json(url, {"X-Subscription-Token": key, "Accept": "application/json"})
        return found.get("web", {}).get("results", [])
    url = f"{address.removesuffix('/search')}/search?{urlencode({'q': query, 'format': 'json'})}"
    return (await fetch_json(url, bearer))["results"]


@verb("web_search", Risk.READS, EVERYONE, section=None)
async def web_search(
    bench: Bench, /, query: Annotated[str, Arg("A few words."), Field(min_length=1, max_length=400)]
) -> str:
    """Search the web."""
    await _allow_secrets(bench, f"search the web for {query}")
    try:
        results = [
            (each.get("title") or "", each["url"], each.get("content") or each.get("description") or "")
            for each in (await _search(bench, query))[:_RESULTS]
        ]
    except (KeyError, TypeError, AttributeError):
        raise ZerotuiError(
            "The search provider's answer has an unknown form. Check search_provider."
        ) from None
    bench.conversation.found_pages.extend(str(url) for _, url, _ in results)
    entries = ("\n".join(one_line(re.sub(r"</?strong>", "", str(part))) for part in each) for each in results)
    return contents("web_search", "\n\n".join(entries) or "Nothing was found.")
