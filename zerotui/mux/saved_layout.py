"""The layout is saved as plain data, in two copies on disk. Either serves if the other is lost."""

import json
import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace

import pydantic
import trio

from zerotui.mux import layout
from zerotui.mux.pane_record import PaneRecord
from zerotui.platform.paths import Paths
from zerotui.platform.user_files import write_whole
from zerotui.runtime.faults import Faults
from zerotui.runtime.store import Store, StoreError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SavedTab:
    """This is a tab as it is saved."""

    id: str
    root: layout.SavedNode
    size: tuple[int, int]
    zoomed: str | None = None
    shown: bool = False

    def __post_init__(self) -> None:
        layout.load(self.root)

    def without(self, panes: Iterable[str]) -> layout.Node | None:
        return layout.remove(layout.load(self.root), *panes)

    def pane_ids(self) -> set[str]:
        return set(layout.panes(layout.load(self.root)))


@dataclass(frozen=True)
class SavedWorkspace:
    """This is a workspace as it is saved."""

    id: str
    name: str
    folder: str
    tabs: list[SavedTab]


@dataclass(frozen=True)
class EndedShell:
    """This keeps a shell that has just ended, and its tab as it was. See ``zerotui.mux.exit_grace``."""

    record: PaneRecord
    workspace: str
    tab: SavedTab
    index: int


@dataclass
class SavedLayout:
    """This is the whole layout as it is saved."""

    counters: dict[str, int] = field(default_factory=dict)
    recent: list[str] = field(default_factory=list)
    panes: list[PaneRecord] = field(default_factory=list)
    workspaces: list[SavedWorkspace] = field(default_factory=list)
    departed: list[EndedShell] = field(default_factory=list)
    revision: int = 0

    def bring_back_departed(self) -> None:
        """Put the shells that had just ended back in their tabs.

        The last to leave returns first, so that each finds its tab as it left it.
        """
        while self.departed:
            gone = self.departed.pop()
            tabs = next((each.tabs for each in self.workspaces if each.id == gone.workspace), None)
            if tabs is None:
                continue
            self.panes.append(gone.record)
            placed = {pane for each in self.workspaces for tab in each.tabs for pane in tab.pane_ids()}
            index = next((n for n, tab in enumerate(tabs) if tab.id == gone.tab.id), None)
            if index is None:
                root = gone.tab.without(placed) or gone.record.id
                tabs.insert(gone.index, replace(gone.tab, root=layout.dump(root)))
            elif tabs[index].pane_ids() == gone.tab.pane_ids() - {gone.record.id}:
                tabs[index] = gone.tab
            # Otherwise its tab has changed since, and like any pane with no place it gets a new one.


_adapter = pydantic.TypeAdapter(SavedLayout)


class LayoutCopies:
    """This reads and writes the layout's two copies, in a file and in the database.

    The file is written first and is quick. The database may be locked, but outlives a power cut better.
    """

    def __init__(self, paths: Paths, store: Store, faults: Faults) -> None:
        self._file = paths.layout
        self._store = store
        self._faults = faults
        self._revision = 0
        self._in_file: dict[str, object] = {}
        self._latest: dict[str, object] = {}
        self._revision_in_store = 0
        self._has_unread_copy = False  # the database may hold the only layout, and could not be read

    async def load(self) -> SavedLayout:
        found = []
        for place in (self._file, "the database"):
            try:
                if place == self._file:
                    document = json.loads(await trio.Path(self._file).read_bytes())
                else:
                    document = await self._store.load("tree")
                if document:
                    found.append(_adapter.validate_python(document))
            except FileNotFoundError:
                pass
            except StoreError:
                self._has_unread_copy = not found
            except (OSError, ValueError, LookupError, TypeError) as error:
                log.warning("The layout in %s cannot be read: %s", place, error)
                if place == self._file:
                    with suppress(OSError):
                        aside = self._file.replace(self._file.with_suffix(".corrupt"))
                        self._faults.tell(f"The layout file was corrupt, and is set aside as {aside}.")
        saved = max(found, key=lambda each: each.revision, default=SavedLayout())
        self._revision = saved.revision
        return saved

    async def write_file(self, saved: SavedLayout) -> bool:
        """Write the layout if it has changed, and return whether the file is up to date."""
        document = asdict(saved) | {"revision": self._revision}
        if document != self._latest:
            document["revision"] = self._revision = self._revision + 1
            self._latest = document
        if self._in_file != document:
            try:
                await trio.to_thread.run_sync(write_whole, self._file, json.dumps(document).encode())
            except OSError as error:
                self._faults.cannot_write(self._file.parent, error)
                return False
            self._in_file = document
        return True

    async def write_store(self) -> bool:
        """Copy what :meth:`write_file` was last given, and return whether that worked."""
        if self._latest and (revision := self._revision) != self._revision_in_store:
            try:
                if self._has_unread_copy:
                    await self._set_unread_copy_aside()
                await self._store.save("tree", self._latest)
            except (StoreError, OSError):
                return False
            self._revision_in_store = revision
        return True

    async def _set_unread_copy_aside(self) -> None:
        if document := await self._store.load("tree"):
            aside = self._file.with_suffix(".earlier")
            await trio.to_thread.run_sync(write_whole, aside, json.dumps(document).encode())
            self._faults.tell(
                f"The server started while no layout could be read. The earlier one is kept in {aside}."
            )
        self._has_unread_copy = False
