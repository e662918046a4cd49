"""The dock's row that says what AI mode is doing, or how to get it a model."""

from textual.content import Content
from textual.widgets import Static

from zerotui.core.text import one_line, shorten_start
from zerotui.core.wire import Message

_LOOKS = {"thinking": ("◌", "$warning"), "generating": ("◐", "$primary"), "acting": ("▶", "$success")}


class AssistantLine(Static):
    def __init__(self) -> None:
        super().__init__()
        self.display = False
        self.model = self.problem = self._detail = ""
        self._phase = "idle"
        self._is_wanted = self._was_used = False

    @property
    def is_busy(self) -> bool:
        return self._phase in _LOOKS

    def show_phase(self, phase: str, detail: str = "") -> None:
        if (phase, detail) != (self._phase, self._detail):
            self._phase, self._detail = phase, detail
            self._was_used |= self.is_busy
            self._draw(layout=bool(self.problem))

    def show_model(self, status: Message) -> None:
        self.model, self.problem = one_line(status["model"] or ""), one_line(status["problem"] or "")
        self._draw(layout=True)

    def want(self, is_wanted: bool) -> None:
        """Even so, it takes no row while it has nothing to say."""
        self._is_wanted = is_wanted
        self.display = is_wanted and (self.is_busy or bool(self.problem))

    def on_resize(self) -> None:
        self._draw(layout=False)

    def _draw(self, *, layout: bool) -> None:
        self.want(self._is_wanted)
        if not self.is_busy:
            # Whoever gets on without a model needs the rows more than the advice.
            problem = self.problem.partition(". ")[0] if self._was_used else self.problem
            self.update(Content.styled(problem, "$muted" if self._was_used else "$warning"), layout=layout)
            return
        glyph, color = _LOOKS[self._phase]
        head, tail = f"{glyph} {self._phase.capitalize()}  ", " esc cancels"
        room, detail = max(self.size.width - len(head) - len(tail), 1), one_line(self._detail)
        if self._phase == "generating":  # its newest words matter
            detail = shorten_start(detail, room)
        middle = Content(detail).truncate(room, ellipsis=True, pad=True)
        self.update(Content.assemble((head, f"bold {color}"), middle, (tail, "$muted")), layout=layout)
