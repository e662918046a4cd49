"""Another machine is a scratch home behind a real sshd on loopback, with a cable that can be cut."""

import math
import os
import socket
import subprocess
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tests.support import needs
from tests.support.home import ZEROTUI, Home
from tests.support.waiting import until, until_equal


def _listener() -> socket.socket:
    return socket.create_server(("127.0.0.1", 0))


def _key(path: Path) -> str:
    subprocess.run([needs.program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path.with_suffix(".pub").read_text()


class Sshd:
    """This sshd lets the present user in with one key, and gives the session the home's environment."""

    def __init__(self, home: Home) -> None:
        self.folder = folder = home.root / "ssh"
        folder.mkdir()
        self.host_key = _key(folder / "host")
        _key(folder / "user")
        with _listener() as probe:
            self.port = probe.getsockname()[1]
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)  # its empty jail, which only its service would make
        self.start(home.env)

    def start(self, variables: Mapping[str, str]) -> None:
        folder = self.folder
        environment = " ".join(f'"{name}={value}"' for name, value in variables.items() if name != "TERM")
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {folder}/host\nPidFile none\nStrictModes no\n"
            f"AuthorizedKeysFile {folder}/user.pub\nAuthenticationMethods publickey\nPermitUserRC no\n"
            f"PrintMotd no\nPrintLastLog no\nMaxStartups 100\nSetEnv {environment}\n"
        )
        log = folder / "log"
        log.write_text("")
        program = needs.program("sshd", "/usr/sbin")
        self._process = subprocess.Popen([program, "-D", "-f", folder / "sshd_config", "-E", log], env={})
        until(lambda: "listening" in log.read_text(), log.read_text)

    def options(self, port: int | None = None) -> list[str]:
        """Return options for ssh, which then knows it as `there`."""
        (self.folder / "known").write_text(f"there {self.host_key}")
        (self.folder / "config").write_text(
            f"Host there\nHostName 127.0.0.1\nPort {port or self.port}\nHostKeyAlias there\n"
            f"IdentityFile {self.folder}/user\nIdentitiesOnly yes\nUserKnownHostsFile {self.folder}/known\n"
            "KexAlgorithms curve25519-sha256\n"
        )
        return ["-F", str(self.folder / "config")]

    def stop(self) -> None:
        self._process.terminate()
        self._process.wait()


class Cable:
    """A cable carries connections to a port. While a direction's event is clear, its bytes are held."""

    def __init__(self, port: int) -> None:
        self.outward, self.homeward = threading.Event(), threading.Event()
        self.attempts = self.held = 0
        self._is_plugged = True
        self._target = port
        self._listener = _listener()
        self._ends = []
        self.port = self._listener.getsockname()[1]
        self.mend()
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                self.attempts += 1
                if not self._is_plugged:
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", self._target))
                self._ends += [near, far]
                for way in ((near, far, self.outward), (far, near, self.homeward)):
                    threading.Thread(target=self._carry, args=way, daemon=True).start()

    def _carry(self, source: socket.socket, sink: socket.socket, is_open: threading.Event) -> None:
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                if len(data) > self._stalls_above:
                    is_open.clear()
                if not is_open.is_set():
                    self.held += len(data)
                is_open.wait()
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def stall(self) -> None:
        self.outward.clear()
        self.homeward.clear()

    def cut(self) -> None:
        """End all connections and refuse new ones. What it holds is lost."""
        self._is_plugged = False
        ends, self._ends = self._ends, []
        for end in ends:
            with suppress(OSError), end:
                end.shutdown(socket.SHUT_RDWR)

    def mend(self, stalls_above: float = math.inf) -> None:
        """Carry bytes again. A piece larger than ``stalls_above`` is held, with all that follows it."""
        self._stalls_above = stalls_above
        self._is_plugged = True
        self.outward.set()
        self.homeward.set()

    def close(self) -> None:
        self.cut()
        self.mend()
        with suppress(OSError), self._listener:
            self._listener.shutdown(socket.SHUT_RDWR)


class Machine(Home):
    """A machine is a home that the test's own home, the hub, can add as a host."""

    def __init__(self, root: Path, name: str, hub: Home) -> None:
        super().__init__(root)
        self.name = name
        self._hub = hub
        self.link = root / ".local" / "bin" / "zerotui"
        self.link.parent.mkdir(parents=True)
        self.link.symlink_to(ZEROTUI)
        (root / ".bash_profile").write_text(f"PATH={self.env['PATH']}\n. ~/.bashrc\n")
        self.sshd = Sshd(self)
        self.cable = Cable(self.sshd.port)
        self.options = self.sshd.options(self.cable.port)

    def set_variables(self, variables: Mapping[str, str]) -> None:
        """Give them to sshd too, for a server that the hub starts here."""
        super().set_variables(variables)
        self.sshd.stop()
        self.sshd.start(self.env)

    def adding(self, *more: object) -> tuple[object, ...]:
        return "host", "add", self.name, "there", *more, "--", *self.options

    def add(self) -> "Machine":
        assert self._hub.run(*self.adding()) == f"{self.name} is connected."
        return self

    def seen(self) -> dict:
        return next(host for host in self._hub.json("host", "ls") if host["name"] == self.name)

    def becomes(self, state: str) -> None:
        until_equal(lambda: self.seen()["state"], state)

    def cut(self) -> None:
        self.cable.cut()
        self.becomes("down")

    def mend(self) -> None:
        """Mend the cable, and wait for the hub to come back by itself."""
        self.cable.mend()
        self.becomes("up")

    def listed(self, name: str) -> str:
        """Wait until the hub knows of a pane here, and return its id there."""

        def found() -> list[str]:
            return [p["id"] for p in self._hub.json("ls") if (p.get("host"), p["name"]) == (self.name, name)]

        return until(found)[0]

    def tear_down(self) -> None:
        self.cable.close()
        self.sshd.stop()

        def has_stopped() -> bool:
            """A link that was just coming up may start the server again, so one stop is not enough."""
            self.stop()
            return not self.processes()

        try:
            until(has_stopped)
        finally:
            super().tear_down()
