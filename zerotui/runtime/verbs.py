"""A verb is declared once, and the socket API, command line, palette and reference derive from that.

A verb is an async function. Its positional-only parameters are services, handed over by type.
The rest are its arguments, each annotated with :class:`Arg` or :class:`Opt`. It returns JSON data.
"""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from types import ModuleType
from typing import Annotated, Any, Literal, Self, TypedDict, Unpack, get_args

import pydantic
from typing_extensions import TypeVar

from zerotui.errors import RefusedError, UsageError, ZerotuiError
from zerotui.protocol.calls import Call
from zerotui.runtime.callers import Caller, Role
from zerotui.text.strings import suggestion

Result = TypeVar("Result", default=Any)

# Which host runs a verb: the one that its arguments name, or else
# - "here": it uses what is here, such as a microphone or file, and only its text goes to a pane elsewhere;
# - "in caller": it needs the caller's own terminal or browser.
Placement = Literal["where named", "here", "in caller"]
# Which other hosts may call it: the one whose person logged in here, also one that this host logged in to
# and has allowed, or none.
HostAccess = Literal["owner", "guests", "nobody"]
# What happens to its result from another host. Controls are escaped and panes' ids get the host's name;
# with "own ids" its other ids do too; a "verbatim" one is left as it is, since it is saved back.
ResultHandling = Literal["plain", "own ids", "verbatim"]


@dataclass(frozen=True)
class Callers:
    """This says who may call a verb, and how closely the server looks at who is calling."""

    roles: frozenset[Role]
    is_strict: bool = False

    @property
    def strict(self) -> Self:
        """The same roles, with a slow search for an agent outside the panes too.

        It is for a verb that can approve or grant something, or show what waits for approval.
        """
        return replace(self, is_strict=True)


EVERYONE = Callers(frozenset(Role))
PEOPLE = Callers(frozenset({Role.PERSON}))


class Risk(StrEnum):
    """A risk is the most that a verb can do to things."""

    READS = "reads"
    WRITES = "writes"
    RUNS = "runs commands"


@dataclass(frozen=True)
class Ref:
    """This metavar says that the value names something on one host, and may begin with ``HOST:``."""

    metavar: str | None = None
    is_pane: bool = False  # or an item of the inbox. Otherwise it is a path, or the id of something stored


@dataclass(frozen=True)
class Arg:
    """This annotation makes a parameter a positional argument on the command line."""

    help: str
    value: Ref | str | None = None  # its metavar
    stdin: bool = False  # "-" stands for standard input
    complete: str | None = None  # the verb whose results' names complete it
    for_tools: bool = True  # whether the verb's MCP tool has it

    @property
    def metavar(self) -> str | None:
        return self.value.metavar if isinstance(self.value, Ref) else self.value


@dataclass(frozen=True)
class Opt(Arg):
    """This annotation makes a parameter an option. Its flag is the parameter's name unless given."""

    flag: str | None = None
    short: str | None = None


@dataclass(frozen=True)
class Emit:
    """This service sends an item to the caller. Asking for it makes a verb a streaming one."""

    send: Callable[[object], Awaitable[None]]


@dataclass(frozen=True)
class Progress:
    """This service writes lines to the command line's standard error. Other fronts drop them."""

    tell: Callable[[str], None] = lambda line: None
    show: Callable[[str, int, int], None] = lambda doing, done, total: None  # as a bar, on a terminal only
    print: Callable[[str], None] = lambda line: None  # to standard output, ahead of the result


@dataclass(frozen=True)
class Parameter:
    """A parameter is one declared argument of a verb."""

    name: str
    kind: Any  # the bare type
    spec: Arg
    default: Any  # inspect.Parameter.empty if it is required
    annotation: Any

    @cached_property
    def validator(self) -> pydantic.TypeAdapter[Any]:
        return pydantic.TypeAdapter(self.annotation)

    @cached_property
    def schema(self) -> dict[str, Any]:
        """The JSON schema has no null: an optional argument can be left out, and some APIs refuse unions."""
        schema = self.validator.json_schema()
        return {**schema.get("anyOf", [schema])[0], "description": self.spec.help}

    @property
    def flag(self) -> str | None:
        if not isinstance(self.spec, Opt):
            return None
        return self.spec.flag or "--" + self.name.replace("_", "-")

    @property
    def label(self) -> str:
        return self.flag or self.spec.metavar or self.name.upper()


