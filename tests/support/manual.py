"""The manual's pages, and a reader who types their shell examples."""

import re
import subprocess
from collections import deque
from pathlib import Path

from tests.support.home import ZEROTUI, Home
from tests.support.needs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), *sorted(ROOT.glob("skills/*/SKILL.md"))]
# Installing has tests of its own, and the rest would start tests or download gigabytes.
_SETS_UP = re.compile(r"\.venv/bin/|^(pipx|npm|sudo apt) install|^zerotui models pull")


def examples(page: Path, language: str) -> list[str]:
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def example(name: str, language: str, number: int = 0) -> str:
    return examples(ROOT / "docs" / name, language)[number]


def commands(page: Path) -> list[str]:
    found = (each for script in examples(page, "sh") for each in re.split(r"(?<![|\\])\n", script))
    return [each for each in found if each and not _SETS_UP.search(each)]


class Reader:
    """Runs a page's commands in order, with its own values where the page has placeholders."""

    def __init__(self, home: Home, page: Path) -> None:
        self.left = deque(commands(page))
        self.values: dict[str, str] = {}
        self._home = home
        self._programs = home.root / "bin"
        self._programs.mkdir()
        (self._programs / "zerotui").symlink_to(ZEROTUI)
        home.env["PATH"] = f"{self._programs}:{home.env['PATH']}"

    def has(self, program: str, script: str) -> None:
        (path := self._programs / program).write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o700)

    def take(self) -> str:
        command = self.left.popleft()
        for placeholder, value in self.values.items():
            command = command.replace(placeholder, value)
        return command

    def follow(self, up_to: str | None = None) -> str:
        """Run the commands before the one that has this text, or all, and return what they print."""
        script = []
        while self.left and not (up_to and up_to in self.left[0]):
            script.append(self.take())
        assert script
        done = subprocess.run(
            ["bash", "-ex", "-o", "pipefail", "-c", "\n".join(script)],
            env=self._home.env,
            cwd=self._home.folder,
            input="",
            capture_output=True,
            text=True,
            timeout=150,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout
