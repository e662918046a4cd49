"""The process in which plans are made, read and run. Each long job has one of its own."""

import os
import re
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import apsw

from zerotui.core.errors import RefusedError, ZerotuiError
from zerotui.core.text import one_line, printable
from zerotui.core.working import serve
from zerotui.plans import describing, keeping, photos, proposals, reconciling, running, undoing
from zerotui.plans.draft import Draft
from zerotui.plans.keeping import Terms
from zerotui.plans.ledger import Ledger
from zerotui.plans.model import ConflictError, Plan
from zerotui.plans.progress import Work
from zerotui.plans.tree import Tree

Request = dict[str, Any]


def handle(request: Request) -> Work[object]:
    path = Path(request["database"])
    try:
        with closing(Ledger(path)) as ledger:
            with suppress(apsw.FullError, apsw.IOError):  # history can still be read
                for number in reconciling.settle_abandoned(ledger):
                    yield {"interrupted": describing.summary(ledger.entry(number))}
                if request["job"] in ("upkeep", "create", "change", "undo", "resume"):
                    keeping.prune(ledger, Terms(**request["terms"]))
            if request["job"] == "upkeep":
                return None
            return (yield from _serve(ledger, request))
    except (apsw.CorruptError, apsw.NotADBError):
        raise ZerotuiError(
            f"{path} is corrupt. Move it away to start a new history; no file is affected."
        ) from None
    except apsw.Error as error:
        raise ZerotuiError(f"Cannot use {path}: {error}. Check that its disk has room.") from None
    except OSError as error:
        raise ZerotuiError(
            f"Cannot use {printable(str(error.filename or 'a file'))}: {error.strerror}."
        ) from None


def _serve(ledger: Ledger, request: Request) -> Work[object]:
    job, author = request["job"], request["author"]
    if job == "ls":
        return [describing.summary(each) for each in ledger.entries() if author in (None, each.head.author)]
    if job == "forget":
        keeping.forget(ledger, request["conversation"], request["plans"])
        return None
    if job in ("photos", "create", "change", "copy", "view"):
        with closing(Tree(request["root"])) as tree:
            if job == "view":
                return describing.view(ledger, tree, request["path"] and tree.inside(request["path"]))
            return describing.whole(ledger, (yield from _prepare(ledger, Draft(tree), request)))
    if not (found := re.fullmatch(r"[pP]?([0-9]{1,15})", request["plan"].strip())):
        raise ZerotuiError(f"{request['plan']!r} is not a plan's id, such as p3. See `zerotui plan ls`.")
    entry = ledger.entry(int(found[1]))
    if author not in (None, entry.head.author):
        raise RefusedError(f"{entry.id} is not yours. Agents may look only at the plans that they proposed.")
    if job == "show":
        return describing.whole(ledger, entry.number)
    if (job, entry.head.kind, entry.state) == ("undo", "undo", "succeeded"):
        raise RefusedError(
            f"{entry.id} is an undo. `zerotui plan resume p{entry.family}` does those steps again."
        )
    if job in ("undo", "resume"):
        return (
            yield from (_rehearse if request.get("is_rehearsal") else _follow_up)(
                ledger, entry.family, request
            )
        )
    ran = False
    if job == "cancel":
        running.cancel(ledger, entry.number)
    elif job == "apply":
        ran = yield from running.apply(ledger, entry.number, request["digest"], request["environment"])
    return describing.summary(ledger.entry(entry.number)) | {"ran": ran}


def _prepare(ledger: Ledger, draft: Draft, request: Request) -> Work[int]:
    if request["job"] == "photos":
        yield from photos.organise(draft, request["zone"], deduplicate=request["deduplicate"])
        kind, title = "photos", f"Organise the photos in {one_line(os.path.basename(draft.tree.root))}"
    elif request["job"] == "change":
        proposals.add(draft, request["step"])
        kind, title = "changes", request["title"]
    elif request["job"] == "copy":
        kind, title = "changes", proposals.add_copy(draft, request["step"], request["editor"])
    else:
        kind, title = "changes", proposals.read(draft, request["text"], request["name"])
    by = {"author": request["author"], "proposer": request.get("proposer", "")}
    by["conversation"] = request.get("conversation", "")
    return keeping.store(ledger, Terms(**request["terms"]), draft, kind=kind, title=title, **by).number


def _follow_up(ledger: Ledger, family: int, request: Request) -> Work[dict[str, Any]]:
    original, job = ledger.plan(family), request["job"]
    draft = yield from _draft_follow_up(ledger, original, request, skip=request["skip_conflicts"])
    title = f"{job.capitalize()} {original.id}: {original.head.title}"
    plan = keeping.store(ledger, Terms(**request["terms"]), draft, kind=job, title=title, of=family)
    return describing.whole(ledger, plan.number)


def _rehearse(ledger: Ledger, family: int, request: Request) -> Work[dict[str, Any]]:
    try:
        yield from _draft_follow_up(ledger, ledger.plan(family), request, skip=False)
    except undoing.BlockedError as blocked:
        return {"conflicts": blocked.conflicts, "has_rest": blocked.has_rest}
    except ConflictError as error:  # with the plan's folder itself
        return {"conflicts": [str(error)], "has_rest": False}
    return {"conflicts": [], "has_rest": False}


def _draft_follow_up(ledger: Ledger, original: Plan, request: Request, *, skip: bool) -> Work[Draft]:
    job, family = request["job"], original.number
    if ledger.entry(family).started is None:
        raise RefusedError(f"{original.id} has never run, so there is nothing to {job}.")
    for entry in (each for each in ledger.entries("state = 'running'") if each.family == family):
        raise RefusedError(
            f"{entry.id} is running. Wait for it, or stop it with `zerotui plan cancel {entry.id}`."
        )
    with closing(Tree(original.head.root)) as tree:
        draft = Draft(tree)
        if job == "undo":
            only = [tree.inside(_within(tree, *spellings)) for spellings in request["only"]]
            yield from undoing.undo(ledger, original, draft, only, skip_conflicts=skip)
        else:
            yield from undoing.resume(ledger, original, draft, skip_conflicts=skip)
    return draft


def _within(tree: Tree, given: str, resolved: str) -> str:
    """From the caller's folder if that leads into the plan's, and otherwise from the plan's own."""
    return resolved if resolved.startswith(os.path.join(tree.root, "")) else given


if __name__ == "__main__":
    serve(handle)
