"""Keeping secrets from the model unless a person allows it, and their placeholders out of its work."""

import re

from zerotui.assistant.consent import Act, Level
from zerotui.assistant.tools.bench import Bench
from zerotui.core.errors import RefusedError
from zerotui.core.redaction import MARK, redact
from zerotui.core.text import printable

HIDDEN = f"Secrets are shown as {MARK}."
_placeholders = re.compile(r"""\[redacted\]|\[left out\]|(?<=[="'])\[key\]""").findall


def hide(bench: Bench, text: str, known: list[str] | None = None) -> str:
    """A pane's or a command's text, as the model may see it."""
    return redact(bench.request.redact(text), known or ())


async def allow_reading(bench: Bench, path: str, version: str, otherwise: str = "") -> None:
    """Get a person's yes for one version of a file. No flag gives it, since what is sent stays sent."""
    allowed = bench.conversation.leave.secret_files
    if (path, version) in allowed:
        return
    readers = [bench.request.choice.label if bench.request.choice else "the model"]
    readers += ["the agent that asked"] * bool(bench.request.caller.agent)
    warning = f"It holds secrets, which would go to {' and '.join(readers)}. {otherwise}".strip()
    await bench.consent.require(Act(f"read {printable(path)}", Level.RISKY, warning))
    allowed.add((path, version))


def refuse_placeholders(bench: Bench, new: str, old: str = "") -> None:
    """A model that was shown a placeholder may copy it, as if it were the text that it stands for."""
    for each in set(_placeholders(new)):
        is_added = _placeholders(new).count(each) > _placeholders(old).count(each)
        if is_added and each not in bench.request.text and bench.conversation.sight.was_shown(each):
            raise RefusedError(
                f"{each} stands for text that you were not shown, so nothing was done. "
                "Read the file again, leave that part alone with edit_file, or ask the user for the value. "
                "If they want this very text, they can say so."
            )
