"""This module downloads a model's file, resumes where it was cut or cancelled, and checks the result."""

import hashlib
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, aclosing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

import httpx2
import trio

from zerotui.errors import RefusedError, ZerotuiError
from zerotui.llm import catalog, http_client

Report = Callable[[int, int | None], None]  # bytes so far, and in all

_READ_SECONDS = 60
_TRIES = 4  # in a row that bring nothing
_BLOCK = 1 << 20
_SHARING_VIOLATION = 32  # Windows' code


@dataclass
class _Download:
    url: str
    note: Path  # of the version that the partial file is of
    file: BinaryIO
    _report: Report
    version: str = ""  # for a large file, its SHA-256

    async def attempt(self, client: httpx2.AsyncClient, headers: dict[str, str]) -> bool:
        """Make one request, and return whether the file is whole."""
        have = self.file.tell()
        headers = {**headers, "Accept-Encoding": "identity", **({"Range": f"bytes={have}-"} if have else {})}
        async with client.stream("GET", self.url, headers=headers, follow_redirects=True) as response:
            if response.status_code in (429, 500, 502, 503, 504):
                response.raise_for_status()
            if response.status_code not in (200, 206, 416):
                raise _refusal(self.url, response)
            self.version = _version(response)
            is_same = self.note.exists() and self.note.read_text() == self.version
            if is_same and response.headers.get("content-range") == f"bytes */{have}":
                return True  # it was cancelled while it was being checked
            if response.status_code != 206 or not is_same:
                have = self.file.seek(self.file.truncate(0))
                self.note.write_text(self.version)
                if response.status_code != 200:
                    return False
            length = response.headers.get("content-length", "")
            total = have + int(length) if length.isdigit() else None
            if total and (lack := total - have - shutil.disk_usage(self.note.parent).free) > 0:
                raise ZerotuiError(
                    f"{self.note.parent} lacks {lack / 1e6:,.0f} MB. Make room, and pull again."
                )
            self._report(have, total)
            async with aclosing(response.aiter_bytes()) as blocks:
                async for block in blocks:
                    await trio.to_thread.run_sync(self.file.write, block)
                    self._report(self.file.tell(), total)
        return True

    def is_intact(self) -> bool:
        if not re.fullmatch("[0-9a-f]{64}", self.version):
            return True
        digest = hashlib.sha256()
        self.file.seek(0)
        while block := self.file.read(_BLOCK):
            trio.from_thread.check_cancelled()
            digest.update(block)
        return digest.hexdigest() == self.version


def _version(response: httpx2.Response) -> str:
    """Return a file's version as the hub gives it. The store that it redirects to has tags of its own."""
    answers = (*response.history, response)
    tags = [each.headers.get("x-linked-etag") for each in answers]
    tags += [each.headers.get("etag") for each in answers if each.url.host == answers[0].url.host]
    return next(filter(None, tags), "").removeprefix("W/").strip('"')


def _refusal(url: str, response: httpx2.Response) -> ZerotuiError:
    remedy = "Check the repository and the file's name."
    if response.status_code in (401, 403):
        remedy += " For a gated or private model, accept its terms and set HF_TOKEN."
    return ZerotuiError(f"{url} answered {response.status_code} {response.reason_phrase}. {remedy}")


def _claim(partial: Path) -> BinaryIO:
    """Open and lock a partial file, unless another process has it.

    It can be renamed or deleted while it is open.
    """
    if sys.platform == "win32":
        from zerotui.platform.windows.shared_files import open_to_append

        try:
            return open(open_to_append(partial, exclusively=True), "a+b")
        except PermissionError as error:
            if error.winerror != _SHARING_VIOLATION:
                raise
    else:
        import fcntl

        with ExitStack() as stack, suppress(BlockingIOError):
            file = stack.enter_context(partial.open("a+b"))
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            stack.pop_all()
            return file
    raise RefusedError(f"Another process is downloading {partial.stem}. Wait for it.")


@contextmanager
def _exclusively(partial: Path) -> Iterator[BinaryIO]:
    with _claim(partial) as file:
        try:
            yield file
        finally:
            if not file.tell():
                partial.unlink(missing_ok=True)


async def fetch(
    repository: str, name: str, folder: Path, environment: Mapping[str, str], report: Report, site: str = ""
) -> Path:
    """Put a file in the folder of models, unless it is there. With no site, it comes from Hugging Face."""
    target = folder / repository / name
    if target.exists():
        return target
    hub = (environment.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    url = f"{site or f'{hub}/{repository}/resolve/main'}/{quote(name)}"
    partial = target.with_name(target.name + catalog.PARTIAL)
    token = "" if site else re.sub(r"[^!-~]", "", environment.get("HF_TOKEN", ""))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with _exclusively(partial) as file:
            download = _Download(url, target.with_name(f".{target.name}.version"), file, report)
            await _persist(download, {"Authorization": f"Bearer {token}"} if token else {})
            file.flush()
            is_intact = await trio.to_thread.run_sync(download.is_intact)
            download.note.unlink()
            if not is_intact:
                partial.unlink()
                raise ZerotuiError(f"{name} arrived damaged, and has been deleted. Pull it again.")
            partial.replace(target)
    except OSError as error:
        raise ZerotuiError(f"Cannot write {partial}: {error.strerror}. Pull again to resume.") from None
    return target


async def _persist(download: _Download, headers: dict[str, str]) -> None:
    async with await trio.to_thread.run_sync(http_client.client, download.url, _READ_SECONDS) as client:
        failures = 0
        furthest = download.file.tell()
        cause = "it would not resume"
        while failures < _TRIES:
            await trio.sleep(failures / 2)
            try:
                if await download.attempt(client, headers):
                    return
            except httpx2.HTTPStatusError as error:
                cause = f"it answered {error.response.status_code}"
            except httpx2.HTTPError as error:
                cause = http_client.cause(error)
            failures = 0 if download.file.tell() > furthest else failures + 1
            furthest = max(furthest, download.file.tell())
    raise ZerotuiError(f"Cannot download {download.url}: {cause}. Pull again to resume.")
