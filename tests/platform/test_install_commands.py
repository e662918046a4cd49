"""The command that installs an extra or a system package fits this installation."""

import sys

import pytest

from zerotui.platform import pip_extras, system_packages


def test_a_copy_without_its_clone_or_pip_gets_the_libraries_with_their_versions(monkeypatch):
    monkeypatch.setattr(pip_extras, "_clone", lambda: None)
    monkeypatch.setitem(sys.modules, "pip", None)
    command = pip_extras.install_command("wearable")
    assert command.startswith("uv pip install --python ")
    assert "'bleak>=3.1'" in command
    assert "vosk" in command
    assert "zerotui[" not in command


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have one manager")
def test_a_system_package_has_its_managers_name(monkeypatch, tmp_path):
    (tmp_path / "dnf").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert system_packages.install_command("openssh").endswith("dnf install openssh-clients")
