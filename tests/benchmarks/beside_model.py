"""This benchmark times typing while a model generates. Beside tmux and zellij, a separate zerotui runs it."""

import json
import subprocess
from contextlib import ExitStack

from tests.benchmarks.against_peers import Benchmark, echoes
from tests.benchmarks.multiplexers import Zerotui
from tests.benchmarks.report import NAMES, Samples, compare, heading, p99
from tests.support import models

_TALK = 'while "$0" assistant reset; do "$0" bot "Who were the Vikings? Write an essay."; done'


def model(benchmark: Benchmark) -> None:
    if not (path := models.place("1.7B")).exists():
        print("\nNo typing beside a model. For that, run: python -m tests.support.models 1.7B")
        return
    at_rest, busy = Samples(), Samples()
    for subject in benchmark.turns():
        with ExitStack() as stack:
            host = subject if isinstance(subject, Zerotui) else stack.enter_context(Zerotui())
            host.run("config", "set", "llm_model", str(path))
            host.terminal.type("\x02B\x1b[27u")  # the dock stays open, so the UI draws the tokens too
            subject.terminal.drain(1)
            at_rest[subject.name] += [milliseconds for milliseconds, _ in echoes(subject.terminal)]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            talking = subprocess.Popen(["sh", "-c", _TALK, host.program], env=host.env, **quiet)
            while json.loads(host.run("assistant", "status", "--json"))["phase"] != "generating":
                host.terminal.drain(0.1)
            busy[subject.name] += [milliseconds for milliseconds, _ in echoes(subject.terminal)]
            talking.kill()
            talking.wait()
    heading("Echo (ms)", *NAMES, "Ratio to tmux", "Ratio to zellij")
    for label, samples in (("At rest", at_rest), ("While a model works", busy)):
        compare(f"{label}, p50", samples)
        compare(f"{label}, p99", samples, p99)


MEASURES = {"model": model}
