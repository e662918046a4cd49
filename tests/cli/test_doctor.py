"""``zerotui doctor`` names what is wrong or missing, with the command that mends it."""

import sys

import pytest

from tests.support import fakes, needs, patches
from tests.support.home import EVERY_PROGRAM
from zerotui.platform import pip_extras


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


@pytest.mark.long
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


def test_it_names_a_broken_setting(home):
    assert home.json("doctor")["ok"]
    home.configure('theme = "drak"\n[keys]\nzom = "f"\n')
    report = home.attempt("doctor")
    assert report.returncode == 1
    assert "Did you mean 'dark'?" in report.stdout
    assert "Did you mean 'zoom'?" in report.stdout
