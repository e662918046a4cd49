"""A scratch home with its own server, driven through the real command line."""

import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from unittest import mock

import psutil

from tests.support import injections, needs
from tests.support.waiting import PATIENCE, until, until_equal
from zerotui.platform import server_address
from zerotui.protocol import wire
from zerotui.protocol.client import SERVER_COMMAND

ZEROTUI = str(Path(sys.executable).with_name("zerotui"))
PROGRAMS = needs.ROOT / "tests" / "programs"
EVERY_PROGRAM = ()
_DESCRIBED = 8  # panes, messages and lines of each
_DESCRIBE_SECONDS = 3.0


def is_running(pid: int) -> bool:
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


class Home:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.folder = root / "project"
        self.folder.mkdir()
        self.state = root / "state"
        (root / ".bashrc").write_text("PS1='$ '\nunset PROMPT_COMMAND HISTFILE\n")
        (root / ".hushlogin").touch()
        self.executable = ZEROTUI
        self.expects_tracebacks = False
        self._injections = injections.Injections(root / "injections")
        self.env = {
            "HOME": str(root),
            "ZEROTUI_HOME": str(self.state),
            "ZEROTUI_TEST": str(root),  # marks every process that this test causes
            "PATH": os.defpath + ":/usr/local/bin:/opt/homebrew/bin",
            "SHELL": needs.program("bash"),
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "LANG": "C.UTF-8",
        }

    def start(self, *words: object, cwd: Path | None = None, **options: Any) -> subprocess.Popen[bytes]:
        # A short cut for most tests' first call, which would load typer only to start the server.
        is_first = not (options or self.state.joinpath("run").exists())
        if is_first and words[:1] == ("new",) and self.executable == ZEROTUI:
            quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
            subprocess.run(SERVER_COMMAND, env=self.env, cwd="/", start_new_session=True, **quiet)
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        options = {"env": self.env, "cwd": cwd or self.folder, **pipes, **options}
        return subprocess.Popen([self.executable, *map(str, words)], **options)

    def attempt(
        self, *words: object, stdin: bytes = b"", patience: float = 2 * PATIENCE, **options: Any
    ) -> subprocess.CompletedProcess[str]:
        with self.start(*words, **options) as process:
            try:
                out, err = process.communicate(stdin, timeout=patience)
            finally:
                process.kill()
        return subprocess.CompletedProcess(words, process.returncode, os.fsdecode(out), os.fsdecode(err))

    def run(self, *words: object, **options: Any) -> str:
        done = self.attempt(*words, **options)
        assert (done.returncode, done.stderr) == (0, ""), done
        return done.stdout.removesuffix("\n")

    def fails(self, status: int, *words: object, **options: Any) -> str:
        done = self.attempt(*words, **options)
        assert done.returncode == status, done
        assert "Traceback" not in done.stderr
        return done.stderr

    def json(self, *words: object, **options: Any) -> Any:
        return json.loads(self.run(*words, "--json", **options))

    def configure(self, text: str) -> None:
        self.state.mkdir(exist_ok=True)
        (self.state / "config.toml").write_text(text)

    def reconfigure(self, text: str) -> None:
        """For a running server, whose watcher may be slower than the next call."""
        self.configure(text)
        self.attempt("config", "reload")

    def set_variables(self, variables: Mapping[str, str]) -> None:
        """Give these to the programs that the home starts from now on."""
        self.env |= variables

    def set_deadlines(self, **seconds: float) -> None:
        """Change waits that the source names with ``deadline()``. Call it before the server starts."""
        self.set_variables(
            {injections.deadline_variable(name): str(value) for name, value in seconds.items()}
        )

    def inject(
        self, patch: Callable[..., None], *arguments: object, into: str | tuple[str, ...] = "zerotui.server"
    ) -> None:
        """Have these programs call a function from ``patches.py`` first, whenever they start from now on.

        A program is named by its module, and the arguments travel as JSON. The test fails if the function
        raises an error, or if it is never called.
        """
        self._injections.add(patch, arguments, [into] if isinstance(into, str) else into)
        self.add_python_path(injections.STARTUP_FOLDER)
        self.set_variables({"ZEROTUI_TEST_INJECTIONS": str(self._injections.folder)})

    def clear_injections(self) -> None:
        self._injections.clear()

    def add_python_path(self, folder: Path) -> None:
        folders = [*self.env.get("PYTHONPATH", "").split(os.pathsep), str(folder)]
        self.set_variables({"PYTHONPATH": os.pathsep.join(dict.fromkeys(filter(None, folders)))})

    def pane(self, target: str) -> dict[str, Any]:
        return next(pane for pane in self.json("ls") if target in (pane["id"], pane["name"]))

    def names(self) -> list[str]:
        return [pane["name"] for pane in self.json("ls")]

    def sizes(self) -> list[tuple[int, int]]:
        return [(pane["cols"], pane["rows"]) for pane in self.json("ls")]

    def wait(self, target: str, pattern: str) -> str:
        done = self.attempt("wait", target, "--match", pattern, "--timeout", PATIENCE)
        assert done.returncode == 0, done.stderr + self.attempt("read", target).stdout
        return done.stdout.removesuffix("\n")

    def shell(self, name: str, *options: object) -> str:
        pane = self.run("new", "--name", name, *options)
        self.wait(pane, r"^\$ $")
        return pane

    def script(self, name: str, script: str, *options: object) -> str:
        return self.run("new", "--name", name, *options, "--", "bash", "-c", script)

    def logger(self, name: str, setup: str = "", *options: object) -> "Logger":
        """Start a program that prints ``setup`` and then records every byte that it is sent."""
        log = self.root / f"{name}.bytes"
        self.run("new", "--name", name, *options, "--", sys.executable, PROGRAMS / "logger.py", log, setup)
        self.wait(name, "logging")
        return Logger(log)

    def connect(self) -> "Raw":
        return Raw(self.json("status")["socket"], self)

    def listen(self) -> "Raw":
        """A client that is sent every event from now on."""
        raw = self.connect()
        raw.send("call", id=1, verb="events", args={})
        self.run("status")  # by its answer, the server has taken the call above
        return raw

    def crash(self, meanwhile: Callable[[], object] | None = None) -> None:
        """Kill the server, and wait until another answers without being asked for."""
        status = self.json("status")
        if meanwhile:
            os.kill(status["keeper_pid"], signal.SIGSTOP)
        os.kill(status["pid"], signal.SIGKILL)
        until(lambda: not is_running(status["pid"]))
        if meanwhile:
            try:
                meanwhile()
            finally:
                os.kill(status["keeper_pid"], signal.SIGCONT)

        def answers() -> bool:
            # The old socket takes connections until the last of its server's threads has gone.
            with suppress(OSError, StopIteration), Raw(status["socket"], self) as probe:
                return probe.call("status")["type"] == "result"
            return False

        until(answers)

    def kill_everything(self) -> None:
        """As a power cut would. All are stopped first, so that none reacts to another's end."""
        while found := self.processes():
            for number in (signal.SIGSTOP, signal.SIGKILL):
                for process in found:
                    with suppress(psutil.Error):
                        process.send_signal(number)
            until(lambda found=found: not any(is_running(process.pid) for process in found))

    def log(self) -> str:
        return (self.state / "server.log").read_text()

    def processes(self) -> list[psutil.Process]:
        found = psutil.process_iter(["environ"])
        return [p for p in found if (p.info["environ"] or {}).get("ZEROTUI_TEST") == str(self.root)]

    def _connect_if_running(self) -> "Raw":
        """Never start a server for this, since it would start the panes' programs again."""
        with mock.patch.dict(os.environ, self.env, clear=True):
            path = server_address.socket_path()
        return Raw(path, self)

    def describe(self) -> str:
        """What runs, waits and shows just now, for the report of a failure that may not come again."""
        lines = []
        for process in self.processes():
            with suppress(psutil.Error):
                lines.append(f"{process.pid} {process.status()}: {' '.join(process.cmdline()):.160}")
        with suppress(OSError, StopIteration, KeyError), self._connect_if_running() as raw:
            raw.socket.settimeout(_DESCRIBE_SECONDS)
            lines += [f"queued: {message!s:.400}" for message in raw.call("queue ls")["value"][:_DESCRIBED]]
            for pane in raw.call("ls")["value"][:_DESCRIBED]:
                lines.append(f"{raw.call('explain', target=pane['id'])['value']!s:.400}")
                screen = raw.call("read", target=pane["id"])["value"]["lines"]
                lines += [f"  | {line}" for line in screen if line.strip()][-_DESCRIBED:]
        for log in self.root.rglob("server.log"):
            lines += log.read_text().splitlines()[-_DESCRIBED:]
        return "\n".join(lines)

    def stop(self) -> None:
        with suppress(OSError, StopIteration), self._connect_if_running() as raw:  # it may be leaving already
            raw.call("server stop")

    def tear_down(self) -> None:
        try:
            if self.processes():
                self.stop()
            until(lambda: not self.processes(), self.describe)
        finally:
            for process in self.processes():
                with suppress(psutil.Error):
                    process.kill()
        self._injections.check()
        for log in self.root.rglob("server.log"):
            assert self.expects_tracebacks or "Traceback" not in log.read_text(), log.read_text()


