"""This module spots what Whisper, which learned from subtitles, writes for noise, music or silence."""

import re
from collections.abc import Sequence

from zerotui.text.strings import letters

_SURE = 0.1  # below this chance of no speech, a stock phrase was really said
_CAPTIONS = re.compile(r"\[[^]]*]|\([^)]*\)|\*[^*]*\*|[♪♫][^♪♫]*[♪♫]")
_CREDITS = re.compile(
    r"(thanks?(you)?((so|very)much)?(all)?for(watching|listening)(thisvideo)?(and)?"
    r"|(please|dontforgetto)?(likeand)?subscribe(to(my|our|the)channel)?(and)?"
    r"|(ill|well)?seeyou(all|guys)?(inthe)?next(time|video|one)|bye)+"
    r"|.*amaraorg.*"
    r"|(끝까지|오늘도)?(영상을?)?(시청해|봐)주셔서(감사|고맙)(합|습)니다|구독과?좋아요.*|좋아요와?구독.*"
    r"|다음(영상|시간)에서?(만나요|뵙겠습니다)|(mbc|kbs|sbs|ytn)뉴스.*|자막(제공|제작).*|ご視聴.*ありがとう.*"
)
_is_signed = re.compile(
    r"\s*(Subtitles|Caption(s|ing)|Transcri(bed|ption)|Translated)( provided)? by( [A-Z]\S*){1,4}\s*"
).fullmatch
_STOCK = re.compile(
    r"you|the|so|oh|u[hm]+|h?m+|bye|(thanks|thankyou(verymuch)?)+|감사합니다|고맙습니다|[아어음]+"
)
_LOOP = re.compile(r"(.{2,40}?)\1{7,}|(.{12,80}?)\2{3,}")


def is_hallucination(text: str, no_speech: float | None = None, hot_words: Sequence[str] = ()) -> bool:
    """Tell whether a text was made up. ``no_speech`` is any guess of the model's that nobody spoke."""
    said = letters(_CAPTIONS.sub("", text[:2000])).casefold()
    if not said or _STOCK.fullmatch(said):
        return not said or no_speech is None or no_speech >= _SURE
    is_echo = len(hot_words) > 1 and said == letters("".join(hot_words)).casefold()
    loop = _LOOP.search(said)
    return is_echo or bool(
        _is_signed(text) or _CREDITS.fullmatch(said) or (loop and 2 * len(loop[0]) > len(said))
    )
