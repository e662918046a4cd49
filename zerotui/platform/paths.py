"""This module says where zerotui keeps its files."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs

from zerotui.errors import ZerotuiError
from zerotui.platform import server_address

_EXECUTABLE = ".exe" if sys.platform == "win32" else ""


def is_within(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def shipped(name: str) -> Path:
    """Find a folder that is inside the package once installed, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent / name


@dataclass(frozen=True)
class Paths:
    """These are the folders and files of one home."""

    config_folder: Path
    state_folder: Path
    run_folder: Path

    @classmethod
    def from_environment(cls) -> Self:
        run = Path(server_address.run_folder())
        if home := server_address.home_override():
            return cls(Path(home), Path(home), run)
        folders = platformdirs.PlatformDirs("zerotui", appauthor=False)
        return cls(folders.user_config_path, folders.user_state_path, run)

    @property
    def config(self) -> Path:
        return self.config_folder / "config.toml"

    @property
    def themes(self) -> Path:
        return self.config_folder / "themes"

    @property
    def profiles(self) -> Path:
        return self.config_folder / "profiles"

    @property
    def keys(self) -> Path:
        return self.config_folder / "keys.toml"

    @property
    def models(self) -> Path:
        return self.state_folder / "models"

    @property
    def database(self) -> Path:
        return self.state_folder / "zerotui.db"

    @property
    def plans(self) -> Path:
        return self.state_folder / "plans.db"

    @property
    def memory(self) -> Path:
        return self.state_folder / "memory.db"

    @property
    def sessions(self) -> Path:
        return self.state_folder / "sessions"

    @property
    def plugins(self) -> Path:
        return self.state_folder / "plugins"

    @property
    def desktop(self) -> Path:
        return self.state_folder / "os"

    @property
    def unsaved_notes(self) -> Path:
        return self.state_folder / "unsaved-notes"

    @property
    def scraps(self) -> Path:
        return self.state_folder / "scrap"

    @property
    def chat_history(self) -> Path:
        return self.state_folder / "chat-history"

    @property
    def journals(self) -> Path:
        return self.state_folder / "journals"

    @property
    def layout(self) -> Path:
        return self.state_folder / "layout.json"

    @property
    def last_settings(self) -> Path:
        return self.state_folder / "last-settings.json"

    @property
    def ssh_agent(self) -> Path:
        return self.run_folder / "ssh.sock"

    @property
    def log(self) -> Path:
        return self.state_folder / "server.log"

    @property
    def lock(self) -> Path:
        return self.run_folder / server_address.LOCK_NAME

    @property
    def programs(self) -> Path:
        """The folder that is put on each pane's PATH. It holds ``zerotui`` and nothing else."""
        return self.state_folder / "bin"

    @property
    def launcher(self) -> Path:
        return self.programs / f"zerotui{_EXECUTABLE}"

    @property
    def connector(self) -> Path:
        """A ``zerotui`` for agents' settings to name. It finds this home whatever its environment."""
        return self.state_folder / f"zerotui-connect{_EXECUTABLE}"

    def create(self) -> None:
        try:
            for folder in (self.state_folder, self.run_folder):
                _make_private_folder(folder)
            server_address.check_owner(str(self.run_folder))
            self.run_folder.chmod(0o700)
        except OSError as error:
            raise ZerotuiError(
                f"Cannot create {error.filename}: {error.strerror}. Set ZEROTUI_HOME to a writable folder."
            ) from None


def _make_private_folder(folder: Path) -> None:
    if sys.platform == "win32" and not folder.exists():
        from zerotui.platform.windows.access_control import make_private

        folder.mkdir(parents=True, exist_ok=True)
        make_private(str(folder))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
