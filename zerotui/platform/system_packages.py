"""This module words the command that installs a program with this system's package manager."""

import os
import shutil
import sys

_MANAGERS = {
    "apt-get": "apt-get install",
    "dnf": "dnf install",
    "pacman": "pacman -S",
    "brew": "brew install",
    "winget": "winget install",
}
# Only where a manager's name for it differs from ours.
_NAMES = {
    "git": {"winget": "Git.Git"},
    "npm": {"brew": "node", "winget": "OpenJS.NodeJS.LTS"},
    "openssh": {"apt-get": "openssh-client", "dnf": "openssh-clients", "winget": "Microsoft.OpenSSH.Preview"},
    "portaudio": {"apt-get": "libportaudio2"},
    "libnotify": {"apt-get": "libnotify-bin"},
    "gcc": {"apt-get": "build-essential", "dnf": "gcc-c++", "pacman": "base-devel"},
}


def install_command(package: str) -> str:
    """Return the command. With no known manager it is Debian's, which at least names the package."""
    usual = {"darwin": "brew", "win32": "winget"}.get(sys.platform)
    manager = usual or next(filter(shutil.which, _MANAGERS), "apt-get")
    needs_root = sys.platform != "win32" and manager != "brew" and os.geteuid() != 0
    command = f"{_MANAGERS[manager]} {_NAMES.get(package, {}).get(manager, package)}"
    return f"sudo {command}" if needs_root else command
