"""Real kills, outside edits, a full disk and a permission error."""

import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import apsw
import psutil
import pytest

from tests.support import needs
from tests.support.plans import PlanDriver, contents, fill, in_fork, jpeg, snapshot_of
from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.plans import safe_rename
from zerotui.features.plans.store import PlanStore

FILES = {"a.txt": "one\ntwo\n", "c.json": '{"x": 1}', "old/b": "b", "p.jpg": jpeg("2021:03:01 00:00:00")}
FILES |= {"q.JPG": FILES["p.jpg"], "r.png": "no date"}
STEPS = [
    {"edit": "a.txt", "old": "one", "new": "1"},
    {"move": "a.txt", "to": "docs/a.txt"},
    {"write": "a.txt", "content": "new"},
    {"edit": "c.json", "content": '{"x": 2}'},
    {"move": "old/b", "to": "b"},
]
PLANS = {"changes": lambda driver: driver.create(*STEPS), "photos": PlanDriver.photos}
# All that writes to the files or to the database.
EFFECTS = [(os, name) for name in ("mkdir", "rmdir", "link", "unlink", "fsync", "utime")]
EFFECTS += [(safe_rename, "_by_system"), (PlanStore, "record"), (PlanStore, "update")]


def around_effects(react, *, portable=False):
    """For a fork. ``portable`` stands for a file system that has only link and unlink."""

    def wrapped(function):
        def call(*arguments, **options):
            react()
            result = function(*arguments, **options)
            react()
            return result

        return call

    if portable:
        safe_rename._rename = None
    for owner, name in EFFECTS:
        setattr(owner, name, wrapped(getattr(owner, name)))


def apply_until_killed(driver, plan, moment, portable):
    def work():
        moments = itertools.count()
        around_effects(
            lambda: next(moments) == moment and os.kill(os.getpid(), signal.SIGKILL), portable=portable
        )
        return driver.apply(plan)

    return in_fork(work)() is None


@pytest.mark.long
@pytest.mark.parametrize("way", ["undo", "resume"])
@pytest.mark.parametrize("portable", [False, True])
@pytest.mark.parametrize("phase", ["apply", "undo"])
@pytest.mark.parametrize("kind", PLANS)
def test_after_a_kill_at_any_moment_a_plan_can_be_undone_or_resumed(tmp_path, kind, phase, portable, way):
    def prepared(name):
        driver = PlanDriver(tmp_path.resolve() / name)
        fill(driver.root, FILES)
        return driver, snapshot_of(driver.root), PLANS[kind](driver)

    driver, _, plan = prepared("whole")
    driver.apply(plan)
    goal, seen = snapshot_of(driver.root, times=False), set()
    for moment in itertools.count():
        driver, original, plan = prepared(str(moment))
        killed = plan if phase == "apply" else driver.apply(plan) and driver.follow_up("undo", plan)
        if not apply_until_killed(driver, killed, moment, portable):
            break
        if driver("status", plan=killed["id"])["state"] == "ready":  # it died before its claim was stored
            assert driver.apply(killed)["ran"]
        found = snapshot_of(driver.root)
        assert not driver.apply(killed)["ran"]
        assert snapshot_of(driver.root) == found
        outcomes = driver.outcomes(killed)
        assert set(outcomes) <= {"applied", "not_applied", None}
        seen.add(tuple(outcomes))
        assert driver.apply(driver.follow_up(way, plan))["state"] == "succeeded"
        if way == "resume":
            assert snapshot_of(driver.root, times=False) == goal, moment
            driver.undo(plan)
        assert snapshot_of(driver.root) == original, moment
    # It was killed with each step intended and not done, and with each done.
    total = len(killed["actions"])
    for step, outcome in itertools.product(range(total), ("applied", "not_applied")):
        assert ("applied",) * step + (outcome,) + (None,) * (total - step - 1) in seen


def test_a_command_that_a_crash_cut_short_is_unknown_and_is_not_run_again(driver):
    plan = driver.create({"run": "echo ran >> log; kill -9 $PPID"}, {"write": "after", "content": ""})
    assert in_fork(lambda: driver.apply(plan))() is None
    assert "1 step is unknown" in driver("status", plan=plan["id"])["reason"]
    with pytest.raises(RefusedError, match="may have run"):
        driver.follow_up("resume", plan)
    driver.apply(driver.follow_up("resume", plan, skip=True))
    assert contents(driver.root) == {"log": b"ran\n", "after": b""}


def test_an_interrupted_edit_of_a_file_that_has_changed_since_is_unknown(driver):
    fill(driver.root, {"log": "ran\n"})
    plan = driver.create({"edit": "log", "content": "ours"})
    assert apply_until_killed(driver, plan, 5, False)
    (driver.root / "log").write_text("theirs")
    assert driver.outcomes(plan) == ["unknown"]
    with pytest.raises(RefusedError, match="log has changed"):
        driver.follow_up("undo", plan)


def test_steps_whose_records_a_power_cut_lost_are_found(driver, monkeypatch):
    fill(driver.root, FILES)
    original, plan = snapshot_of(driver.root), driver.photos()
    driver.apply(plan)
    with closing(apsw.Connection(str(driver.database))) as database:
        database.execute(
            "DELETE FROM receipts WHERE step > 1; UPDATE plans SET state = 'running', runner = NULL"
        )
    monkeypatch.setattr(psutil, "boot_time", lambda: 4e9)
    assert set(driver.outcomes(plan)) == {"applied"}
    driver.undo(plan)
    assert snapshot_of(driver.root) == original


