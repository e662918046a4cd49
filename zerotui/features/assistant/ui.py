"""This module holds the dock's AI mode, and the key that opens the coder."""

from contextlib import suppress

from textual.content import Content

from zerotui.errors import ZerotuiError
from zerotui.features.assistant import schema
from zerotui.features.assistant.schema import AssistantPhase
from zerotui.text.strings import one_line, shorten_start
from zerotui.ui.context import UiContext
from zerotui.ui.dock.extensions import DockMode

_LOOKS = {"thinking": ("◌", "$warning"), "generating": ("◐", "$primary"), "acting": ("▶", "$success")}


async def open_coder(ui: UiContext) -> None:
    await ui.run_action("new-tab", "assistant")


class AiDockMode(DockMode):
    """AI mode sends messages to the assistant. Its row says what that is doing, or how to get it a model."""

    invitation = 'Ask about your panes. "@all …" and "tell codex to …" need no model.'
    recipient = "…"

    def __init__(self, ui: UiContext) -> None:
        super().__init__()
        self.display = False
        self._ui = ui
        self._problem = self._detail = ""
        self._phase = "idle"
        self._is_shown = self._is_listening = self._was_used = False

    async def open(self) -> None:
        await self._ui.open_dock("bot", "AI")

    def follow(self, *, is_shown: bool) -> None:
        self._is_shown = is_shown
        self._fit()
        # Speech goes to AI mode while the dock shows it. A new server has to be told again.
        is_listening = is_shown and self._ui.server.is_attached
        if is_listening != self._is_listening:
            self._is_listening = is_listening
            self._ui.server.send("ai-mode", shown=is_listening)

    def prepare(self) -> None:
        self._ui.jobs.run(self._look_up_model, holds_input=False)

    async def _look_up_model(self) -> None:
        with suppress(ZerotuiError):  # a request would say the same
            status = await self._ui.call(schema.AI_MODE_STATUS)
            self._problem = one_line(status["problem"] or "")
            self.recipient = one_line(status["model"] or "") or ("no model" if self._problem else "…")
            self._draw(layout=True)
            self._ui.update_chrome()

    async def send(self, text: str) -> None:
        try:
            if text.strip().lower() == "/new":
                await self._ui.call(schema.AI_MODE_RESET)
            else:
                await self._ui.call(schema.AI_MODE_SAY, text=text)
        finally:
            self.prepare()

    async def cancel(self) -> None:
        if not (await self._ui.call(schema.AI_MODE_CANCEL))["cancelled"]:  # a slow UI can miss an event
            self.take(AssistantPhase("idle", ""))

    def take(self, event: AssistantPhase, host: str | None = None) -> None:
        if (event.phase, event.detail) != (self._phase, self._detail):
            self._phase, self._detail = event.phase, event.detail
            self.is_busy = self._phase in _LOOKS
            self._was_used |= self.is_busy
            self._draw(layout=bool(self._problem))

    def _fit(self) -> None:
        """Take no row while there is nothing to say."""
        self.display = self._is_shown and (self.is_busy or bool(self._problem))

    def on_resize(self) -> None:
        self._draw(layout=False)

    def _draw(self, *, layout: bool) -> None:
        self._fit()
        if not self.is_busy:
            # Whoever gets on without a model needs the rows more than the advice.
            problem = self._problem.partition(". ")[0] if self._was_used else self._problem
            self.update(Content.styled(problem, "$muted" if self._was_used else "$warning"), layout=layout)
            return
        glyph, color = _LOOKS[self._phase]
        head, tail = f"{glyph} {self._phase.capitalize()}  ", " esc cancels"
        room = max(self.size.width - len(head) - len(tail), 1)
        detail = one_line(self._detail)
        if self._phase == "generating":  # its newest words matter
            detail = shorten_start(detail, room)
        middle = Content(detail).truncate(room, ellipsis=True, pad=True)
        self.update(Content.assemble((head, f"bold {color}"), middle, (tail, "$muted")), layout=layout)
