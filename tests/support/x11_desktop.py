"""A desktop of the test's own: a session bus, which starts AT-SPI, and a window manager, on its X server."""

import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from tests.support import needs
from tests.support.home import Home, is_running
from tests.support.waiting import until


class Screen:
    def __init__(self, home: Home, display: str) -> None:
        needs.module("xa11y", "test-web")
        self._home = home
        self._started: list[subprocess.Popen[bytes]] = []
        (folder := home.root / "xdg").mkdir(0o700)
        bus = f"unix:path={folder}/bus"
        home.env |= {"DISPLAY": display, "DBUS_SESSION_BUS_ADDRESS": bus, "XDG_RUNTIME_DIR": str(folder)}
        self._env = home.env | {"ZEROTUI_TEST_SCREEN": str(folder), "GSETTINGS_BACKEND": "memory"}

    def __enter__(self) -> "Screen":
        self.start("dbus-daemon", "--session", "--address", self._env["DBUS_SESSION_BUS_ADDRESS"])
        self.start("openbox")
        until(
            lambda: self.tool("xdotool", "get_desktop") and Path(self._env["XDG_RUNTIME_DIR"], "bus").exists()
        )
        return self

    def __exit__(self, *_: object) -> None:
        mark = self._env["ZEROTUI_TEST_SCREEN"]
        own = [
            p
            for p in psutil.process_iter(["environ"])
            if (p.info["environ"] or {}).get("ZEROTUI_TEST_SCREEN") == mark
        ]
        for started in self._started:  # Chromium writes over its environment, and so over the mark
            parent = psutil.Process(started.pid)
            own += [parent, *parent.children(recursive=True)]
        for process in own:
            with suppress(psutil.Error):
                process.kill()
        for started in self._started:
            started.wait()
        until(lambda: not any(is_running(process.pid) for process in own))

    def start(self, program: str, *words: object, name: str = "last", **variables: str) -> None:
        with (self._home.root / f"{name}.out").open("wb") as output:
            command = [needs.program(program), *map(str, words)]
            options: Any = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": subprocess.DEVNULL}
            self._started.append(
                subprocess.Popen(command, env=self._env | variables, cwd=self._home.folder, **options)
            )

    def tool(self, program: str, *words: object, stdin: bytes | None = None) -> bytes:
        """What a short command prints. One that is given input may stay behind, as xclip does."""
        output = subprocess.PIPE if stdin is None else subprocess.DEVNULL
        command = [needs.program(program), *map(str, words)]
        return subprocess.run(
            command, env=self._env, input=stdin, stdout=output, stderr=subprocess.DEVNULL
        ).stdout

    def windows(self, title: str = "") -> list[dict[str, Any]]:
        return self._home.json("os", "list-windows", "--filter", title)["windows"]

    def open(self, title: str, program: str, *words: object, **variables: str) -> dict[str, Any]:
        """Start a program, and return its window once that is in front. What it prints goes to TITLE.out."""
        self.start(program, *words, name=title, **variables)
        return until(lambda: [each for each in self.windows(title) if each["state"] == "active"])[0]
