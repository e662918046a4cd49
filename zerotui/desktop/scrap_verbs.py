"""``zerotui scrap``."""

import re
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

import trio
from pydantic import Field

from zerotui.core.callers import Caller
from zerotui.core.errors import RefusedError, UsageError, ZerotuiError
from zerotui.core.text import count, one_line, table
from zerotui.core.verbs import EVERYONE, PEOPLE, Arg, Opt, Progress, Risk, verb
from zerotui.desktop import pane_capture, scraps, session
from zerotui.desktop.capture import Capture, ScrapGrew
from zerotui.desktop.dates import Range
from zerotui.desktop.service import Desktop, check_gate, is_gate_open
from zerotui.desktop.verbs import SECTION, AllowInput
from zerotui.mux.pane import Pane
from zerotui.mux.service import Mux

Method = Literal["auto", "text", "scroll", "clipboard"]
First = Annotated[str, Opt("From this day on: 2026-03-31, today or yesterday.", "DAY", flag="--from")]
Last = Annotated[str, Opt("Up to and with this day.", "DAY", flag="--to")]
Name = Annotated[str, Arg("A capture's name, or a part of it.", "NAME", complete="scrap ls")]

_MAX_SECONDS = 600


async def _from_pane(desktop: Desktop, caller: Caller, pane: Pane, method: Method, capture: Capture) -> None:
    capture.name = pane.name
    if method == "clipboard":
        raise UsageError("The clipboard route is for desktop windows. Leave --method out.")
    if method != "text" and pane_capture.can_scroll(pane):
        await desktop.permit_scrolling(caller, f"scroll through {pane.name}")
        await pane_capture.scroll(pane, capture)
    else:
        pane_capture.read_history(pane, capture)


async def _from_window(
    desktop: Desktop, caller: Caller, window: str, method: Method, capture: Capture, *, allow_input: bool
) -> None:
    def take(item: dict[str, Any]) -> None:
        capture.name, capture.method = item["name"], "scroll"
        capture.grow(item["lines"])

    if method in ("scroll", "clipboard"):
        check_gate(caller, allow_input=allow_input)
    may_press = method != "text" and is_gate_open(caller, allow_input=allow_input)
    may_press &= method != "auto" or session.kind_of(caller.environment) != "wayland"
    await desktop.check(caller, needs_screen=may_press)
    if may_press:
        await desktop.permit_input(caller, f"scroll through and copy from the window {window}")
    else:
        await desktop.permit_reading(caller, f"read the window {window}")
    arguments: dict[str, object] = {"hwnd": window, "method": method, "may_press": may_press}
    vars(capture).update(await desktop.work(caller, "capture", arguments, take))


def _show_capture(result: dict[str, Any]) -> str:
    return str(result["path"])


@verb("scrap capture", Risk.RUNS, EVERYONE, section=SECTION, show=_show_capture)
async def capture(
    desktop: Desktop,
    mux: Mux,
    caller: Caller,
    progress: Progress,
    /,
    target: Annotated[str, Arg("A pane's id or name, or a window's id.", "TARGET", complete="ls")] = "",
    window: Annotated[
        str,
        Opt("A desktop window's id, or a part of its title.", "WINDOW"),
        Field(coerce_numbers_to_str=True),
    ] = "",
    first: First = "",
    last: Last = "",
    method: Annotated[
        Method, Opt("Only this way: text, scroll or clipboard.", "HOW", for_tools=False)
    ] = "auto",
    live: Annotated[bool, Opt("Show the lines on standard error as they come.", for_tools=False)] = False,
    allow_input: AllowInput = False,
) -> dict[str, Any]:
    """Save all the text of a pane or a desktop window, beyond what is in sight, and print the file's path."""
    if bool(target) == bool(window):
        raise UsageError(
            "Name a pane, or else a window with --window. See `zerotui ls` and `zerotui os list-windows`."
        )
    days = Range.of(first, last)
    pane = None if window or re.fullmatch("0x[0-9a-fA-F]+", target) else mux.tree.find(target, caller.pane)
    source = pane.id if pane else window or target

    def show(lines: list[str]) -> None:
        desktop.bus.publish(ScrapGrew(source, lines))
        for line in lines if live else ():
            progress.tell(line)

    if source in desktop.captures:
        raise RefusedError(f"{source} is being captured already. Wait, or run `zerotui scrap stop`.")
    found, is_over = Capture(show), False
    with desktop.recording(caller, "scrap_capture", source=source, method=method):
        try:
            with desktop.captures.setdefault(source, trio.move_on_after(_MAX_SECONDS)) as stopping:
                if pane:
                    await _from_pane(desktop, caller, pane, method, found)
                else:
                    await _from_window(desktop, caller, source, method, found, allow_input=allow_input)
            is_over = True
        finally:
            del desktop.captures[source]
            if found.lines and not is_over:  # its caller has left
                scraps.save(desktop.paths.scraps, f"{found.name} part", found.lines)
        found.notes += ["It was stopped before the end."] * stopping.cancelled_caught
        result = await trio.to_thread.run_sync(_finish, desktop.paths.scraps, found, days)
    progress.tell(
        " ".join([f"Captured {count(result['lines'], 'line')} by {found.method}.", *result["notes"]])
    )
    return result


