"""The plans' worker, called in this process or in a fork of it, and folders for it to work on."""

import io
import json
import math
import os
import pickle
import stat
import traceback
from collections.abc import Callable
from pathlib import Path

from PIL import Image

from zerotui.features.plans import worker

JUNE_2019 = 1_560_000_000


def jpeg(taken: str | None, shade: int = 0, form: str = "JPEG") -> bytes:
    exif, data = Image.Exif(), io.BytesIO()
    if taken:
        exif.get_ifd(0x8769)[0x9003] = taken
    Image.new("RGB", (4, 4), (shade, 0, 0)).save(data, form, exif=exif.tobytes())
    return data.getvalue()


def fill(root: Path, files: dict[str, str | bytes], mtime: float = JUNE_2019) -> None:
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
        os.utime(root / name, (mtime, mtime))


def snapshot_of(root: Path, *, times: bool = True) -> dict[str, object]:
    """Everything under a folder, and the folder: bytes, permissions and modified times."""
    found = {}
    for path in (root, *root.rglob("*")):
        facts = path.lstat()
        content = path.read_bytes() if stat.S_ISREG(facts.st_mode) else None
        found[str(path.relative_to(root))] = (content, facts.st_mode, facts.st_mtime_ns) if times else content
    return found


def contents(root: Path) -> dict[str, bytes]:
    return {name: content for name, content in snapshot_of(root, times=False).items() if content is not None}


def in_fork(work: Callable[[], object]) -> Callable[[], object]:
    """Start it, and return what waits for its result. That is None if the process was killed."""
    reading, writing = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            outcome = True, work()
        except BaseException:
            outcome = False, traceback.format_exc()
        with open(writing, "wb") as pipe:
            pickle.dump(outcome, pipe)
        os._exit(0)
    os.close(writing)

    def result() -> object:
        with open(reading, "rb") as pipe:
            data = pipe.read()
        os.waitpid(pid, 0)
        has_worked, value = pickle.loads(data) if data else (True, None)
        assert has_worked, value
        return value

    return result


class PlanDriver:
    """A driver runs the plan worker's operations by name, in this process, on a folder of its own."""

    def __init__(self, folder: Path, **terms: float) -> None:
        self.root = folder / "files"
        self.root.mkdir(parents=True, exist_ok=True)
        self.database = folder / "plans.db"
        self.terms = {
            "expiry_seconds": 600,
            "keep_days": 30,
            "quota_mb": 500,
            "steady_time": math.inf,
        } | terms
        self.between_steps: Callable[[], object] = lambda: None

    def __call__(self, job: str, **fields: object) -> dict:
        arguments = {"root": str(self.root), "environment": {"PATH": os.defpath}} | fields
        request = {"database": str(self.database), "author": None, "proposer": "", **self.terms}
        work = dict(worker.HANDLERS)[job](request | {"arguments": arguments})
        while True:
            try:
                next(work)
            except StopIteration as end:
                return json.loads(json.dumps(end.value))
            if job == "apply":
                self.between_steps()

    def create(self, *steps: dict) -> dict:
        return self("create", text=json.dumps({"steps": steps}, indent=1), name="plan.json")

    def photos(self, *, deduplicate: bool = True, zone: str = "UTC") -> dict:
        return self("photos", deduplicate=deduplicate, zone=zone)

    def apply(self, plan: dict) -> dict:
        return self("apply", plan=plan["id"], digest=plan["digest"])

    def do(self, *steps: dict) -> dict:
        done = self.apply(self.create(*steps))
        assert done["state"] == "succeeded", done
        return done

    def follow_up(self, job: str, plan: dict, *only: str, skip: bool = False) -> dict:
        return self(job, plan=plan["id"], only=[(path, "") for path in only], skip_conflicts=skip)

    def undo(self, plan: dict, *only: str, skip: bool = False) -> dict:
        preview = self.follow_up("undo", plan, *only, skip=skip)
        assert (done := self.apply(preview))["state"] == "succeeded", done
        return preview

    def outcomes(self, plan: dict) -> list[str | None]:
        return [
            each["receipt"] and each["receipt"]["outcome"]
            for each in self("show", plan=plan["id"])["actions"]
        ]
