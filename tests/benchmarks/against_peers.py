"""These benchmarks put all three multiplexers through the same work in turn, round after round."""

import itertools
import os
import random
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.benchmarks import output_streams
from tests.benchmarks.multiplexers import PROMPT, Subject
from tests.benchmarks.report import Samples, compare, p99
from tests.benchmarks.terminal import Terminal
from tests.support.home import PROGRAMS

KEY, KEYS_A_ROUND = "^", 100  # it is in no escape sequence and in no multiplexer's own bars
FIRST_MARK = 0x1401  # of 620 narrow letters that no stream has
IDLE_SECONDS = 10


@dataclass(frozen=True)
class Benchmark:
    subjects: Sequence[type[Subject]]
    rounds: int
    folder: Path

    def turns(self, *arguments: object, rounds: int | None = None, **options: object) -> Iterator[Subject]:
        """Each is started afresh, and is alone on the machine for its turn."""
        for _ in range(rounds or self.rounds):
            for kind in self.subjects:
                with kind(*arguments, **options) as subject:
                    yield subject

    def stream(self, name: str) -> Path:
        if not (path := self.folder / name).exists():
            path.write_bytes(output_streams.STREAMS[name]())
        return path


def echoes(terminal: Terminal, count: int = KEYS_A_ROUND) -> Iterator[tuple[float, int]]:
    """Milliseconds and bytes for each key. The pauses vary, so that keys keep step with no frame clock."""
    chance = random.Random(0)
    for _ in range(count):
        before = terminal.bytes_read
        milliseconds = 1000 * terminal.time(KEY, KEY)
        terminal.drain(chance.uniform(0.02, 0.04))
        yield milliseconds, terminal.bytes_read - before
        terminal.type("\x7f")
        terminal.wait_for_any()  # or one frame could hold the erasure and the next key, and show no change
        terminal.drain(chance.uniform(0.03, 0.05))


def _written(subject: Subject) -> int:
    """By the programs in its panes. A shell's count includes its children that have ended."""
    total = 0
    for process in set(subject.processes()) - set(subject.own_processes()):
        with suppress(psutil.Error):
            total += process.io_counters().write_chars
    return total


def _echo(benchmark: Benchmark, label: str, hidden: Sequence[str] = (), *, are_agents: bool = False) -> None:
    times, sizes, loads = Samples(), Samples(), Samples()
    for subject in benchmark.turns(hidden, are_agents=are_agents):
        subject.terminal.drain(2 if hidden else 0.5)
        before, started = _written(subject), time.perf_counter()
        for milliseconds, size in echoes(subject.terminal):
            times[subject.name].append(milliseconds)
            sizes[subject.name].append(size)
        loads[subject.name].append(
            (_written(subject) - before) / (time.perf_counter() - started) / output_streams.MB
        )
    compare(f"{label}, p50 (ms)", times)
    compare(f"{label}, p99 (ms)", times, p99)
    compare(
        *(("Hidden output meanwhile (MB/s)", loads) if hidden else ("Bytes to the terminal for a key", sizes))
    )


def echo(benchmark: Benchmark) -> None:
    _echo(benchmark, "Echo")


def flood(benchmark: Benchmark) -> None:
    _echo(benchmark, "Echo beside a hidden flood", [f"while :; do cat {benchmark.stream('coloured')}; done"])


def agents(benchmark: Benchmark) -> None:
    frames = output_streams.write_frames(benchmark.folder / "frames", 600)
    player = f"exec {sys.executable} -I -S {PROGRAMS / 'frame_player.py'} {frames}"
    _echo(benchmark, "Echo beside ten hidden agents", [player] * 10, are_agents=True)


def output(benchmark: Benchmark) -> None:
    files = {name: path for name in output_streams.STREAMS if (path := benchmark.stream(name)).stat().st_size}
    # Replies to the recordings' queries must be read, and their modes undone before the mark.
    player = benchmark.folder / "player"
    player.write_text(
        "stty -echo -icanon -isig; cat </dev/tty >/dev/null &\n"
        "printf ©\n"
        'while read -r file mark <"$1"; do cat "$file"\n'
        'printf "\\033[?2026l\\033[?1049l\\033[m\\n$mark\\n"; done\n'
    )
    times = {name: Samples() for name in files}
    # All three stay up and take each stream one after another, since a machine's speed drifts.
    with ExitStack() as stack:
        subjects = [stack.enter_context(kind()) for kind in benchmark.subjects]
        for subject in subjects:
            os.mkfifo(subject.root / "orders")
            subject.terminal.time(f"sh {player} orders\r", "©")
        marks = map(chr, itertools.count(FIRST_MARK))  # never the same, since old ones may be painted again
        for (name, file), mark in zip([*files.items()] * (3 * benchmark.rounds), marks, strict=False):
            for subject in subjects:
                started = time.perf_counter()
                (subject.root / "orders").write_text(f"{file} {mark}\n")
                subject.terminal.wait_for(mark)
                times[name][subject.name].append(1000 * (time.perf_counter() - started))
                subject.terminal.drain(0.15)
    for name, file in files.items():
        compare(f"`cat` of {file.stat().st_size / output_streams.MB:.0f} MB, {name} (ms)", times[name])


def interrupt(benchmark: Benchmark) -> None:
    times = Samples()
    for subject in benchmark.turns():
        for _ in range(5):
            subject.terminal.type(f"cat {benchmark.stream('coloured')}{{,,,,,,,,,}}\r")
            subject.terminal.drain(0.7)
            times[subject.name].append(1000 * subject.terminal.time("\x03", PROMPT))
            subject.terminal.drain(0.2)
    compare("Ctrl+C in a flood, to the prompt (ms)", times)


def launch(benchmark: Benchmark) -> None:
    for subject in benchmark.turns(rounds=1):
        subject.terminal.drain(5)  # zellij compiles its plug-ins once
    times = Samples()
    for subject in benchmark.turns(rounds=2 * benchmark.rounds):
        times[subject.name].append(1000 * subject.launch_seconds)
    compare("Launch with no server, to the prompt (ms)", times)


def idle(benchmark: Benchmark) -> None:
    shares = Samples()
    for subject in benchmark.turns(["exec bash"] * 19, rounds=1):
        subject.terminal.drain(7)
        processes = subject.own_processes()
        before = sum(sum(process.cpu_times()[:2]) for process in processes)
        subject.terminal.drain(IDLE_SECONDS)
        used = sum(sum(process.cpu_times()[:2]) for process in processes) - before
        shares[subject.name].append(100 * used / IDLE_SECONDS)
    compare("Idle with 20 panes (% of a core)", shares)


def memory(benchmark: Benchmark) -> None:
    log = output_streams.write_log(benchmark.folder / "log", 10_000)
    ways = {
        "at once": f"cat {log}",
        "line by line": f"{sys.executable} -I -S {PROGRAMS / 'slow_printer.py'} {log}",
    }
    for way, command in ways.items():
        sizes = Samples()
        for subject in benchmark.turns([f'{command}; touch "$BENCHMARK/done.$$"; exec cat'] * 50, rounds=1):
            while len(list(subject.root.glob("done.*"))) < 50:
                subject.terminal.drain(0.5)
            subject.terminal.drain(5)
            sizes[subject.name].append(
                sum(p.memory_full_info().pss for p in subject.own_processes()) / output_streams.MB
            )
        compare(f"Memory, 50 panes of 10,000 lines printed {way} (MB)", sizes)


MEASURES = {each.__name__: each for each in (echo, flood, agents, output, interrupt, launch, idle, memory)}
