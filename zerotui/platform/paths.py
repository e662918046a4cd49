"""This module says where zerotui keeps its files."""

import os
import sys
from dataclasses import dataclass
from functools import cached_property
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


def _inside(folder: str, name: str) -> cached_property[Path]:
    """Declare a property of ``Paths``: the path of that name inside one of its folders."""
    return cached_property(lambda paths: getattr(paths, folder) / name)


@dataclass(frozen=True)
class Paths:
    """These are the folders and files of one home."""

    config_folder: Path
    state_folder: Path
    run_folder: Path

    config = _inside("config_folder", "config.toml")
    themes = _inside("config_folder", "themes")
    profiles = _inside("config_folder", "profiles")
    keys = _inside("config_folder", "keys.toml")

    models = _inside("state_folder", "models")
    database = _inside("state_folder", "zerotui.db")
    plans = _inside("state_folder", "plans.db")
    memory = _inside("state_folder", "memory.db")
    sessions = _inside("state_folder", "sessions")
    plugins = _inside("state_folder", "plugins")
    desktop = _inside("state_folder", "os")
    unsaved_notes = _inside("state_folder", "unsaved-notes")
    scraps = _inside("state_folder", "scrap")
    chat_history = _inside("state_folder", "chat-history")
    journals = _inside("state_folder", "journals")
    launch_files = _inside("state_folder", "launch")
    layout = _inside("state_folder", "layout.json")
    last_settings = _inside("state_folder", "last-settings.json")
    log = _inside("state_folder", "server.log")
    # The folder that is put on each pane's PATH. It holds `zerotui` and nothing else.
    programs = _inside("state_folder", "bin")
    launcher = _inside("programs", f"zerotui{_EXECUTABLE}")
    # A `zerotui` for agents' settings to name. It finds this home whatever its environment.
    connector = _inside("state_folder", f"zerotui-connect{_EXECUTABLE}")

    ssh_agent = _inside("run_folder", "ssh.sock")
    lock = _inside("run_folder", server_address.LOCK_NAME)

    @classmethod
    def from_environment(cls) -> Self:
        run = Path(server_address.run_folder())
        if home := server_address.home_override():
            return cls(Path(home), Path(home), run)
        folders = platformdirs.PlatformDirs("zerotui", appauthor=False)
        return cls(folders.user_config_path, folders.user_state_path, run)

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
