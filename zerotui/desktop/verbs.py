"""``zerotui os``. The results have the fields that AgentZero Lite's have."""

import json
import os
from typing import Annotated, Any

import trio
from pydantic import Field

from zerotui.core.callers import Caller
from zerotui.core.errors import RefusedError, UsageError
from zerotui.core.text import one_line, shorten, table
from zerotui.core.verbs import EVERYONE, Arg, Opt, Risk, verb
from zerotui.desktop import audit, editors
from zerotui.desktop.service import Desktop, check_gate
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.plans import verbs as plan_verbs
from zerotui.plans.service import Plans

SECTION = "Beyond the terminal"

_WINDOW = "A window's id, or a part of its title."
Window = Annotated[str, Arg(_WINDOW, "WINDOW"), Field(coerce_numbers_to_str=True)]
X = Annotated[int, Arg("From the screen's left edge."), Field(ge=-32768, le=32767)]
Y = Annotated[int, Arg("From its top."), Field(ge=-32768, le=32767)]
AllowInput = Annotated[bool, Opt("Let it press keys and move the pointer.", for_tools=False)]
Result = dict[str, Any]

_WHEEL_DELTA, _MAX_NOTCHES = 120, 119


def _place(rect: dict[str, int] | None) -> str:
    return "{width}x{height} at {x},{y}".format(**rect) if rect else ""


def _show_windows(result: Result) -> str:
    rows = [
        (each["id"], each["process"], each["state"], _place(each["rect"]), shorten(each["title"], 80))
        for each in result["windows"]
    ]
    return table([("ID", "PROGRAM", "STATE", "PLACE", "TITLE"), *rows]) if rows else "No window was found."


@verb("os list-windows", Risk.READS, EVERYONE, section=SECTION, show=_show_windows)
async def list_windows(
    desktop: Desktop,
    caller: Caller,
    /,
    title_filter: Annotated[
        str, Opt("Only those whose title or program has this.", "TEXT", flag="--filter")
    ] = "",
    include_hidden: Annotated[bool, Opt("Minimised ones too.")] = False,
) -> Result:
    """List the desktop's windows."""
    return await desktop.call(
        caller, "list_windows", title_filter=title_filter, include_hidden=include_hidden
    )


def _show_window(result: Result) -> str:
    return table(list((result["window"] | {"rect": _place(result["window"]["rect"])}).items()))


@verb("os get-window-info", Risk.READS, EVERYONE, section=SECTION, show=_show_window)
async def get_window_info(desktop: Desktop, caller: Caller, /, hwnd: Window) -> Result:
    """Show a window's title, program and place."""
    return await desktop.call(caller, "get_window_info", hwnd=hwnd)


@verb("os screenshot", Risk.READS, EVERYONE, section=SECTION, show=lambda result: result["path"])
async def screenshot(
    desktop: Desktop,
    caller: Caller,
    /,
    hwnd: Annotated[str, Opt(_WINDOW, "WINDOW"), Field(coerce_numbers_to_str=True)] = "",
    color: Annotated[bool, Opt("In colour, and not grey.")] = False,
    full: Annotated[bool, Opt("At full size, and not within 1920x1080.")] = False,
) -> Result:
    """Save a PNG of the screen or a window, and print its path."""
    hwnd = "" if hwnd == "0" else hwnd
    wish = f"take a screenshot of the window {hwnd}" if hwnd else "take a screenshot of the whole screen"
    return await desktop.look(caller, "screenshot", wish, hwnd=hwnd, color=color, full=full)


def _show_tree(result: Result) -> str:
    lines = [
        "  " * each["depth"]
        + " ".join(
            filter(
                None,
                (
                    each["role"],
                    each["name"] and json.dumps(one_line(each["name"], 200), ensure_ascii=False),
                    each["value"] and "= " + json.dumps(one_line(each["value"], 200), ensure_ascii=False),
                    each["rect"] and f"({_place(each['rect'])})",
                ),
            )
        )
        for each in result["elements"]
    ]
    more = ["There are more. Use --depth or --search."] * result["truncated"]
    return "\n".join([*lines, *more]) or "No element matches."


