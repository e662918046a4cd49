"""Garbage collection keeps a screen's style and cluster tables bounded."""

from zerotui.terminal.cells import FIRST_CLUSTER_ID
from zerotui.terminal.effects import LimitPassed
from zerotui.terminal.rows import PLAIN, Row
from zerotui.terminal.screen import Screen

MAX_STYLES = 60_000
MAX_CLUSTERS = 30_000
_TOO_VARIED = LimitPassed(
    f"has used over {MAX_STYLES:,} styles or {MAX_CLUSTERS:,} combined characters, "
    "so its oldest history is shown plain"
)


class GarbageCollector:
    """A collector frees the unused ids in one screen's tables when they have grown too large."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._style_budget, self._cluster_budget = MAX_STYLES, MAX_CLUSTERS

    def collect_if_due(self) -> bool:
        styles, clusters = self._screen.styles, self._screen.clusters
        if len(styles) <= self._style_budget and len(clusters) <= self._cluster_budget:
            return False
        self._collect()
        # A screen that alone fills a table must not cause a collection on every read.
        self._style_budget = max(MAX_STYLES, len(styles) * 3 // 2)
        self._cluster_budget = max(MAX_CLUSTERS, len(clusters) * 3 // 2)
        return True

    def _collect(self) -> None:
        """Free the unused ids. If too many are in use, the oldest history loses its styles and marks."""
        screen = self._screen
        history = screen.history.rows()
        live = [*screen.rows, *screen.other_rows, *screen.view().rows]
        live += screen.uncropped.rows if screen.uncropped else []
        styles = {screen.style, *(saved.style for saved in screen.saved)}.union(*(row[1] for row in live))
        cells = set(screen.just_printed).union(*(row[0] for row in live))
        bases = {
            code: text[0] if text < FIRST_CLUSTER_ID else "\ufffd"
            for code, text in screen.clusters.texts.items()
            if text
        }
        kept: list[Row] = []
        for text, attrs, wrapped in reversed(history):
            if len(styles) > MAX_STYLES // 2:
                attrs = PLAIN * len(attrs)
            if len(cells) > MAX_CLUSTERS // 2:
                text = text.translate(bases)
            styles.update(attrs)
            cells.update(text)
            kept.append((text, attrs, wrapped))
        kept.reverse()
        if kept != history:
            screen.effects.append(_TOO_VARIED)
        screen.history.replace_rows(kept)
        screen.styles.keep_only(styles)
        screen.clusters.keep_only(cells)
