"""The keeper: a small single-threaded process that spawns programs and holds their terminals.

The server gets a copy of each master descriptor, so programs outlive it. The keeper exits when it
has neither a server nor a terminal. A keeper must keep working with later servers, so this
protocol of JSON lines only ever grows:

    on connect  -> held {name, pid} + descriptor, and exited if so, for each terminal; ready {pid}
    spawn {name, argv, folder, environment, size}  -> held + descriptor, or failed {name, error}
    release {name}  closes the keeper's copy
    at any time -> exited {name, status}
"""

import json
import os
import select
import signal
import socket
import sys
from contextlib import suppress
from typing import Any

assert sys.platform != "win32"

import termios  # noqa: E402

from ptyprocess import PtyProcess  # noqa: E402

_IUTF8 = 0x4000  # the same on Linux and macOS, and missing from termios before Python 3.13
_FIRST_SERVER_SECONDS = 30


class Child(PtyProcess):  # type: ignore[misc]
    def __del__(self) -> None:
        """ptyprocess would kill the program here, as on any exception in the keeper."""


class Keeper:
    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        self._server: socket.socket | None = None
        self._received = b""
        self._children: dict[str, Child] = {}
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
            ready = {descriptor for descriptor, _ in poller.poll()}
            if woken.fileno() in ready:
                woken.recv(4096)
                self._reap()
            if self._server and self._server.fileno() in ready:
                self._receive(self._server)
            elif self._listener.fileno() in ready:
                self._accept()

    def _accept(self) -> None:
        self._drop_server()
        self._server, _ = self._listener.accept()
        for name, child in self._children.items():
            self._send({"type": "held", "name": name, "pid": child.pid}, child.fd)
            if name in self._statuses:
                self._send({"type": "exited", "name": name, "status": self._statuses[name]})
        self._send({"type": "ready", "pid": os.getpid()})

    def _drop_server(self) -> None:
        if self._server:
            self._server.close()
        self._server, self._received = None, b""

    def _send(self, message: dict[str, Any], *descriptors: int) -> None:
        if self._server:
            line = json.dumps(message).encode() + b"\n"
            with suppress(OSError):  # reading will find that the server has gone
                sent = socket.send_fds(self._server, [line], descriptors) if descriptors else 0
                self._server.sendall(line[sent:])

    def _receive(self, server: socket.socket) -> None:
        try:
            data = server.recv(1 << 16)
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
                elif request["type"] == "release":
                    self._statuses.pop(request["name"], None)
                    self._children.pop(request["name"]).fileobj.close()

    def _spawn(self, request: dict[str, Any]) -> None:
        name, keeper = request["name"], os.getpid()
        try:
            child = Child.spawn(
                request["argv"],
                env=request["environment"],
                dimensions=request["size"][::-1],
                preexec_fn=lambda: _prepare_child(request["folder"]),
            )
        except Exception as error:
            if os.getpid() != keeper:  # ptyprocess lets some errors escape in the forked child
                os._exit(127)
            self._send({"type": "failed", "name": name, "error": str(error)})
        else:
            self._children[name] = child
            self._send({"type": "held", "name": name, "pid": child.pid}, child.fd)

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                code = os.waitstatus_to_exitcode(ended[1])
                for name, child in self._children.items():
                    if child.pid == ended[0] and name not in self._statuses:
                        self._statuses[name] = code if code >= 0 else 128 - code
                        self._send({"type": "exited", "name": name, "status": self._statuses[name]})


def _prepare_child(folder: str) -> None:
    os.chdir(folder)
    signal.set_wakeup_fd(-1)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
        signal.signal(number, signal.SIG_DFL)  # ignored signals, such as SIGPIPE, survive exec
    attributes = termios.tcgetattr(0)
    attributes[0] |= _IUTF8
    termios.tcsetattr(0, termios.TCSANOW, attributes)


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
