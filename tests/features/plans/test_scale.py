import json
import os

import pytest

from tests.support.plans import fill, jpeg, snapshot_of
from tests.support.waiting import until

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(900)]


def test_twenty_thousand_photos_with_a_progress_bar(home, attach):
    dated = {month: jpeg(f"2020:{month:02}:01 00:00:00") for month in range(1, 13)}
    fill(
        photos := home.folder / "photos",
        {f"IMG_{n}.JPG": dated[n % 12 + 1] + b"%d" % (n % 18_000) for n in range(20_000)},
    )
    original, terminal = snapshot_of(photos), attach("$", argv=["bash"])
    terminal.type(f"{home.executable} plan photos photos --deduplicate --json > plan.json; echo made $?\r")
    until(lambda: "made 0" in terminal.text(), terminal.text, patience=300)
    plan = json.loads((home.folder / "plan.json").read_text())
    terminal.type(f"{home.executable} plan apply {plan['id']} --digest {plan['digest']}\r")
    until(lambda: "succeeded" in terminal.text(), terminal.text, patience=300)
    assert all(f"{doing} ▕█".encode() in terminal.output for doing in ("Reading", "Applying", "Checking"))
    assert "▕" not in terminal.text()
    assert {each.name: len(os.listdir(each)) for each in photos.iterdir()} == {"_duplicates": 2000} | {
        f"2020-{month:02}": 1500 for month in dated
    }
    home.run("plan", "undo", plan["id"], "--yes", patience=300)
    assert snapshot_of(photos) == original
