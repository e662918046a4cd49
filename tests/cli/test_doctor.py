"""``zerotui doctor``, and the advice for what is not installed."""

import sys

import pytest

from tests.support import fakes, needs, patches
from tests.support.home import EVERY_PROGRAM
from zerotui.platform import pip_extras, system_packages


def checks(home) -> dict[str, dict]:
    return {check["name"]: check for check in home.json("doctor")["checks"]}


def test_it_gives_the_command_for_each_missing_extra_model_and_agent(home):
    libraries = {module for extra in pip_extras.EXTRAS.values() for module in extra.modules}
    home.inject(patches.hide_modules, *libraries, into=EVERY_PROGRAM)
    (programs := home.root / "only").mkdir()
    for name in ("npm", "c++"):
        (programs / name).touch(0o755)
    home.env |= {"PATH": str(programs), "TMUX": "socket,1,0"}
    home.configure('speech_engine = "piper"')
    fixes = {name: check["fix"] for name, check in checks(home).items()}
    for name in ("llm", "voice", "music", "graph", "desktop", "wearable", "piper"):
        assert fixes[name].endswith(f" -m pip install -e '{needs.ROOT}[{name}]'")
    assert "supertonic" not in fixes
    assert [fixes[name] for name in ("model", "listening", "speech", "sounds")] == [
        f"zerotui models pull{name}" for name in ("", " whisper-base", " piper-ljspeech", " ast")
    ]
    assert fixes["codex"] == "npm install -g @openai/codex"
    assert fixes["git"].endswith("install git")
    home.run(*fixes["prefix"].split()[1:])
    assert "prefix" not in checks(home)


def test_it_says_whether_an_agent_is_integrated(home):
    program = fakes.install_as_claude(home)
    home.env["PATH"] = f"{program.parent}:{home.env['PATH']}"
    assert "$ zerotui integrate install claude" in home.run("doctor")
    home.run("integrate", "install", "claude")
    assert checks(home)["claude"]["detail"] == f"{program}, integrated"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has logind")
def test_it_warns_where_a_logout_ends_programs(home):
    (program := home.root / "busctl").write_text("#!/bin/sh\necho b true\n")
    program.chmod(0o755)
    home.env["PATH"] = f"{home.root}:{home.env['PATH']}"
    assert checks(home)["logout"]["fix"].startswith("loginctl enable-linger")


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
