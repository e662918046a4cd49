"""This worker makes, reads and runs plans. Each long job has a process of its own."""

import os
import re
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import apsw

from zerotui.errors import RefusedError, ZerotuiError
from zerotui.features.plans import operations, recovery, results, retention, runner, step_parser
from zerotui.features.plans.data_model import ConflictError, Plan, PlanHead
from zerotui.features.plans.draft import PlanDraft
from zerotui.features.plans.file_tree import FileTree
from zerotui.features.plans.operations import A, FollowUpArguments, FollowUpKind, OnePlan, PlanJob, R
from zerotui.features.plans.photo_organiser import organise
from zerotui.features.plans.progress import Work
from zerotui.features.plans.schema import Conflicts, FileListing, PlanDetails, PlanKind, PlanSummary
from zerotui.features.plans.store import PlanEntry, PlanStore
from zerotui.features.plans.undo_resume import FollowUpPlanner, original_of
from zerotui.runtime.worker_main import serve
from zerotui.runtime.worker_operations import Handler
from zerotui.text.strings import one_line, printable


@contextmanager
def _opened(path: Path) -> Iterator[PlanStore]:
    try:
        with closing(PlanStore(path)) as store:
            yield store
    except (apsw.CorruptError, apsw.NotADBError):
        raise ZerotuiError(
            f"{path} is corrupt. Move it away to start a new history; no file is affected."
        ) from None
    except apsw.Error as error:
        raise ZerotuiError(f"Cannot use {path}: {error}. Check that its disk has room.") from None
    except OSError as error:
        name = printable(str(error.filename or "a file"))
        raise ZerotuiError(f"Cannot use {name}: {error.strerror}.") from None


@dataclass
class _Jobs:
    """Each public method is one operation, done for one author."""

    store: PlanStore
    job: PlanJob[Any]

    def photos(self, given: operations.PhotosArguments) -> Work[PlanDetails]:
        with closing(FileTree(given["root"])) as tree:
            draft = PlanDraft(tree)
            yield from organise(draft, given["zone"], deduplicate=given["deduplicate"])
        title = f"Organise the photos in {one_line(os.path.basename(tree.root))}"
        return self._save(draft, "photos", title)

    def create(self, given: operations.CreateArguments) -> PlanDetails:
        with closing(FileTree(given["root"])) as tree:
            draft = PlanDraft(tree)
            return self._save(draft, "changes", step_parser.read(draft, given["text"], given["name"]))

    def change(self, given: operations.ChangeArguments) -> PlanDetails:
        with closing(FileTree(given["root"])) as tree:
            draft = PlanDraft(tree)
            step_parser.add(draft, given["step"])
        return self._save(draft, "changes", given["title"], conversation=given.get("conversation", ""))

    def copy(self, given: operations.CopyArguments) -> PlanDetails:
        with closing(FileTree(given["root"])) as tree:
            draft = PlanDraft(tree)
            return self._save(draft, "changes", step_parser.add_copy(draft, given["step"], given["editor"]))

    def _save(
        self, draft: PlanDraft, kind: PlanKind, title: str, *, of: int | None = None, conversation: str = ""
    ) -> PlanDetails:
        now = time.time()
        needed = sum(map(len, draft.contents.values()))
        with self.store.transaction():
            head = PlanHead(
                kind=kind,
                title=title,
                root=draft.tree.root,
                created=self.store.next_time(of) if of else now,
                expires=now + self.job["expiry_seconds"],
                total=len(draft.body.steps),
                of=of,
                author=self.job["author"],
                proposer=self.job["proposer"],
                conversation=conversation,
            )
            if needed and of is None:  # undoing is never refused for want of room
                retention.check_room(self.store, self.job["quota_mb"], needed)
            number = self.store.add(head, draft.body, draft.contents)
        return results.details(self.store, number)

    def view(self, given: operations.ViewArguments) -> FileListing:
        with closing(FileTree(given["root"])) as tree:
            return results.view(self.store, tree, given["path"] and tree.inside(given["path"]))

    def ls(self, _: None) -> list[PlanSummary]:
        return [results.summary(each) for each in self.store.entries() if self._may_see(each)]

    def forget(self, given: operations.ForgetArguments) -> None:
        retention.forget(self.store, given["conversation"], given["plans"])

    def _may_see(self, entry: PlanEntry) -> bool:
        return self.job["author"] in (None, entry.head.author)

    def _find(self, given: OnePlan) -> PlanEntry:
        if not (found := re.fullmatch(r"[pP]?([0-9]{1,15})", given["plan"].strip())):
            raise ZerotuiError(f"{given['plan']!r} is not a plan's id, such as p3. See `zerotui plan ls`.")
        entry = self.store.entry(int(found[1]))
        if not self._may_see(entry):
            raise RefusedError(
                f"{entry.id} is not yours. Agents may look only at the plans that they proposed."
            )
        return entry

    def show(self, given: OnePlan) -> PlanDetails:
        return results.details(self.store, self._find(given).number)

    def status(self, given: OnePlan, *, ran: bool = False) -> PlanSummary:
        return {**results.summary(self._find(given)), "ran": ran}

    def cancel(self, given: OnePlan) -> PlanSummary:
        runner.cancel(self.store, self._find(given).number)
        return self.status(given)

    def apply(self, given: operations.ApplyArguments) -> Work[PlanSummary]:
        number = self._find(given).number
        ran = yield from runner.apply(self.store, number, given["digest"], given["environment"])
        return self.status(given, ran=ran)

    def follow_up(self, given: FollowUpArguments, kind: FollowUpKind) -> Work[PlanDetails]:
        original = original_of(self.store, self._find(given), kind)
        planner = yield from self._planner(original, given, kind)
        planner.settle(kind, skip_conflicts=given["skip_conflicts"])
        title = f"{kind.capitalize()} {original.id}: {original.head.title}"
        return self._save(planner.draft, kind, title, of=original.number)

    def rehearse(self, given: FollowUpArguments, kind: FollowUpKind) -> Work[Conflicts]:
        original = original_of(self.store, self._find(given), kind)
        try:
            return (yield from self._planner(original, given, kind)).conflicts()
        except ConflictError as error:  # with the plan's folder itself
            return {"conflicts": [str(error)], "has_rest": False}

    def _planner(self, plan: Plan, given: FollowUpArguments, kind: FollowUpKind) -> Work[FollowUpPlanner]:
        with closing(FileTree(plan.head.root)) as tree:
            planner = FollowUpPlanner(self.store, plan, PlanDraft(tree))
            if kind == "undo":
                yield from planner.undo([tree.inside(_within(tree, *each)) for each in given["only"]])
            else:
                yield from planner.resume()
        return planner


