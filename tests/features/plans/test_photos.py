import os
import unicodedata

import pytest

from tests.support.plans import contents, fill, jpeg, snapshot_of
from zerotui.errors import RefusedError

MARCH = "2021:03:31 23:59:59"


def test_months_duplicates_collisions_and_everything_else(driver):
    decomposed, latin, long = (
        unicodedata.normalize("NFD", "café.jpg"),
        os.fsdecode(b"\xe9.png"),
        "한" * 83 + ".jpg",
    )
    filed = {
        f"2021-03/{name}": jpeg(MARCH, 100 + 9 * n) for n, name in enumerate(["img.jpg", "café.jpg", long])
    }
    others = {"notes.txt": "n", "clip.mov": "m", "._IMG.JPG": "x", "trip/a.jpg": jpeg(MARCH), "dir.jpg/b": ""}
    moves = {
        "IMG.JPG": ("2021-03/IMG (2).JPG", jpeg(MARCH)),
        "IMG copy.JPG": ("_duplicates/IMG copy.JPG", jpeg(MARCH)),
        "again.jpg": ("_duplicates/again.jpg", filed["2021-03/img.jpg"]),
        decomposed: (f"2021-03/{decomposed[:-4]} (2).jpg", jpeg(MARCH, 20)),
        long: (f"2021-03/{'한' * 82} (2).jpg", jpeg(MARCH, 40)),
        "사진.webp": ("2020-01/사진.webp", jpeg("2020:01:01 00:00:00", form="WEBP")),
        latin: (f"2020-02/{latin}", jpeg("2020:02:02 00:00:00", form="PNG")),
        "no date.jpeg": ("2019-06/no date.jpeg", jpeg(None)),
        "zeros.jpg": ("2019-06/zeros.jpg", jpeg("0000:00:00 00:00:00")),
        "broken.HEIC": ("2019-06/broken.HEIC", b"\0\0\0\x18ftypheic" + b"\xff" * 40),
        "bare.heic": (
            "2018-08/bare.heic",
            b"\0\0\0\x18ftypheic" + bytes(99) + jpeg("2018:08:08", form="WEBP").split(b"EXIF")[1],
        ),
        "twin1.bmp": ("2019-06/twin1.bmp", bytes(200_000) + b"1" + bytes(200_000)),
        "twin2.bmp": ("2019-06/twin2.bmp", bytes(200_000) + b"2" + bytes(200_000)),
    }
    fill(driver.root, filed | others | {name: content for name, (_, content) in moves.items()})
    before, plan = snapshot_of(driver.root), driver.photos()
    assert snapshot_of(driver.root) == before
    assert {a["source"]: a["path"] for a in plan["actions"] if a["source"]} == {
        n: to for n, (to, _) in moves.items()
    }
    assert driver.apply(plan)["state"] == "succeeded"
    assert contents(driver.root).keys() == filed.keys() | others.keys() | {to for to, _ in moves.values()}
    assert driver.photos()["actions"] == []
    driver.undo(plan)
    assert snapshot_of(driver.root) == before
    assert not [each for each in driver.photos(deduplicate=False)["actions"] if "_duplicates" in each["path"]]


@pytest.mark.parametrize(
    ("zone", "month"), [("UTC", "2020-12"), ("Asia/Seoul", "2021-01"), ("XXX-9", "2021-01")]
)
def test_a_modified_time_counts_in_the_callers_zone(driver, zone, month):
    fill(driver.root, {"a.jpg": jpeg(None), "b.jpg": jpeg("2020:12:31 23:00:00")}, mtime=1_609_455_600)
    assert driver.apply(driver.photos(zone=zone))["state"] == "succeeded"
    assert contents(driver.root).keys() == {f"{month}/a.jpg", "2020-12/b.jpg"}


def test_no_link_is_followed(driver):
    fill(outside := driver.root.parent / "outside", {"secret.jpg": jpeg(MARCH)})
    fill(driver.root, {"a.jpg": jpeg(MARCH), "b.jpg": jpeg(None)})
    (driver.root / "2021-03").symlink_to(outside)
    (driver.root / "link.jpg").symlink_to(outside / "secret.jpg")
    os.mkfifo(driver.root / "pipe.jpg")
    before, plan = snapshot_of(outside), driver.photos()
    assert driver.apply(plan)["state"] == "succeeded"
    assert (snapshot_of(outside), [each["source"] for each in plan["actions"]]) == (before, [None, "b.jpg"])
    assert ["link.jpg, pipe.jpg" in plan["notes"][0], "2021-03 is a link" in plan["notes"][1]] == [True, True]


def test_a_new_photo_makes_the_plan_stale_and_another_file_does_not(driver):
    fill(driver.root, {"a.jpg": jpeg(MARCH)})
    plan = driver.photos()
    fill(driver.root, {"b.jpg": jpeg(None), "notes.txt": ""})
    with pytest.raises(RefusedError, match=r"stale: b\.jpg"):
        driver.apply(plan)
    (driver.root / "b.jpg").unlink()
    assert driver.apply(plan)["state"] == "succeeded"
