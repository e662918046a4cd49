"""This module plans the filing of the photos at the top of a folder by month."""

import hashlib
import os
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress

from zerotui.features.plans import photo_dates
from zerotui.features.plans.data_model import ConflictError, Plan
from zerotui.features.plans.draft import PlanDraft
from zerotui.features.plans.file_tree import FileTree
from zerotui.features.plans.progress import Work, counted
from zerotui.text.strings import count, listing, printable

DUPLICATES = "_duplicates"
_ENDINGS = (".jpg", ".jpeg", ".png", ".heic", ".heif", ".avif", ".webp", ".gif", ".tif", ".tiff", ".bmp")
_RAW_ENDINGS = (".dng", ".cr2", ".nef", ".arw")
_NAME_BYTES = 255
_CHUNK = 1 << 20


def _photo_names(tree: FileTree, folder: str) -> list[str]:
    """List a folder's photos, with IMG.jpg before `IMG copy.jpg`.

    Hidden files, such as the ``._`` ones that macOS leaves, do not count.
    """
    names = (name for name in tree.names(folder) if name.lower().endswith(_ENDINGS + _RAW_ENDINGS))
    return sorted((name for name in names if name[0] != "."), key=os.path.splitext)


def _month_of(tree: FileTree, path: str) -> tuple[str, str]:
    with tree.open(path) as file:
        return photo_dates.month_of(file)


def _are_equal(tree: FileTree, first: str, second: str) -> bool:
    with tree.open(first) as one, tree.open(second) as other:
        while (chunk := one.read(_CHUNK)) == other.read(_CHUNK):
            if not chunk:
                return True
    return False


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _free_path(draft: PlanDraft, folder: str, name: str, taken: dict[str, set[str]]) -> str:
    """Hand out a path that is free, even on a disk that is blind to case and to how é is composed."""
    if folder not in taken:
        there = draft.tree.names(folder) if draft.nature(folder) == "folder" else []
        taken[folder] = set(map(_folded, there))
    stem, ending = os.path.splitext(name)
    number = 1
    while _folded(name) in taken[folder]:
        number += 1
        while len(os.fsencode(name := f"{stem} ({number}){ending}")) > _NAME_BYTES:
            stem = stem[:-1]
    taken[folder].add(_folded(name))
    return f"{folder}/{name}"


def _twins(draft: PlanDraft, photos: list[str]) -> Work[dict[str, str]]:
    """Map each duplicate to the first file with the same bytes. One that is already filed comes first."""
    tree = draft.tree
    filed = []
    for month in tree.names(""):
        if re.fullmatch(photo_dates.MONTH, month) and tree.nature(month) == "folder":
            with suppress(OSError):
                filed += [f"{month}/{name}" for name in _photo_names(tree, month)]
    by_size = defaultdict(list)
    for path in (*filed, *photos):
        if tree.nature(path) == "file" and (facts := tree.lstat(path)):
            by_size[facts.st_size].append(path)
    rivals = [path for group in by_size.values() if len(group) > 1 and "/" not in group[-1] for path in group]
    twins = {}
    first_with: dict[bytes, str] = {}
    for tick, path in counted("Comparing", rivals):
        yield tick
        with suppress(OSError), tree.open(path) as file:
            first = first_with.setdefault(hashlib.file_digest(file, "sha256").digest(), path)
            if first != path and "/" not in path and _are_equal(tree, first, path):
                twins[path] = first
                draft.nature(first)  # so that the plan is stale if that changes
    return twins


def organise(draft: PlanDraft, zone: str | None, *, deduplicate: bool) -> Work[None]:
    tree = draft.tree
    taken: dict[str, set[str]] = {}  # the folded names in each folder
    left = defaultdict(list)  # the photos that stay, by the reason
    everything = _photo_names(tree, "")
    photos = [name for name in everything if draft.nature(name) == "file"]
    left["a link or special file"] = [name for name in everything if draft.nature(name) == "other"]
    twins = (yield from _twins(draft, photos)) if deduplicate else {}
    places: dict[str, str] = {}
    with photo_dates.in_zone(zone):
        for tick, name in counted("Reading", sorted(photos, key=twins.__contains__)):
            yield tick
            try:
                twin = places.get(twins.get(name, ""), twins.get(name, ""))
                folder, note = (DUPLICATES, f"same as {twin}") if twin else _month_of(tree, name)
                path = _free_path(draft, folder, name, taken)
                draft.move(name, path, twin=twin, note=note)
                places[name] = path
            except (ConflictError, OSError) as error:
                left[str(getattr(error, "strerror", error))].append(name)
    for why, group in left.items():
        if group:
            examples = listing([printable(name) for name in group])
            draft.body.notes.append(f"Leaves {count(len(group), 'photo')} alone ({why}): {examples}.")
    draft.body.goal.update({"zone": zone, "is_of_all_photos": True})


def new_photos(tree: FileTree, plan: Plan) -> list[str]:
    """Return the photos that have come since a plan to organise them all was made."""
    names = _photo_names(tree, "") if plan.body.goal.get("is_of_all_photos") else []
    return [name for name in names if name not in plan.body.observed]


def filing_problem(tree: FileTree, path: str, twin: str) -> str:
    """Say what is wrong with a photo's place, if anything. It is worked out anew from the file there."""
    if twin:
        return "" if _are_equal(tree, path, twin) else f"is not the same as {printable(twin)}"
    month, _ = _month_of(tree, path)
    return "" if path.startswith(f"{month}/") else f"belongs in {month}"
