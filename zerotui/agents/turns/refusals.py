"""This module decides whether a limit is what has stopped a turn."""

import os
from contextlib import suppress
from dataclasses import replace

from zerotui.agents.limits.signs import LimitSign, sign_in
from zerotui.agents.turns.follower import Ending, TurnFollower


def refusal_in(follower: TurnFollower, ending: Ending) -> LimitSign | None:
    """Return the sign of a new refusal in a turn's error."""
    turn, agent = follower.turn, follower.agent
    sign = sign_in(ending.text, agent.profile.limit) or agent.limit_sign
    # Claude Code reports its last error again after a menu, though it has asked its model nothing.
    has_asked = (turn.prompt and not turn.is_command) or agent.hooks.first_prompt_since(follower.began)
    if ending.outcome != "error" or sign is None or (follower.monitor.limits.of(agent) and not has_asked):
        return None
    # Only work that goes on by itself is tried again after an overload.
    kinds = tuple(kind for kind in sign.kinds if kind != "throttled" or turn.goes_on)
    return replace(sign, kinds=kinds, response="stops") if kinds else None


def time_of_refusal(follower: TurnFollower) -> float | None:
    """Return when a turn was refused, if that may have been long ago, while there was no server."""
    with suppress(OSError, ValueError):
        if follower.is_recalled and follower.turn.transcript.endswith(".jsonl"):  # a file of its own
            return os.path.getmtime(follower.turn.transcript)
    return None


def is_cut_short(follower: TurnFollower, ending: Ending) -> bool:
    """Return whether a limit that began in this turn has kept it from its reply."""
    limit = follower.monitor.pane.record.limit
    if limit is None or not follower.has_met_limit or ending.outcome == "interrupted":
        return False
    # With only the screen to go by, what looks like a reply may be the end of a dialog about the limit.
    return ending.outcome != "done" or (ending.source == "screen" and not limit.is_due)
