"""Replies are found in the real CLIs' own hook payloads and transcripts."""

import json
from pathlib import Path

import apsw
import pytest

from tests.support import needs
from zerotui.agents.detection.hook_history import HookHistory
from zerotui.agents.profile_loader import load_profiles
from zerotui.agents.transcripts import find_turns


def entries(name: str) -> list[dict]:
    return [json.loads(line) for line in needs.shared(f"agent-clis/{name}.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("kind", ["claude", "codex", "gemini"])
def test_hooks_give_the_reply_and_the_command_to_approve(kind):
    hooks, profile, states = HookHistory(), load_profiles(Path("no-such-folder"))[0][kind], {}
    for moment, payload in enumerate(entries(f"hooks/{kind}")):
        hooks.add(payload, profile, moment, busy=False)
        states |= (
            {hooks.latest.state: hooks.latest.text} if hooks.latest and hooks.latest.at == moment else {}
        )
        assert not (hooks.latest and hooks.latest.name == "Notification" and kind == "claude")
    assert states["done"].strip() == f"hi {kind}"
    assert states["blocked"] == f"/tmp/demo/probe.py {kind}"


@pytest.mark.parametrize("kind", ["claude", "gemini"])
def test_transcripts_give_the_last_message_of_the_right_turn(kind, tmp_path):
    path = tmp_path / "session.jsonl"
    path.write_bytes(needs.shared(f"agent-clis/usage/{kind}.jsonl").read_bytes() + b'{"half": "writ')

    def turn(prompt: str, since: float = 0):
        return next(iter(find_turns(kind, [str(path), str(tmp_path / "gone")], prompt, since)), None)

    assert turn(f"say  hi\t{kind}").reply == f"hi {kind}"
    assert turn(f"run /tmp/demo/probe.py {kind}").reply.startswith("The result is:")
    assert (turn("slow 20").reply, turn("slow 20").interrupted) == (None, True)
    assert turn("never sent") is turn(f"say hi {kind}", since=2e9) is None


def test_codexs_transcript_gives_replies_and_interruptions(tmp_path):
    """The recorded one has had its prompts taken out, so one goes back in before each turn."""
    lines = []
    for entry in entries("usage/codex"):
        lines.append(entry)
        if entry["payload"].get("type") == "task_started":
            prompt = [{"text": f"turn {sum(e['payload'].get('type') == 'task_started' for e in lines)}."}]
            lines.append({**entry, "payload": {"type": "message", "role": "user", "content": prompt}})
    (path := tmp_path / "rollout.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert find_turns("codex", [str(path)], "turn 1.", 0)[0].reply == "hi codex"
    assert find_turns("codex", [str(path)], "turn 3.", 0)[0].interrupted


def test_opencodes_database_gives_replies(tmp_path):
    database = apsw.Connection(path := str(tmp_path / "opencode.db"))
    for table in ("message", "part"):
        database.execute(f"CREATE TABLE {table} (id, message_id, session_id, time_created, data)")
    for row in entries("usage/opencode"):
        if row["table"] != "session":
            values = (
                row["id"],
                row.get("message_id"),
                row["session_id"],
                row["time_created"],
                json.dumps(row["data"]),
            )
            database.execute(f"INSERT INTO {row['table']} VALUES (?, ?, ?, ?, ?)", values)
    database.close()
    assert find_turns("opencode", [path], "say Hello from the mock.", 0)[0].reply == "Hello from the mock."
    assert find_turns("opencode", [path], "run sleep 6", 0)[0].reply == "The result is: (no output)"
