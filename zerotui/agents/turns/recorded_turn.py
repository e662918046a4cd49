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
from zerotui.text.strings import is_end_in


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
    screen = "".join(pane.emulator.screen_lines())
    shown = [
        each for each in found if is_end_in(each.reply or ("" if turn.is_exact else each.prompt), screen)
    ]
    if len(shown) > 1 and len({(each.prompt, each.reply) for each in shown}) == 1:
        return replace(shown[0], session="", path="")
    if len(shown) == 1:
        return shown[0]
    return next((each for each in found if is_of_conversation(each.session, agent, pane)), None)


def is_of_conversation(session: str, agent: Agent, pane: Pane) -> bool:
    """Return whether a session of the transcripts is the one that the pane would resume."""
    conversation, rule = pane.record.conversation, agent.profile.transcript
    with suppress(OSError, *ENTRY_ERRORS):
        if session and conversation and conversation.session and rule:
            return format_of(rule.format).session_id(session) == conversation.session
    return False