class Meddler:
    """Another program, which saves, appends, creates and moves at the worst moments. It logs its words."""

    def __init__(self, driver, seed):
        self._root, self._chance, self._is_busy = driver.root, random.Random(seed), False
        self.log = driver.root.with_name("written")
        self.log.touch()

    def __call__(self):
        if not self._is_busy and self._chance.random() < 0.08:
            self._is_busy = True
            with suppress(OSError):
                self._meddle()
            self._is_busy = False

    def _meddle(self):
        names = [*FILES, "docs/a.txt", "b", "docs", "2021-03/p.jpg", "_duplicates/q.JPG", "2019-06/r.png"]
        path, token = self._root / self._chance.choice(names), f"<{self._chance.getrandbits(48):x}>"
        how = self._chance.choice(["append", "append", "save", "move"])
        if how == "move":
            os.rename(path, path.with_name(f"moved {token}"))
            return
        with path.open("ab") if how == "append" else path.with_name("draft").open("wb") as file:
            file.write(
                (path.read_bytes() if how == "save" and path.is_file() else b"") + f"\n{token}\n".encode()
            )
        if how == "save":
            os.replace(path.with_name("draft"), path)
        with self.log.open("a") as log:
            log.write(token + "\n")


@pytest.mark.parametrize(
    "seeds", [range(20), pytest.param(range(20, 300), marks=pytest.mark.long)], ids=["few", "many"]
)
def test_seeded_outside_edits_cost_nobody_any_data(tmp_path, seeds):
    endings = set()
    for seed in seeds:
        driver = PlanDriver(tmp_path.resolve() / str(seed))
        fill(driver.root, FILES)
        plan, meddler = PLANS["photos" if seed % 3 == 0 else "changes"](driver), Meddler(driver, seed)

        def work(driver=driver, plan=plan, meddler=meddler, seed=seed):
            around_effects(meddler, portable=seed % 4 == 0)
            state = "refused"
            with suppress(RefusedError):
                state = driver.apply(plan)["state"]
                driver.apply(driver.follow_up("undo", plan, skip=True))
            return state

        endings.add(in_fork(work)())
        found = contents(driver.root)
        everything = b"".join(found.values())
        assert [token for token in meddler.log.read_bytes().split() if token not in everything] == [], seed
        assert [text for text in (b"two\n", b"no date") if text not in everything] == [], seed
        assert everything.count(FILES["p.jpg"]) >= 2, seed
        assert not [name for name in found if ".zerotui" in name and "moved" not in name], seed
    assert endings >= {"succeeded", "failed"}


def test_a_permission_error_stops_the_plan_and_loses_nothing():
    def work():
        if os.getuid() == 0:  # whom permissions do not bind
            os.chown(folder, 65534, 65534)
            os.setuid(65534)
        driver = PlanDriver(Path(folder).resolve())
        fill(driver.root, FILES)
        original, plan = snapshot_of(driver.root), driver.create(*STEPS)
        (driver.root / "old").chmod(0o555)
        assert "cannot move old/b: Permission denied" in driver.apply(plan)["reason"]
        assert driver.outcomes(plan)[-2:] == ["applied", "not_applied"]
        (driver.root / "old").chmod(original["old"][1])
        driver.undo(plan)
        return snapshot_of(driver.root) == original

    with tempfile.TemporaryDirectory() as folder:
        assert in_fork(work)()


def on_a_small_disk(folder, is_database_there):
    """In a process that has a small file system at that folder. It is left ever more room."""
    endings = set()
    for room in range(0, 700_000, 16_384):
        shutil.rmtree(folder / "work", ignore_errors=True)
        driver = PlanDriver(folder / "work")
        driver.database = driver.database if is_database_there else folder.with_name(f"{room}.db")
        fill(driver.root, FILES)
        original, plan = (
            snapshot_of(driver.root),
            driver.create(*STEPS, {"edit": "b", "content": "x" * 300_000}),
        )
        with (folder / "ballast").open("wb") as ballast:
            os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(folder).free - room)

        def attempt(driver=driver, plan=plan):
            try:
                return driver.apply(plan)["reason"]
            except ZerotuiError as error:
                return str(error)

        endings.add(in_fork(attempt)())
        (folder / "ballast").unlink()
        if driver("status", plan=plan["id"])["state"] != "ready":
            driver.undo(plan)
        assert snapshot_of(driver.root) == original, room
    assert "" in endings, endings
    assert any(("disk is full" if is_database_there else "No space left") in each for each in endings), (
        endings
    )


@pytest.mark.long
@pytest.mark.parametrize("is_database_there", [False, True])
def test_a_full_disk_loses_nothing(tmp_path, is_database_there):
    (small := tmp_path.resolve() / "small").mkdir()
    code = "from tests.features.plans.test_crashes import *\n"
    code += f"on_a_small_disk(Path({str(small)!r}), {is_database_there})"
    script = 'mount -t tmpfs -o size=3m small "$0" || exit 77; exec "$@"'
    unshare = [needs.program("unshare"), "--mount", *["--map-root-user"] * (os.getuid() != 0)]
    command = [*unshare, "sh", "-c", script, small, sys.executable, "-c", code]
    done = subprocess.run(command, cwd=needs.ROOT, capture_output=True, text=True)
    if done.returncode == 77 or done.stderr.startswith("unshare"):
        needs.missing("this system lets us mount no file system")
    assert done.returncode == 0, done.stderr
