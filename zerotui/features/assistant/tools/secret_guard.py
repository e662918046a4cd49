"""These checks keep secrets from the model unless a person allows it.

They also keep the secrets' placeholders out of its work.
"""

import re

from zerotui.errors import RefusedError
from zerotui.features.assistant.consent import Act, RiskLevel
from zerotui.features.assistant.tools.context import ToolContext
from zerotui.text.redaction import MARK, redact
from zerotui.text.strings import printable

HIDDEN = f"Secrets are shown as {MARK}."
_placeholders = re.compile(r"""\[redacted\]|\[left out\]|(?<=[="'])\[key\]""").findall


def hide(context: ToolContext, text: str, known: list[str] | None = None) -> str:
    """Return a pane's or a command's text as the model may see it."""
    return redact(context.request.redact(text), known or ())


async def allow_reading(context: ToolContext, path: str, version: str, otherwise: str = "") -> None:
    """Get a person's yes for one version of a file. No flag gives it, since what is sent stays sent."""
    allowed = context.conversation.grants.secret_files
    if (path, version) in allowed:
        return
    readers = context.request.choice.label if context.request.choice else "the model"
    if context.request.caller.agent:
        readers += " and the agent that asked"
    warning = f"It holds secrets, which would go to {readers}. {otherwise}".strip()
    await context.consent.require(Act(f"read {printable(path)}", RiskLevel.RISKY, warning))
    allowed.add((path, version))


def refuse_placeholders(context: ToolContext, new: str, old: str = "") -> None:
    """Refuse a placeholder that the model was shown, which it may copy as if it were the real text."""
    for each in set(_placeholders(new)):
        is_added = _placeholders(new).count(each) > _placeholders(old).count(each)
        if is_added and each not in context.request.text and context.conversation.seen.was_shown(each):
            raise RefusedError(
                f"{each} stands for text that you were not shown, so nothing was done. "
                "Read the file again, leave that part alone with edit_file, or ask the user for the value. "
                "If they want this very text, they can say so."
            )
