"""zerotui works when installed outside the checkout. These tests need a package index."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import needs
from tests.support.waiting import until_equal

pytestmark = pytest.mark.long

SOURCES = ("pyproject.toml", "README.md", "zerotui", "themes", "examples", "skills")


def run(*words: object, cwd: Path) -> None:
    done = subprocess.run(list(map(str, words)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.timeout(600)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_a_program_in_a_pane_with_its_themes(source, home, attach, tmp_path):
    project, environment = tmp_path / "project", tmp_path / "environment"
    project.mkdir()
    for name in SOURCES:
        (shutil.copytree if (needs.ROOT / name).is_dir() else shutil.copy)(needs.ROOT / name, project / name)
    if source == "wheel":
        run(sys.executable, "-m", "build", cwd=project)  # the wheel is built from the sdist
        (requirement,) = project.glob("dist/*.whl")
    else:
        git = [needs.program("git"), "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "all"]):
            run(*git, *step, cwd=project)
        requirement = f"git+{project.as_uri()}"
    run(sys.executable, "-m", "venv", environment, cwd=tmp_path)
    run(environment / "bin" / "pip", "install", "--no-compile", requirement, cwd=tmp_path)
    shutil.rmtree(project)

    home.executable = str(environment / "bin" / "zerotui")
    home.configure('theme = "light"')
    outer = attach()
    outer.type("zerotui clis | grep -c codex; echo $((6*7))\r")
    outer.see("42")
    until_equal(lambda: outer.styles()[20][50].bg, "48;2;252;252;250")
    assert home.run("ask", "z1", "zerotui status --json").count(str(environment / "bin" / "python")) == 1
    assert "dark, light, terminal" in home.run("doctor")
