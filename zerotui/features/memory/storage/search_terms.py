"""This finds the terms of a text: its words, each in a form that all its inflections share.

The index holds these, so a change here needs a migration that builds the index again.
"""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import apsw

_HANGUL, _IDEOGRAPHS = "\uac00-\ud7a3", "\u3040-\u30ff\u3400-\u9fff"
_LONGEST = 40
_runs = re.compile(rf"[{_HANGUL}]+|[{_IDEOGRAPHS}]+|[^\W_{_HANGUL}{_IDEOGRAPHS}]+").findall
_humps = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})").split
_contractions = re.compile(r"(?i)n?['’](?:t|s|ll|re|ve|d|m)\b")

_STOP = frozenset(
    """
    a about again all also always am an and any are as at be because been before after being both but by
    ca can could did do does each for from had has have he hello her here hi him his how i if in into
    is it its just let may me might more most much must my never no not now of off ok okay on once one
    only or other our out over please she should so some such sure tell than thank thanks that the their
    them then there these they this those to too up us very was we were what when where which while who
    why will with wo would yes you your continue
    을 를 은 는 이 가 에 의 와 과 로 으로 도 만 에서 에게 한테 그 저 좀 것 수 때 및 또 왜 뭐
    그리고 하지만 어떻게 무엇 항상 해줘 해 줘 주세요 해주세요 한다 합니다 하는 하면 해야 하고 있다 있는
    이다 입니다 알려줘
    전에 후에 먼저 반드시 꼭 하기 이거 그거 저거 된다 않는다 말고
    """.split()  # noqa: SIM905
)
_IRREGULAR = dict(
    pair.split(":")
    for pair in """
    began:begin begun:begin bound:bind broke:break broken:break built:build rebuilt:rebuild caught:catch
    children:child chose:choose chosen:choose drew:draw drawn:draw forgot:forget forgotten:forget
    found:find froze:freeze frozen:freeze gave:give given:give got:get held:hold hid:hide hidden:hide
    hung:hang indices:index kept:keep knew:know known:know lost:lose made:make overridden:override
    overwrote:overwrite overwritten:overwrite ran:run sent:send shown:show slept:sleep taken:take
    threw:throw thrown:throw took:take wrote:write written:write failure:fail failures:fail
    """.split()  # noqa: SIM905
)

_COMMONPLACE = """
    add back bad best better big bit call case change check code come create day different done end even
    every example explain few file find first fix function get give go good great happen help idea instead
    issue keep know large last later less like line list little long look lot main make many mean move name
    need new next nice old open part people place point problem project put question quick read real really
    right run same say see seem set short show simple small something sort start still stop take thing think
    time today try turn two understand update use want way well work write wrong year
    추가 수정 사용 코드 파일 확인 실행 설명 문제 방법 시간 오늘 지금 다시 정리 작업 내용 부분 경우
    이번 다음 필요
"""

# Korean. A noun may end as a particle does (결과, 고양이), so these come off for as long as any is left:
# that makes one term of 고양이 and 고양이를. Those that end many short nouns must leave two syllables.
_particle = re.compile(
    r"(?:(?<=.)(?:에서|에게|한테|으로|부터|까지|처럼|보다|마다|입니다|이다|[을를은는이가에])"
    r"|(?<=..)(?:에요|예요|였다|라고|라는|[의와과로도만들랑나며다요]))$"
)
_verb_ending = re.compile(r"(?<=..)(?:[하했합해할한함되됐된됩될돼됨]|시[키켜킨킬켰]).*")

_stemming = threading.Lock()


@cache
def _porter() -> Any:
    return apsw.Connection(":memory:").fts5_tokenizer("porter", ["unicode61", "remove_diacritics", "2"])


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    if "\uac00" <= word[0] <= "\ud7a3":
        word = _verb_ending.sub("", word)
        while (shorter := _particle.sub("", word, count=1)) != word:
            word = shorter
        return word
    with _stemming:
        found = _porter()(_IRREGULAR.get(word, word).encode(), apsw.FTS5_TOKENIZE_DOCUMENT, None)
    # Porter gives deploi for deploy, and deploy for deployment.
    return re.sub("y$", "i", "".join(token[2] for token in found) or word)


def words_of(text: str) -> Iterator[str]:
    """Yield the words in order, and in lower case.

    Chinese and Japanese have no spaces, so each pair of characters is one word.
    """
    for run in _runs(_contractions.sub("", unicodedata.normalize("NFKC", text))):
        if "\u3040" <= run[0] <= "\u9fff":
            yield from (run[start : start + 2] for start in range(max(len(run) - 1, 1)))
        elif len(run) <= _LONGEST:
            yield run.casefold()
            if not run.islower() and len(humps := _humps(run)) > 1:
                yield from map(str.casefold, humps)


def terms_of(text: str) -> dict[str, str]:
    """Return each term, with the first word that had it."""
    found: dict[str, str] = {}
    for word in words_of(text):
        if word not in _STOP:
            found.setdefault(stem(word), word)
    return found


def parts_of(term: str) -> list[str]:
    """Return a Korean term's starts and ends. Korean joins nouns, so 빌드 and 서버 must find 빌드서버."""
    if not "\uac00" <= term[0] <= "\ud7a3":
        return []
    return [part for length in range(2, min(len(term), 7)) for part in (term[:length], term[-length:])]


@cache
def commonplace() -> frozenset[str]:
    """Return the terms that most requests have, and that say little of their subject."""
    return frozenset(terms_of(_COMMONPLACE))
