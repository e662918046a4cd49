"""These tests show that mypy finds a misspelt key in the UI's code."""

import re
import subprocess
import sys

import pytest

from tests.support import needs

SNIPPET = """
from zerotui.mux.schema import LIST_PANES, Notified
from zerotui.protocol.wire import ServerMessage
from zerotui.remote.schema import HostRow
from zerotui.ui.context import UiContext
from zerotui.ui.screens.table_screen import TableScreen


async def read(ui: UiContext, screen: TableScreen[HostRow], event: Notified, message: ServerMessage) -> None:
    panes = await ui.call(LIST_PANES)
    print(panes[0]["name"], screen.rows[0].data["note"], event.title, ui.settings["theme"])
    print(panes[0].get("name", "").upper())
    print(panes[0]["nmae"])  # wrong
    print(panes[0].get("nmae"))  # wrong
    print(panes[0].get("nmae", ""))  # wrong
    print((await screen.call(LIST_PANES))[0]["nmae"])  # wrong
    print(screen.rows[0].data["ntoe"])  # wrong
    print(event.tilte)  # wrong
    print(ui.settings["thmee"])  # wrong
    await ui.call("ls")  # wrong
    if message["type"] == "bye":
        print(message["reason"])
        print(message["raeson"])  # wrong
"""


@pytest.mark.long
def test_mypy_rejects_each_misspelt_key_and_no_other(tmp_path):
    needs.module("mypy", "lint")
    (snippet := tmp_path / "snippet.py").write_text(SNIPPET)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", str(snippet)]
    report = subprocess.run(command, cwd=needs.ROOT, capture_output=True, text=True, check=False).stdout
    rejected = {int(number) for number in re.findall(r"snippet\.py:(\d+): error", report)}
    wrong = {number for number, line in enumerate(SNIPPET.splitlines(), 1) if line.endswith("# wrong")}
    assert rejected == wrong, report
