"""This benchmark times echo beside plain ssh, and what twenty hosts cost. All are real sshds on loopback."""

import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import psutil

from tests.benchmarks.against_peers import IDLE_SECONDS, Benchmark, echoes
from tests.benchmarks.multiplexers import PROMPT
from tests.benchmarks.output_streams import MB
from tests.benchmarks.report import Samples, figure, heading, p99, row
from tests.benchmarks.terminal import Terminal
from tests.support.home import Home
from tests.support.machines import Machine

MANY = 20


@contextmanager
def _home(kind: type[Home], *arguments: object) -> Iterator[Home]:
    made = kind(Path(tempfile.mkdtemp(prefix="zb")).resolve(), *arguments)
    (made.root / ".bashrc").write_text(f"PS1='{PROMPT} '\nunset PROMPT_COMMAND HISTFILE\n")
    try:
        yield made
    finally:
        made.tear_down()
        shutil.rmtree(made.root)


def _machine(stack: ExitStack, name: str, hub: Home) -> Machine:
    made = stack.enter_context(_home(Machine, name, hub))
    made.options = made.sshd.options()  # with no cable between, which would be measured too
    return made


@contextmanager
def _terminal(home: Home, *argv: object) -> Iterator[Terminal]:
    with closing(Terminal([*map(str, argv)], home.folder, home.env)) as terminal:
        terminal.wait_for(PROMPT)
        terminal.drain(1)
        yield terminal


def _echo(terminal: Terminal) -> list[float]:
    return [milliseconds for milliseconds, _ in echoes(terminal)]


def _compare_echo(benchmark: Benchmark) -> None:
    times = Samples()
    with ExitStack() as stack:
        hub = stack.enter_context(_home(Home))
        box = _machine(stack, "box", hub)
        box.run("new", "--name", "far")
        box.add()
        ssh = ["ssh", *box.options, "-t", "there"]
        ways = {
            "`ssh HOST`": [*ssh, "bash"],
            "`ssh -t HOST tmux`": [
                *ssh,
                f"tmux -S {box.root}/tmux new-session \\; set destroy-unattached on",
            ],
            "`ssh -t HOST zerotui`": [*ssh, f"cd {box.folder}; {box.link}"],
            "A host's pane in the local UI": [hub.executable],
        }
        for _ in range(benchmark.rounds):
            for name, argv in ways.items():
                with _terminal(hub, *argv) as terminal:
                    if argv == [hub.executable]:
                        hub.run("focus", "box:far")
                        terminal.drain(1)
                    times[name] += _echo(terminal)
    heading("Echo through", "p50 (ms)", "p99 (ms)", "p50 over plain ssh's")
    plain = statistics.median(times["`ssh HOST`"])
    for name, values in times.items():
        middle = statistics.median(values)
        row(name, figure(middle), figure(p99(values)), f"{middle / plain:.1f}")


def _costs(hub: Home, terminal: Terminal) -> dict[str, float]:
    def used(processes: list[psutil.Process]) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    terminal.drain(5)
    processes = [process for process in hub.processes() if process.name() != "bash"]
    before = used(processes)
    terminal.drain(3 * IDLE_SECONDS)
    idle, listings = 100 * (used(processes) - before) / (3 * IDLE_SECONDS), []
    for _ in range(20):
        started = time.perf_counter()
        hub.run("ls")
        listings.append(1000 * (time.perf_counter() - started))
    memory = {p: p.memory_full_info().pss / MB for p in processes}
    return {
        "Idle here (% of a core)": idle,
        "Memory of zerotui here (MB)": sum(size for p, size in memory.items() if p.name() != "ssh"),
        "Memory of the `ssh` clients (MB)": sum(size for p, size in memory.items() if p.name() == "ssh"),
        "Echo in a local pane, p50 (ms)": statistics.median(_echo(terminal)),
        "`zerotui ls` (ms)": statistics.median(listings),
    }


def _cost_of_many() -> None:
    with ExitStack() as stack:
        hub = stack.enter_context(_home(Home))
        terminal = stack.enter_context(_terminal(hub, hub.executable))
        alone = _costs(hub, terminal)
        for number in range(MANY):
            machine = _machine(stack, f"host{number}", hub)
            for _ in range(3):
                machine.run("new")
            machine.add()
            terminal.drain(0.1)
        linked = _costs(hub, terminal)
        started = time.perf_counter()
        hub.run("server", "restart")
        while any(host["state"] != "up" for host in hub.json("host", "ls")):
            terminal.drain(0.2)
        seconds = time.perf_counter() - started
    heading("Measure", "No host", f"{MANY} hosts of 3 panes")
    for name, value in alone.items():
        row(name, figure(value), figure(linked[name]))
    row("From a restart until all are linked (s)", "-", figure(seconds))


def hosts(benchmark: Benchmark) -> None:
    _compare_echo(benchmark)
    _cost_of_many()


MEASURES = {"hosts": hosts}
