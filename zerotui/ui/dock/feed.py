"""This module draws the dock's scrolling lists: chat bubbles, calls and log lines."""

import time
from collections import deque

from textual import events, on
from textual.content import Content
from textual.geometry import Size
from textual.strip import Strip

from zerotui.mux.schema import CallFinished, ChatMessage, Logged
from zerotui.text.strings import abridge, one_line, without_controls
from zerotui.ui.widgets.scrolling_list import ScrollingList

FeedEvent = ChatMessage | CallFinished | Logged

KEPT = 500
_MAX_BUBBLE_LINES = 200
_MAX_CHAT_WIDTH = 110
_MAX_NOTE = 1200
_LEVELS = {"warning": "$warning", "error": "$error", "critical": "$error"}


def _clock(event: FeedEvent) -> Content:
    return Content.styled(time.strftime("%H:%M:%S ", time.localtime(event.time)), "$muted")


def _wrapped(text: Content, width: int) -> list[Content]:
    lines = text.split(allow_blank=True)
    return [piece for line in lines for piece in line.wrap(max(width, 4)) or [Content("")]]


def _bubble(event: ChatMessage, width: int) -> list[Content]:
    """Draw a chat message. The person's stand on the right, and everyone else's on the left."""
    own = bool(event.recipients)
    color = "$primary" if own else "$success"
    who = one_line(f"you → {', '.join(event.recipients)}" if own else event.sender)
    heading = Content.assemble((who, f"bold {color}"), " ", _clock(event)[:5])
    heading = heading.truncate(max(width - 4, 4), ellipsis=True)
    body = _wrapped(Content(without_controls(event.text).expandtabs(4)), width * 4 // 5 - 3)
    if len(body) > _MAX_BUBBLE_LINES:
        body[_MAX_BUBBLE_LINES:] = [Content.styled(f"… {len(body) - _MAX_BUBBLE_LINES} more lines", "$muted")]
    inner = max(line.cell_length for line in (heading, *body))
    indent = " " * (width - inner - 3 if own else 0)
    rows = (Content.assemble(("▎", color), line.truncate(inner, pad=True), "  ") for line in (heading, *body))
    return [Content.assemble(indent, row.stylize_before("on $background")) for row in rows]


def _lines(event: FeedEvent, width: int) -> list[Content]:
    if isinstance(event, ChatMessage) and not event.sender:
        note = without_controls(event.text).expandtabs(4)
        return _wrapped(Content.styled(abridge(note, _MAX_NOTE), "$muted"), min(width, _MAX_CHAT_WIDTH))
    if isinstance(event, ChatMessage):
        return _bubble(event, min(width, _MAX_CHAT_WIDTH))
    if isinstance(event, CallFinished):
        outcome = ("✓ ", "$success") if event.status == 0 else (f"✗ {event.status} ", "$error")
        call = (f"{event.caller} ", "$primary"), event.command, (f"  {event.result}", "$muted")
        return _wrapped(Content.assemble(_clock(event), outcome, *call), width)
    message = Content.styled(one_line(event.message), _LEVELS.get(event.level, "$foreground"))
    return _wrapped(_clock(event) + message, width)


class Feed(ScrollingList, can_focus=True):
    """A feed lists events. It lays them out only while it can be seen, so a folded dock costs nothing."""

    def __init__(self, name: str, when_empty: str) -> None:
        super().__init__(id=name)
        self._when_empty = when_empty
        self._events: deque[FeedEvent] = deque(maxlen=KEPT)
        self._laid_out: dict[int, list[Content]] = {}
        self._width = 0
        self._is_catching_up = False
        self._shown: list[Content] = []

    def reset(self) -> None:
        self._events.clear()
        self._laid_out.clear()

    def add(self, event: FeedEvent) -> None:
        if len(self._events) == KEPT:
            self._laid_out.pop(id(self._events[0]), None)
        self._events.append(event)

    def say_when_empty(self, text: str) -> None:
        if text != self._when_empty:
            self._when_empty = text
            self.lay_out()

    @on(events.Resize)
    def lay_out(self) -> None:
        width = self.size.width - 1  # the scroll bar's column
        if width <= 0:
            return
        if width != self._width:
            self._width, self._laid_out = width, {}
        following = self._is_catching_up or self.scroll_y >= len(self._shown) - self.size.height - 4
        for event in self._events:
            if id(event) not in self._laid_out:
                self._laid_out[id(event)] = _lines(event, width)
        self._shown = [line for event in self._events for line in self._laid_out[id(event)]]
        self._shown = self._shown or _wrapped(Content.styled(self._when_empty, "$muted"), width)
        self.virtual_size = Size(width, len(self._shown))
        if following and self._events:
            self._is_catching_up = True  # the scroll waits for a refresh, and more may come before that
            self.call_after_refresh(self._catch_up)
        self.refresh()

    def _catch_up(self) -> None:
        self._is_catching_up = False
        self.scroll_end(animate=False, x_axis=False, immediate=True, force=True)

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        line = self._shown[y] if y < len(self._shown) else Content("")
        return self.draw_line(line, self.size.width, self.visual_style)
