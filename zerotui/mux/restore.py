"""Saving the tree, and taking running panes over from an earlier server."""

import logging
from dataclasses import asdict
from typing import Any

import trio

from zerotui.core.bus import Bus
from zerotui.core.errors import ZerotuiError
from zerotui.core.settings import Config
from zerotui.core.store import Store
from zerotui.mux import layout
from zerotui.mux.pane import Pane, PaneRecord
from zerotui.mux.service import Mux
from zerotui.mux.tree import DEFAULT_SIZE, Tab, Tree, Workspace
from zerotui.terminal.emulator import Emulator
from zerotui.terminal.pty import Pty

log = logging.getLogger(__name__)

_SAVE_SECONDS = 0.2


def _dump(tree: Tree) -> dict[str, Any]:
    def tab(tab: Tab) -> dict[str, Any]:
        return {
            "id": tab.id,
            "root": layout.dump(tab.root),
            "size": tab.size,
            "zoomed": tab.zoomed,
            "shown": tab.shown,
        }

    return {
        "counters": dict(tree.counters),
        "recent": tree.recent[:],
        "panes": [asdict(pane.record) for pane in tree.panes.values()],
        "workspaces": [
            {"id": w.id, "name": w.name, "folder": w.folder, "tabs": [tab(each) for each in w.tabs]}
            for w in tree.workspaces
        ],
    }


class Archive:
    def __init__(self, mux: Mux, store: Store, bus: Bus, config: Config) -> None:
        self._mux = mux
        self._store = store
        self._bus = bus
        self._config = config
        self._saved: dict[str, Any] = {}
        self._stale = trio.Event()
        mux.observers.add(lambda: self._stale.set())

    async def keep_saved(self) -> None:
        while True:
            await self._stale.wait()
            self._stale = trio.Event()
            await self.save()
            await trio.sleep(_SAVE_SECONDS)

    async def save(self) -> None:
        if (document := _dump(self._mux.tree)) != self._saved:
            await self._store.save("tree", document)
            self._saved = document

    async def hand_over(self) -> None:
        """Save all that the next server needs to carry on without the programs noticing."""
        await self._mux.pause()
        await self.save()
        for pane in list(self._mux.tree.panes.values()):
            await self._store.save(
                f"screen {pane.id}", {"emulator": pane.emulator.dump(), "unsent": pane.unsent.hex()}
            )

    async def restore(self) -> None:
        """Workspaces always come back, and panes do if their programs are still held."""
        mux, tree = self._mux, self._mux.tree
        ptys = await mux.host.start()
        saved = await self._store.load("tree") or _dump(tree)
        records = {entry["id"]: PaneRecord(**entry) for entry in saved["panes"]}
        panes = {name: await self._revive(name, pty, records.get(name)) for name, pty in ptys.items()}
        await self._store.execute("DELETE FROM documents WHERE name LIKE 'screen %'")

        tree.counters = saved["counters"]
        tree.recent = [pane for pane in saved["recent"] if pane in panes]
        for pane in panes.values():
            tree.counters["z"] = max(tree.counters["z"], int(pane.id[1:]))
            mux.adopt(pane)
        for entry in saved["workspaces"]:
            workspace = Workspace(entry["id"], entry["name"], entry["folder"])
            tree.workspaces.append(workspace)
            for tab in entry["tabs"]:
                root: layout.Node | None = layout.load(tab["root"])
                for gone in records.keys() - panes.keys():
                    root = root and layout.remove(root, gone)
                if root:
                    zoomed = tab["zoomed"] if tab["zoomed"] in panes else None
                    workspace.tabs.append(
                        Tab(tab["id"], workspace, root, tuple(tab["size"]), zoomed, tab["shown"])
                    )
                    mux.fit(workspace.tabs[-1])
        for name in panes.keys() - records.keys():  # opened just before a crash
            panes[name].record.folder = panes[name].current_folder()
            mux.add_tab(mux.workspace_for(panes[name].record.folder), panes[name], DEFAULT_SIZE)

    async def _revive(self, name: str, pty: Pty, record: PaneRecord | None) -> Pane:
        history = self._config.settings.history_lines
        record = record or PaneRecord(name, "recovered", [""], "/")
        pane = Pane(record, pty, Emulator(*DEFAULT_SIZE, history), self._bus)
        if screen := await self._store.load(f"screen {name}"):
            try:
                pane.emulator = Emulator.load(screen["emulator"], history)
            except ZerotuiError as error:
                log.warning("%s", error)
            pane.unsent += bytes.fromhex(screen["unsent"])
        return pane
