"""This module finds a turn in its agent's transcripts, which other agents write too."""

from contextlib import suppress
from dataclasses import replace

import trio

from zerotui.agents import transcripts
from zerotui.agents.detection.agent import Agent
from zerotui.agents.record_format import ENTRY_ERRORS, format_of
from zerotui.agents.transcripts import TranscriptTurn
from zerotui.agents.turns.record import Turn
from zerotui.mux.pane import Pane
from zerotui.text.strings import letters

_TAIL = 40


async def candidates(turn: Turn, agent: Agent) -> list[TranscriptTurn]:
    """Return each session's turn that has this turn's prompt, or any prompt if that is not known."""
    if (rule := agent.profile.transcript) is None:
        return []
    known = agent.hooks.transcript or turn.transcript
    prompt = turn.sent if turn.is_exact or turn.continuation else ""

    def read() -> list[TranscriptTurn]:
        files = [known] if known else transcripts.files_of(agent.pid, rule, turn.sent_at)
        return transcripts.find_turns(rule.format, files, prompt, turn.sent_at)

    return await trio.to_thread.run_sync(read)


def own_among(found: list[TranscriptTurn], turn: Turn, agent: Agent, pane: Pane) -> TranscriptTurn | None:
    """Pick this agent's turn. Where several may be meant, its own has the words that its screen shows."""
    if len(found) == 1 and (turn.is_exact or agent.hooks.transcript):
        return found[0]
    own_sessions = agent.recorded_in, agent.hooks.session, turn.session
    if known := [each for each in found if each.session in own_sessions]:
        return known[0] if len(known) == 1 else None
    screen = letters("".join(pane.emulator.screen_lines()))

    def is_shown(text: str | None) -> bool:
        return bool(tail := letters(text or "")[-_TAIL:]) and tail in screen

    shown = [each for each in found if is_shown(each.reply or (None if turn.is_exact else each.prompt))]
    if len(shown) > 1 and len({(each.prompt, each.reply) for each in shown}) == 1:
        return replace(shown[0], session="", path="")
    return shown[0] if len(shown) == 1 else _by_conversation(found, agent, pane)


def _by_conversation(found: list[TranscriptTurn], agent: Agent, pane: Pane) -> TranscriptTurn | None:
    """Pick the turn in the session that the pane would resume."""
    conversation, rule = pane.record.conversation, agent.profile.transcript
    if not (conversation and conversation.session and rule):
        return None
    for each in found:
        with suppress(OSError, *ENTRY_ERRORS):
            if format_of(rule.format).session_id(each.session) == conversation.session:
                return each
    return None
