"""How panes are labelled in the tab bar, the sidebar and the palette."""

from textual.content import Content

from zerotui.core.wire import PaneState


def mark(pane: PaneState) -> Content:
    """State is a glyph as well as a colour."""
    if not pane["alive"]:
        return Content.styled("✓", "$success") if pane["exit_code"] == 0 else Content.styled("✗", "$error")
    return Content.styled("!", "bold $warning") if pane["bell"] else Content("")


def with_mark(text: Content, pane: PaneState) -> Content:
    return Content.assemble(text, " ", glyph) if (glyph := mark(pane)) else text
