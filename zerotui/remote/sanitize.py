"""What another host says is taken in here: shapes are checked, labels cleaned, and ids prefixed."""

import re
import typing
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

import pydantic
import typing_extensions

from zerotui.protocol.text_runs import Run
from zerotui.protocol.wire import InboxItem, PaneFrame, Rows, State, TabState, WorkspaceState
from zerotui.remote.schema import VerbResult
from zerotui.runtime.verbs import ResultHandling
from zerotui.text.strings import one_line, printable

T = TypeVar("T")
SurveyRow = dict[str, Any]  # a row of one of its lists. It is open, since that host may have another version

_PANE_ID = re.compile(r"(?<![\w:/.-])z\d+\b(?![/-])")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_is_style = re.compile("[0-9;:]*( [^\x00-\x20\x7f-\x9f\ud800-\udfff]+)?").fullmatch
# Lone surrogates stand for bytes that were not UTF-8. Those stay, unless they would spell a C1 control.
_ACTIVE = "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udc7f\udd00-\udfff]|(?<=\udcc2)[\udc80-\udc9f]"
_STYLES = "\x1b\\[[0-9;:]*m|\x1b]8;;[^\x00-\x20\x7f-\x9f\ud800-\udfff]*\x1b\\\\"


@dataclass
class HostSurvey:
    """A survey lists what a host has open. It is sent on each change, so no list waits for a host."""

    panes: list[SurveyRow] = field(default_factory=list)  # as `ls` gives them
    workspaces: list[Any] = field(default_factory=list)
    inbox: list[Any] = field(default_factory=list)
    queue: list[SurveyRow] = field(default_factory=list)
    readers: dict[str, list[str]] = field(default_factory=dict)  # by pane: names for the program in it


@cache
def _adapter(kind: Any) -> pydantic.TypeAdapter[Any]:
    # pydantic takes the standard library's TypedDict only from Python 3.12.
    return pydantic.TypeAdapter(_for_pydantic(kind))


def _for_pydantic(kind: Any) -> Any:
    if typing.is_typeddict(kind):
        hints = {name: _for_pydantic(each) for name, each in typing.get_type_hints(kind).items()}
        optional: Any = typing.NotRequired
        fields = hints | {name: optional[hints[name]] for name in kind.__optional_keys__}
        return typing_extensions.TypedDict(kind.__name__, fields)  # type: ignore[operator]
    origin, inner = typing.get_origin(kind), typing.get_args(kind)
    if origin is list:
        return list[_for_pydantic(inner[0])]  # type: ignore[misc]
    is_optional = inner[1:] == (type(None),) and typing.is_typeddict(inner[0])
    return _for_pydantic(inner[0]) | None if is_optional else kind


def checked(kind: type[T], value: object) -> T:
    """Return the value as that type, or raise ``ValueError``."""
    found: T = _adapter(typing.cast(Any, kind)).validate_python(value)
    return found


def escape_controls(value: VerbResult, *, keep_styles: bool = False) -> VerbResult:
    """Spell out the controls in all texts of some JSON data, so that none can act on a terminal."""
    if isinstance(value, str):
        pattern = f"{_STYLES}|{_ACTIVE}" if keep_styles else _ACTIVE
        return re.sub(pattern, lambda found: found[0] if found[0][1:] else printable(found[0]), value)
    if isinstance(value, list):
        return [escape_controls(each, keep_styles=keep_styles) for each in value]
    if isinstance(value, dict):
        return {
            escape_controls(key): escape_controls(each, keep_styles=keep_styles)
            for key, each in value.items()
        }
    return value


def clean_result(verb: str, value: VerbResult, handling: ResultHandling, keep_styles: bool) -> VerbResult:
    """Make a verb's result fit to be shown."""
    if verb == "rows":
        found = checked(Rows, value)
        rows = [([_clean_run(*each) for each in runs], wraps) for runs, wraps in found["rows"]]
        return {**found, "rows": rows}
    return value if handling == "verbatim" else escape_controls(value, keep_styles=keep_styles)


def qualify(host: str, name: str) -> str:
    return f"{host}:{one_line(name)}"


def _optional(host: str, name: str | None) -> str | None:
    return qualify(host, name) if name else None


