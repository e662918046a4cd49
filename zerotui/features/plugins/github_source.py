"""This module stages a plugin from a folder on GitHub, over HTTP alone. Every file comes from one commit."""

import hashlib
import io
import json
import re
import time
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

import httpx2
import pydantic
import trio

from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.plugins import manifest, staging_folder
from zerotui.features.plugins.staging_folder import StagingFolder
from zerotui.llm import http_client
from zerotui.runtime.supervisor import first_cause
from zerotui.runtime.verbs import Progress
from zerotui.text.strings import duration

_READ_SECONDS = 30
_AT_ONCE = 6
_MAX_LISTING = 16 << 20
_MAX_FOLDERS = 500  # that are listed one by one
_LINK_MODE = "120000"
_ADDRESS = re.compile(
    r"(?i:(?:https?://)?(?:www\.)?github\.com)/([\w-]+/(?!\.+(?:/|$))[\w.-]+?)(?:\.git)?"
    r"(?:/(?:tree|blob)/([^?#]+?))?/*(?:[?#].*)?",
    re.ASCII,
)


class GitHubAddress(NamedTuple):
    """An address names a folder in a repository on GitHub."""

    repository: str
    parts: tuple[str, ...]  # a branch, tag or commit, and then a path. Only GitHub knows where one ends

    @property
    def url(self) -> str:
        tree = f"/tree/{quote('/'.join(self.parts))}" if self.parts else ""
        return f"https://github.com/{self.repository}{tree}"


def parse(url: str) -> GitHubAddress:
    found = _ADDRESS.fullmatch(url)
    parts = tuple(filter(None, unquote(found[2] or "").split("/"))) if found else ()
    if not found or {".", ".."} & set(parts):
        raise UsageError(
            "A plugin's address is like https://github.com/OWNER/REPOSITORY/tree/BRANCH/FOLDER. "
            "From anywhere else, download it, and install the folder or zip file."
        )
    return GitHubAddress(found[1].lower(), parts[:-1] if parts[-1:] == (manifest.NAME,) else parts)


class _Entry(pydantic.BaseModel):
    path: str
    mode: str
    type: str
    sha: str = pydantic.Field(pattern="^[0-9a-f]{40}$")
    size: int = pydantic.Field(default=0, ge=0)


class _Listing(pydantic.BaseModel):
    tree: list[_Entry]
    truncated: bool = False


class _NotFoundError(ZerotuiError):
    """GitHub has nothing at an address, which may be only a wrong guess at where a branch's name ends."""


class _Repository:
    def __init__(self, client: httpx2.AsyncClient, api: str, raw: str, token: str) -> None:
        self._client = client
        self._api = api
        self._raw = raw
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    async def _get(self, url: str, most: int, accept: str = "*/*") -> bytes:
        """Return a response's body. This stops reading once it has more than ``most`` bytes."""
        headers = self._headers | {"Accept": accept}
        try:
            async with self._client.stream("GET", url, headers=headers, follow_redirects=True) as response:
                if response.status_code != 200:
                    raise _refusal(url, response)
                return await http_client.read_body(response, most)
        except httpx2.HTTPError as error:
            problem = f"Cannot reach {urlsplit(url).netloc}: {http_client.cause(error)}."
            raise ZerotuiError(f"{problem} Check the network, and try again.") from None

    def _garbled(self) -> ZerotuiError:
        return ZerotuiError(f"{urlsplit(self._api).netloc} did not answer as GitHub does. Check your proxy.")

    async def resolve(self, address: GitHubAddress) -> tuple[str, tuple[str, ...]]:
        """Return the commit that an address names, and the path in it."""
        parts = address.parts or ("HEAD",)
        for end in range(1, len(parts) + 1):
            url = f"{self._api}/commits/{quote('/'.join(parts[:end]))}"
            try:
                commit = await self._get(url, 100, "application/vnd.github.sha")
            except _NotFoundError:
                continue
            if not re.fullmatch(rb"[0-9a-f]{40}\s*", commit):
                raise self._garbled()
            return commit.decode().strip(), parts[end:]
        raise ZerotuiError(
            f"GitHub has no repository or branch at {address.url}. If it is private, set GITHUB_TOKEN."
        )

    async def _list(self, tree: str, query: str = "") -> _Listing:
        body = await self._get(f"{self._api}/git/trees/{tree}{query}", _MAX_LISTING, "application/json")
        try:
            return await trio.to_thread.run_sync(lambda: _Listing.model_validate(json.loads(body)))
        except (ValueError, RecursionError):
            raise self._garbled() from None

    async def children(self, tree: str) -> list[_Entry]:
        if (listing := await self._list(tree)).truncated:
            raise ZerotuiError("GitHub cannot list so large a folder. Clone it, and install from the clone.")
        return listing.tree

    async def descendants(self, tree: str) -> list[_Entry]:
        if not (listing := await self._list(tree, "?recursive=1")).truncated:
            return listing.tree
        found = []
        folders = [("", tree)]  # some are missing, so it takes one folder at a time
        for prefix, folder in folders:
            if len(folders) > _MAX_FOLDERS:
                raise ZerotuiError(f"It has more than {_MAX_FOLDERS} folders. Name the plugin's own folder.")
            for entry in await self.children(folder):
                found.append(entry.model_copy(update={"path": prefix + entry.path}))
                if entry.type == "tree":
                    folders.append((f"{prefix}{entry.path}/", entry.sha))
        return found

    async def download(self, commit: str, folder: tuple[str, ...], entry: _Entry) -> bytes:
        data = await self._get(f"{self._raw}/{commit}/{quote('/'.join((*folder, entry.path)))}", entry.size)
        if await trio.to_thread.run_sync(_blob_id, data) != entry.sha:
            raise ZerotuiError(f"{entry.path!r} arrived damaged. Try again.")
        return data


