"""Simulated watches. They hold the host to the firmware's rules, and note each that it breaks."""

import json
import socket
import struct
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from socketserver import StreamRequestHandler, ThreadingUnixStreamServer

from tests.support import needs, patches
from tests.support.home import Home
from tests.support.waiting import until
from zerotui.features.wearable import adpcm_codec

# What each of the firmware's buffers holds, less its closing zero.
_ROOM = {"H": {"host": 39, "provider": 23}, "S": {"label": 23, "model": 23}, "E": {"type": 15, "msg": 63}}
_ROOM_BY_STAGE = {"stt": 255, "err": 95, "reply": 400}


class SimulatedWatch:
    def __init__(self, world: "SimulatedWatches", address: str, **about: object) -> None:
        self.address = address
        self.about = {"name": "claude-hud", "mtu": 512, "is_watch": True, "is_on": True, "is_held": False}
        self.about |= {"address": address, **about}
        self.firmware = "chat-1"
        self.air: socket.socket | None = None  # of the worker that it is connected to
        self.connections = 0
        self.lines: list[tuple[str, dict]] = []
        self.frames: list[tuple[int, int, bytes, float]] = []  # id, number, block and time
        self.sessions: dict[str, dict] = {}
        self.replies: dict[int, str] = {}
        self.offences: list[object] = []
        self._world = world
        self._buffer = b""
        self._id = 0

    # What reaches it

    def connect(self, air: socket.socket | None) -> None:
        self.air, self._buffer = air, b""
        self.connections += air is not None

    def take(self, packet: bytes) -> None:
        if len(packet) > self.about["mtu"] - 3:
            self.offences.append(("too long", packet))
        if packet[0] == 0xA6:
            self.frames.append((*struct.unpack_from("<BH", packet, 1), packet[4:], time.monotonic()))
        elif packet[0] != 0xAB:
            *lines, self._buffer = (self._buffer + packet).split(b"\n")
            for line in lines:
                try:
                    self._take_line(line)
                except (ValueError, AssertionError) as error:
                    self.offences.append((line, error))

    def _take_line(self, line: bytes) -> None:
        tag, content = line[:1].decode(), json.loads(line[2:].decode())
        room = _ROOM.get(tag) or {"text": _ROOM_BY_STAGE.get(content.get("st"), 480)}
        assert len(line) < 480
        assert all(len(content.get(name, "").encode()) <= size for name, size in room.items())
        if tag == "H":
            self.request("hello", name="claude-hud", fw=self.firmware, fmt="adpcm")
        elif tag in "SE":
            self.sessions[content["session"]] = self.sessions.get(content["session"], {}) | content
        elif content["st"] == "reply":
            before = self.replies[content["id"]] if content["seq"] else ""
            self.replies[content["id"]] = before + content["text"]
            assert len(self.replies[content["id"]].encode()) < 1200
        self.lines.append((tag, content))

    # What its wearer does

    def notify(self, packet: bytes) -> None:
        if air := self.air:
            self._world.order([air], do="notify", address=self.address, data=packet.hex())

    def request(self, kind: str, **fields: object) -> None:
        text = json.dumps({"t": kind, **fields}, ensure_ascii=False, separators=(",", ":"))
        line, size = f"R {text}\n".encode(), self.about["mtu"] - 3
        for start in range(0, len(line), size):
            self.notify(line[start : start + size])

    def begin(self, kind: str, **fields: object) -> int:
        self._id += 1
        self.request(kind, id=self._id, **fields)
        return self._id

    def type(self, text: str, **fields: object) -> int:
        return self.begin("text", text=text, **fields)

    def frames_of(self, question: int, samples: Sequence[int]) -> list[bytes]:
        blocks = adpcm_codec.encode(samples, min(2 * (self.about["mtu"] - 11), 960))
        return [struct.pack("<BBH", 0xA5, question, number) + block for number, block in enumerate(blocks)]

    def talk(self, samples: Sequence[int], **fields: object) -> int:
        question = self.begin("voice", fmt="adpcm", rate=16000, ch=1, **fields)
        for frame in self.frames_of(question, samples):
            self.notify(frame)
        self.request("end", id=question)
        return question

    def switch(self, *, is_on: bool) -> None:
        """Either way, a link is cut."""
        self.about["is_on"] = is_on
        self._world.order(self._world.airs, do="switch", address=self.address, is_on=is_on)

    # What it shows

    def tagged(self, tag: str) -> list[dict]:
        return [content for each, content in self.lines if each == tag]

    def stages(self, question: int) -> list[str]:
        return [each["st"] for each in self.tagged("A") if each["id"] == question]

    def reaches(self, question: int, stage: str, patience: float = 30, **fields: object) -> dict:
        wanted = {"id": question, "st": stage, **fields}.items()
        found = lambda: next((each for each in self.tagged("A") if each.items() >= wanted), None)  # noqa: E731
        return until(found, lambda: (self.lines, self.offences), patience)

    def answer_to(self, question: int) -> str:
        self.reaches(question, "reply", done=True)
        return self.replies[question]

    def is_greeted(self, times: int) -> None:
        until(lambda: len(self.tagged("H")) >= times, lambda: self.lines)
        assert len(self.tagged("H")) == times

    def settle(self) -> None:
        """All that was sent before has then been dealt with."""
        self.reaches(self.begin("ping"), "pong")

    def hud(self) -> dict[str, tuple[str, str]]:
        return {each["label"]: (each.get("type"), each.get("msg")) for each in list(self.sessions.values())}

    def speech(self, question: int) -> list[int]:
        return [
            sample for frame in self.frames if frame[0] == question for sample in adpcm_codec.decode(frame[2])
        ]


