"""What the workspace's tools share during one cycle."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

import trio

from zerotui.assistant.consent import Consent
from zerotui.assistant.office import Office
from zerotui.assistant.requests import Request
from zerotui.assistant.showing import Unseen
from zerotui.assistant.talks.conversation import Conversation
from zerotui.core.callers import Caller
from zerotui.core.errors import ZerotuiError
from zerotui.core.redaction import is_distinctive, secrets_in

_LOOK_SECONDS = 60


async def _no_doubt(command: str) -> str:
    return ""


@dataclass
class Bench:
    office: Office
    conversation: Conversation
    request: Request
    display: Unseen
    consent: Consent
    environment: Mapping[str, str]  # always a person's
    room: int  # characters of a file or page that fit in a result
    doubt: Callable[[str], Awaitable[str]] = _no_doubt  # the decision step's warning about a command
    remark: str = ""  # for the person, on how the step under way has ended
    loop: str | None = None  # memory's id for the cycle

    @property
    def root(self) -> str:
        return self.conversation.root

    @property
    def person(self) -> Caller:
        """In whose name an approved plan is applied."""
        return Caller(self.root, self.environment)

    @property
    def own_secrets(self) -> list[str]:
        """The values of the person's secret variables, and the key in use."""
        key = self.request.choice.key if self.request.choice else ""
        return list(filter(is_distinctive, [key, *secrets_in(self.environment)]))

    def report(self, event: str, text: str, **more: object) -> None:
        self.request.report(self.display, event, text, **more)

    async def look(self, job: str, **arguments: object) -> Any:
        secret = await trio.Path(self.office.mux.paths.keys).resolve()
        with trio.move_on_after(_LOOK_SECONDS):
            request = {"job": job, "root": self.root, "secret": str(secret), "arguments": arguments}
            return await self.office.looker.call(request | {"known": self.own_secrets})
        raise ZerotuiError(f"It took more than {_LOOK_SECONDS} s. Ask for less.")
