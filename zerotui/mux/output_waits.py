"""These functions wait for a pane to print a match, or to fall quiet."""

import regex
import trio

from zerotui.errors import UsageError, ZerotuiError
from zerotui.mux.pane import Pane
from zerotui.text.strings import shorten
from zerotui.text.user_regex import compile_pattern

_SEARCH_SECONDS = 2.0
_CONTEXT_ROWS = 200  # searched again, for a match that spans two reads


async def for_match(pane: Pane, pattern: str) -> str:
    """Return the first match on the screen, or in anything printed from now on."""
    try:
        compiled = await trio.to_thread.run_sync(compile_pattern, pattern)
    except ValueError as error:
        raise UsageError(f"{shorten(pattern[:200], 100)!r} {error}.") from None
    emulator = pane.emulator
    with emulator.tap() as scrolled:
        while True:
            last_output, alive = pane.last_output, pane.alive
            lines = emulator.lines(scrolled + emulator.screen_rows, strip=False)
            del scrolled[:-_CONTEXT_ROWS]
            # In a thread and with a time limit, since a pattern can take exponential time.
            if (found := await trio.to_thread.run_sync(_search, compiled, lines)) is not None:
                return found
            if not alive:
                raise ended_error(pane, f"printing {pattern!r}")
            if pane.alive and pane.last_output == last_output:
                await pane.changed.wait()


def _search(pattern: regex.Pattern[str], lines: list[str]) -> str | None:
    # Both "done$" and a prompt's "\$ $" should match, whatever spaces a program left at the end.
    try:
        for text in dict.fromkeys(["\n".join(line.rstrip(" ") for line in lines), "\n".join(lines)]):
            if found := pattern.search(text, timeout=_SEARCH_SECONDS, concurrent=True):
                return found[0]
    except (TimeoutError, MemoryError):
        raise UsageError(f"{pattern.pattern!r} takes too long to match. Avoid nested repeats.") from None
    return None


async def for_quiet(pane: Pane, seconds: float) -> None:
    """Wait until the pane has printed nothing for so long.

    The quiet is counted from now at the earliest, so that a wait after a send sees its output.
    """
    since = trio.current_time()
    while pane.alive and (deadline := max(since, pane.last_output) + seconds) > trio.current_time():
        with trio.move_on_at(deadline):
            await pane.changed.wait()


def ended_error(pane: Pane, awaited: str) -> ZerotuiError:
    if pane.is_paused:
        return pane.not_running()
    how = "was closed" if pane.exit_code is None else f"exited with status {pane.exit_code}"
    return ZerotuiError(f"{pane.name!r} {how} before {awaited}.")
