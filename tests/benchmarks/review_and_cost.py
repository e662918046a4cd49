"""These benchmarks time the review of a long diff, and typing while a gigabyte of transcripts is read."""

import json
import statistics
import subprocess
import time

from tests.benchmarks.against_peers import FIRST_MARK, Benchmark, echoes
from tests.benchmarks.multiplexers import PROMPT, Zerotui
from tests.benchmarks.report import Samples, figure, heading, p99, row
from tests.support import usage_records

_PAGES, _PAGE_ROWS = 20, 46


def _write_change(subject: Zerotui, lines: int) -> None:
    """The first line, the last, and the middle of each of the first pages have a mark of their own."""
    marks = {0: "ᐁ", lines - 1: "Ω"}
    marks |= {page * _PAGE_ROWS + 20: chr(FIRST_MARK + page) for page in range(1, _PAGES + 1)}
    text = "".join(f"{marks.get(n, ' ')} value_{n} = compute({n}, limit=100)\n" for n in range(lines))
    (subject.root / "repo" / "big.py").write_text(text)


def review(benchmark: Benchmark) -> None:
    samples = Samples()
    for lines in (1000, 50_000) * benchmark.rounds:
        with Zerotui() as subject:
            terminal, repo = subject.terminal, subject.root / "repo"
            subprocess.run(
                ["git", "init", "-q", repo], env=subject.env, check=True, stderr=subprocess.DEVNULL
            )
            _write_change(subject, lines)
            subject.run("new", "--cwd", "repo", "--focus")
            terminal.drain(1)
            command = "git diff --color --no-index /dev/null big.py | less -R\r"
            samples[f"less {lines}"].append(terminal.time(command, "ᐁ") + terminal.time("G", "Ω"))
            terminal.time("q", PROMPT)
            opening = terminal.time("\x02D", "ᐁ")
            for page in range(1, _PAGES + 1):
                terminal.drain(0.1)
                samples[f"page {lines}"].append(terminal.time(" ", chr(FIRST_MARK + page)))
            terminal.drain(0.1)
            samples[f"open {lines}"].append(opening + terminal.time("G", "Ω"))
    heading("Review (ms)", "1,000 lines", "50,000 lines", "Ratio")
    labels = {
        "page": "A page down",
        "open": "Open it and go to the end",
        "less": "The same with `git diff` and `less`",
    }
    for name, label in labels.items():
        short, long = (1000 * statistics.median(samples[f"{name} {lines}"]) for lines in (1000, 50_000))
        row(label, figure(short), figure(long), f"{long / short:.2f}")


def cost(benchmark: Benchmark) -> None:
    with Zerotui() as subject:
        piece = usage_records.recorded("claude") * 48  # about a megabyte
        for number in range(1030):
            usage_records.put(
                subject.root / f".claude/projects/p/{number}.jsonl",
                b"".join(
                    part + f"msg_{number}-{n // 9}".encode() for n, part in enumerate(piece.split(b"msg_"))
                ),
            )
        at_rest, busy = [ms for ms, _ in echoes(subject.terminal)], []
        began = time.perf_counter()
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([subject.program, "cost", "--json"], env=subject.env, **pipes) as reading:
            while reading.poll() is None:
                busy += [ms for ms, _ in echoes(subject.terminal, 2)]
            first, replies = time.perf_counter() - began, json.load(reading.stdout)["replies"]
        began = time.perf_counter()
        subject.run("cost")
        again = time.perf_counter() - began
    print(f"\n1 GB of transcripts, {replies:,} replies: {first:.1f} s, and then {again:.2f} s")
    heading("Echo (ms)", "p50", "p99", "Ratio to rest, p50")
    for label, values in (("At rest", at_rest), ("While that is read", busy)):
        middle = statistics.median(values)
        row(label, figure(middle), figure(p99(values)), f"{middle / statistics.median(at_rest):.2f}")


MEASURES = {"review": review, "cost": cost}
