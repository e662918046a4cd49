"""The command line loads little, helps, completes, and reads nothing of the server's own environment."""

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


def test_no_option_reads_the_servers_own_environment():
    app = typer.Typer(add_completion=False)
    add_commands(app, every_verb().values(), GROUPS, lambda invocation: None)
    pending, parameters = [typer.main.get_command(app)], []
    while pending:
        command = pending.pop()
        pending += getattr(command, "commands", {}).values()
        parameters += command.params
    assert len(parameters) > 50
    assert not [parameter for parameter in parameters if parameter.envvar]


def test_no_verb_has_a_path_parameter_which_would_be_read_from_the_servers_own_folder():
    assert not [
        p
        for verb in every_verb().values()
        for p in verb.parameters.values()
        if re.search("Path|File", str(p.kind))
    ]


def test_the_mux_and_the_server_never_read_their_own_folder_or_environment():
    for package in ("mux", "server"):
        for path in (needs.ROOT / "zerotui" / package).rglob("[!_]*.py"):  # __main__ runs before any verb
            assert not re.search(
                r"resolve_path|exists=|envvar|os\.environ|getcwd|Path\.cwd", path.read_text()
            ), path


@pytest.mark.long
def test_help_works_beside_a_running_server(home):
    home.run("server", "start")
    assert "--no-enter" in home.run("send", "--help")
    assert "--no-enter" in home.run("help", "send")
    assert "Split right" in home.run("help", "keys")
    assert "rm" in home.attempt("workspace").stdout
    assert "Usage" not in home.log()


@pytest.mark.long
def test_usage_errors_go_to_the_caller_and_not_to_the_servers_log(home):
    home.run("server", "start")
    assert "Did you mean" in home.fails(2, "raed")
    assert home.fails(2, "new", "ls", "-l").split("\n")[1].startswith("Put -- before")
    assert "needs a terminal" in home.fails(2)
    assert "Usage" not in home.log()


@pytest.mark.long
def test_output_that_cannot_be_written_is_one_line_of_error(home):
    home.run("server", "start")
    with open(os.devnull) as unwritable:
        assert home.start("ls", stdout=unwritable).communicate()[1].count(b"\n") == 1


@pytest.mark.long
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
