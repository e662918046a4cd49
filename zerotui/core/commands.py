"""Builds typer commands from verb declarations, for the server and for the calling process alike.

The server parses for every caller, so nothing here may read the process's own folder or
environment: no ``Path`` types, ``resolve_path``, ``exists`` or ``envvar``.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from zerotui.core.verbs import Parameter, Verb

JsonFlag = Annotated[bool, typer.Option("--json", metavar="", help="Print the result as JSON.")]
_NoWaitFlag = Annotated[bool, typer.Option("--no-wait", hidden=True)]

Completer = Callable[[str], Callable[[str], list[str]]]


@dataclass(frozen=True)
class Invocation:
    verb: Verb
    arguments: dict[str, Any]
    as_json: bool
    no_wait: bool


def add_commands(
    app: typer.Typer,
    verbs: Iterable[Verb],
    groups: Mapping[str, str],
    run: Callable[[Invocation], object],
    completer: Completer | None = None,
) -> None:
    """Add a command for each verb. ``groups`` has the help for the first word of two-word names.

    A verb that is named as its group runs when no second word follows. It comes first, and has only options.
    """
    parents = {"": app}
    for verb in verbs:
        if verb.section is None:
            continue
        group, _, name = (verb.name, "", "") if verb.name in groups else verb.name.rpartition(" ")
        if group not in parents:
            parents[group] = typer.Typer(help=groups[group], no_args_is_help=bool(name))
            app.add_typer(parents[group], name=group, rich_help_panel=verb.section)
        command, panel = _command(verb, run, completer), None if group else verb.section
        if name:
            parents[group].command(name, help=verb.help, rich_help_panel=panel)(command)
        else:
            parents[group].callback(invoke_without_command=True)(command)


def _command(
    verb: Verb, run: Callable[[Invocation], object], completer: Completer | None
) -> Callable[..., object]:
    def command(context: typer.Context, as_json: bool, no_wait: bool, **arguments: Any) -> object:
        return None if context.invoked_subcommand else run(Invocation(verb, arguments, as_json, no_wait))

    declared: list[tuple[str, object, object]] = [("context", typer.Context, inspect.Parameter.empty)]
    declared += [(p.name, _annotation(p, completer), p.default) for p in verb.parameters.values()]
    declared += [("as_json", JsonFlag, False), ("no_wait", _NoWaitFlag, False)]
    command.__annotations__ = {name: annotation for name, annotation, _ in declared}
    command.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
            for name, _, default in declared
        ]
    )
    return command


def _annotation(parameter: Parameter, completer: Completer | None) -> object:
    spec = parameter.spec
    complete = completer(spec.complete) if completer and spec.complete else None
    if parameter.flag:
        metavar = "" if parameter.kind is bool else spec.metavar
        info = typer.Option(parameter.flag, help=spec.help, metavar=metavar, autocompletion=complete)
    else:
        info = typer.Argument(help=spec.help, metavar=parameter.label, autocompletion=complete)
    return Annotated[parameter.kind, info]
