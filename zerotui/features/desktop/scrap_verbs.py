"""The `scrap` verbs capture all the text of a pane or a window, and manage the saved captures."""

import re
from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import trio
from pydantic import Field

from zerotui.agents.approvals.permissions import DESKTOP
from zerotui.errors import RefusedError, UsageError, ZerotuiError
from zerotui.features.desktop import display_server, operations, pane_capture, schema, scrap_files
from zerotui.features.desktop.day_range import DayRange
from zerotui.features.desktop.grants import READING, SCROLLING
from zerotui.features.desktop.operations import Capture
from zerotui.features.desktop.schema import NewScrap, ScrapGrew, ScrapRow, ScrapText
from zerotui.features.desktop.service import Desktop, check_gate, is_gate_open
from zerotui.features.desktop.verbs import AS_TEXT, SECTION, AllowInput
from zerotui.mux.service import Mux
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Opt, Progress, Ref, Risk, verb
from zerotui.text.strings import count, one_line, table

Method = Literal["auto", "text", "scroll", "clipboard"]
First = Annotated[str, Opt("From this day on: 2026-03-31, today or yesterday.", "DAY", flag="--from")]
Last = Annotated[str, Opt("Up to and with this day.", "DAY", flag="--to")]
Name = Annotated[str, Arg("A capture's name, or a part of it.", Ref("NAME"), complete="scrap ls")]
_source = partial(Arg, value=Ref("TARGET", is_pane=True), complete="ls")

_MAX_SECONDS = 600


async def _permit_window(
    desktop: Desktop, caller: Caller, window: str, method: Method, *, allow_input: bool
) -> operations.CaptureArguments:
    """Get the grant that a window's capture needs, and return how far that capture may go."""
    if method in ("scroll", "clipboard"):
        check_gate(caller, allow_input=allow_input)
    may_press = method != "text" and is_gate_open(caller, allow_input=allow_input)
    may_press &= method != "auto" or display_server.kind_of(caller.environment) != "wayland"
    await desktop.check(caller, needs_screen=may_press)
    if may_press:
        await desktop.grants.require(DESKTOP, caller, f"scroll through and copy from the window {window}")
    else:
        await desktop.grants.require(READING, caller, f"read the window {window}")
    return {"hwnd": window, "method": method, "may_press": may_press}


@verb(schema.CAPTURE_SCRAP, Risk.RUNS, EVERYONE, section=SECTION, show=lambda result: result["path"])
async def capture(
    desktop: Desktop,
    mux: Mux,
    caller: Caller,
    progress: Progress,
    /,
    target: Annotated[str, _source("A pane's id or name, or a window's id.")] = "",
    window: Annotated[str, Opt("A desktop window's id, or a part of its title.", "WINDOW"), AS_TEXT] = "",
    first: First = "",
    last: Last = "",
    method: Annotated[
        Method, Opt("Only this way: text, scroll or clipboard.", "HOW", for_tools=False)
    ] = "auto",
    live: Annotated[bool, Opt("Show the lines on standard error as they come.", for_tools=False)] = False,
    allow_input: AllowInput = False,
) -> NewScrap:
    """Save all the text of a pane or a desktop window, beyond what is in sight, and print the file's path."""
    if bool(target) == bool(window):
        raise UsageError(
            "Name a pane, or else a window with --window. See `zerotui ls` and `zerotui os list-windows`."
        )
    days = DayRange.of(first, last)
    pane = None if window or re.fullmatch("0x[0-9a-fA-F]+", target) else mux.tree.find(target, caller.pane)
    source = pane.id if pane else window or target
    found = Capture(name=pane.name if pane else "", method="", lines=[], notes=[])

    def take(more: Capture) -> None:
        found.update({"name": more["name"], "method": more["method"]})
        found["lines"] += more["lines"]
        desktop.bus.publish(ScrapGrew(source, more["lines"]))
        for line in more["lines"] if live else ():
            progress.tell(line)

    if source in desktop.captures:
        raise RefusedError(f"{source} is being captured already. Wait, or run `zerotui scrap stop`.")
    is_over = False
    with desktop.recording(caller, "scrap_capture", source=source, method=method):
        try:
            with desktop.captures.setdefault(source, trio.move_on_after(_MAX_SECONDS)) as stopping:
                if pane is None:
                    arguments = await _permit_window(desktop, caller, source, method, allow_input=allow_input)
                    found = await desktop.work(caller, operations.CAPTURE, arguments, take)
                elif method == "clipboard":
                    raise UsageError("The clipboard route is for desktop windows. Leave --method out.")
                elif method != "text" and pane_capture.can_scroll(pane):
                    await desktop.grants.require(SCROLLING, caller, f"scroll through {pane.name}")
                    await pane_capture.scroll(pane, found, take)
                else:
                    found = pane_capture.read_history(pane)
            is_over = True
        finally:
            del desktop.captures[source]
            if found["lines"] and not is_over:  # its caller has left
                scrap_files.save(desktop.paths.scraps, f"{found['name']} part", found["lines"])
        if stopping.cancelled_caught:
            found["notes"].append("It was stopped before the end.")
        result = await trio.to_thread.run_sync(_finish, desktop.paths.scraps, found, days)
    summary = f"Captured {count(result['lines'], 'line')} by {found['method']}."
    progress.tell(" ".join([summary, *result["notes"]]))
    return result


