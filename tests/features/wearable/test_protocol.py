"""The watch's codec, packets, lines and recordings work with no radio."""

import json
import math
import random
import struct
import sys
import warnings
import wave
from array import array

import pytest

from tests.support import needs
from zerotui.errors import ZerotuiError
from zerotui.features.wearable import adpcm_codec, packets, protocol, sound_conversion
from zerotui.features.wearable.packets import SoundFrame
from zerotui.features.wearable.protocol import WatchRequest

AWKWARD = 'ab "\\\n\t{}¥¦«를른멋😥'  # with the bytes A5, A6 and AB in characters of each length


def awkward(chance, most):
    return "".join(chance.choices(AWKWARD, k=chance.randrange(1, most)))


def content(line):
    return json.loads(line[2:])


def tone(amplitude, count):
    return [int(amplitude * math.sin(n / 5)) for n in range(count)]


def test_the_codec_agrees_with_audioop_bit_for_bit():
    if sys.version_info >= (3, 13):
        needs.missing("Python 3.13 has no audioop")
    with warnings.catch_warnings(action="ignore"):
        import audioop

    def swapped(data):  # audioop puts the high nibble first
        return bytes((byte & 15) << 4 | byte >> 4 for byte in data)

    chance, state = random.Random(1), (0, 0)
    samples = [int(chance.uniform(-1, 1) * min(1.003**n, 32767)) for n in range(3840)]
    samples += [32767] * 480 + [-32768] * 480 + tone(9000, 960)
    for number, block in enumerate(adpcm_codec.encode(samples, 960)):
        assert (len(block), block[:4]) == (484, struct.pack("<hBB", *state, 0))
        codes, state = audioop.lin2adpcm(array("h", samples[960 * number :][:960]).tobytes(), 2, state)
        assert block[4:] == swapped(codes)
    for index in range(89):
        codes, start = chance.randbytes(40), chance.randrange(-32768, 32768)
        expected = array("h", audioop.adpcm2lin(swapped(codes), 2, (start, index))[0])
        assert adpcm_codec.decode(struct.pack("<hBB", start, index, 0) + codes) == expected.tolist()


def test_a_damaged_block_decodes_to_something():
    assert adpcm_codec.decode(b"\1\2") == []
    assert adpcm_codec.decode(b"\0\0\xff\0\x77") == [32767, 32767]


def test_lines_from_the_watch_survive_any_cut_and_binary_packets_between():
    chance, marks = random.Random(2), set()
    for size in range(20, 320):
        reader, text, got, frames = packets.PacketReader(), awkward(chance, 120), [], []
        line = f"R {json.dumps({'t': 'text', 'id': 7, 'text': text}, ensure_ascii=False)}\n".encode()
        for start in range(0, len(line), size):
            marks.add(line[start])
            got += reader.feed(line[start : start + size])
            assert reader.feed(b"\xab\x08\0\0\0" + chance.randbytes(8)) == []
            frames.append(
                SoundFrame(chance.randrange(256), start, next(adpcm_codec.encode(tone(900, 24), 24)))
            )
            assert reader.feed(struct.pack("<BBH", 0xA5, *frames[-1][:2]) + frames[-1].block) == frames[-1:]
        assert list(map(protocol.parse, got)) == [WatchRequest("text", 7, text)]
    assert marks >= {0xA5, 0xA6, 0xAB}


def test_garbage_and_an_abandoned_line_cost_no_later_line():
    chance, reader = random.Random(3), packets.PacketReader()
    for _ in range(300):
        for packet in (chance.randbytes(chance.randrange(60)), b'R {"t":"text","text":"\xeb', b"[" * 500):
            assert not any(protocol.parse(part) for part in reader.feed(packet) if isinstance(part, bytes))
        assert protocol.parse(reader.feed(b'R {"t":"ping","id":1}\n')[0]) == WatchRequest("ping", 1)


@pytest.mark.parametrize(
    "line",
    [b"", b"R", b"R 7", b'S {"t":"ping"}', b'R {"t":1}', b'R {"t":"end","id":256}', b"R " + b"[" * 4000],
)
def test_what_is_no_request_is_ignored(line):
    assert protocol.parse(line) is None


