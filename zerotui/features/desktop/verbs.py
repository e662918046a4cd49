"""The `os` verbs list, read and drive desktop windows."""

import json
import os
from typing import Annotated

import trio
from pydantic import Field

from zerotui.errors import RefusedError, UsageError
from zerotui.features.desktop import audit_log, editor_command, operations, schema
from zerotui.features.desktop.operations import OneWindow
from zerotui.features.desktop.service import Desktop, check_gate
from zerotui.features.plans import verbs as plan_verbs
from zerotui.features.plans.operations import COPY, CopyArguments
from zerotui.features.plans.schema import PlanDetails
from zerotui.features.plans.service import PlanService
from zerotui.mux.service import Mux
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, Arg, Opt, Ref, Risk, verb
from zerotui.text.strings import one_line, shorten, table

SECTION = "Beyond the terminal"

AS_TEXT = Field(coerce_numbers_to_str=True)  # a window's id may come as a number
_WINDOW = "A window's id, or a part of its title."
Window = Annotated[str, Arg(_WINDOW, "WINDOW"), AS_TEXT]
X = Annotated[int, Arg("From the screen's left edge."), Field(ge=-32768, le=32767)]
Y = Annotated[int, Arg("From its top."), Field(ge=-32768, le=32767)]
AllowInput = Annotated[bool, Opt("Let it press keys and move the pointer.", for_tools=False)]

_WHEEL_DELTA = 120
_MAX_NOTCHES = 119


def _place(rect: schema.ScreenRectangle | None) -> str:
    return "{width}x{height} at {x},{y}".format(**rect) if rect else ""


def _show_windows(result: schema.WindowList) -> str:
    rows = [
        (each["id"], each["process"], each["state"], _place(each["rect"]), shorten(each["title"], 80))
        for each in result["windows"]
    ]
    return table([("ID", "PROGRAM", "STATE", "PLACE", "TITLE"), *rows]) if rows else "No window was found."


@verb(schema.LIST_WINDOWS, Risk.READS, EVERYONE, section=SECTION, show=_show_windows)
async def list_windows(
    desktop: Desktop,
    caller: Caller,
    /,
    title_filter: Annotated[
        str, Opt("Only those whose title or program has this.", "TEXT", flag="--filter")
    ] = "",
    include_hidden: Annotated[bool, Opt("Minimised ones too.")] = False,
) -> schema.WindowList:
    """List the desktop's windows."""
    arguments = operations.WindowFilter(title_filter=title_filter, include_hidden=include_hidden)
    return await desktop.call(caller, operations.LIST_WINDOWS, arguments)


def _show_window(result: schema.WindowInfo) -> str:
    return table(list({**result["window"], "rect": _place(result["window"]["rect"])}.items()))


@verb("os get-window-info", Risk.READS, EVERYONE, section=SECTION, show=_show_window)
async def get_window_info(desktop: Desktop, caller: Caller, /, hwnd: Window) -> schema.WindowInfo:
    """Show a window's title, program and place."""
    return await desktop.call(caller, operations.WINDOW_INFO, OneWindow(hwnd=hwnd))


@verb("os screenshot", Risk.READS, EVERYONE, section=SECTION, show=lambda result: result["path"])
async def screenshot(
    desktop: Desktop,
    caller: Caller,
    /,
    hwnd: Annotated[str, Opt(_WINDOW, "WINDOW"), AS_TEXT] = "",
    color: Annotated[bool, Opt("In colour, and not grey.")] = False,
    full: Annotated[bool, Opt("At full size, and not within 1920x1080.")] = False,
) -> schema.Screenshot:
    """Save a PNG of the screen or a window, and print its path."""
    hwnd = "" if hwnd == "0" else hwnd
    wish = f"take a screenshot of the window {hwnd}" if hwnd else "take a screenshot of the whole screen"
    arguments = operations.ScreenshotArguments(hwnd=hwnd, color=color, full=full)
    return await desktop.look(caller, operations.SCREENSHOT, arguments, wish)