@verb("os element-tree", Risk.READS, EVERYONE, section=SECTION, show=_show_tree)
async def element_tree(
    desktop: Desktop,
    caller: Caller,
    /,
    hwnd: Window,
    depth: Annotated[int, Opt("How many levels.", "N"), Field(ge=0, le=100)] = 30,
    search: Annotated[str, Opt("Only elements whose role, name or value has this.", "TEXT")] = "",
) -> Result:
    """List a window's buttons, fields and other elements, with their places."""
    wish = f"read the window {hwnd}"
    return await desktop.look(caller, "element_tree", wish, hwnd=hwnd, depth=depth, search=search)


@verb("os text-capture", Risk.READS, EVERYONE, section=SECTION, show=lambda result: result["text"])
async def text_capture(desktop: Desktop, caller: Caller, /, hwnd: Window) -> Result:
    """Print the text that a window makes accessible."""
    return await desktop.look(caller, "text_capture", f"read the window {hwnd}", hwnd=hwnd)


def _show_dpi(result: Result) -> str:
    monitors = [
        (each["name"], each["dpi"] or "?", _place(each["rect"])) for each in result["dpi"]["monitors"]
    ]
    return table([("system", result["dpi"]["system"], f"scale {result['dpi']['scale']:g}"), *monitors])


@verb("os dpi", Risk.READS, EVERYONE, section=SECTION, show=_show_dpi)
async def dpi(desktop: Desktop, caller: Caller, /) -> Result:
    """Show the dots per inch of the system and of each monitor."""
    return await desktop.call(caller, "dpi")


@verb("os activate", Risk.WRITES, EVERYONE, section=SECTION)
async def activate(desktop: Desktop, caller: Caller, /, hwnd: Window) -> Result:
    """Bring a window to the front."""
    return await desktop.look(caller, "activate", f"bring the window {hwnd} to the front", hwnd=hwnd)


@verb("os mouse-click", Risk.RUNS, EVERYONE, section=SECTION)
async def mouse_click(
    desktop: Desktop,
    caller: Caller,
    /,
    x: X,
    y: Y,
    right: Annotated[bool, Opt("With the right button.")] = False,
    double: Annotated[bool, Opt("Twice.")] = False,
    allow_input: AllowInput = False,
) -> Result:
    """Click at a point of the screen."""
    wish = f"{'double-' * double}{'right-' * right}click at {x},{y} on the desktop"
    return await desktop.press(
        caller, "mouse_click", wish, allow_input=allow_input, x=x, y=y, right=right, double=double
    )


@verb("os mouse-move", Risk.RUNS, EVERYONE, section=SECTION)
async def mouse_move(
    desktop: Desktop, caller: Caller, /, x: X, y: Y, allow_input: AllowInput = False
) -> Result:
    """Move the pointer to a point of the screen."""
    wish = f"move the pointer to {x},{y} on the desktop"
    return await desktop.press(caller, "mouse_move", wish, allow_input=allow_input, x=x, y=y)


@verb("os mouse-wheel", Risk.RUNS, EVERYONE, section=SECTION)
async def mouse_wheel(
    desktop: Desktop,
    caller: Caller,
    /,
    x: X,
    y: Y,
    delta: Annotated[
        int,
        Arg("Notches up, or down if negative. From 120 on, each 120 is one notch."),
        Field(ge=-_WHEEL_DELTA * _MAX_NOTCHES, le=_WHEEL_DELTA * _MAX_NOTCHES),
    ],
    allow_input: AllowInput = False,
) -> Result:
    """Turn the wheel at a point of the screen."""
    notches = delta if abs(delta) < _WHEEL_DELTA else round(delta / _WHEEL_DELTA)
    wish = f"turn the wheel at {x},{y} on the desktop"
    return await desktop.press(
        caller, "mouse_wheel", wish, allow_input=allow_input, x=x, y=y, notches=notches
    )


