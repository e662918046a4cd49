"""``Home.inject`` has one of these functions run inside a program of zerotui's, to cause a fault there.

Each imports what it needs itself, so that the program loads nothing else early. Paths arrive as strings.
"""

import os
import sys
import time
from pathlib import Path


def _replace(owner: object, name: str, value: object) -> None:
    """Set an attribute that must exist, so that a patch whose target was renamed fails."""
    getattr(owner, name)
    setattr(owner, name, value)


# The system and what is installed


def shift_wall_clock(offset_file: str) -> None:
    real_time = time.time
    _replace(time, "time", lambda: real_time() + float(Path(offset_file).read_text()))


def hide_modules(*names: str) -> None:
    import importlib.util

    for name in names:
        is_ours = name.startswith("zerotui.")  # a library may really be missing
        assert not is_ours or importlib.util.find_spec(name), f"there is no module {name}"
        sys.modules[name] = None


def hide_features(empty_folder: str) -> None:
    from zerotui import features

    _replace(features, "__path__", [empty_folder])


def hide_shared_libraries() -> None:
    import ctypes.util

    _replace(ctypes.util, "find_library", lambda name: None)


def refuse_prlimit() -> None:
    import resource

    def refuse(*_):
        raise PermissionError

    resource.prlimit = refuse  # which only Linux has


def pretend_user(uid: int) -> None:
    _replace(os, "getuid", lambda: uid)


def limit_waiting_connections(count: int) -> None:
    import socket

    _replace(socket, "SOMAXCONN", count)


def start_as_on_macos() -> None:
    import resource
    from types import SimpleNamespace

    from zerotui.server import posix_start

    _replace(posix_start, "sys", SimpleNamespace(**vars(sys) | {"platform": "darwin"}))
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, hard))


def refuse_every_other_sendmsg() -> None:
    """Fail as macOS does when descriptors are sent through a full socket."""
    import errno
    import itertools
    import socket

    turns = itertools.count()
    real_sendmsg = socket.socket.sendmsg

    def sendmsg(self, *arguments):
        if next(turns) % 2 == 0:
            raise OSError(errno.EMSGSIZE, "Message too long")
        return real_sendmsg(self, *arguments)

    _replace(socket.socket, "sendmsg", sendmsg)


# Other releases


def pretend_version(version: str) -> None:
    import zerotui

    _replace(zerotui, "__version__", version)


def pretend_next_protocol() -> None:
    from zerotui.platform import server_address

    _replace(server_address, "PROTOCOL", server_address.PROTOCOL + 1)


def drop_traits_from_messages() -> None:
    """Make a keeper like one from before programs inherited their caller's traits."""
    import json

    dumps, loads = json.dumps, json.loads

    def without_traits(message):
        return {name: value for name, value in message.items() if name != "traits"}

    _replace(json, "dumps", lambda message: dumps(without_traits(message)))
    _replace(json, "loads", lambda line: without_traits(loads(line)))


# Delays


def start_slowly(seconds: float) -> None:
    time.sleep(seconds)


def rest_between_reads(seconds: float) -> None:
    import trio

    from zerotui.mux.pacer import Pacer

    async def rest(*_):
        await trio.sleep(seconds)

    _replace(Pacer, "rest", rest)


def block_server_in_waits(gate: str) -> None:
    """Have a wait for a match stop the whole server until the gate exists."""
    from zerotui.mux import output_waits

    async def block(*_):
        while not os.path.exists(gate):  # noqa: ASYNC240
            time.sleep(0.05)  # noqa: ASYNC251

    _replace(output_waits, "for_match", block)


def hold_up_tool_list(mark: str, gate: str) -> None:
    """In an MCP server that has HELD_UP set, make the mark as it lists its tools, and wait for the gate."""
    if "HELD_UP" not in os.environ:
        return
    from zerotui.runtime.verbs import Verb

    tool_schema = Verb.tool_schema

    def held_up(verb):
        Path(mark).touch()
        while not os.path.exists(gate):
            time.sleep(0.01)
        return tool_schema(verb)

    _replace(Verb, "tool_schema", held_up)


def hold_up_model_choice(mark: str, gate: str) -> None:
    """Make the mark at the last step before a turn begins, and wait there until the gate exists."""
    import trio

    from zerotui.features.assistant.turn_runner import TurnRunner

    choose = TurnRunner.choose

    async def held_up(*arguments):
        await trio.Path(mark).touch()
        while not await trio.Path(gate).exists():  # noqa: ASYNC110
            await trio.sleep(0.01)
        return await choose(*arguments)

    _replace(TurnRunner, "choose", held_up)


