"""This module parses spoken commands. Only a whole utterance is one, so "stop the server" is dictation."""

import re
from typing import Literal, NamedTuple

SpokenCommandKind = Literal["stop", "summarise", "switch", "talk"]

_POLITE = r"(?:(?:ok|okay|hey|now|please|can you|could you) )*(?:{})(?: for me| please| now)*"
_KINDLY = r" ?(?:줘요?|주세요|봐|요)?"
_SCREEN = r"(?:terminal|screen|pane|pain|tab)"
_SUMMARISE = r"(?:summari[sz]e[sd]?|sum up|(?:give me )?a? ?summary of)"
_NAME = rf"(?:the )?(?:{_SCREEN} )?(?P<name>.+?)(?: {_SCREEN})?"
_WORK = r" ?(?:작업|내용|출력|결과|상태)?[을를]? ?(?:좀 )?요약(?: 좀)? ?해?" + _KINDLY
_FORMS: tuple[tuple[SpokenCommandKind, str], ...] = (
    ("stop", r"(?:stop ?)+(?:it|talking|speaking|reading)?|(?:be )?quiet|shut up"),
    ("stop", rf"(?:이제 )?(?:(?:그만|멈춰|중지|정지|스톱|스탑|조용히) ?)+(?:해|하세요|말해)?{_KINDLY}"),
    (
        "summarise",
        rf"{_SUMMARISE} (?:what(?:s| is)? )?(?:[io]n )?(?:the |this |that |my )?(?:current |active )?"
        rf"{_SCREEN}(?: output| is doing| is showing| shows| says)?",
    ),
    ("summarise", rf"{_SUMMARISE} (?:the )?(?P<name>.+?) {_SCREEN}"),
    ("summarise", rf"(?:(?:지금|현재|이) ?)?(?:터미널|화면){_WORK}"),
    ("summarise", rf"(?P<name>.+?)의? ?(?:터미널|화면){_WORK}"),
    ("switch", rf"switch(?:ed)? (?:over |back )?(?:to|two) {_NAME}"),
    ("switch", rf"(?P<name>.+?) ?(?:탭|창|터미널)?으?로 ?(?:전환|이동|바꿔|가자?) ?해?{_KINDLY}"),
    ("talk", rf"(?:talk|speak) to {_NAME}"),
    ("talk", r"(?P<name>.+?) ?(?:에게|한테|이?랑) ?(?:말|얘기|이야기) ?할(?:게|래)요?"),
)
_LONGEST = 100


class SpokenCommand(NamedTuple):
    """A spoken command has a kind, and may name a pane."""

    kind: SpokenCommandKind
    name: str  # of a pane, as it was heard


def parse(text: str) -> SpokenCommand | None:
    words = " ".join(re.findall(r"[^\W_]+", re.sub("['’]", "", text.casefold())))
    if len(words) > _LONGEST:
        return None
    for kind, form in _FORMS:
        if found := re.fullmatch(_POLITE.format(form), words):
            return SpokenCommand(kind, found.groupdict().get("name", ""))
    return None
