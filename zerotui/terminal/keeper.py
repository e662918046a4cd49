"""The keeper is a small single-threaded process that spawns programs and holds their terminals.

A running server starts a new keeper by this module's name, even after an upgrade, so the name must stay.

The server gets a copy of each master descriptor, so programs outlive it. The keeper exits when it
has neither a server nor a terminal. A keeper must keep working with later servers, so this
protocol of JSON lines only ever grows:

    on connect  -> held {name, pid, adopted, environment} + descriptor, and exited if so, for each terminal;
                   then ready {pid, traits}, where traits says that spawn applies them
    spawn {name, argv, folder, environment, size, traits}  -> held + descriptor, or failed {name, error}
    adopt {name, pid, status, environment} + descriptor  holds a terminal whose own keeper has died
    revive {argv, environment, seconds}  says how to start a server, and how soon after this one has gone
    release {name}  closes the keeper's copy
    at any time -> exited {name, status}
"""

import errno
import json
import math
import os
import select
import signal
import socket
import subprocess
import sys
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

assert sys.platform != "win32"

import termios  # noqa: E402

from ptyprocess import PtyProcess  # noqa: E402

from zerotui.terminal import posix_traits  # noqa: E402

_IUTF8 = 0x4000  # the same on Linux and macOS, and missing from termios before Python 3.13
_FIRST_SERVER_SECONDS = 30
_FULL_SECONDS = 0.005
_START_SECONDS = 3.0  # for a server to connect, before another is tried
_BURST, _BURST_SECONDS, _PAUSE_SECONDS = 30, 600.0, 30.0  # a server that keeps dying is given a rest

Message = dict[str, Any]  # a line of the protocol. It is open, since the other side may have another version


class _DetachedProcess(PtyProcess):  # type: ignore[misc]
    def __del__(self) -> None:
        """Do nothing. ptyprocess would kill the program here, as on any exception in the keeper."""


@dataclass(frozen=True)
class HeldTerminal:
    """This is a terminal that the keeper holds open, with its program."""

    pid: int
    descriptor: int
    is_adopted: bool  # it is not our child, so its exit is not heard of
    environment: dict[str, str]  # kept for later servers, since it is never saved


class ServerStarter:
    """This starts a server when there is none, since a program that nobody reads from soon blocks."""

    def __init__(self, path: str) -> None:
        self.request: Message | None = None
        self.due = math.inf
        self._path = path
        self._starts: deque[float] = deque([-math.inf] * _BURST, maxlen=_BURST)

    def schedule(self) -> None:
        if self.request:
            self._wait(self.request["seconds"])

    def _wait(self, seconds: float) -> None:
        now = time.monotonic()
        keeps_dying = now - self._starts[0] < _BURST_SECONDS
        self.due = now + max(seconds, _PAUSE_SECONDS if keeps_dying else 0)

    def start_if_due(self) -> None:
        if self.request is None or time.monotonic() < self.due:
            return
        self._starts.append(time.monotonic())
        self._wait(_START_SECONDS)
        if os.path.exists(self._path):  # or the home has been deleted, and no server could find us
            with suppress(OSError, ValueError):
                quiet = subprocess.DEVNULL
                argv, environment = self.request["argv"], self.request["environment"]
                subprocess.Popen(
                    argv, stdin=quiet, stdout=quiet, stderr=quiet, env=environment, start_new_session=True
                )


