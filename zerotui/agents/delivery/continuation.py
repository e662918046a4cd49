"""This module words the message that carries on a turn after a limit."""

import textwrap

from zerotui.agents.detection.agent import Agent
from zerotui.agents.turns.record import Turn
from zerotui.text.strings import abridge

_LONGEST_REPEATED = 2000
_NOTE = (
    "[Your provider's limit stopped your work, and has now ended. Go on from where you were. Check what is "
    "already done, and do none of it again. If nothing is left, give your final answer.]"
)


def continuation_of(turn: Turn, agent: Agent) -> str:
    """Return the prompt itself if the agent is known to have done nothing for it, and otherwise a note.

    The note quotes the prompt, since a CLI may have dropped that from its conversation.
    """
    # Each refused copy would stay in the conversation, and a long limit refuses many.
    is_known = agent.profile.limit.keeps_prompt and turn.refusals > 1 and turn.pid == agent.pid
    shown = abridge(turn.prompt, _LONGEST_REPEATED) if is_known else turn.prompt
    if turn.is_exact and not turn.has_acted and shown == turn.prompt:
        return turn.prompt
    return f"{_NOTE}\nYou were working on this:\n{quote(shown)}" if shown else _NOTE


def quote(text: str) -> str:
    return textwrap.indent(text, "> ", lambda line: True)