def test_fields_from_the_watch_are_checked_and_plain():
    line = rb'R {"t":"text","id":3,"text":"a\u001b[2J\ud800","tts":"yes","rate":1e999,"new":[]}'
    assert protocol.parse(line) == WatchRequest("text", 3, "a[2J?")


def test_replies_fit_the_firmware_at_any_packet_size():
    chance = random.Random(4)
    for size in range(20, 513, 3):
        text = f"a{awkward(chance, 900)}z"
        lines = protocol.reply(255, text)
        parts = [part for line in lines for part in packets.encode_line(line, size)]
        assert all(len(part) <= size and part[0] not in (0xA5, 0xA6, 0xAB) for part in parts)
        assert b"".join(parts).decode() == "".join(lines)
        assert all(len(line.encode()) <= 480 and "\\u" not in line.replace("\\\\", "") for line in lines)
        chunks, count = list(map(content, lines)), len(lines)
        assert [(c["seq"], c["n"], c["done"]) for c in chunks] == [
            (n, count, n == count - 1) for n in range(count)
        ]
        shown = "".join(chunk["text"] for chunk in chunks)
        if len(text.encode()) < 1200:
            assert shown == text
        else:
            assert 1192 < len(shown.encode()) < 1200
            assert text.startswith(shown.removesuffix("..."))


def test_labels_are_cut_between_characters():
    assert content(protocol.status("s", "가" * 30, "m\x1b", 0.5)) == {
        "session": "s",
        "label": "가" * 6 + "...",
        "model": "m",
        "cost_usd": 0.5,
    }
    assert len(content(protocol.stage(1, "err", "é" * 99))["text"].encode()) == 95


def capture_of(*frames, **header):
    capture = sound_conversion.WatchRecording(WatchRequest("voice", 1, **{"fmt": "pcm16", **header}))
    for question, number, samples in frames:
        capture.add(SoundFrame(question, number, struct.pack(f"<{len(samples)}h", *samples)))
    return capture


def test_a_recording_copes_with_lost_repeated_late_and_foreign_frames():
    capture = capture_of((1, 0, [1, 1]), (1, 3, [4, 4]), (1, 3, [9, 9]), (2, 2, [9, 9]), (1, 1, [2, 2]))
    assert capture.samples().tolist() == [1, 1, 2, 2, 0, 0, 4, 4]
    assert len(capture_of((1, 0, [1, 1]), (1, 65535, [1, 1])).samples()) == 8004


def test_a_capture_ends_at_a_minute():
    capture = capture_of(*((1, number, [7] * 7000) for number in range(80)), rate=8000)
    assert capture.is_full
    assert len(capture.samples()) == 60 * 8000


def test_the_silence_gate_is_at_minus_45_decibels_and_lets_a_short_word_through(tmp_path):
    path, gate = str(tmp_path / "heard.wav"), 32768 * math.sqrt(2) * 10 ** (-45 / 20)
    with pytest.raises(ZerotuiError, match="only silence"):
        capture_of((1, 0, tone(0.9 * gate, 3200))).save(path)
    with pytest.raises(ZerotuiError, match="No sound arrived"):
        capture_of().save(path)
    capture_of((1, 0, [0] * 32000), (1, 1, tone(1.1 * gate, 3200))).save(path)
    with wave.open(path) as file:
        assert file.getparams()[:4] == (1, 2, 16000, 35200)


@pytest.mark.parametrize("header", [{"fmt": "opus"}, {"ch": 2}, {"rate": 0}])
def test_sound_of_another_kind_is_refused(header):
    with pytest.raises(ZerotuiError, match="mono adpcm or pcm16"):
        capture_of(**header)


def test_a_frame_fills_one_packet():
    for size in range(20, 513):
        block = next(adpcm_codec.encode([0] * 2000, sound_conversion.samples_per_frame(size)))
        assert len(packets.encode_speech(SoundFrame(1, 0, block))) == min(size, 488)
