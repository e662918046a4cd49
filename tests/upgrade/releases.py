"""Wheels of released versions and of the present code, and a virtual environment to install them in."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from dataclasses import dataclass
from pathlib import Path

import trio

from tests.support import needs

RELEASES = ("780577d",)  # add each release's commit or tag here
SOURCES = ("pyproject.toml", "README.md", "zerotui", "themes", "examples", "skills")


def _run(*words: object) -> None:
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def _pip(*words: object) -> None:
    _run(sys.executable, "-m", "pip", "--disable-pip-version-check", *words)


@dataclass(frozen=True)
class Wheel:
    """Its version ends in a label, as in 0.1.0+present, so that a server says which code it runs."""

    path: Path
    version: str


def _build(source: Path, label: str) -> Wheel:
    package = source / "zerotui" / "__init__.py"
    before, _, after = package.read_text().partition('\n__version__ = "')
    number, _, after = after.partition('"')
    package.write_text(f'{before}\n__version__ = "{number}+{label}"{after}')
    _pip("wheel", "--no-deps", "--wheel-dir", source / "dist", source)
    (path,) = source.glob("dist/*.whl")
    return Wheel(path, f"{number}+{label}")


def released_wheel(release: str, folder: Path) -> Wheel:
    git, archive = (needs.program("git"), "-C", needs.ROOT), folder / "source.zip"
    if subprocess.run([*git, "cat-file", "-e", f"{release}^{{commit}}"], capture_output=True).returncode:
        needs.missing(f"git's history lacks {release}. In a shallow clone, run: git fetch --unshallow")
    _run(*git, "archive", "--output", archive, release)
    shutil.unpack_archive(archive, folder / "source")
    return _build(folder / "source", release)


def present_wheel(folder: Path) -> Wheel:
    for name in SOURCES:
        (shutil.copytree if (needs.ROOT / name).is_dir() else shutil.copy)(needs.ROOT / name, folder / name)
    return _build(folder, "present")


class Installation:
    """A virtual environment that sees the tests' libraries, so pip fetches only those that they lack."""

    def __init__(self, folder: Path, wheel: Wheel) -> None:
        self.executable = str(folder / "bin" / "zerotui")
        self._python = folder / "bin" / "python"
        venv.create(folder, symlinks=True)
        packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
        (packages / "libraries.pth").write_text(str(Path(trio.__file__).parents[1]))
        self.install(wheel)

    def install(self, wheel: Wheel) -> None:
        """In place of the version that it has, even while that runs."""
        _pip("--python", self._python, "install", "--no-compile", wheel.path)
