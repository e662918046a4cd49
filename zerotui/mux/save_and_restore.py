"""The workspaces are kept saved, and come back with the programs that still run, then the rest."""

import math
import os
from collections.abc import Mapping

import trio

from zerotui.mux import layout
from zerotui.mux.exit_grace import was_killed
from zerotui.mux.journal import PaneJournal, RecoveredPane, panes_in
from zerotui.mux.pane import Pane
from zerotui.mux.pane_record import PaneRecord
from zerotui.mux.pane_tree import DEFAULT_SIZE, Tab, Workspace
from zerotui.mux.relaunch import Relauncher
from zerotui.mux.saved_layout import LayoutCopies, SavedLayout
from zerotui.mux.service import Mux
from zerotui.platform import shells
from zerotui.runtime.callers import home_in
from zerotui.runtime.faults import Faults
from zerotui.terminal.emulator import Emulator
from zerotui.terminal.pty import NoPty, Pty
from zerotui.text.strings import listing

_SAVE_SECONDS = 0.1
_RETRY_SECONDS = 2.0


class LayoutArchive:
    """This saves the layout on every change, and restores it and its panes when a server starts."""

    def __init__(self, mux: Mux, copies: LayoutCopies, relauncher: Relauncher, faults: Faults) -> None:
        self._mux = mux
        self._copies = copies
        self._relauncher = relauncher
        self._faults = faults
        self._stale = False  # for the file
        self._changed = trio.Event()  # for the task that keeps both copies
        self._is_in_file = True
        self._next_repair = -math.inf
        self._save_lock = trio.Lock()
        mux.changed.listeners.add(self._note_change)

    # Saving

    def _note_change(self) -> None:
        self._stale = True
        self._changed.set()

    async def keep_saved(self) -> None:
        while True:
            self._changed = trio.Event()
            await self.save()
            is_saved = await self._copies.write_store() and self._is_in_file
            self._repair_journals_of_ended_panes()
            journals = [pane.journal for pane in self._mux.tree.panes.values() if pane.journal]
            is_saved = is_saved and not any(each.failure for each in journals) and self._faults.can_write()
            await trio.sleep(_SAVE_SECONDS)
            with trio.move_on_after(math.inf if is_saved else _RETRY_SECONDS):
                await self._changed.wait()
            self._stale |= not self._is_in_file

    def _repair_journals_of_ended_panes(self) -> None:
        """Checkpoint the broken journals of panes that have no task of their own to do it."""
        if trio.current_time() >= self._next_repair:
            self._next_repair = trio.current_time() + _RETRY_SECONDS
            for pane in self._mux.tree.panes.values():
                if pane.journal and pane.journal.failure and not pane.alive:
                    pane.journal.checkpoint(pane.emulator)

    async def save(self) -> None:
        if self._stale or self._save_lock.locked():
            async with self._save_lock:
                self._stale = False
                with trio.CancelScope(shield=True):
                    self._is_in_file = await self._copies.write_file(self._snapshot())

    def _snapshot(self) -> SavedLayout:
        tree = self._mux.tree
        records = [pane.record for pane in tree.panes.values()]
        workspaces = [workspace.saved() for workspace in tree.workspaces]
        return SavedLayout(tree.counters, tree.recent, records, workspaces, list(self._mux.departed.values()))

    async def catch_up(self, *, keep_programs: bool) -> list[str]:
        """Save what failed writes have left unsaved. Return what still fails, with causes and remedies."""
        problems = []
        self._note_change()
        await self.save()
        if not (self._is_in_file or await self._copies.write_store()):
            problems.append(f"The layout cannot be saved in {self._mux.paths.layout}.")
        failures = {}
        trials = []
        for pane in self._mux.tree.panes.values():
            if journal := self._journal_to_hand_over(pane, keep_programs):
                if journal is not pane.journal:
                    trials.append(journal)
                if journal.failure or journal is not pane.journal:
                    journal.checkpoint(pane.emulator)
                if journal.failure:
                    failures[repr(pane.name)] = journal.failure.strerror
        for journal in trials:
            journal.remove()
        if failures:
            problems.append(
                f"The history of {listing(list(failures), 5)} cannot be saved in {self._mux.paths.journals}: "
                f"{next(iter(failures.values()))}. Check its permissions, and that its disk is not full."
            )
        return problems

    def _journal_to_hand_over(self, pane: Pane, keep_programs: bool) -> PaneJournal | None:
        """Return the journal that the next server is to read, if any.

        A restart needs one even where history is not saved. The next server removes it at once.
        """
        return pane.journal or (self._mux.journal_of(pane.id) if keep_programs else None)

    async def hand_over(self, *, keep_programs: bool) -> None:
        """Stop serving the panes, and save all that the next server needs. Nothing is saved after this."""
        await self._mux.pause()
        panes = list(self._mux.tree.panes.values())
        for pane in panes:
            pane.note_folder()
        self._note_change()
        await self.save()
        await self._copies.write_store()
        # Room may be short, so those that have something unsaved come first.
        for pane in sorted(panes, key=lambda each: bool(each.journal and not each.journal.failure)):
            if journal := self._journal_to_hand_over(pane, keep_programs):
                journal.note_draft(bool(pane.typed.pending))
                journal.hand_over(pane.emulator, bytes(pane.unsent) if keep_programs else b"")

    # Restoring

    async def restore(self, environment: Mapping[str, str]) -> None:
        mux, tree = self._mux, self._mux.tree
        saved = await self._copies.load()
        departed = {gone.record.id for gone in saved.departed}
        saved.bring_back_departed()
        ptys = await mux.pty_backend.start()
        records = {record.id: record for record in saved.panes}
        for name in departed - records.keys():  # its workspace was removed
            mux.journal_of(name).remove()
        # A closed pane has no journal. So one that the layout lacks means that the layout is lost or behind.
        known = ptys.keys() | panes_in(mux.paths.journals)
        unlisted = {name: _record_for_unlisted(name, environment) for name in sorted(known - records.keys())}
        panes = [self._rebuild_pane(record, ptys.get(name)) for name, record in (records | unlisted).items()]

        tree.counters |= saved.counters
        tree.counters["z"] = max([tree.counters["z"], *(int(pane.id[1:]) for pane in panes)])
        tree.recent = [pane for pane in saved.recent if pane in records]
        for pane in panes:
            mux.adopt(pane)
        for entry in saved.workspaces:
            workspace = Workspace(entry.id, entry.name, entry.folder)
            tree.workspaces.append(workspace)
            for tab in entry.tabs:
                if root := tab.without(tab.pane_ids() - records.keys()):
                    zoomed = tab.zoomed if tab.zoomed in layout.panes(root) else None
                    workspace.tabs.append(Tab(tab.id, workspace, root, tab.size, zoomed, tab.shown))
        placed = {pane.id for _, pane in tree.in_order()}
        for pane in (pane for pane in panes if pane.id not in placed):
            if pane.id in unlisted:
                pane.record.folder = pane.current_folder()
            mux.add_tab(mux.workspace_for(pane.record.folder), pane, DEFAULT_SIZE)
        for each in tree.tabs():
            mux.fit(each)
        for pane in panes:
            if pane.is_paused:
                await self._relauncher.restore(pane, environment)

    def _rebuild_pane(self, record: PaneRecord, pty: Pty | None) -> Pane:
        history = self._mux.config.settings.history_lines
        found = self._mux.journal_of(record.id).recover(history)
        found = found or RecoveredPane(Emulator(*DEFAULT_SIZE, history), is_behind=True)
        pane = Pane(record, pty or NoPty(), found.emulator)
        pane.opened_at = -math.inf
        if pty is None:
            pane.is_paused = True
            pane.finish(None if was_killed(record.exit_code) else record.exit_code)
        else:
            pane.needs_redraw = found.is_behind
            pane.unsent += found.unsent
            if found.has_draft:
                pane.note_typed(b"?")
        return pane


def _record_for_unlisted(name: str, environment: Mapping[str, str]) -> PaneRecord:
    """Make a record for a pane that the layout lacks, such as one opened just before a crash.

    If its program is lost, a shell takes its place.
    """
    folder = home_in(environment) or os.sep
    return PaneRecord(name, f"recovered-{name[1:]}", shells.default(environment), folder, is_shell=True)
