"""The microphone's frames are cut into utterances."""

import random

import pytest

from zerotui.features.voice.utterance_segmenter import Segmenter


def segments(chances: list[float], sensitivity: int = 50, pause: float = 0.5) -> list[list[int]]:
    """The numbers of the frames in each utterance."""
    found = []
    segmenter = Segmenter(found.append)
    for number, chance in enumerate(chances):
        segmenter.feed(number.to_bytes(2) * 512, chance, sensitivity=sensitivity, pause=pause)
    return [
        [int.from_bytes(each.audio[n : n + 2]) for n in range(0, len(each.audio), 1024)] for each in found
    ]


def test_an_utterance_has_its_pre_roll_and_its_rests_but_no_long_tail():
    chances = [0] * 40 + [1] * 10 + [0] * 12 + [1] * 10 + [0] * 40 + [1] * 2 + [0] * 40
    assert segments(chances) == [list(range(27, 78))]  # and a click is none
    assert len(segments(chances, pause=0.3)) == 2
    assert [len(segments([0.3] * 9, sensitivity)) for sensitivity in (50, 90)] == [0, 1]


@pytest.mark.parametrize("seed", range(2))
def test_long_speech_is_cut_to_fit_and_none_is_lost_or_doubled(seed):
    dice = random.Random(seed)
    chances = [each for _ in range(20) for each in [1] * dice.randint(3, 1200) + [0] * dice.randint(1, 60)]
    found = segments(chances)
    kept = [number for each in found for number in each]
    assert kept == sorted(set(kept))
    assert max(map(len, found)) * 0.032 <= 30
    assert {number for number, chance in enumerate(chances) if chance} <= set(kept)
