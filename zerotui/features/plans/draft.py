"""A draft is a plan being put together. It follows what each step would do, and touches nothing."""

import os
from dataclasses import dataclass
from typing import Any

from zerotui.features.plans.data_model import ConflictError, FileVersion, PlanBody, PlanStep, parents_of
from zerotui.features.plans.file_tree import FileTree
from zerotui.features.plans.schema import FileKind

MAX_FILE = 16 << 20
MAX_STEPS = 200_000
_NOT_A_FILE = {"nothing": "is gone", "folder": "is a folder", "other": "is a link or a special file"}


@dataclass
class _Node:
    nature: FileKind
    on_disk: str = ""  # where a file is just now, unless the plan has written it
    content: bytes | None = None


class PlanDraft:
    """A draft collects steps, and answers for the files as those steps would leave them.

    A method that raises ``ConflictError`` has added no step but folders.
    """

    def __init__(self, tree: FileTree) -> None:
        self.tree = tree
        self.body = PlanBody(steps=[], observed={"": tree.stamp("")}, goal={"paths": {}}, folders={})
        self.contents: dict[str, bytes] = {}  # what its steps write and replace, by digest
        self._nodes: dict[str, _Node] = {"": _Node("folder")}

    # Looking

    def _node(self, path: str) -> _Node:
        if path not in self._nodes:
            parent = path.rpartition("/")[0]
            if self.nature(parent) not in ("folder", "nothing"):
                raise ConflictError(parent, "is a link or a file, and not a folder")
            self.body.observed[path] = self.tree.stamp(path)
            self._nodes[path] = _Node(self.tree.nature(path), path)
        return self._nodes[path]

    def nature(self, path: str) -> FileKind:
        return self._node(path).nature

    def _file(self, path: str) -> _Node:
        if (node := self._node(path)).nature != "file":
            raise ConflictError(path, _NOT_A_FILE[node.nature])
        return node

    def content(self, path: str) -> bytes:
        node = self._file(path)
        return self.tree.read(node.on_disk, MAX_FILE) if node.content is None else node.content

    def version(self, path: str, *, whole: bool = False) -> FileVersion:
        node = self._file(path)
        if node.content is not None:
            return FileVersion.of(node.content)
        if found := self.tree.version(node.on_disk, whole=whole):
            return found
        raise ConflictError(path, "is gone")

    def has(self, path: str, version: FileVersion | None) -> bool:
        if version is None or self.nature(path) != "file":
            return False
        return version.matches(self.version(path, whole=version.is_whole))

    def is_empty(self, folder: str) -> bool:
        inside = {f"{folder}/{name}" for name in self.tree.names(folder)}
        if not inside <= self._nodes.keys():
            return False
        prefix = folder + "/"
        return all(node.nature == "nothing" for path, node in self._nodes.items() if path.startswith(prefix))

    # Steps. Each takes more of a step's fields by name

    def _add(self, step: PlanStep, results: dict[str, tuple[_Node, FileVersion | str]]) -> None:
        if len(self.body.steps) >= MAX_STEPS:
            raise ConflictError(
                step.path, f"would be one more than the {MAX_STEPS:,} steps that a plan may have"
            )
        for parent in (path.rpartition("/")[0] for path in step.paths):
            is_new = parent not in self.body.folders and self.body.observed.get(parent)
            if is_new and (facts := self.tree.lstat(parent)):
                self.body.folders[parent] = facts.st_mtime_ns, self.tree.listing(parent)
        self.body.steps.append(step)
        for path, (node, wanted) in results.items():
            self._nodes[path] = node
            self.body.goal["paths"][path] = wanted

    def _make_room(self, path: str) -> None:
        if self.nature(path) != "nothing":
            raise ConflictError(path, "already exists")
        for parent in parents_of(path):
            self.mkdir(parent)

    def _keep(self, data: bytes) -> FileVersion:
        version = FileVersion.of(data)
        self.contents[version.digest] = data
        return version

    def mkdir(self, path: str, **more: Any) -> None:
        if self.nature(path) != "folder":
            self._make_room(path)
            self._add(PlanStep("mkdir", path, **more), {path: (_Node("folder"), "folder")})

    def rmdir(self, path: str, **more: Any) -> None:
        self._add(PlanStep("rmdir", path, **more), {path: (_Node("nothing"), "no empty folder")})

    def move(self, source: str, path: str, *, whole: bool = False, **more: Any) -> None:
        version = self.version(source, whole=whole)
        node = self._file(source)
        self._make_room(path)
        step = PlanStep("move", path, source, version, **more)
        self._add(step, {source: (_Node("nothing"), "nothing"), path: (node, version)})

    def write(self, path: str, data: bytes, **more: Any) -> None:
        self._make_room(path)
        after = self._keep(data)
        self._add(PlanStep("write", path, after=after, **more), {path: (_Node("file", content=data), after)})

    def leave(self, path: str) -> FileVersion:
        """Make it part of the goal that a file stays as it is."""
        version = self.body.goal["paths"][path] = self._keep(self.content(path))
        return version

    def edit(self, path: str, data: bytes, mtime_ns: int = 0, **more: Any) -> None:
        old = self.content(path)
        on_disk = self._file(path).on_disk
        facts = self.tree.lstat(on_disk) if on_disk else None
        if facts and facts.st_nlink > 1:
            raise ConflictError(path, "has other hard links, which an edit would part from it")
        whole_path = os.path.join(self.tree.root, on_disk)
        if facts and not (facts.st_mode & 0o200 and os.access(whole_path, os.W_OK)):
            raise ConflictError(path, "is read-only")
        before = self._keep(old)._replace(mtime_ns=facts.st_mtime_ns if facts else 0)
        after = self._keep(data)._replace(mtime_ns=mtime_ns)
        step = PlanStep("edit", path, "", before, after, **more)
        self._add(step, {path: (_Node("file", content=data), after)})

    def delete(self, path: str, **more: Any) -> None:
        before = self._keep(self.content(path))
        self._add(PlanStep("delete", path, "", before, **more), {path: (_Node("nothing"), "nothing")})

    def run(self, command: str, **more: Any) -> None:
        self._add(PlanStep("run", command=command, **more), {})
        self.body.goal["paths"].clear()  # it may change any of them