@verb("os keypress", Risk.RUNS, EVERYONE, section=SECTION)
async def keypress(
    desktop: Desktop,
    caller: Caller,
    /,
    key: Annotated[str, Arg("Such as a, enter, ctrl+s or alt+f4.")],
    allow_input: AllowInput = False,
) -> Result:
    """Press a key in the window that is in front."""
    return await desktop.press(
        caller, "key_press", f"press {key} on the desktop", allow_input=allow_input, key=key
    )


def _show_audit(result: Result) -> str:
    rows = [
        (
            each["ts"][:19].replace("T", " "),
            each["caller"],
            each["verb"],
            shorten(
                " ".join(
                    f"{name}={value}"
                    for name, value in each["args"].items()
                    if value != "" and value is not False
                ),
                50,
            ),
            shorten(each["error"] or "ok", 60),
        )
        for each in result["entries"]
    ]
    return (
        table([("TIME", "CALLER", "VERB", "ARGUMENTS", "RESULT"), *rows]) if rows else "No call was made yet."
    )


@verb("os audit", Risk.READS, EVERYONE, section=SECTION, show=_show_audit)
async def audit_log(
    desktop: Desktop,
    caller: Caller,
    /,
    last: Annotated[int, Opt("How many.", "N"), Field(ge=1, le=100_000)] = 20,
) -> Result:
    """List the latest desktop calls, refused ones too. An agent sees only its own."""
    folder, only = desktop.paths.desktop / "audit", desktop.name_of(caller) if caller.agent else None
    return {
        "ok": True,
        "folder": str(folder),
        "entries": await trio.to_thread.run_sync(audit.latest, folder, last, only),
    }


async def prepare_edit(
    desktop: Desktop,
    plans: Plans,
    caller: Caller,
    root: str,
    fields: dict[str, str],
    editor: str,
    proposer: str = "",
) -> Result:
    await desktop.check(caller, needs_screen=True)
    if not await trio.Path(fields["from"]).exists():
        raise UsageError(f"There is no file at {fields['from']}. Name the text file to open.")
    if await trio.Path(fields["to"]).exists():
        raise RefusedError(f"{fields['to']} already exists. Give the copy a new name.")
    command = await trio.to_thread.run_sync(editors.command, editor, caller.environment)
    return await plans.prepare(
        "copy", caller, lambda *_: None, root=root, step=fields, editor=command, proposer=proposer
    )


@verb("os edit", Risk.READS, EVERYONE, section=SECTION, show=plan_verbs.show_plan)
async def edit(
    desktop: Desktop,
    plans: Plans,
    mux: Mux,
    viewers: Viewers,
    caller: Caller,
    /,
    file: Annotated[str, Arg("A text file. It stays as it is.", "FILE")],
    copy: Annotated[str, Opt("Where the editor saves the copy. It must not exist.", "FILE")],
    new: Annotated[str, Opt("The new text. Without --old, it is added at the end.", "TEXT")],
    old: Annotated[str, Opt("The text that it replaces.", "TEXT")] = "",
    editor: Annotated[str, Opt("The editor's command. Otherwise one is looked for.", "COMMAND")] = "",
    allow_input: AllowInput = False,
) -> Result:
    """Plan to open a file in a desktop editor, edit it, save a copy and verify that."""
    fields = {"from": caller.path(file), "to": caller.path(copy), "old": old, "new": new}
    with desktop.recording(caller, "edit", file=fields["from"], copy=fields["to"], editor=editor):
        check_gate(caller, allow_input=allow_input)
        shared = os.path.commonpath([os.path.dirname(fields[end]) for end in ("from", "to")])
        root = plan_verbs.root_for(mux, caller, shared)
        proposer = plan_verbs.proposer_of(mux, caller)
        plan = await prepare_edit(desktop, plans, caller, root, fields, editor, proposer)
        return plan_verbs.offer(plans, mux, viewers, caller, plan)