class Keeper:
    """The keeper serves one server at a time, and reports the exits of its programs."""

    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        self._server: socket.socket | None = None
        self._received = b""
        self._descriptors: deque[int] = deque()
        self._server_starter = ServerStarter(listener.getsockname())
        self._children: dict[str, HeldTerminal] = {}
        self._statuses: dict[str, int] = {}

    def run(self) -> None:
        woken, wake = socket.socketpair()
        wake.setblocking(False)
        signal.set_wakeup_fd(wake.fileno())
        signal.signal(signal.SIGCHLD, lambda *_: None)
        if not select.select([self._listener], [], [], _FIRST_SERVER_SECONDS)[0]:
            return
        self._accept()
        while self._server or self._children:
            poller = select.poll()
            for source in filter(None, (woken, self._listener, self._server)):
                poller.register(source, select.POLLIN)
            patience = max(self._server_starter.due - time.monotonic(), 0) * 1000
            ready = {descriptor for descriptor, _ in poller.poll(None if math.isinf(patience) else patience)}
            if woken.fileno() in ready:
                woken.recv(4096)
                self._reap()
            if self._server and self._server.fileno() in ready:
                self._receive(self._server)
            elif self._listener.fileno() in ready:
                self._accept()
            if self._children and not self._server:
                self._server_starter.start_if_due()

    def _accept(self) -> None:
        self._drop_server()
        self._server, _ = self._listener.accept()
        self._server_starter.due = math.inf
        for name in self._children:
            self._hand_over(name)
            if name in self._statuses:
                self._send({"type": "exited", "name": name, "status": self._statuses[name]})
        self._send({"type": "ready", "pid": os.getpid(), "traits": True})

    def _hand_over(self, name: str) -> None:
        held = self._children[name]
        about = {"pid": held.pid, "adopted": held.is_adopted, "environment": held.environment}
        self._send({"type": "held", "name": name, **about}, held.descriptor)

    def _drop_server(self) -> None:
        if self._server:
            self._server.close()
            self._server_starter.schedule()
        while self._descriptors:
            os.close(self._descriptors.pop())
        self._server = None
        self._received = b""

    def _send(self, message: Message, *descriptors: int) -> None:
        if self._server:
            line = json.dumps(message).encode() + b"\n"
            with suppress(OSError):  # reading will find that the server has gone
                sent = _send_descriptors(self._server, line, descriptors) if descriptors else 0
                self._server.sendall(line[sent:])

    def _receive(self, server: socket.socket) -> None:
        try:
            data, descriptors, _, _ = socket.recv_fds(server, 1 << 16, 64)
            self._descriptors.extend(descriptors)
        except OSError:
            data = b""
        if not data:
            self._drop_server()
            return
        *lines, self._received = (self._received + data).split(b"\n")
        for line in lines:
            with suppress(ValueError, LookupError, TypeError):  # no request may end the programs
                request = json.loads(line)
                if request["type"] == "spawn":
                    self._spawn(request)
                elif request["type"] == "adopt":
                    self._adopt(request)
                elif request["type"] == "revive":
                    self._server_starter.request = request
                elif request["type"] == "release":
                    self._statuses.pop(request["name"], None)
                    os.close(self._children.pop(request["name"]).descriptor)

    def _adopt(self, request: Message) -> None:
        name = request["name"]
        descriptor = self._descriptors.popleft()
        os.set_inheritable(descriptor, False)
        self._children[name] = HeldTerminal(request["pid"], descriptor, True, request.get("environment", {}))
        if request["status"] is not None:
            self._statuses[name] = request["status"]

    def _spawn(self, request: Message) -> None:
        name = request["name"]
        keeper = os.getpid()
        try:
            child = _DetachedProcess.spawn(
                request["argv"],
                env=request["environment"],
                dimensions=request["size"][::-1],
                preexec_fn=lambda: _prepare_child(request),
            )
        except Exception as error:
            if os.getpid() != keeper:  # ptyprocess lets some errors escape in the forked child
                os._exit(127)
            self._send({"type": "failed", "name": name, "error": str(error)})
        else:
            self._children[name] = HeldTerminal(child.pid, os.dup(child.fd), False, request["environment"])
            child.fileobj.close()
            self._hand_over(name)

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                code = os.waitstatus_to_exitcode(ended[1])
                for name, child in self._children.items():
                    if child.pid == ended[0] and not child.is_adopted and name not in self._statuses:
                        self._statuses[name] = code if code >= 0 else 128 - code
                        self._send({"type": "exited", "name": name, "status": self._statuses[name]})


def _send_descriptors(server: socket.socket, line: bytes, descriptors: tuple[int, ...]) -> int:
    while True:
        try:
            return socket.send_fds(server, [line], descriptors)
        except OSError as error:
            if error.errno != errno.EMSGSIZE:  # macOS says so when its 8 KB are full, and does not wait
                raise
        time.sleep(_FULL_SECONDS)


def _prepare_child(request: Message) -> None:
    os.chdir(request["folder"])
    signal.set_wakeup_fd(-1)
    attributes = termios.tcgetattr(0)
    attributes[0] |= _IUTF8
    termios.tcsetattr(0, termios.TCSANOW, attributes)
    posix_traits.take_on(request.get("traits", {}))


def main(path: str) -> None:
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
    with suppress(FileNotFoundError):
        os.unlink(path)
    listener.bind(path)
    os.chmod(path, 0o600)
    listener.listen()
    # The parent's exit tells the server that the socket is ready, and leaves us nobody's child.
    if os.fork() == 0:
        Keeper(listener).run()


if __name__ == "__main__":
    main(sys.argv[1])