# Bugs and crashes


def fail_to_parse(text: str) -> None:
    from zerotui.terminal.parser import OutputParser

    real_feed = OutputParser.feed

    def feed(self, data):
        if text.encode() in data:
            raise ZeroDivisionError
        return real_feed(self, data)

    _replace(OutputParser, "feed", feed)


def fail_pane_task(pane_name: str) -> None:
    """Fail in the task that follows this pane's foreground program, and in no other caller."""
    import inspect

    from zerotui.mux.pane import Pane

    real_note_folder = Pane.note_folder

    def note_folder(self):
        if self.name == pane_name and inspect.stack()[1].function == "_follow_foreground":
            raise ZeroDivisionError
        return real_note_folder(self)

    _replace(Pane, "note_folder", note_folder)


def fail_on_typing() -> None:
    from zerotui.ui.input_router import InputRouter

    def fail(self, text):
        raise ZeroDivisionError

    _replace(InputRouter, "_typed", fail)


def fail_inbox_observer() -> None:
    from zerotui.agents.inbox import Inbox

    def fail(self):
        raise IndexError

    _replace(Inbox, "_drop_requests_of_closed_panes", fail)


def store_lost_messages_slowly() -> None:
    """Finish storing one only as the next text shows in its agent's input box, or after two seconds."""
    from zerotui.agents.delivery.queue import DeliveryQueue

    report_lost = DeliveryQueue.report_lost

    async def report_slowly(self, message):
        await report_lost(self, message)
        monitor = self._monitors.by_pane[message.pane]
        await monitor.until(lambda: bool((box := monitor.agent.reading.box) and box.text), 2)

    _replace(DeliveryQueue, "report_lost", report_slowly)


def die_once_in_delivery(moment: str, mark: str) -> None:
    """Make the mark and die when a message gets this far. The server that follows is left alone."""
    import signal

    import trio

    from zerotui.agents.delivery.queue import DeliveryQueue
    from zerotui.agents.delivery.submission import Submission
    from zerotui.mux import output_waits

    next_steps = {
        "queued": (DeliveryQueue, "_claim"),
        "unsent": (Submission, "enter"),
        "pasted": (output_waits, "for_quiet"),
        "entered": (Submission, "confirm"),
    }

    async def die(*_, **__):
        await trio.sleep(0.05)
        Path(mark).touch()  # noqa: ASYNC240 - no other task may run between the mark and the end
        os.kill(os.getpid(), signal.SIGKILL)

    if not Path(mark).exists():
        _replace(*next_steps[moment], die)


def die_once_in_hand_over(mark: str) -> None:
    """Die when the briefing is stored, and the first agent's turn has yet to end."""
    import signal

    from zerotui.agents.turns.service import Turns

    def die(*_):
        Path(mark).touch()
        os.kill(os.getpid(), signal.SIGKILL)

    if not Path(mark).exists():
        _replace(Turns, "hand_over", die)


def leak_escape_sequence(placeholder: str, sequence: str) -> None:
    """Make a careless host, which shows the sequence in the placeholder's stead and cleans no chat."""
    from zerotui.agents.verbs import agentzero
    from zerotui.terminal.emulator import Emulator

    real_runs, real_lines = Emulator.runs, Emulator.screen_lines

    def runs(*arguments):
        return [(text.replace(placeholder, sequence), *rest) for text, *rest in real_runs(*arguments)]

    def screen_lines(*arguments, **options):
        return [line.replace(placeholder, sequence) for line in real_lines(*arguments, **options)]

    _replace(Emulator, "runs", runs)
    _replace(Emulator, "screen_lines", screen_lines)
    _replace(agentzero, "without_controls", str)


# Single features


def let_every_cypher_query_through() -> None:
    from zerotui.features.memory.cypher_graph import query_guard

    _replace(query_guard, "checked", str)


def limit_watched_folders(count: int) -> None:
    from zerotui.git import folder_watcher

    _replace(folder_watcher, "MAX_FOLDERS", count)


def use_wearable_worker(module: str) -> None:
    from zerotui.features.wearable import watch_link

    _replace(watch_link, "WORKER", module)
