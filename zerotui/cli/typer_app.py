"""typer runs here in the calling process for help, usage errors, completion and starting the server."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Annotated, Literal

import typer
from typer.completion import get_completion_script  # type: ignore[attr-defined]

from zerotui import __version__
from zerotui.agents.verbs import messages
from zerotui.cli import doctor, mcp_start, server_control
from zerotui.cli.help_topics import TOPICS
from zerotui.errors import UsageError, ZerotuiError
from zerotui.protocol import client
from zerotui.protocol.calls import Call
from zerotui.protocol.command_relay import relay
from zerotui.runtime import typer_runner
from zerotui.runtime.features import installed_features, load
from zerotui.runtime.typer_commands import Invocation, add_commands
from zerotui.runtime.verbs import Verb
from zerotui.server.verb_catalog import GROUPS, every_verb, starting_with
from zerotui.server.verbs.status import SECTION
from zerotui.text.strings import suggestion

_HELP = """A terminal multiplexer for driving several AI coding CLIs at once.

With no command, attach and open the current folder as a workspace. Inside, press Ctrl+B then ? for the keys.
Commands take --json, --host NAME to run on another machine, and --no-wait to return without the result.
"""


def _verbs_for(argv: list[str]) -> Iterable[Verb]:
    """Pick the verbs to build, which is slow. Only help, completion and a wrong word need them all."""
    if argv[:1] == ["doctor"]:
        return ()
    return (starting_with("".join(argv[:1])) or every_verb()).values()


def build(argv: list[str]) -> typer.Typer:
    app = typer_runner.root(_HELP)

    def run_in_server(invocation: Invocation) -> None:
        status = relay(client.connect_or_start(warn=True), argv)
        if status is None:
            raise ZerotuiError("The running server does not know this command. Run `zerotui server restart`.")
        raise typer.Exit(status)

    app.callback()(_options)
    add_commands(app, _verbs_for(argv), GROUPS, run_in_server, _completer)
    app.command(rich_help_panel=messages.SECTION)(mcp)
    for feature in installed_features():
        if feature.cli_section:
            app.add_typer(
                load(feature.locate("cli:app")), name=feature.name, rich_help_panel=feature.cli_section
            )
    app.add_typer(server_control.app, name="server", rich_help_panel=SECTION)
    app.command(rich_help_panel=SECTION)(doctor.doctor)
    app.command(rich_help_panel=SECTION)(completion)
    app.command("help", rich_help_panel=SECTION)(show_help)
    return app


def run(argv: list[str]) -> int:
    return typer_runner.run(build(argv), argv)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"zerotui {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    pass


def _completer(verb: str) -> Callable[[str], list[str]]:
    def complete(incomplete: str) -> list[str]:
        with suppress(ZerotuiError):
            if connection := client.connect():  # pressing Tab never starts a server
                names = (
                    f"{entry['host']}:{entry[key]}" if "host" in entry and key == "name" else entry[key]
                    for entry in client.call(connection, Call[list[dict[str, str]]](verb))
                    for key in ("name", "id")
                    if key in entry
                )
                # Unlike the others, bash inserts a completion as it is.
                if os.environ.get("_ZEROTUI_COMPLETE") == "complete_bash":
                    names = (re.sub(r"([^\w./-])", r"\\\1", name) for name in names)
                return list(dict.fromkeys(names))
        return []

    return complete


def mcp() -> None:
    """Serve list, read, send, ask, wait, new, tell and memory as MCP tools, on standard input and output."""
    mcp_start.serve()


def completion(
    shell: Annotated[Literal["bash", "zsh", "fish", "powershell"], typer.Argument(metavar="SHELL")],
) -> None:
    """Print the completion script for bash, zsh, fish or powershell."""
    print(get_completion_script(prog_name="zerotui", complete_var="_ZEROTUI_COMPLETE", shell=shell))


def show_help(
    topic: Annotated[
        list[str] | None, typer.Argument(help="A command, or commands, keys or agents.", metavar="TOPIC")
    ] = None,
) -> None:
    """Explain a command, list all `commands` or the `keys`, or say how `agents` use zerotui."""
    words = [word.lower() for word in topic or []]
    if words and words[0] in TOPICS:
        print(TOPICS[words[0]]())
        return
    words = [] if words == ["commands"] else words
    known = {*TOPICS, "commands", "server", "doctor", "completion", "help", "mcp"}
    known |= {name.split()[0] for name, verb in every_verb().items() if verb.section}
    known |= {feature.name for feature in installed_features() if feature.cli_section}
    if words and words[0] not in known:
        raise UsageError(
            f"There is no help on {words[0]!r}. {suggestion(words[0], known) or 'See `zerotui help`.'}"
        )
    run([*words, "--help"])
