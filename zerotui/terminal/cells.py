"""Text becomes cells and back here, by character widths and grapheme clusters (UAX #29)."""

import re
import unicodedata

from wcwidth import iter_graphemes, wcswidth, wcwidth

from zerotui.terminal.rows import WIDE_TAIL

ZWJ = "\u200d"
NEEDS_CONTEXT = "\1"  # precedes a character that must be placed with the previous cell in view
MAX_CLUSTER_LENGTH = 32

# A cell that holds several code points stores an id from plane 16 instead.
FIRST_CLUSTER_ID = "\U00100000"
_CLUSTER_IDS = 0x10000
_MAX_REMEMBERED_WIDTHS = 50_000


class _CellForms(dict[int, str]):
    """This ``str.translate`` table learns each character's cells when it first appears."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        width = wcwidth(character)
        if width < 0 or unicodedata.category(character) in ("Cc", "Zl", "Zp"):
            form = ""
        elif width == 0 or character >= FIRST_CLUSTER_ID or _extends_emoji(code):
            form = NEEDS_CONTEXT + character
        else:
            form = character + WIDE_TAIL * (width - 1)
        if len(self) < _MAX_REMEMBERED_WIDTHS:
            self[code] = form
        return form


def _extends_emoji(code: int) -> bool:
    """Tell regional indicators and skin tones, which have a width alone but join what precedes them."""
    return 0x1F1E6 <= code <= 0x1F1FF or 0x1F3FB <= code <= 0x1F3FF


_CELL_FORMS = _CellForms({0x1B: "\x1b"})  # text may still have its SGR sequences
# Latin, box drawing and braille fill most screens and need no lookup.
_beyond_narrow = re.compile("[^\x1b -~\xa0-\u02ff\u2500-\u25fc\u2800-\u28ff]").search


def to_cells(text: str) -> str:
    return text.translate(_CELL_FORMS) if _beyond_narrow(text) else text


def joins(cluster: str, character: str) -> bool:
    """Tell whether a character belongs in the cell that holds this cluster."""
    if wcwidth(character) == 0:
        return True
    may_join = _extends_emoji(ord(character)) or (cluster.endswith(ZWJ) and not character.isalpha())
    return may_join and len(list(iter_graphemes(cluster + character))) == 1


def cluster_width(cluster: str) -> int:
    return min(max(wcswidth(cluster), 0), 2)


class ClusterTable:
    """A cluster table names each cluster by one code point, so that it fits in a cell."""

    def __init__(self) -> None:
        self.texts: dict[int, str] = {ord(WIDE_TAIL): ""}  # a ``str.translate`` table from cells to text
        self._ids: dict[str, str] = {}
        self._free: list[str] = []
        self.has_joiners = False

    def __len__(self) -> int:
        return len(self._ids)

    def intern(self, cluster: str) -> str:
        """Return the one code point that stands for this cluster in a row."""
        if len(cluster) == 1 and cluster < FIRST_CLUSTER_ID:
            return cluster
        cell = self._ids.get(cluster)
        if cell is None:
            if len(self._ids) >= _CLUSTER_IDS:
                return cluster[0] if cluster < FIRST_CLUSTER_ID else "\ufffd"
            cell = self._free.pop() if self._free else chr(ord(FIRST_CLUSTER_ID) + len(self._ids))
            self._ids[cluster] = cell
            self.has_joiners |= cluster.endswith(ZWJ)
            self.texts[ord(cell)] = cluster
        return cell

    def text(self, cells: str) -> str:
        return cells.replace(WIDE_TAIL, "") if cells.isascii() else cells.translate(self.texts)

    def keep_only(self, used: set[str]) -> None:
        """Free every other id for reuse."""
        for cell in set(self._ids.values()) - used:
            del self._ids[self.texts.pop(ord(cell))]
            self._free.append(cell)
