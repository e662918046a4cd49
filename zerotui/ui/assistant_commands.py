"""What the dock does in AI mode."""

from contextlib import suppress
from typing import TYPE_CHECKING

from zerotui.core.errors import ZerotuiError

if TYPE_CHECKING:
    from zerotui.ui.app import ZerotuiApp


class AssistantCommands:
    def __init__(self, app: "ZerotuiApp") -> None:
        self._app = app
        self._call = app.link.call

    async def open(self) -> None:
        self._app.dock.mode = "AI"
        self.look_up_model()
        await self._app.commands.dock_tab("bot")

    async def open_coder(self) -> None:
        await self._app.commands.new_tab("assistant")

    def look_up_model(self) -> None:
        async def look_up() -> None:
            with suppress(ZerotuiError):  # a request would say the same
                self._app.dock.assistant.show_model(await self._call("assistant status"))
                self._app.dock.update()

        if self._app.dock.mode == "AI":
            self._app.jobs.run(look_up, holds_input=False)

    async def say(self, text: str) -> None:
        dock = self._app.dock
        try:
            if text.strip().lower() == "/new":
                await self._call("assistant reset")
            else:
                await self._call("bot-say", text=text)
        except ZerotuiError:
            if not dock.composer.text:
                dock.composer.set_text(text)
            raise
        finally:
            self.look_up_model()

    async def cancel(self) -> None:
        if not (await self._call("assistant cancel"))["cancelled"]:  # a slow UI can miss an event
            self._app.dock.assistant.show_phase("idle")
