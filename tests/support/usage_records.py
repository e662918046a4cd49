"""These functions put ../shared's usage records where each CLI would."""

import json
from contextlib import closing
from pathlib import Path

import apsw

from tests.support import needs

PLACES = {
    "claude": ".claude/projects/-tmp-demo/session.jsonl",
    "codex": ".codex/sessions/2026/12/25/rollout-session.jsonl",
    "gemini": ".gemini/tmp/demo/chats/session-one.jsonl",
    "opencode": ".local/share/opencode/opencode.db",
}


def recorded(kind: str) -> bytes:
    return (needs.shared("agent-clis/usage") / f"{kind}.jsonl").read_bytes()


def put(path: Path, content: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(content)
    return path


def put_rows(path: Path, rows: list[dict]) -> None:
    with closing(apsw.Connection(str(put(path, b"")))) as database:
        database.pragma("journal_mode", "wal")
        for row in map(dict, rows):
            table = row.pop("table")
            database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(row)}, PRIMARY KEY (id))")
            values = [json.dumps(each) if isinstance(each, dict) else each for each in row.values()]
            database.execute(f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", values)


def install(root: Path, kind: str, place: str = "") -> Path:
    path = root / (place or PLACES[kind])
    if kind == "opencode":
        put_rows(path, list(map(json.loads, recorded(kind).splitlines())))
        return path
    return put(path, recorded(kind))


def claude_reply(
    name: object, when: str, model: str = "claude-opus-5-6", cwd: str = "", **usage: object
) -> bytes:
    message = {"id": f"msg_{name}", "model": model, "usage": usage}
    return (
        json.dumps({"type": "assistant", "timestamp": when, "cwd": cwd, "message": message}).encode() + b"\n"
    )


def fill_context(root: Path, session: str, tokens: int) -> Path:
    """Add a reply of so many tokens to a fake agent's transcript."""
    reply = claude_reply(tokens, "2020-06-01T12:00Z", cache_read_input_tokens=tokens - 1, output_tokens=1)
    return put(root / ".claude/projects/project" / f"{session}.jsonl", reply)