class Logger:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._seen = 0

    def received(self) -> bytes:
        return self._path.read_bytes()[self._seen :]

    def expect(self, data: bytes) -> None:
        """These bytes, and no others, have come since the last call."""
        until_equal(self.received, data)
        self._seen += len(data)

    def resizes(self) -> list[str]:
        return self._path.with_suffix(".sizes").read_text().split()


class Raw:
    """A client of the socket protocol."""

    def __init__(self, path: str, home: Home) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE)
        try:
            self.socket.connect(path)
        except OSError:
            self.socket.close()
            raise
        self._lines = self.socket.makefile("rb")
        self.hello = {**wire.hello(), "cwd": str(home.folder), "env": home.env}
        self._greeted = False

    def __enter__(self) -> "Raw":
        return self

    def __exit__(self, *_: object) -> None:
        self._lines.close()
        self.socket.close()

    def send(self, kind: str, **fields: object) -> None:
        greeting, self._greeted = b"" if self._greeted else wire.encode(self.hello), True
        self.socket.sendall(greeting + wire.encode({"type": kind, **fields}))

    def receive(self, *kinds: str) -> wire.Message:
        return next(message for message in map(json.loads, self._lines) if message["type"] in kinds)

    def next_event(self, name: str) -> wire.Message:
        return until(lambda: (item := self.receive("item")["value"])["event"] == name and item)

    def call(self, verb: str, **arguments: object) -> wire.Message:
        self.send("call", id=1, verb=verb, args=arguments)
        return self.receive("result", "error")
