"""The CLIs' record formats are light, and share one reader of JSON lines."""

import json
import subprocess
import sys

import pytest

from zerotui.platform import json_lines


def test_the_cost_worker_loads_every_format_without_trio_or_pydantic():
    script = (
        "import sys, zerotui.features.costs.worker, zerotui.agents.record_format as formats\n"
        "assert not any(name.endswith('.transcript_format') for name in sys.modules)\n"
        "assert all(map(formats.format_of, formats.format_names()))\n"
        "assert not {'trio', 'pydantic'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("ending", [b"", b"\n", b'\n{"half": "writ'])
def test_lines_of_any_length_read_the_same_from_either_end(ending, tmp_path):
    entries = [{"text": "x" * size} for size in (600_000, 1, (256 << 10) - 13, 0, 900_000)]
    path = tmp_path / "lines"
    path.write_bytes(b"\n[1]\n\xff\n".join(json.dumps(entry).encode() for entry in entries) + ending)
    with path.open("rb") as file:
        assert [entry for entry, _ in json_lines.read_onward(file) if entry] == entries
    assert list(json_lines.read_backward(str(path))) == entries[::-1]
