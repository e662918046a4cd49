"""A reply becomes sentences to speak."""

from zerotui.features.assistant.narrator import answer_in
from zerotui.features.voice.spoken_sentences import sentences

REPLY = """# Done

I fixed **two bugs**, e.g. the one in `cart.py`. See https://example.com/a?b=1, or [the notes](x.md)! 🎉

```python
print("No. Never. ")
```

1. Version 1.2 is out. It took 3.5 s
2. Run `rm -rf build. now` later

| Test | Result |
|---|---|
| cart_total | passed |

빌드가 끝났습니다. 확인해 주세요"""


def test_a_reply_is_spoken_without_code_or_marks():
    assert sentences(REPLY) == [
        "Done",
        "I fixed two bugs, e.g. the one in cart.py.",
        "See , or the notes!",
        "Version 1.2 is out.",
        "It took 3.5 s",
        "Run later",
        "Test, Result",
        "cart total, passed",
        "빌드가 끝났습니다.",
        "확인해 주세요",
    ]
    spoken = {
        "5~10 minutes, or 5~10분, for 3*4 in C#": "5 to 10 minutes, or 5에서 10분, for 3 4 in C#",
        "~~Delete it.~~ Edit `src/main.py` now": "Edit main.py now",
        "Press the ` key": "Press the key",
    }
    assert [sentences(text) for text in spoken] == [[each] for each in spoken.values()]
    assert max(map(len, sentences("word " * 500))) <= 300


def test_a_growing_reply_gives_each_sentence_once_it_has_ended_and_never_takes_one_back():
    whole = sentences(REPLY)
    for length in range(len(REPLY)):
        so_far = sentences(REPLY[:length], is_whole=False)
        assert so_far == whole[: len(so_far)], REPLY[:length]
    assert sentences("It **passed. ", is_whole=False) == ["It passed."]
    assert sentences("It took 3.", is_whole=False) == []


def test_only_an_answer_is_narrated():
    assert answer_in('{"tool":"done","args":{"text":"Say \\"hi\\".\\nTh\\u00e9n\\u00') == 'Say "hi".\nThén'
    assert answer_in('{"tool":"send","args":{"text":"Do it. Now. ') is None
    assert answer_in("Plain. ") == "Plain. "