def _show_tree(result: schema.ElementTree) -> str:
    lines = []
    for each in result["elements"]:
        name = each["name"] and json.dumps(one_line(each["name"], 200), ensure_ascii=False)
        value = each["value"] and "= " + json.dumps(one_line(each["value"], 200), ensure_ascii=False)
        place = f"({_place(each['rect'])})" if each["rect"] else ""
        lines.append("  " * each["depth"] + " ".join(filter(None, (each["role"], name, value, place))))
    if result["truncated"]:
        lines.append("There are more. Use --depth or --search.")
    return "\n".join(lines) or "No element matches."


@verb("os element-tree", Risk.READS, EVERYONE, section=SECTION, show=_show_tree)
async def element_tree(
    desktop: Desktop,
    caller: Caller,
    /,
    hwnd: Window,
    depth: Annotated[int, Opt("How many levels.", "N"), Field(ge=0, le=100)] = 30,
    search: Annotated[str, Opt("Only elements whose role, name or value has this.", "TEXT")] = "",
) -> schema.ElementTree:
    """List a window's buttons, fields and other elements, with their places."""
    arguments = operations.TreeArguments(hwnd=hwnd, depth=depth, search=search)
    return await desktop.look(caller, operations.ELEMENT_TREE, arguments, f"read the window {hwnd}")


@verb("os text-capture", Risk.READS, EVERYONE, section=SECTION, show=lambda result: result["text"])
async def text_capture(desktop: Desktop, caller: Caller, /, hwnd: Window) -> schema.WindowText:
    """Print the text that a window makes accessible."""
    return await desktop.look(caller, operations.TEXT, OneWindow(hwnd=hwnd), f"read the window {hwnd}")


def _show_dpi(result: schema.DpiResult) -> str:
    found = result["dpi"]
    monitors = [(each["name"], each["dpi"] or "?", _place(each["rect"])) for each in found["monitors"]]
    return table([("system", found["system"], f"scale {found['scale']:g}"), *monitors])


@verb("os dpi", Risk.READS, EVERYONE, section=SECTION, show=_show_dpi)
async def dpi(desktop: Desktop, caller: Caller, /) -> schema.DpiResult:
    """Show the dots per inch of the system and of each monitor."""
    return await desktop.call(caller, operations.DPI, {})


@verb("os activate", Risk.WRITES, EVERYONE, section=SECTION)
async def activate(desktop: Desktop, caller: Caller, /, hwnd: Window) -> schema.WindowResult:
    """Bring a window to the front."""
    wish = f"bring the window {hwnd} to the front"
    return await desktop.look(caller, operations.ACTIVATE, OneWindow(hwnd=hwnd), wish)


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
) -> schema.InputResult:
    """Click at a point of the screen."""
    wish = f"{'double-' if double else ''}{'right-' if right else ''}click at {x},{y} on the desktop"
    click = schema.DesktopInput(x=x, y=y, right=right, double=double)
    return await desktop.press(caller, operations.CLICK, click, wish, allow_input=allow_input)


@verb("os mouse-move", Risk.RUNS, EVERYONE, section=SECTION)
async def mouse_move(
    desktop: Desktop, caller: Caller, /, x: X, y: Y, allow_input: AllowInput = False
) -> schema.InputResult:
    """Move the pointer to a point of the screen."""
    wish = f"move the pointer to {x},{y} on the desktop"
    return await desktop.press(caller, operations.MOVE, {"x": x, "y": y}, wish, allow_input=allow_input)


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
) -> schema.InputResult:
    """Turn the wheel at a point of the screen."""
    notches = delta if abs(delta) < _WHEEL_DELTA else round(delta / _WHEEL_DELTA)
    wish = f"turn the wheel at {x},{y} on the desktop"
    turn = schema.DesktopInput(x=x, y=y, notches=notches)
    return await desktop.press(caller, operations.WHEEL, turn, wish, allow_input=allow_input)


