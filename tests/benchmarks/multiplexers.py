"""The three multiplexers stand behind one interface: a shell in sight, and commands in hidden tabs."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

from tests.benchmarks.terminal import Terminal

PROMPT = "§"
HISTORY = 10_000  # the default of zerotui and zellij. tmux's is 2,000


class Subject:
    name: str

    def __init__(
        self, hidden: Sequence[str] = (), *, are_agents: bool = False, history: int = HISTORY
    ) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="zb")).resolve()
        self.hidden, self.are_agents, self.history = hidden, are_agents, history
        self.program = self.locate()
        (self.root / ".bashrc").write_text(f"PS1='{PROMPT} '\nunset PROMPT_COMMAND HISTFILE\n")
        (self.root / ".bash_profile").write_text(". ~/.bashrc\n")
        self.env = {
            "HOME": str(self.root),
            "PATH": os.defpath,
            "SHELL": shutil.which("bash") or "bash",
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "LANG": "C.UTF-8",
            "BENCHMARK": str(self.root),  # marks every process that it causes
        }

    @classmethod
    def locate(cls) -> str:
        return shutil.which(cls.name) or sys.exit(f"{cls.name} is not on the PATH. See docs/performance.md.")

    def __enter__(self) -> Self:
        argv = self.prepare()
        started = time.perf_counter()
        self.terminal = Terminal(argv, self.root, self.env)
        try:
            self.terminal.wait_for(PROMPT)
            self.launch_seconds = time.perf_counter() - started
            for command in self.hidden:
                self.open_hidden(command)
                self.terminal.drain(0.01)
            self.terminal.drain(0.5)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        while found := self.processes():
            self.signal(found, "suspend")
            self.signal(found, "kill")
        self.terminal.close()
        shutil.rmtree(self.root)

    @staticmethod
    def signal(processes: list[psutil.Process], how: str) -> None:
        for process in processes:
            with suppress(psutil.Error):
                getattr(process, how)()

    def processes(self) -> list[psutil.Process]:
        found = psutil.process_iter(["environ"])
        return [p for p in found if (p.info["environ"] or {}).get("BENCHMARK") == str(self.root)]

    def own_processes(self) -> list[psutil.Process]:
        """Those of the multiplexer, without the programs in its panes."""
        return [p for p in self.processes() if self.name in " ".join([p.name(), *p.cmdline()[:4]])]

    def run(self, *words: str) -> str:
        argv = [self.program, *words]
        return subprocess.run(
            argv, cwd=self.root, env=self.env, check=True, capture_output=True, text=True
        ).stdout

    def prepare(self) -> list[str]:
        """Write its settings, and return the command that attaches."""
        raise NotImplementedError

    def open_hidden(self, command: str) -> None:
        raise NotImplementedError


class Zerotui(Subject):
    name = "zerotui"

    @classmethod
    def locate(cls) -> str:
        return str(Path(sys.executable).with_name("zerotui"))

    def prepare(self) -> list[str]:
        self.env["ZEROTUI_HOME"] = str(self.root)
        if self.history != HISTORY:
            (self.root / "config.toml").write_text(f"history_lines = {self.history}")
        return [self.program]

    def open_hidden(self, command: str) -> None:
        # As an agent, a pane also has its screen read for its state.
        self.run("new", *("--agent", "claude") * self.are_agents, "--", "sh", "-c", command)


class Tmux(Subject):
    name = "tmux"

    def prepare(self) -> list[str]:
        self.env["TMUX_TMPDIR"] = str(self.root)
        (self.root / ".tmux.conf").write_text(f"set -g history-limit {self.history}\n")
        return [self.program]

    def open_hidden(self, command: str) -> None:
        self.run("new-window", "-d", "sh", "-c", command)


class Zellij(Subject):
    name = "zellij"
    _cache = (
        tempfile.TemporaryDirectory()
    )  # shared, since it compiles its plug-ins only at a user's first start

    def prepare(self) -> list[str]:
        self.env |= {"ZELLIJ_SOCKET_DIR": str(self.root), "TMPDIR": str(self.root)}
        self.env["XDG_CACHE_HOME"] = self._cache.name
        settings = self.root / ".config" / "zellij" / "config.kdl"
        settings.parent.mkdir(parents=True)
        settings.write_text(
            f"show_startup_tips false\nshow_release_notes false\nscroll_buffer_size {self.history}\n"
        )
        if not self.hidden:
            return [self.program]
        # Its command line can open a tab only by showing it. This is its default layout, with more tabs.
        bars = [
            f'pane size=1 borderless=true {{ plugin location="{bar}-bar"; }}' for bar in ("tab", "status")
        ]
        tabs = [f'tab {{ pane command="sh" {{ args "-c" r#"{command}"#; }}; }}' for command in self.hidden]
        template = f"default_tab_template {{\n{bars[0]}\nchildren\n{bars[1]}\n}}"
        (self.root / "tabs.kdl").write_text("\n".join(["layout {", template, "tab focus=true", *tabs, "}"]))
        return [self.program, "--new-session-with-layout", str(self.root / "tabs.kdl")]

    def open_hidden(self, command: str) -> None:
        pass


SUBJECTS = (Zerotui, Tmux, Zellij)
