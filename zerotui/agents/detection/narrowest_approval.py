"""A plain yes picks the option of a dialog that grants the least, wherever that stands."""

import re
from collections.abc import Sequence

_SAYS_YES = re.compile(r"(?i)(yes|allow|approve|accept|confirm|proceed|trust|run once)\b")
_HINT = re.compile(r"(?i) ?\((\w|esc|tab|enter|shift\+tab|default|recommended)\)")
_ONCE = re.compile(r"(?i)\w+,? (\w+ )?(just |only )?(once|this once|this time|this request)( only)?")
_PLAIN = re.compile(
    r"""(?ix) \w+
    | yes,\ (proceed|continue|implement\ this\ plan|grant\ these\ permissions\ for\ this\ turn)
    | yes,\ (and\ )?manually\ (approve|accept)\ edits(\ approves\ plan\ but\ .*)?
    | (yes,\ i\ )?trust\ (this\ )?folder(\ \(.*\))?
    | trust\ (all\ )?and\ continue"""
)
# Words for a yes that lasts, reaches further than the question, or changes how the CLI works.
_GRANTS_MORE = re.compile(
    r"""(?ix) \b( always | again | never | forever | permanent\w* | remember\w* | future | from\ now | save\w*
    | session | conversation | project | workspace | parent | directory | global\w* | all | any\w* | every\w*
    | auto\w* | bypass\w* | skip\w* | yolo | mode | full | edits | clear\w* | ask\w*
    | persist\w* | disable | \w+list )\b"""
)
# Any longer label that is not known might grant more in words that are not listed.
_BRIEF = re.compile(r"\w+,? \w+")


def narrowest_approval(options: Sequence[str]) -> int | None:
    """Return the index of the option that allows only what was asked. In any doubt, return None."""
    once, plain, others = [], [], []
    for index, option in enumerate(options):
        label, _, description = _HINT.sub("", option).partition("  ")
        if not _SAYS_YES.match(label) or _GRANTS_MORE.search(description):
            continue
        if _PLAIN.fullmatch(label):
            plain.append(index)
        elif _GRANTS_MORE.search(label):
            continue
        elif _ONCE.fullmatch(label):
            once.append(index)
        elif _BRIEF.fullmatch(label):
            others.append(index)
    best = once or plain or others
    return best[0] if len(best) == 1 else None
