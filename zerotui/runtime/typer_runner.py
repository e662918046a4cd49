"""These functions run a typer app as ``zerotui``, with its usage errors worded like any other."""

import gc
import io
import sys

import typer

from zerotui.errors import UsageError

_OWN_OPTIONS = "Put -- before a command or text that has options of its own. "


def root(help_text: str = "") -> typer.Typer:
    return typer.Typer(
        help=help_text,
        context_settings={"help_option_names": ["-h", "--help"]},
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
    )


def run(app: typer.Typer, argv: list[str]) -> int:
    gc.freeze()
    gc.enable()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a locale that is not UTF-8 lacks arrows and names
    try:
        return app(argv, prog_name="zerotui", standalone_mode=False) or 0
    except typer.TyperException as error:
        if not (message := error.format_message().replace("Value error, ", "").strip()):
            return error.exit_code  # a group with no command has printed its help
        command = getattr(getattr(error, "ctx", None), "command_path", "zerotui")
        remedy = _OWN_OPTIONS if "No such option" in message else ""
        raise UsageError(f"{message}\n{remedy}See `{command} --help`.") from None


def run_group(group: typer.Typer, argv: list[str]) -> int:
    """Run a group that needs none of the server's verbs, which are slow to load."""
    app = root()
    app.add_typer(group, name=argv[0])
    return run(app, argv)