def _finish(folder: Path, found: Capture, days: Range) -> dict[str, Any]:
    if not (text := "\n".join(found.lines).strip("\n")).strip():
        raise ZerotuiError(
            " ".join([f"{one_line(found.name)!r} gave no text, so nothing was saved.", *found.notes])
        )
    lines, notes = days.select(text.split("\n"), date.today())
    if not lines:
        raise ZerotuiError("No line falls within those days, so nothing was saved. Widen --from and --to.")
    path = scraps.save(folder, found.name, lines)
    described = {"name": path.stem, "path": str(path), "source": found.name, "method": found.method}
    return described | {"lines": len(lines), "notes": [*found.notes, *notes]}


@verb("scrap stop", Risk.WRITES, PEOPLE, section=SECTION)
async def stop(
    desktop: Desktop,
    mux: Mux,
    caller: Caller,
    /,
    source: Annotated[
        str, Arg("A pane, or a window as its capture named it. Without one, all.", "TARGET", complete="ls")
    ] = "",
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


def _show_list(found: list[dict[str, Any]]) -> str:
    rows = [(each["name"], f"{each['bytes']:,}") for each in found]
    return table([("NAME", "BYTES"), *rows]) if rows else "No capture. Make one: zerotui scrap capture TARGET"


@verb("scrap ls", Risk.READS, EVERYONE, section=SECTION, show=_show_list)
async def ls(desktop: Desktop, /, first: First = "", last: Last = "") -> list[dict[str, Any]]:
    """List the captures, oldest first."""
    days, found = Range.of(first, last), await trio.to_thread.run_sync(scraps.every, desktop.paths.scraps)
    return [each for each in found if str(days.first) <= each["time"][:10] <= str(days.last)]


@verb(
    "scrap read",
    Risk.READS,
    EVERYONE,
    section=SECTION,
    show=lambda result: "\n".join(result["lines"]) or None,
)
async def read(
    desktop: Desktop,
    progress: Progress,
    /,
    name: Name = "",
    first: First = "",
    last: Last = "",
    start: Annotated[int, Opt("The first line to give, from 1.", "N"), Field(ge=1)] = 1,
    lines: Annotated[int | None, Opt("How many lines at most.", "N"), Field(ge=1)] = None,
) -> dict[str, Any]:
    """Print a capture, by default the latest."""
    days = Range.of(first, last)

    def load() -> dict[str, Any]:
        found = scraps.find(desktop.paths.scraps, name)
        kept, notes = days.select(scraps.read(found["path"]), date.fromisoformat(found["time"][:10]))
        return found | {"total": len(kept), "lines": kept[start - 1 :][:lines], "notes": notes}

    result = await trio.to_thread.run_sync(load)
    for note in result["notes"]:
        progress.tell(note)
    return result


@verb("scrap rm", Risk.WRITES, PEOPLE, section=SECTION, show=lambda found: f"Removed {found['name']}.")
async def rm(desktop: Desktop, /, name: Name) -> dict[str, Any]:
    """Delete a capture."""
    found = await trio.to_thread.run_sync(scraps.find, desktop.paths.scraps, name)
    if Path(name).name.removesuffix(".txt").casefold() != found["name"].casefold():
        raise UsageError(f"To delete it, give its whole name: {found['name']}")
    await trio.Path(found["path"]).unlink()
    return found