def _blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def _refusal(url: str, response: httpx2.Response) -> ZerotuiError:
    status, headers = response.status_code, response.headers
    is_spent = headers.get("x-ratelimit-remaining") == "0"
    if status == 429 or (status == 403 and (is_spent or "retry-after" in headers)):
        pause, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
        until_reset = int(reset) - time.time() if reset.isdecimal() else 0
        seconds = int(pause) if pause.isdecimal() else until_reset
        when = f"in {duration(seconds)}" if seconds > 0 else "later"
        return ZerotuiError(f"GitHub's rate limit is used up. Try again {when}, or set GITHUB_TOKEN.")
    if status in (401, 403):
        return ZerotuiError(f"GitHub refused the request ({status}). Check GITHUB_TOKEN, or unset it.")
    kind = _NotFoundError if status in (404, 409, 422) else ZerotuiError
    return kind(f"{url} answered {status}. Try again later.")


async def fetch(url: str, environment: Mapping[str, str], staging: StagingFolder, progress: Progress) -> str:
    """Download a plugin's files, and return its address in one spelling."""
    address = parse(url)
    api = (environment.get("ZEROTUI_GITHUB_API") or "https://api.github.com").rstrip("/")
    raw = (environment.get("ZEROTUI_GITHUB_RAW") or "https://raw.githubusercontent.com").rstrip("/")
    token = re.sub(r"[^!-~]", "", environment.get("GITHUB_TOKEN") or environment.get("GH_TOKEN", ""))
    async with await trio.to_thread.run_sync(http_client.client, api, _READ_SECONDS) as client:
        name = address.repository
        repository = _Repository(client, f"{api}/repos/{name}", f"{raw}/{name}", token)
        commit, folder = await repository.resolve(address)
        files = await _files(repository, commit, folder, address.url)
        for entry in files:
            staging.admit(entry.path, entry.size)
        waiting = iter(files)
        done = []

        async def download_some() -> None:
            for entry in waiting:
                data = await repository.download(commit, folder, entry)
                await trio.to_thread.run_sync(staging.write, entry.path, io.BytesIO(data))
                done.append(entry)
                progress.show("Downloading", len(done), len(files))

        try:
            async with trio.open_nursery() as nursery:
                for _ in range(_AT_ONCE):
                    nursery.start_soon(download_some)
        except ExceptionGroup as errors:
            raise first_cause(errors) from None
    return address.url


async def _files(repository: _Repository, tree: str, folder: tuple[str, ...], url: str) -> list[_Entry]:
    """List the plugin's folder alone, so that the size of the repository does not matter."""
    for name in folder:
        inside = {each.path: each.sha for each in await repository.children(tree) if each.type == "tree"}
        if name not in inside:
            raise ZerotuiError(f"There is no folder {name!r} on the way to {url}. Check the address.")
        tree = inside[name]
    entries = await repository.descendants(tree)
    files = [each for each in entries if each.type != "tree" and not staging_folder.is_litter(each.path)]
    if not any(each.path.lower() == manifest.NAME for each in files):
        raise ZerotuiError(f"{url} has no {manifest.NAME}. Name the folder that holds it.")
    for entry in files:
        if entry.type != "blob" or entry.mode == _LINK_MODE:
            raise staging_folder.not_plain(entry.path, "a link" if entry.type == "blob" else "a submodule")
    return files