@verb("os keypress", Risk.RUNS, EVERYONE, section=SECTION)
async def keypress(
    desktop: Desktop,
    caller: Caller,
    /,
    key: Annotated[str, Arg("Such as a, enter, ctrl+s or alt+f4.")],
    allow_input: AllowInput = False,
) -> schema.InputResult:
    """Press a key in the window that is in front."""
    wish = f"press {key} on the desktop"
    return await desktop.press(caller, operations.KEY, {"key": key}, wish, allow_input=allow_input)


def _show_audit(result: schema.AuditLog) -> str:
    rows = [("TIME", "CALLER", "VERB", "ARGUMENTS", "RESULT")]
    for each in result["entries"]:
        when = each["ts"][:19].replace("T", " ")
        given = [
            f"{name}={value}" for name, value in each["args"].items() if value != "" and value is not False
        ]
        outcome = shorten(each["error"] or "ok", 60)
        rows.append((when, each["caller"], each["verb"], shorten(" ".join(given), 50), outcome))
    return table(rows) if result["entries"] else "No call was made yet."


@verb("os audit", Risk.READS, EVERYONE, section=SECTION, show=_show_audit)
async def list_audit(
    desktop: Desktop,
    caller: Caller,
    /,
    last: Annotated[int, Opt("How many.", "N"), Field(ge=1, le=100_000)] = 20,
) -> schema.AuditLog:
    """List the latest desktop calls, refused ones too. An agent sees only its own."""
    folder = desktop.paths.desktop / "audit"
    only = desktop.grants.name_of(caller) if caller.agent else None
    entries = await trio.to_thread.run_sync(audit_log.latest, folder, last, only)
    return {"ok": True, "folder": str(folder), "entries": entries}


async def prepare_edit(
    desktop: Desktop, plans: PlanService, caller: Caller, root: str, fields: dict[str, str], editor: str
) -> PlanDetails:
    """Make the plan of the editor workflow."""
    await desktop.check(caller, needs_screen=True)
    if not await trio.Path(fields["from"]).exists():
        raise UsageError(f"There is no file at {fields['from']}. Name the text file to open.")
    if await trio.Path(fields["to"]).exists():
        raise RefusedError(f"{fields['to']} already exists. Give the copy a new name.")
    command = await trio.to_thread.run_sync(editor_command.command, editor, caller.environment)
    arguments = CopyArguments(root=root, step=fields, editor=command)
    return await plans.make(COPY, caller, arguments, lambda *_: None)


@verb("os edit", Risk.READS, EVERYONE, section=SECTION, show=plan_verbs.show_plan)
async def edit(
    desktop: Desktop,
    plans: PlanService,
    mux: Mux,
    caller: Caller,
    /,
    file: Annotated[str, Arg("A text file. It stays as it is.", Ref("FILE"))],
    copy: Annotated[str, Opt("Where the editor saves the copy. It must not exist.", Ref("FILE"))],
    new: Annotated[str, Opt("The new text. Without --old, it is added at the end.", "TEXT")],
    old: Annotated[str, Opt("The text that it replaces.", "TEXT")] = "",
    editor: Annotated[str, Opt("The editor's command. Otherwise one is looked for.", "COMMAND")] = "",
    allow_input: AllowInput = False,
) -> PlanDetails:
    """Plan to open a file in a desktop editor, edit it, save a copy and verify that."""
    fields = {"from": caller.path(file), "to": caller.path(copy), "old": old, "new": new}
    with desktop.recording(caller, "edit", file=fields["from"], copy=fields["to"], editor=editor):
        check_gate(caller, allow_input=allow_input)
        shared = os.path.commonpath([os.path.dirname(fields[end]) for end in ("from", "to")])
        root = plan_verbs.root_for(mux, caller, shared)
        return await prepare_edit(desktop, plans, caller, root, fields, editor)
