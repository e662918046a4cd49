"""This benchmark times recall over 100,000 memories, beside SQLite's full-text search of the same texts."""

import itertools
import json
import random
import re
import statistics
import subprocess
import sysconfig
import time
from collections import Counter
from pathlib import Path

import apsw

from tests.benchmarks.against_peers import Benchmark
from tests.benchmarks.multiplexers import Zerotui
from tests.benchmarks.report import Samples, figure, heading, p99, row
from tests.support.home import Home, Raw

_MEMORIES, _ASKS = 100_000, 100
_LENGTHS = {"3 words": 3, "20 words": 20, "300 words": 300}


def _vocabulary() -> tuple[list[str], list[int]]:
    """The words of Python's own library, each as frequent as it is there."""
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    counts = Counter(
        word for file in files for word in re.findall("[a-z]{2,}", file.read_text("utf-8").lower())
    )
    return list(counts), list(itertools.accumulate(counts.values()))


def recall(benchmark: Benchmark) -> None:
    chance, (words, weights) = random.Random(1), _vocabulary()

    def text(length: int) -> str:
        return " ".join(chance.choices(words, cum_weights=weights, k=length))

    bodies, samples = [text(chance.randint(8, 40)) for _ in range(_MEMORIES)], Samples()
    peer = apsw.Connection(str(benchmark.folder / "fts.db"))
    with peer:
        peer.execute("CREATE VIRTUAL TABLE texts USING fts5(body, tokenize = porter)")
        peer.executemany("INSERT INTO texts VALUES (?)", zip(bodies))
    with Zerotui() as subject:
        (subject.root / "seeds.json").write_text(json.dumps(bodies))
        began = time.perf_counter()
        subject.run("memory", "seed", str(subject.root / "seeds.json"))
        print(f"\n{_MEMORIES:,} memories were seeded in {time.perf_counter() - began:.0f} s")
        status = json.loads(subprocess.check_output([subject.program, "status", "--json"], env=subject.env))
        (subject.root / "client").mkdir()
        with Raw(status["socket"], Home(subject.root / "client")) as raw:
            for name, length in list(_LENGTHS.items()) * _ASKS:
                task, began = text(length), time.perf_counter()
                answer = raw.call("memory preflight", payload=json.dumps({"task": task}))["value"]
                samples[name].append(1000 * (time.perf_counter() - began))
                assert answer["aos_status"] == "ok", answer
                if len(samples[name]) % 10 == 0:
                    anyone, began = (
                        " OR ".join(f'"{word}"' for word in set(task.split())),
                        time.perf_counter(),
                    )
                    peer.execute("SELECT rowid FROM texts(?) ORDER BY rank LIMIT 5", (anyone,)).fetchall()
                    samples[f"peer {name}"].append(1000 * (time.perf_counter() - began))
        began = time.perf_counter()
        subject.run("memory", "preflight", "--payload", json.dumps({"task": text(20)}))
        print(f"The whole command takes {1000 * (time.perf_counter() - began):.0f} ms")
    heading("A preflight for a task of (ms)", "p50", "p99", "FTS5, p50", "Ratio")
    for name in _LENGTHS:
        ours, theirs = statistics.median(samples[name]), statistics.median(samples[f"peer {name}"])
        row(name, figure(ours), figure(p99(samples[name])), figure(theirs), f"{ours / theirs:.2f}")


MEASURES = {"recall": recall}