class VerbOptions(TypedDict, total=False):
    """These are the optional parts of a verb's declaration. :class:`Verb` explains them."""

    show: Callable[[Any], str | None]
    shortfall: Callable[[Any], ZerotuiError | None]
    tool: str | None
    recorded: bool
    repeatable: bool
    runs: Placement
    open_to: HostAccess
    result: ResultHandling


@dataclass(frozen=True)
class Verb:
    """A verb is one thing that a caller can ask of the server, with all that is declared about it."""

    name: str
    function: Callable[..., Awaitable[Any]]
    risk: Risk
    callers: Callers
    section: str | None  # its place in the help; None keeps it off the command line
    show: Callable[[Any], str | None] = lambda result: None  # words its result, or each item of its stream
    # It finds the error in a result that is worth printing, but is no success.
    shortfall: Callable[[Any], ZerotuiError | None] = lambda result: None
    tool: str | None = None  # its name as an MCP tool
    recorded: bool = True  # whether the dock lists its calls
    repeatable: bool = False  # a second call does no more than the first, so another host may ask again
    runs: Placement = "where named"
    open_to: HostAccess = "owner"
    result: ResultHandling = "plain"

    @property
    def help(self) -> str:
        return inspect.getdoc(self.function) or ""

    @cached_property
    def services(self) -> list[type]:
        declared = inspect.signature(self.function).parameters.values()
        return [p.annotation for p in declared if p.kind is p.POSITIONAL_ONLY]

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        return {
            p.name: Parameter(
                p.name, get_args(p.annotation)[0], get_args(p.annotation)[1], p.default, p.annotation
            )
            for p in inspect.signature(self.function).parameters.values()
            if p.kind is not p.POSITIONAL_ONLY
        }

    @property
    def streams(self) -> bool:
        return Emit in self.services

    def tool_schema(self) -> dict[str, Any]:
        offered = {name: p for name, p in self.parameters.items() if p.spec.for_tools}
        return {
            "type": "object",
            "properties": {name: dict(p.schema) for name, p in offered.items()},
            "required": [name for name, p in offered.items() if p.default is inspect.Parameter.empty],
        }

    def check(self, caller: Caller, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Refuse the wrong caller or arguments, and return the arguments in their declared types."""
        if caller.role not in self.callers.roles:
            raise RefusedError(f"Agents may not use `{self.name}`. Ask the person you work with to do it.")
        if unknown := arguments.keys() - self.parameters.keys():
            name = unknown.pop()
            raise UsageError(f"`{self.name}` has no argument {name!r}. {suggestion(name, self.parameters)}")
        checked = {}
        for name, parameter in self.parameters.items():
            if name in arguments:
                try:
                    checked[name] = parameter.validator.validate_python(arguments[name])
                except pydantic.ValidationError as error:
                    raise UsageError(f"{parameter.label}: {error.errors()[0]['msg']}.") from None
            elif parameter.default is inspect.Parameter.empty:
                raise UsageError(f"`{self.name}` needs the argument {name!r}.")
        return checked

    async def run(self, services: Mapping[type, object], checked: Mapping[str, Any]) -> Any:
        return await self.function(*(services[kind] for kind in self.services), **checked)


@dataclass(frozen=True)
class VerbCall:
    """This is one call of a verb, whichever front or host it came from."""

    verb: Verb
    arguments: dict[str, Any]
    caller: Caller
    emit: Emit
    host: str | None = None  # the one that its caller has named
    progress: Progress = field(default_factory=Progress)


def verb(
    name: Call[Result] | str,
    risk: Risk,
    callers: Callers,
    *,
    section: str | None,
    **options: Unpack[VerbOptions],
) -> Callable[[Callable[..., Awaitable[Result]]], Verb]:
    """Declare a verb. With a ``Call`` for its name, the function must return that call's result."""
    return lambda function: Verb(str(name), function, risk, callers, section, **options)


def verbs_in(*modules: ModuleType) -> dict[str, Verb]:
    """Return the verbs that these modules declare, and not those that they import."""
    found = ((module, each) for module in modules for each in vars(module).values() if isinstance(each, Verb))
    return {each.name: each for module, each in found if each.function.__module__ == module.__name__}


Target = Annotated[
    str, Arg("A pane's id, its name, or WORKSPACE/NAME.", Ref("TARGET", is_pane=True), complete="ls")
]
Timeout = Annotated[
    float | None, Opt("Give up with status 124 after this many seconds.", "SECONDS"), pydantic.Field(ge=0)
]
