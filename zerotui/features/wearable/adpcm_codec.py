"""This codec is IMA ADPCM, in blocks that stand alone.

Each starts with the coder's state, and the low nibble comes first.

Python's own codec, audioop, is gone from 3.13, and libsndfile's counts the header as a sample.
"""

import struct
from collections.abc import Iterator, Sequence

HEADER = struct.Struct("<hBx")
_STEPS = (
    *(7, 8, 9, 10, 11, 12, 13, 14, 16, 17, 19, 21, 23, 25, 28, 31, 34, 37, 41, 45, 50, 55, 60, 66, 73, 80),
    *(88, 97, 107, 118, 130, 143, 157, 173, 190, 209, 230, 253, 279, 307, 337, 371, 408, 449, 494, 544),
    *(598, 658, 724, 796, 876, 963, 1060, 1166, 1282, 1411, 1552, 1707, 1878, 2066, 2272, 2499, 2749),
    *(3024, 3327, 3660, 4026, 4428, 4871, 5358, 5894, 6484, 7132, 7845, 8630, 9493, 10442, 11487, 12635),
    *(13899, 15289, 16818, 18500, 20350, 22385, 24623, 27086, 29794, 32767),
)
_LAST = len(_STEPS) - 1
_MOVES = (-1, -1, -1, -1, 2, 4, 6, 8)
_SIGN = 8
_BITS = ((4, 0), (2, 1), (1, 2))  # each stands for the step, halved that many times


def _transition(index: int, code: int) -> tuple[int, int]:
    step = _STEPS[index]
    change = (step >> 3) + sum(step >> halvings for bit, halvings in _BITS if code & bit)
    return -change if code & _SIGN else change, min(max(index + _MOVES[code % _SIGN], 0), _LAST)


# By step index and code: the change of the sample, and the next index.
_TRANSITIONS = [[_transition(index, code) for code in range(16)] for index in range(len(_STEPS))]


def _advance(sample: int, index: int, code: int) -> tuple[int, int]:
    change, index = _TRANSITIONS[index][code]
    return min(max(sample + change, -32768), 32767), index


def _code(difference: int, step: int) -> int:
    code = _SIGN if difference < 0 else 0
    left = abs(difference)
    for bit, halvings in _BITS:
        if left >= step >> halvings:
            code, left = code | bit, left - (step >> halvings)
    return code


def encode(samples: Sequence[int], per_block: int) -> Iterator[bytes]:
    """Yield blocks of ``per_block`` samples, an even number. An odd sample at the very end is dropped."""
    guess = index = 0
    for start in range(0, len(samples) - 1, per_block):
        header = HEADER.pack(guess, index)
        codes = []
        for sample in samples[start : start + per_block]:
            codes.append(_code(sample - guess, _STEPS[index]))
            guess, index = _advance(guess, index, codes[-1])
        yield header + bytes(low | high << 4 for low, high in zip(codes[::2], codes[1::2], strict=False))


def decode(block: bytes) -> list[int]:
    if len(block) < HEADER.size:
        return []
    sample, index = HEADER.unpack_from(block)
    index = min(index, _LAST)
    samples = []
    for byte in block[HEADER.size :]:
        for code in (byte & 0xF, byte >> 4):
            sample, index = _advance(sample, index, code)
            samples.append(sample)
    return samples
