"""This module is the worker's side of one connection to the watch."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from zerotui.errors import ZerotuiError
from zerotui.features.wearable import adpcm_codec, packets, protocol, sound_conversion
from zerotui.features.wearable.bluetooth import UartPort, explained_errors
from zerotui.features.wearable.operations import WatchNews, WatchOrder
from zerotui.features.wearable.packets import SoundFrame
from zerotui.features.wearable.protocol import RATE, WatchRequest
from zerotui.features.wearable.sound_conversion import WatchRecording

TellServer = Callable[[WatchNews], None]

# Nothing acknowledges a write, so speech must go no faster than the radio and the watch can take it.
_SPEED = 4  # times that of playing it
_LEAST_GAP_SECONDS = 0.003


@dataclass(eq=False)
class WatchConnection:
    """A watch connection passes on what the watch says, and carries out the server's orders."""

    _port: UartPort
    _tell: TellServer
    _fail: Callable[[str], None]

    def __post_init__(self) -> None:
        self._reader = packets.PacketReader()
        self._capture: WatchRecording | None = None
        self._writing = asyncio.Lock()
        self._orders: dict[int, asyncio.Task[None]] = {}

    def close(self) -> None:
        for task in self._orders.values():
            task.cancel()

    # From the watch

    def take_packet(self, packet: bytes) -> None:
        for part in self._reader.feed(packet):
            if isinstance(part, SoundFrame):
                self._record(part)
            elif said := protocol.parse(part):
                self._hear(said)

    def _record(self, frame: SoundFrame) -> None:
        if (capture := self._capture) and not capture.is_full:
            capture.add(frame)
            if capture.is_full:
                self._hear(WatchRequest("end", capture.question))

    def _hear(self, said: WatchRequest) -> None:
        problem = ""
        is_dropped = said.t == "cancel" and self._capture and self._capture.question == said.id
        if is_dropped or said.t in ("voice", "text", "newsession"):
            self._capture = None
        if said.t == "voice":
            try:
                self._capture = WatchRecording(said)
            except ZerotuiError as error:
                problem = str(error)
        self._tell({"kind": "said", "said": said, "problem": problem})

    # From the server

    def take_order(self, number: int, order: WatchOrder | None) -> None:
        if order:
            self._orders[number] = task = asyncio.create_task(self._carry_out(number, order))
            task.add_done_callback(lambda _: self._orders.pop(number))
        elif dropped := self._orders.get(number):
            dropped.cancel()

    async def _carry_out(self, number: int, order: WatchOrder) -> None:
        problem = ""
        try:
            with explained_errors():
                match order["do"]:
                    case "write":
                        await self._write_lines(*order["lines"])
                    case "save":
                        await self._save(order["question"], order["path"])
                    case "speak":
                        await self._speak(order["question"], order["files"])
        except ZerotuiError as error:
            problem = str(error)
        self._tell({"kind": "done", "number": number, "problem": problem})

    async def _write_lines(self, *lines: str) -> None:
        """Write lines whole, even if cancelled, since half a line would spoil the next."""
        size = self._port.packet_size
        parts = [part for line in lines for part in packets.encode_line(line, size)]
        await asyncio.shield(self._write(parts))

    async def _write(self, parts: list[bytes]) -> None:
        """Write packets. A failure ends the connection, which the server then hears of."""
        async with self._writing:
            try:
                with explained_errors():
                    for packet in parts:
                        await self._port.write(packet)
            except ZerotuiError as error:
                self._fail(str(error))

    async def _save(self, question: int, path: str) -> None:
        if not (capture := self._capture) or capture.question != question:
            raise ZerotuiError("A newer question has replaced this one.")
        self._capture = None
        await asyncio.to_thread(capture.save, path)

    async def _speak(self, question: int, files: list[str]) -> None:
        speech = await asyncio.to_thread(sound_conversion.speech_in, files)
        per_frame = sound_conversion.samples_per_frame(self._port.packet_size)
        length = {"frames": -(-len(speech) // per_frame), "ms": 1000 * len(speech) // RATE}
        await self._write_lines(protocol.stage(question, "speak", "", fmt="adpcm", rate=RATE, ch=1, **length))
        for number, block in enumerate(adpcm_codec.encode(speech, per_frame)):
            await self._write([packets.encode_speech(SoundFrame(question, number, block))])
            await asyncio.sleep(max(per_frame / RATE / _SPEED, _LEAST_GAP_SECONDS))
        await self._write_lines(protocol.stage(question, "speak_end"))
