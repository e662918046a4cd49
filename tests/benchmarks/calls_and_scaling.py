"""These benchmarks time calls against Python itself, and zerotui against itself at ten times the size."""

import statistics
import subprocess
import sys
import time

from tests.benchmarks import output_streams
from tests.benchmarks.against_peers import Benchmark, echoes
from tests.benchmarks.multiplexers import Zerotui
from tests.benchmarks.report import Samples, figure, heading, row
from tests.benchmarks.terminal import SIZE, Terminal
from tests.support.home import PROGRAMS

NEEDLE, TRAP = "Ж", "Ю"


def calls(benchmark: Benchmark) -> None:
    """A hook does its work only in an agent's pane, so it is timed in one."""
    heading("Whole process", "ms", "`python -c pass` (ms)", "Ratio")
    with Zerotui(["exec cat"]) as subject:
        results = subject.root / "times"
        timer = [sys.executable, str(PROGRAMS / "call_timer.py"), str(results), str(20 * benchmark.rounds)]
        for words in ("ls", "send z2 hello", "read z2", "hook"):
            if words == "hook":
                pane = subject.run("new", "--agent", "claude", "--", *timer, "zerotui", words)
                subject.run("wait", pane.strip(), "--exit")
            else:
                subprocess.run([*timer, subject.program, *words.split()], env=subject.env, check=True)
            ours, python = map(float, results.read_text().split())
            row(f"`zerotui {words}`", figure(ours), figure(python), f"{ours / python:.2f}")


def look(terminal: Terminal) -> float:
    milliseconds = 1000 * terminal.time("\x02[", "select")
    terminal.type("q")
    terminal.drain(0.3)
    return milliseconds


def _probe(subject: Zerotui, fill: str, rounds: int) -> list[float]:
    """Milliseconds for each column of the table, once the shell has run this command."""
    terminal, times = subject.terminal, Samples()
    terminal.time(f"clear; {fill}; printf '\\302\\251'\r", "©")
    terminal.drain(1)
    times["echo"] = [milliseconds for milliseconds, _ in echoes(terminal, 20 * rounds)]

    # Parsing and rewrapping history wait for the first look, so that is timed too.
    times["look"].append(look(terminal))
    # The search is for what is painted once it has been found, at the far end of history.
    for _ in range(rounds):
        terminal.type("\x02/needle")
        terminal.drain(0.5)
        times["search"].append(1000 * terminal.time("\r", NEEDLE))
        terminal.type("q")
        terminal.drain(0.3)

    terminal.type("""sh -c 'trap "printf \\"\\320\\256\\"" WINCH; while :; do sleep 9 & wait; done'\r""")
    for turn in range(2 * rounds):
        terminal.drain(0.7)
        terminal.type("\r" * SIZE[1])  # scrolls the last mark away
        terminal.drain(0.3)
        started = time.perf_counter()
        terminal.resize(SIZE[0] - 110 * (1 - turn % 2), SIZE[1])
        terminal.wait_for(TRAP)
        times["resize"].append(1000 * (time.perf_counter() - started))
        terminal.drain(0.3)
        times["look again"].append(look(terminal))
    return [statistics.median(times[name]) for name in ("echo", "resize", "search", "look", "look again")]


def scaling(benchmark: Benchmark) -> None:
    def filled(lines: int) -> str:
        log = output_streams.write_log(benchmark.folder / f"log-{lines}", lines - 100)
        return f"printf 'need%s \\320\\226\\n' le; cat {log}"

    def one_line(megabytes: int) -> str:
        return f"head -c {megabytes}000000 /dev/zero | tr '\\0' z"

    long_line = f"{one_line(99)}; printf ' need%s \\320\\226 ' le; {one_line(1)}; echo"
    cases = {
        "10 panes, 10,000 lines": (10, 10_000, filled(10_000)),
        "100 panes, 10,000 lines": (100, 10_000, filled(10_000)),
        "10 panes, 100,000 lines": (10, 100_000, filled(100_000)),
        "10 panes, one 100 MB line": (10, 10_000, long_line),
    }
    heading("All panes full (ms)", "Echo", "Resize", "Search", "First copy mode", "The same after a resize")
    for label, (panes, history, fill) in cases.items():
        others = f"cat {output_streams.write_log(benchmark.folder / 'others', history)}; exec cat"
        with Zerotui([others] * (panes - 1), history=history) as subject:
            row(label, *map(figure, _probe(subject, fill, benchmark.rounds)))


MEASURES = {each.__name__: each for each in (calls, scaling)}
