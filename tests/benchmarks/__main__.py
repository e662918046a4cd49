"""``python -m tests.benchmarks [MEASURE...]`` runs the benchmarks. See docs/performance.md."""

import argparse
import os
import platform
import subprocess
import tempfile
from pathlib import Path

from tests.benchmarks import (
    against_peers,
    beside_model,
    calls_and_scaling,
    hosts,
    recall,
    review_and_cost,
    voice,
)
from tests.benchmarks.multiplexers import SUBJECTS
from tests.benchmarks.report import NAMES, heading

MEASURES = against_peers.MEASURES | calls_and_scaling.MEASURES | beside_model.MEASURES | voice.MEASURES
MEASURES |= review_and_cost.MEASURES | recall.MEASURES | hosts.MEASURES

parser = argparse.ArgumentParser(description="Compare zerotui with tmux and zellij through a real terminal.")
parser.add_argument(
    "measures", nargs="*", metavar="MEASURE", help=f"of {', '.join(MEASURES)}; all by default"
)
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--without", action="append", choices=NAMES[1:], default=[], help="leave out a peer")
options = parser.parse_args()
if unknown := set(options.measures) - MEASURES.keys():
    parser.error(f"no measure is called {min(unknown)!r}. Choose from: {', '.join(MEASURES)}")

subjects = [kind for kind in SUBJECTS if kind.name not in options.without]
versions = [
    subprocess.check_output([kind.locate(), "-V" if kind.name == "tmux" else "--version"], text=True).strip()
    for kind in subjects
]
print(*versions, f"Python {platform.python_version()}", f"{os.cpu_count()} cores", sep="; ")
chosen = [name for name in MEASURES if name in (options.measures or MEASURES)]
if chosen[0] in against_peers.MEASURES:
    heading("Measure", *NAMES, "Ratio to tmux", "Ratio to zellij")
with tempfile.TemporaryDirectory() as folder:
    for name in chosen:
        MEASURES[name](against_peers.Benchmark(subjects, options.rounds, Path(folder)))
