"""A scratch home with its own server, driven through the real command line."""

import ctypes
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.waiting import PATIENCE, until

IS_WINE = hasattr(ctypes.windll.ntdll, "wine_get_version")
ZEROTUI = [sys.executable, "-m", "zerotui"]


def is_running(pid: int) -> bool:
    with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
        psutil.Process(pid).wait(0)
    return psutil.pid_exists(pid)


class Home:
    def __init__(self, root: Path) -> None:
        self.root, self.folder, self.state = root, root / "a projéct", root / "state"
        self.folder.mkdir()
        self.state.mkdir()
        inherited = {
            name: value for name, value in os.environ.items() if name not in ("SHELL", "HOME", "TERM")
        }
        self.env = inherited | {"USERPROFILE": str(root), "ZEROTUI_HOME": str(self.state), "PROMPT": "$P$G"}
        self.configure("")

    def configure(self, text: str) -> None:
        (self.state / "config.toml").write_text(f"default_cli = 'cmd'\n{text}", "utf-8")

    def attempt(self, *words: object, stdin: str = "", program=ZEROTUI) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*program, *map(str, words)],
            input=stdin,
            env=self.env,
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            timeout=3 * PATIENCE,
        )

    def run(self, *words: object, **options) -> str:
        done = self.attempt(*words, **options)
        assert (done.returncode, done.stderr) == (0, ""), done
        return done.stdout.removesuffix("\n")

    def json(self, *words: object):
        return json.loads(self.run(*words, "--json"))

    def pane(self, name: str) -> dict:
        return next(pane for pane in self.json("ls") if pane["name"] == name)

    def wait(self, target: str, pattern: str) -> str:
        done = self.attempt("wait", target, "--match", pattern, "--timeout", PATIENCE)
        assert done.returncode == 0, done.stderr + self.attempt("read", target).stdout
        return done.stdout.removesuffix("\n")

    def cmd(self, name: str) -> None:
        self.run("new", "--name", name)
        self.wait(name, "ct>")

    def python(self, name: str, code: str, *words: str) -> None:
        self.run("new", "--name", name, "--", sys.executable, "-c", code, *words)

    def processes(self) -> list[psutil.Process]:
        found = psutil.process_iter(["environ", "cmdline"])
        ours = (p for p in found if (p.info["environ"] or {}).get("ZEROTUI_HOME") == str(self.state))
        ours = (p for p in ours if not (IS_WINE and "/desktop" in (p.info["cmdline"] or ())))  # Wine's own
        return [process for process in ours if process.pid != os.getpid()]

    def tear_down(self) -> None:
        try:
            if self.processes():
                self.run("server", "stop")
            until(lambda: not self.processes(), lambda: [p.cmdline() for p in self.processes()])
        finally:
            for process in self.processes():
                with suppress(psutil.Error):
                    process.kill()
        for log in self.state.glob("server.log"):
            assert "Traceback" not in (text := log.read_text("utf-8")), text
