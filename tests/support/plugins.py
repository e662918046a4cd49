"""Making plugins, calling their bridge without a browser, and a stand-in for GitHub."""

import hashlib
import http.client
import itertools
import json
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from websockets.sync.client import ClientConnection, connect

from tests.support.endpoint import Reply, answers
from tests.support.home import Home
from tests.support.waiting import PATIENCE, until


def files_of(name: str = "hello", **manifest: object) -> dict[str, str]:
    page = f"<!doctype html><title>{name}</title>"
    return {"manifest.json": json.dumps({"id": name, "name": name.title(), **manifest}), "index.html": page}


def write(folder: Path, files: dict[str, str | bytes]) -> Path:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def read(folder: Path | str) -> dict[str, str]:
    found = (each for each in Path(folder).rglob("*") if each.is_file())
    return {each.relative_to(folder).as_posix(): each.read_text() for each in found}


def address(home: Home, name: str = "hello") -> str:
    return home.run("plugin", "open", name, "--no-browser")


def launch(home: Home, name: str = "hello", *grants: str, files: dict | None = None) -> str:
    """Install and open one, and return its address."""
    home.run("plugin", "install", write(home.root / name, files_of(name) | (files or {})))
    for grant in grants:
        home.run("plugin", "grant", name, grant)
    return address(home, name)


def listed(home: Home, name: str = "hello") -> dict[str, Any]:
    return next(each for each in home.json("plugin", "ls") if each["id"] == name)


def request_in_inbox(home: Home) -> dict[str, Any]:
    return until(lambda: next((each for each in home.json("inbox") if each["kind"] == "request"), None))


def token_of(url: str) -> str:
    return urlsplit(url).path.split("/")[1]


def get(url: str, path: str | None = None, **headers: str) -> tuple[int, str]:
    """The path goes as it is written."""
    with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE)) as connection:
        connection.request("GET", path or urlsplit(url).path, headers=headers)
        response = connection.getresponse()
        return response.status, response.getheader("Location") or response.read().decode()


class Bridge:
    def __init__(self, socket: ClientConnection) -> None:
        self.socket = socket
        self._seen: list[dict] = []
        self._ids = itertools.count()

    def begin(self, op: str, **args: object) -> int:
        self.socket.send(json.dumps({"id": (number := next(self._ids)), "op": op, "args": args}))
        return number

    def _take(self, **wanted: object) -> dict:
        while not (found := [each for each in self._seen if wanted.items() <= each.items()]):
            self._seen.append(json.loads(self.socket.recv(PATIENCE)))
        self._seen.remove(found[0])
        return found[0]

    def reply(self, number: int) -> dict:
        return self._take(id=number)

    def call(self, op: str, **args: object) -> Any:
        reply = self.reply(self.begin(op, **args))
        assert reply["ok"], reply
        return reply["result"]

    def refusal(self, op: str, **args: object) -> str:
        reply = self.reply(self.begin(op, **args))
        assert not reply["ok"], reply
        return reply["error"]

    def event(self, channel: str) -> dict:
        return self._take(channel=channel)["data"]

    def events(self, channel: str) -> list[dict]:
        """All that have come so far, and were not yet taken."""
        self.call("version")
        return [self.event(channel) for each in self._seen[:] if each.get("channel") == channel]


@contextmanager
def bridge(url: str, token: str = "", **options: Any) -> Iterator[Bridge]:
    host = urlsplit(url).netloc
    place = f"ws://{options.pop('host', host)}/{token or token_of(url)}/bridge"
    with connect(place, **{"origin": f"http://{host}", "proxy": None, **options}) as socket:
        yield Bridge(socket)


class GitHub:
    """The repository me/things, through the parts of GitHub's API that serve a folder."""

    COMMIT = "c0" * 20

    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self.modes: dict[str, str] = {}
        self.branch = "main"
        self.most = 100_000  # entries in a listing, after which it is truncated
        self.faults: dict[str, Reply] = {}  # for the paths that hold some text
        self.requests: list[tuple[str, str | None]] = []
        hub = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                hub.requests.append((path := unquote(self.path), self.headers["Authorization"]))
                fault = next((reply for part, reply in hub.faults.items() if part in path), None)
                with suppress(ConnectionError):  # one failure ends the other downloads
                    (fault or hub._answer(path))(self)

            def log_message(self, *_: object) -> None:
                pass

        self.handler = Handler

    def _entries(self) -> dict[str, dict]:
        entries = {}
        for path, text in self.files.items():
            for folder in map(Path.as_posix, Path(path).parents[:-1]):
                entries[folder] = {"mode": "040000", "type": "tree", "sha": _sha(folder.encode())}
            mode, data = self.modes.get(path, "100644"), text.encode()
            kind = {"type": "commit"} if mode == "160000" else {"type": "blob", "size": len(data)}
            entries[path] = {"mode": mode, "sha": _sha(b"blob %d\0%b" % (len(data), data)), **kind}
        return entries

    def _answer(self, path: str) -> Reply:
        api, raw, entries = "/api/repos/me/things", f"/raw/me/things/{self.COMMIT}/", self._entries()
        if path.startswith(f"{api}/commits/"):
            is_known = path.removeprefix(f"{api}/commits/") in ("HEAD", self.branch)
            return answers(200, self.COMMIT) if is_known else answers(422, {"message": "No commit found"})
        if path.startswith(f"{api}/git/trees/"):
            sha, _, is_recursive = path.removeprefix(f"{api}/git/trees/").partition("?")
            top = {self.COMMIT: ""} | {entry["sha"]: f"{name}/" for name, entry in entries.items()}
            inside = {n.removeprefix(top[sha]): each for n, each in entries.items() if n.startswith(top[sha])}
            tree = [
                {"path": name, **each} for name, each in inside.items() if is_recursive or "/" not in name
            ]
            return answers(200, {"sha": sha, "tree": tree[: self.most], "truncated": len(tree) > self.most})
        if path.removeprefix(raw) in self.files:
            return answers(200, self.files[path.removeprefix(raw)])
        return answers(404, {"message": "Not Found"})


def _sha(data: bytes) -> str:
    return hashlib.sha1(data).hexdigest()
