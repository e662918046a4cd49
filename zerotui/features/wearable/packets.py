"""This module puts lines and sound in Bluetooth packets. A packet's first byte says which it holds."""

import codecs
import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

MICROPHONE, SPEECH, ASKBOT = 0xA5, 0xA6, 0xAB
FRAME_HEADER = struct.Struct("<BBH")
_LONGEST_LINE = 4096
_LINE_START = b'R {"t"'  # which valid JSON cannot hold
_has_controls = re.compile(rb"[\x00-\x09\x0b-\x1f]").search
_Decoder = codecs.getincrementaldecoder("utf-8")


class SoundFrame(NamedTuple):
    """A sound frame is one numbered block of a question or of its answer."""

    question: int
    number: int
    block: bytes


def encode_speech(frame: SoundFrame) -> bytes:
    return FRAME_HEADER.pack(SPEECH, frame.question, frame.number) + frame.block


def encode_line(line: str, size: int) -> Iterator[bytes]:
    """Cut a line between characters, since the three marks of a binary packet all occur inside them."""
    rest = line.encode()
    while rest:
        packet = rest[:size].decode(errors="ignore").encode()
        yield packet
        rest = rest[len(packet) :]


class PacketReader:
    """A packet reader takes one connection's packets from the watch, which cuts its lines anywhere."""

    _line = b""  # which has begun and not ended

    def feed(self, packet: bytes) -> list[bytes | SoundFrame]:
        """Return the frame that it is, or the lines that it completes."""
        if packet and packet[0] in (MICROPHONE, SPEECH, ASKBOT) and not self._continues_text(packet):
            if packet[0] != MICROPHONE or len(packet) <= FRAME_HEADER.size:
                return []
            _, question, number = FRAME_HEADER.unpack_from(packet)
            return [SoundFrame(question, number, packet[FRAME_HEADER.size :])]
        *lines, rest = (self._line + packet).split(b"\n")
        self._line = rest[-_LONGEST_LINE:]
        # The watch gives up on a line when its buffers are full, and that must not cost the next one.
        return [line[max(line.rfind(_LINE_START), 0) :] for line in lines]

    def _continues_text(self, packet: bytes) -> bool:
        """Tell whether a packet is text to its end. A binary one may come inside a character too."""
        decoder = _Decoder("ignore")
        decoder.decode(self._line[-3:])
        decoder.errors = "strict"
        try:
            decoder.decode(packet)
        except UnicodeDecodeError:
            return False
        return not _has_controls(packet)