def _within(tree: FileTree, given: str, resolved: str) -> str:
    """Return the path from the caller's folder if that leads into the plan's, and otherwise as given."""
    return resolved if resolved.startswith(os.path.join(tree.root, "")) else given


def _handler(
    operation: operations.PlanOperation[A, R],
    method: Callable[[_Jobs, A], Work[R] | R],
    *,
    prunes: bool = False,
) -> Handler:
    """Serve an operation. It first reconciles the plans that were interrupted, and tells of each."""

    def steps(job: PlanJob[A]) -> Generator[operations.Tick | operations.Interruption | None, None, R]:
        with _opened(Path(job["database"])) as store:
            with suppress(apsw.FullError, apsw.IOError):  # history can still be read
                for number in recovery.settle_abandoned(store):
                    yield {"interrupted": results.summary(store.entry(number))}
                if prunes:
                    retention.prune(store, job["keep_days"], job["steady_time"])
            outcome = method(_Jobs(store, job), job["arguments"])
            result: R = (yield from outcome) if isinstance(outcome, Generator) else outcome
            return result

    return operation.streamed_by(steps)


HANDLERS = (
    _handler(operations.PHOTOS, _Jobs.photos),
    _handler(operations.CREATE, _Jobs.create, prunes=True),
    _handler(operations.CHANGE, _Jobs.change, prunes=True),
    _handler(operations.COPY, _Jobs.copy),
    _handler(operations.UNDO, partial(_Jobs.follow_up, kind="undo"), prunes=True),
    _handler(operations.RESUME, partial(_Jobs.follow_up, kind="resume"), prunes=True),
    _handler(operations.REHEARSE_UNDO, partial(_Jobs.rehearse, kind="undo"), prunes=True),
    _handler(operations.REHEARSE_RESUME, partial(_Jobs.rehearse, kind="resume"), prunes=True),
    _handler(operations.APPLY, _Jobs.apply),
    _handler(operations.CANCEL, _Jobs.cancel),
    _handler(operations.STATUS, _Jobs.status),
    _handler(operations.SHOW, _Jobs.show),
    _handler(operations.LIST, _Jobs.ls),
    _handler(operations.VIEW, _Jobs.view),
    _handler(operations.FORGET, _Jobs.forget),
    _handler(operations.UPKEEP, lambda *_: None, prunes=True),
)

if __name__ == "__main__":
    serve(*HANDLERS)