def _finish(folder: Path, found: Capture, days: DayRange) -> NewScrap:
    name, how = found["name"], found["method"]
    text = "\n".join(found["lines"]).strip("\n")
    if not text.strip():
        complaint = f"{one_line(name)!r} gave no text, so nothing was saved."
        raise ZerotuiError(" ".join([complaint, *found["notes"]]))
    lines, notes = days.select(text.split("\n"), date.today())
    if not lines:
        raise ZerotuiError("No line falls within those days, so nothing was saved. Widen --from and --to.")
    path = scrap_files.save(folder, name, lines)
    notes = [*found["notes"], *notes]
    return NewScrap(name=path.stem, path=str(path), source=name, method=how, lines=len(lines), notes=notes)


@verb(schema.STOP_SCRAP, Risk.WRITES, PEOPLE, section=SECTION)
async def stop(
    desktop: Desktop,
    mux: Mux,
    caller: Caller,
    /,
    source: Annotated[str, _source("A pane, or a window as its capture named it. Without one, all.")] = "",
) -> None:
    """Stop captures. What they have so far is saved."""
    if source and source not in desktop.captures:
        with suppress(ZerotuiError):
            source = mux.tree.find(source, caller.pane).id
        if source not in desktop.captures:
            running = ", ".join(desktop.captures) or "none"
            raise ZerotuiError(f"{source!r} is not being captured. Captures under way: {running}.")
    for name, scope in desktop.captures.items():
        if source in ("", name):
            scope.cancel()


def _show_list(found: list[ScrapRow]) -> str:
    rows = [(each["name"], f"{each['bytes']:,}") for each in found]
    return table([("NAME", "BYTES"), *rows]) if rows else "No capture. Make one: zerotui scrap capture TARGET"


@verb(schema.LIST_SCRAPS, Risk.READS, EVERYONE, section=SECTION, show=_show_list)
async def ls(desktop: Desktop, /, first: First = "", last: Last = "") -> list[ScrapRow]:
    """List the captures, oldest first."""
    days = DayRange.of(first, last)
    found = await trio.to_thread.run_sync(scrap_files.all_scraps, desktop.paths.scraps)
    return [each for each in found if str(days.first) <= each["time"][:10] <= str(days.last)]


def _show_text(result: ScrapText) -> str | None:
    return "\n".join(result["lines"]) or None


@verb(schema.READ_SCRAP, Risk.READS, EVERYONE, section=SECTION, show=_show_text)
async def read(
    desktop: Desktop,
    progress: Progress,
    /,
    name: Name = "",
    first: First = "",
    last: Last = "",
    start: Annotated[int, Opt("The first line to give, from 1.", "N"), Field(ge=1)] = 1,
    lines: Annotated[int | None, Opt("How many lines at most.", "N"), Field(ge=1)] = None,
) -> ScrapText:
    """Print a capture, by default the latest."""
    days = DayRange.of(first, last)

    def load() -> ScrapText:
        found = scrap_files.find(desktop.paths.scraps, name)
        kept, notes = days.select(scrap_files.read(found["path"]), date.fromisoformat(found["time"][:10]))
        return {**found, "total": len(kept), "lines": kept[start - 1 :][:lines], "notes": notes}

    result = await trio.to_thread.run_sync(load)
    for note in result["notes"]:
        progress.tell(note)
    return result


@verb(schema.REMOVE_SCRAP, Risk.WRITES, PEOPLE, section=SECTION, show=lambda row: f"Removed {row['name']}.")
async def rm(desktop: Desktop, /, name: Name) -> ScrapRow:
    """Delete a capture."""
    found = await trio.to_thread.run_sync(scrap_files.find, desktop.paths.scraps, name)
    if Path(name).name.removesuffix(".txt").casefold() != found["name"].casefold():
        raise UsageError(f"To delete it, give its whole name: {found['name']}")
    await trio.Path(found["path"]).unlink()
    return found
