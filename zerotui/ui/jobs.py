"""This module runs the jobs that keys and clicks start, and shows the dialogs that they ask with."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from zerotui.errors import ZerotuiError
from zerotui.protocol.wire import EventMessage
from zerotui.ui.events import Joined, read_event
from zerotui.ui.main_screen import MainScreen
from zerotui.ui.widgets.dialogs import Choice, Dialog, Picker

T = TypeVar("T")
Job = Callable[[], Awaitable[object]]


class JobRunner:
    """The job runner makes input wait for a job, so that what is typed ahead lands where the job leads."""

    def __init__(self, main: MainScreen) -> None:
        self._main = main
        self._running = 0
        self._dialogs: list[Dialog[Any]] = []  # each on top of the last
        self._missed: dict[Dialog[Any], list[EventMessage]] = {}  # by those that are still opening
        self._progress = asyncio.Event()

    def run(self, job: Job, *, holds_input: bool = True) -> None:
        async def guarded() -> None:
            try:
                with self.showing_errors():
                    await job()
            finally:
                self._running -= holds_input
                self._progress.set()

        self._running += holds_input
        self._main.app.run_worker(guarded)  # type: ignore[arg-type]

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        try:
            yield
        except ZerotuiError as error:
            self._main.complain(str(error))

    async def ready_for_input(self) -> None:
        """Wait until no job is under way, or each that is has asked a question."""
        while self._running > sum(not dialog.answer.done() for dialog in self._dialogs):
            self._progress.clear()
            await self._progress.wait()

    # Questions

    @property
    def shown_dialogs(self) -> list[Dialog[Any]]:
        return [dialog for dialog in (*self._dialogs, *self._missed) if dialog.is_mounted]

    async def ask(self, dialog: Dialog[T]) -> T | None:
        self._missed[dialog] = []
        try:
            await self._main.app.push_screen(dialog)
            await self._main.after_refresh()
        finally:
            missed = self._missed.pop(dialog)
        self._dialogs.append(dialog)
        self._progress.set()
        try:
            for message in missed:
                _tell(dialog, message)
            return await dialog.answer
        finally:
            self._dialogs.remove(dialog)

    async def ask_until_done(
        self, form: Callable[..., Dialog[T]], value: T, act: Callable[[T], Awaitable[object]], hint: str = ""
    ) -> bool:
        """Ask again, with what was typed and what is wrong with it, until it works or the person gives up."""
        problem = ""
        while (typed := await self.ask(form(value, hint, problem=problem))) is not None:
            try:
                await act(typed)
            except ZerotuiError as error:
                value, problem = typed, str(error)
            else:
                return True
        return False

    async def pick(self, title: str, choices: list[Choice[Job]], start: int = 0) -> None:
        if job := await self.ask(Picker(title, choices, start=start)):
            await job()

    def dismiss_dialogs(self) -> None:
        for dialog in reversed(self._dialogs):
            dialog.finish(None)

    def tell_dialogs(self, message: EventMessage) -> bool:
        """Return whether one that is open shows what the event is about."""
        for missed in self._missed.values():
            missed.append(message)
        return any([_tell(dialog, message) for dialog in self._dialogs])  # noqa: C419 (each must hear of it)


def _tell(dialog: Dialog[Any], message: EventMessage) -> bool:
    is_for_all = message["event"] in ("joined", "host-changed")
    if not is_for_all and dialog.host != message.get("host"):
        return False
    event = read_event(message, (*dialog.follows, Joined))
    return event is not None and dialog.hear(event)