class SimulatedWatches:
    def __init__(self) -> None:
        self.watches: dict[str, SimulatedWatch] = {}
        self.airs: list[socket.socket] = []
        self._fault = ""
        self._sending = threading.Lock()

    def add(self, **about: object) -> SimulatedWatch:
        """Before any worker starts."""
        watch = SimulatedWatch(self, f"F0:00:00:00:01:A{len(self.watches)}", **about)
        self.watches[watch.address] = watch
        return watch

    def break_adapter(self, reason: str) -> None:
        self._fault = reason
        self.order(self.airs, do="fault", fault=reason)

    def order(self, airs: list[socket.socket], **order: object) -> None:
        for air in list(airs):
            with self._sending, suppress(OSError):
                air.sendall(json.dumps(order).encode() + b"\n")

    def serve(self, handler: StreamRequestHandler) -> None:
        air = handler.connection
        self.order([air], fault=self._fault, watches=[each.about for each in self.watches.values()])
        self.airs.append(air)
        with suppress(ConnectionError):
            for event in map(json.loads, handler.rfile):
                if event["kind"] == "packet":
                    self.watches[event["address"]].take(bytes.fromhex(event["data"]))
                else:
                    self.watches[event["address"]].connect(air if event["kind"] == "connected" else None)
        for watch in self.watches.values():
            if watch.air is air:
                watch.connect(None)


@contextmanager
def simulating(home: Home) -> Iterator[SimulatedWatches]:
    """The home's server then starts its worker through ``simulated_worker.py``."""
    needs.module("bleak", "test-audio")
    needs.module("bumble", "test-audio")
    world, path = SimulatedWatches(), str(home.root / "watches")
    home.inject(patches.use_wearable_worker, "tests.features.wearable.simulated_worker")
    home.add_python_path(needs.ROOT)
    home.set_deadlines(watch_search=1)
    home.env["SIMULATED_WATCHES"] = path
    handler = type("Handler", (StreamRequestHandler,), {"handle": lambda self: world.serve(self)})
    with ThreadingUnixStreamServer(path, handler) as server:
        server.daemon_threads = True
        (thread := threading.Thread(target=server.serve_forever, args=(0.02,))).start()
        try:
            yield world
        finally:
            server.shutdown()
            thread.join()
    assert not [offence for watch in world.watches.values() for offence in watch.offences]
