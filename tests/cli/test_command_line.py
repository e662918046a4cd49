"""The entry point, completion, and rules that hold for every verb."""

import os
import re
import subprocess
import sys

import pytest
import typer

from tests.support import needs
from zerotui.runtime.typer_commands import add_commands
from zerotui.server.verb_catalog import GROUPS, every_verb


def test_a_call_to_a_running_server_imports_almost_nothing(home):
    home.run("server", "start")
    probe = (
        "import atexit, sys; before = set(sys.modules); from zerotui.cli.entry import main; "
        "atexit.register(lambda: print(*set(sys.modules) - before, file=sys.stderr)); main()"
    )
    done = subprocess.run(
        [sys.executable, "-P", "-c", probe, "ls"], env=home.env, capture_output=True, text=True
    )
    assert done.stdout.startswith("ID")
    assert {name for name in done.stderr.split() if not name.startswith("zerotui")} <= {"_socket", "_json"}


def test_no_verb_reads_the_servers_own_folder_or_environment():
    app = typer.Typer(add_completion=False)
    add_commands(app, every_verb().values(), GROUPS, lambda invocation: None)
    pending, parameters = [typer.main.get_command(app)], []
    while pending:
        command = pending.pop()
        pending += getattr(command, "commands", {}).values()
        parameters += command.params
    assert len(parameters) > 50
    assert not [parameter for parameter in parameters if parameter.envvar]
    assert not [
        p
        for verb in every_verb().values()
        for p in verb.parameters.values()
        if re.search("Path|File", str(p.kind))
    ]
    for package in ("mux", "server"):
        for path in (needs.ROOT / "zerotui" / package).rglob("[!_]*.py"):  # __main__ runs before any verb
            assert not re.search(
                r"resolve_path|exists=|envvar|os\.environ|getcwd|Path\.cwd", path.read_text()
            ), path


@pytest.mark.long
def test_help_and_usage_errors_work_beside_a_running_server(home):
    home.run("server", "start")
    assert "--no-enter" in home.run("send", "--help")
    assert "--no-enter" in home.run("help", "send")
    assert "Split right" in home.run("help", "keys")
    assert "Did you mean" in home.fails(2, "raed")
    assert home.fails(2, "new", "ls", "-l").split("\n")[1].startswith("Put -- before")
    with open(os.devnull) as unwritable:
        assert home.start("ls", stdout=unwritable).communicate()[1].count(b"\n") == 1
    assert "rm" in home.attempt("workspace").stdout
    assert "needs a terminal" in home.fails(2)
    assert "Usage" not in (home.state / "server.log").read_text()


def test_bash_completes_verbs_options_and_live_pane_names(home):
    home.shell("shell")
    home.script("review one", "cat")
    home.run("send", "shell", 'eval "$(zerotui completion bash)"; echo loaded$?')
    home.wait("shell", "loaded0")
    home.run("send", "shell", "zerotui rea\trevi\t--ans\t", "--no-enter")
    home.wait("shell", r"zerotui read review\\ one --ansi")
    home.run("key", "shell", "ctrl+u")
    home.run("send", "shell", "zerotui new --agent gem\t", "--no-enter")
    home.wait("shell", "--agent gemini")
