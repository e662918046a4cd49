"""A repo is a real git repository in a test's home."""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from tests.support import needs
from tests.support.home import Home

APP = "".join(f"line {number}\n" for number in range(1, 31))


@dataclass(frozen=True)
class Repo:
    folder: Path
    env: dict[str, str]

    @classmethod
    def create(cls, home: Home) -> Self:
        (home.root / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
        repo = cls(home.folder, home.env)
        repo.git("init", "-b", "main")
        repo.commit({"app.py": APP, "src/util.py": "x = 1\n", ".gitignore": "*.log\n"})
        return repo

    def git(self, *words: object) -> str:
        command = [needs.program("git"), *map(str, words)]
        return (
            subprocess.run(command, cwd=self.folder, env=self.env, check=True, capture_output=True)
            .stdout.decode()
            .strip()
        )

    def write(self, files: dict[str, str | bytes]) -> None:
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files: dict[str, str | bytes]) -> None:
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-m", "change")

    def at(self, folder: Path | str) -> "Repo":
        return Repo(Path(folder), self.env)

    def branches(self) -> list[str]:
        return self.git("branch", "--format=%(refname:short)").split()
