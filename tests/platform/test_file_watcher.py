"""The file watcher keeps up with folders that come and go at awkward moments."""

import shutil

import trio
from watchdog.observers.api import BaseObserver

from tests.support.waiting import PATIENCE
from zerotui.platform import file_watcher


def see_saves(folder, prepare=lambda: None):
    """Follow a folder, and wait until each of a few saves in it has been reacted to."""
    file = folder / "mine.toml"

    async def main():
        send, seen = trio.open_memory_channel(float("inf"))

        async def react():
            await send.send(file.read_text() if file.exists() else "")

        with trio.fail_after(PATIENCE):
            async with trio.open_nursery() as nursery:
                nursery.start_soon(file_watcher.follow, [folder], react)
                await seen.receive()
                prepare()
                for text in ("one", "two", "three"):
                    file.write_text(text)
                    while await seen.receive() != text:
                        pass
                nursery.cancel_scope.cancel()

    trio.run(main)


def test_a_folder_that_is_made_just_before_its_parent_is_watched(tmp_path, monkeypatch):
    folder = tmp_path / "config" / "zerotui" / "profiles"
    schedule = BaseObserver.schedule

    def schedule_late(*arguments, **options):
        folder.mkdir(parents=True, exist_ok=True)
        return schedule(*arguments, **options)

    monkeypatch.setattr(BaseObserver, "schedule", schedule_late)
    see_saves(folder)


def test_a_folder_that_is_removed_and_made_again_at_once(tmp_path):
    folder = tmp_path / "profiles"
    folder.mkdir()

    def replace():  # most file systems give the new one the old one's inode
        shutil.rmtree(folder)
        folder.mkdir()

    see_saves(folder, replace)
