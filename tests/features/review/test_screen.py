"""These tests drive the review screen through the real UI."""

import pytest

from tests.support import fakes
from tests.support.git_repo import APP
from tests.support.outer_terminal import WHEEL_DOWN
from tests.support.waiting import until

pytestmark = pytest.mark.long


def test_reviewing_commenting_and_sending(home, repo, attach):
    agent = fakes.start(home, "coder")
    repo.write({"app.py": APP.replace("line 9", "[b]nine"), "logo.png": b"\0", "zoo.txt": "새\n"})
    ui = attach("Type a prompt")
    ui.command("D")
    x, y = ui.see("+ [b]nine")
    assert len({ui.styles()[row][x].fg for row in (y, y - 1, y - 2)}) == 3
    ui.click(x, y)
    ui.type("cSpell it out\rkcdrop me\rjxn")
    ui.see("A binary")
    ui.type("nj\r\x1b[200~and\nthis\x1b[201~\r")
    ui.see("send 2 to agent")
    ui.command("d")
    ui = attach("Type a prompt")
    ui.command("D")
    assert ui.see("Spell it out")[1] == ui.see("[b]nine")[1] + 1
    ui.type("s")
    (prompt,) = until(agent.prompts)
    assert prompt.endswith("1. app.py:9\n   > [b]nine\n   Spell it out\n\n2. zoo.txt:1\n   > 새\n   and this")


def test_a_diff_of_fifty_thousand_lines(home, repo, attach):
    repo.write({"big.txt": "".join(f"row {number}.\n" for number in range(1, 50_001))})
    ui = attach()
    ui.command("D")
    ui.see("+50,000")
    ui.type("G")
    ui.see("50000 + row 50000.")
    ui.type("k" * 200 + "cfar down\r")
    assert ui.see("┃ far down")[1] == ui.see("row 49800.")[1] + 1
    ui.type("g")
    x, y = ui.see("row 1.")
    ui.mouse(WHEEL_DOWN, x, y)
    ui.miss("row 1.")
    assert home.json("review")["comments"][0]["line"] == 49_800
