"""This module builds typer commands from verbs, for the server and for the calling process alike.

The server parses for every caller, so nothing here may read the process's own folder or
environment: no ``Path`` types, ``resolve_path``, ``exists`` or ``envvar``.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from zerotui.runtime.verbs import Parameter, Verb

JsonFlag = Annotated[bool, typer.Option("--json", metavar="", help="Print the result as JSON.")]
_NoWaitFlag = Annotated[bool, typer.Option("--no-wait", hidden=True)]
_HostOption = Annotated[str | None, typer.Option("--host", hidden=True)]

Completer = Callable[[str], Callable[[str], list[str]]]


@dataclass(frozen=True)
class Invocation:
    """An invocation is a parsed command line: a verb, its arguments and the common options."""

    verb: Verb
    arguments: dict[str, Any]
    as_json: bool
    no_wait: bool
    host: str | None


def add_commands(
    app: typer.Typer,
    verbs: Iterable[Verb],
    groups: Mapping[str, str],
    run: Callable[[Invocation], object],
    completer: Completer | None = None,
) -> dict[str, typer.Typer]:
    """Add a command for each verb, and return the groups. ``groups`` has the help for each.

    A verb that is named as its group runs when no second word follows. It comes first, and has only options.
    """
    parents = {"": app}
    for verb in verbs:
        if verb.section is None:
            continue
        group, _, name = (verb.name, "", "") if verb.name in groups else verb.name.rpartition(" ")
        if group not in parents:
            parents[group] = typer.Typer(help=groups[group], no_args_is_help=bool(name))
            outer, _, word = group.rpartition(" ")
            panel = None if outer else verb.section
            parents[outer].add_typer(parents[group], name=word, rich_help_panel=panel)
        command = _command(verb, run, completer)
        if name:
            # Or a negative number would be taken for an option.
            has_numbers = any(p.kind is int and not p.flag for p in verb.parameters.values())
            settings = {"ignore_unknown_options": has_numbers}
            panel = None if group else verb.section
            add = parents[group].command(
                name, help=verb.help, rich_help_panel=panel, context_settings=settings
            )
            add(command)
        else:
            parents[group].callback(invoke_without_command=True)(command)
    return parents


def _command(
    verb: Verb, run: Callable[[Invocation], object], completer: Completer | None
) -> Callable[..., object]:
    def command(
        context: typer.Context, as_json: bool, no_wait: bool, host: str | None, **arguments: Any
    ) -> object:
        invocation = Invocation(verb, arguments, as_json, no_wait, host)
        return None if context.invoked_subcommand else run(invocation)

    declared: list[tuple[str, object, object]] = [("context", typer.Context, inspect.Parameter.empty)]
    declared += [(p.name, _annotation(p, completer), p.default) for p in verb.parameters.values()]
    declared += [("as_json", JsonFlag, False), ("no_wait", _NoWaitFlag, False), ("host", _HostOption, None)]
    command.__annotations__ = {name: annotation for name, annotation, _ in declared}
    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [inspect.Parameter(name, keyword, default=default) for name, _, default in declared]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return command


def _annotation(parameter: Parameter, completer: Completer | None) -> object:
    spec = parameter.spec
    complete = completer(spec.complete) if completer and spec.complete else None
    if parameter.flag:
        metavar = "" if parameter.kind is bool else spec.metavar
        flags = [parameter.flag, *filter(None, [getattr(spec, "short", None)])]
        info = typer.Option(*flags, help=spec.help, metavar=metavar, autocompletion=complete)
    else:
        info = typer.Argument(help=spec.help, metavar=parameter.label, autocompletion=complete)
    return Annotated[parameter.kind, info]