def survey(host: str, given: object) -> HostSurvey:
    found = checked(HostSurvey, given)
    return HostSurvey(
        [qualify_result(host, "ls", pane) for pane in found.panes],
        _workspaces(host, checked(list[WorkspaceState], found.workspaces)),
        [_inbox_item(host, item) for item in checked(list[InboxItem], found.inbox)],
        [qualify_result(host, "queue ls", message, has_own_ids=True) for message in found.queue],
        {qualify(host, pane): names for pane, names in found.readers.items()},
    )


def _inbox_item(host: str, item: InboxItem) -> InboxItem:
    return {
        **item,
        "id": qualify(host, item["id"]),
        "pane": _optional(host, item["pane"]),
        "name": qualify(host, item["name"]),
        "workspace": _optional(host, item.get("workspace")),
    }


def _qualify_tab(host: str, tab: TabState) -> None:
    tab["id"] = qualify(host, tab["id"])
    tab["active"] = qualify(host, tab["active"])
    for pane in tab["panes"]:
        pane["id"] = qualify(host, pane["id"])
        pane["name"] = one_line(pane["name"])
        pane["running"] = one_line(pane["running"])
        pane["agent"] = pane["agent"] and one_line(pane["agent"])
    if tab["active"] not in (pane["id"] for pane in tab["panes"]):
        raise ValueError("a tab lacks its active pane")


def _workspaces(host: str, found: list[WorkspaceState]) -> list[WorkspaceState]:
    """Clean and prefix these in place, since ``checked`` has made a copy."""
    for workspace in found:
        workspace["id"] = qualify(host, workspace["id"])
        workspace["name"] = qualify(host, workspace["name"])
        if git := workspace["git"]:
            git["branch"] = one_line(git["branch"])
            git["parent"] = _optional(host, git["parent"])
        for tab in workspace["tabs"]:
            _qualify_tab(host, tab)
    ids = [each["id"] for w in found for each in (w, *(one for t in w["tabs"] for one in t["panes"]))]
    if len(set(ids)) < len(ids):
        raise ValueError("an id is used twice")
    return found


def state(host: str, given: object) -> State:
    found = checked(State, given)
    workspaces = _workspaces(host, found["workspaces"])
    panes = {pane["id"] for each in workspaces for tab in each["tabs"] for pane in tab["panes"]}
    placements = [each for each in found["placements"] if qualify(host, each["pane"]) in panes]
    return State(
        workspaces=workspaces,
        workspace=_optional(host, found["workspace"]),
        tab=_optional(host, found["tab"]),
        pane=_optional(host, found["pane"]),
        previous=_optional(host, found["previous"]),
        placements=[{**each, "pane": qualify(host, each["pane"])} for each in placements],
        dividers=found["dividers"],
        inbox=[],
    )


def _clean_run(text: str, style: str, cells: int, is_cluster: bool) -> Run:
    """Take any escape sequence out of a run, since rows go to the terminal as they are."""
    return _CONTROL.sub("?", text), style if _is_style(style) else "", cells, is_cluster


def frames(host: str, given: object) -> list[PaneFrame]:
    found = checked(list[PaneFrame], given)
    for frame in found:
        frame["pane"] = qualify(host, frame["pane"])
        frame["title"] = one_line(frame["title"])
        frame["rows"] = [(y, [_clean_run(*each) for each in runs]) for y, runs in frame["rows"]]
    return found


def qualify_text(host: str, text: str) -> str:
    """Put the host on the pane ids in an error or a reason, whose advice must name it too."""
    return _PANE_ID.sub(lambda found: f"{host}:{found[0]}", text)


def qualify_result(host: str, verb: str, value: VerbResult, *, has_own_ids: bool = False) -> VerbResult:
    """Put the host on the ids in a verb's result, so that the next command can use them."""
    if isinstance(value, list):
        return [qualify_result(host, verb, each, has_own_ids=has_own_ids) for each in value]
    if not isinstance(value, dict):
        return value
    group = verb.split()[0]
    named = dict(value)
    keys = {key for key in ("id", "pane", "handed_to") if _PANE_ID.fullmatch(str(value.get(key)))}
    if group != "bot-chat":
        keys |= {"workspace", "message"}
    if group == "workspace":
        keys.add("name")
    if has_own_ids:
        keys.add("id")
    for key in keys:
        if isinstance(value.get(key), str) and (key != "message" or re.fullmatch(r"m\d+", value[key])):
            named[key] = qualify(host, value[key])
    if "tasks" in value:
        named["tasks"] = qualify_result(host, "task", value["tasks"])
    return named | {"host": host} if "id" in value or group == "workspace" else named
