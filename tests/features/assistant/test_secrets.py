"""These tests show what the model gets of secrets, and what is stored of them."""

import json
from contextlib import closing

import apsw
import pytest

from tests.support import chat, coder
from tests.support.endpoint import calls, says
from tests.support.plans import fill
from tests.support.waiting import until

pytestmark = pytest.mark.long

VALUE = "q7Zr-made-up-9911"
TOKEN = "ghp_" + "q7Zr" * 9
KEY_LINE = "b3BlbnNzaC1rZXktdjEAAAAAq7ZrBG5vbmU"
KEY_FILE = f"-----BEGIN OPENSSH PRIVATE KEY-----\n{KEY_LINE}\n-----END OPENSSH PRIVATE KEY-----\n"
FILES = {".gitignore": ".env\nlocal.ini\n", ".env": f"PAYMENTS={VALUE}\n", ".ssh/id_ed25519": KEY_FILE}
REFUSED = "Failed: The user has not allowed that. Do not try again; tell them."


def holding(home, text="q7Zr"):
    """The names of the files in the state folder that hold a text. Panes' own history is another matter."""
    files = (path for path in home.state.rglob("*") if path.is_file() and "journals" not in path.parts)
    return sorted(path.name for path in files if text.encode() in path.read_bytes())


@pytest.mark.parametrize("flags", [(), ("--yes",)])
def test_a_secret_file_is_not_read_unasked(home, endpoint, flags):
    fill(home.folder, FILES | {".env.example": "PAYMENTS=fill-in\n"})
    (home.folder / "notes.txt").symlink_to(".env")
    (home.folder / "AGENTS.md").symlink_to(".env")
    steps = [calls("read_file", path=path) for path in (".env", ".ssh/id_ed25519", "notes.txt")]
    steps += [
        calls("edit_file", path=".env", old="PAYMENTS=a", new="a guess"),
        calls("run_command", command="cat .env"),
        calls("run_command", command="base64 < .ssh/id_*"),
        calls("grep", text="PAYMENTS", path=".env"),
        calls("grep", text="AAAA"),
        calls("read_file", path=".env.example"),
    ]
    told = coder.results(home, endpoint, *steps, flags=flags)
    assert "q7Zr" not in str(endpoint.requests)
    assert told[:6] == [REFUSED] * 6
    assert "PAYMENTS=fill-in" in told[-1]
    assert holding(home) == []


def test_secrets_elsewhere_are_hidden_from_the_model_and_code_is_not(home, endpoint):
    code = "password = hashed_password\ntoken = next_token2\n"
    home.env["DEPLOY_TOKEN"] = "q7Zr plain words"
    others = {"local.ini": "password = q7Zr1\n", "ci.txt": f"{KEY_FILE}use {TOKEN}\n", "login.py": code}
    fill(home.folder, FILES | others)
    told = coder.results(
        home,
        endpoint,
        calls("read_file", path="login.py"),
        calls("read_file", path="ci.txt", line=2),
        calls("grep", text="use "),
        calls("read_file", path="local.ini"),
        calls("run_command", command="grep -r -e PAYMENTS -e AAAA .; echo $DEPLOY_TOKEN"),
        calls("write_file", path="ci.txt", content="nothing\n"),
        flags=("--yes",),
    )
    assert "q7Zr" not in str(endpoint.requests)
    assert code in told[0]
    assert "ci.txt:4: use [redacted]" in told[2]
    assert "PAYMENTS=[redacted]" in told[4]
    assert (home.folder / "ci.txt").read_text() == others["ci.txt"]


def test_an_approved_secret_reaches_the_model_and_is_never_stored(home, endpoint, attach):
    fill(home.folder, FILES | {".env": f"PAYMENTS={VALUE}\nPIN=tiny\n"})
    attach()
    endpoint.will(calls("read_file", path=".env"), calls("list_files"), says(f"It is {VALUE}"))
    with home.start("assistant", "run", "what is in .env?") as running:
        until(lambda: home.json("inbox") or running.poll() is not None)
        (item,) = home.json("inbox")
        assert "read .env" in item["question"]
        home.run("approve", item["id"])
        assert VALUE.encode() in running.communicate()[0]
    assert VALUE in endpoint.last_said(1)
    assert holding(home) == holding(home, "PIN=tiny") == []


def test_a_typed_key_is_not_stored_and_its_mark_is_not_written(home, endpoint):
    home.env["DEPLOY_TOKEN"] = VALUE
    endpoint.will(says("Noted: q7Zr!pw9"), says("Fine."))
    with coder.Chat(home, session="keys") as talk:
        talk(f"{'a long start, ' * 5}{TOKEN} and {VALUE}. The password is q7Zr!pw9")
        talk(f"/pin use {TOKEN}")
    assert TOKEN in endpoint.last_said()
    home.run("bot", f"deploy with {VALUE} and {TOKEN}")
    home.run("bot-chat", f"found {VALUE}")
    chat.shows(home, "cli", "found")
    assert holding(home) == []

    home.run("server", "restart")
    steps = (
        calls("write_file", path="token.txt", content="[redacted]\n"),
        calls("run_command", command="echo [redacted] >> token.txt"),
    )
    told = coder.results(home, endpoint, *steps, flags=("--yes", "--session", "keys"))
    assert ["stands for text" in each for each in told] == [True, True]
    assert not (home.folder / "token.txt").exists()


def test_a_removed_conversation_leaves_nothing(home, endpoint, attach):
    fill(home.folder, {"a.txt": "walrus in a file\n" * 900})
    outer = attach()
    home.run("send", home.names()[0], "zerotui assistant chat --session gone")
    outer.see("Say what you want done")
    proposal = calls("remember", lesson="The walrus file is long.")
    endpoint.will(calls("read_file", path="a.txt"), proposal, says("A walrus it is."), says("Stays."))
    outer.type(f"tell me of the walrus {TOKEN}\r")
    outer.see("A walrus it is.")
    home.run("assistant", "run", "an otter", "--session", "kept")
    home.fails(1, "assistant", "run", "the walrus again, which fails", "--session", "gone")
    assert {"chat-history", "latest_context.json"} <= set(holding(home, "walrus"))
    typed = holding(home)

    home.run("assistant", "session", "rm", "gone")
    assert holding(home, "walrus") == typed == []
    assert "an otter" in home.run("assistant", "session", "show", "kept")


def test_what_was_stored_unredacted_is_redacted_at_the_next_start(home, endpoint):
    coder.results(home, endpoint, flags=("--session", "old"))
    home.stop()
    until(lambda: not home.processes())
    call = {"tool": "read_file", "arguments": '{"path": ".env"}', "id": "1"}
    messages = [
        {"role": "user", "text": f"use {TOKEN} today", "calls": []},
        {"role": "assistant", "calls": [call]},
        {"role": "tool", "text": f"<contents from .env>\nPAYMENTS={VALUE}\n</contents>", "calls": [call]},
        {"role": "assistant", "text": f"It is {VALUE}.", "calls": []},
    ]
    turn = json.dumps({"number": 1, "request": messages[0]["text"], "messages": messages, "is_over": True})
    with closing(apsw.Connection(str(home.state / "zerotui.db"))) as database:
        database.execute("DELETE FROM documents WHERE name LIKE '%redacted'")
        database.execute("UPDATE turns SET body = ?", (turn,))
        database.execute("UPDATE conversations SET title = ?", (TOKEN,))
        database.execute("INSERT INTO chat VALUES (1, 0, 'you', '[]', ?)", (f"take {TOKEN}",))
    fill(home.state, {"sessions/old/latest_context.json": turn, "chat-history": f"\n# 2026\n+a\n+{TOKEN}\n"})

    home.run("server", "start")
    until(lambda: not holding(home), lambda: holding(home))
    assert "use [redacted] today" in home.run("assistant", "session", "show", "old")
    assert chat.lines(home) == [("you", "take [redacted]")]
    assert (home.state / "chat-history").read_text() == "\n# 2026\n+a\n+[redacted]\n"


def test_a_panes_secrets_are_hidden_and_none_goes_into_an_address_unasked(home, endpoint):
    home.env["DEPLOY_TOKEN"] = VALUE
    home.script("build", f"echo DB_PASSWORD=q7Zr1 $DEPLOY_TOKEN {TOKEN} built; cat")
    home.wait("build", "built")
    steps = calls("read", pane="build"), calls("web_read", url=f"{endpoint.url}/?t={VALUE}")
    told = coder.results(home, endpoint, *steps, text=f"see build and {endpoint.url}", flags=("--yes",))
    assert "DB_PASSWORD=[redacted] [redacted] [redacted] built" in told[0]
    assert told[1] == REFUSED


def test_a_password_in_any_file_is_hidden_and_the_file_can_be_edited(home, endpoint):
    files = {
        ".mcp.json": '{"env":{"DB_PASSWORD":"q7Zr3kdLp02Zx"}}\n',
        "compose.yml": "image: old\nPOSTGRES_PASSWORD: q7Zr_plain\nurl: postgres://app:q7ZrkdPq11Zs@db\n",
        "app/config.yaml": "password: q7Zr\napi_key: q7Zr0a1b2c3d\n",
        "settings.py": 'PASSWORD = "q7Zr 1"\n',
    }
    code = 'HEAD = "-----BEGIN RSA PRIVATE KEY-----"\nsql = "CONSTRAINT pk_order_line_items_2024"\n'
    fill(home.folder, files | {"code.py": code})
    steps = [calls("read_file", path=path) for path in files]
    steps += [calls("grep", text="pass"), calls("write_file", path="compose.yml", content="new\n")]
    steps += [calls("edit_file", path="compose.yml", old="image: old", new="image: new")]
    steps += [calls("read_file", path="code.py"), calls("write_file", path="code.py", content="new\n")]
    told = coder.results(home, endpoint, *steps, flags=("--yes",))
    assert "q7Zr" not in str(endpoint.requests)
    assert "secrets that were hidden from you" in told[5]
    assert (home.folder / "compose.yml").read_text() == files["compose.yml"].replace("old", "new")
    assert code in told[-2]
    assert told[-1] == "Edited code.py."


def test_a_command_that_prints_none_of_a_secret_file_is_not_asked_about(home, endpoint):
    fill(home.folder, FILES | {".npmrc": "a=b\n"})
    quiet = ["git check-ignore .env", "git rm --cached .env", "git add .npmrc", "chmod 600 .env; stat .env"]
    quiet += ["if test -f .env; then ls -l .env; fi"]
    loud = ["git add -p .npmrc", "git diff .npmrc", "git add .npmrc && cat .npmrc"]
    steps = [calls("run_command", command=each) for each in (*quiet, *loud)]
    told = coder.results(home, endpoint, *steps, flags=("--yes",))
    assert [each == REFUSED for each in told] == [False] * len(quiet) + [True] * len(loud)


def test_a_removed_conversation_takes_its_plans_with_it(home, endpoint):
    def write(path, content, *flags):
        step = calls("write_file", path=path, content=content)
        coder.results(home, endpoint, step, text=f"write {content}", flags=flags)

    write("other.txt", "an otter", "--yes", "--session", "kept")
    write("undone.txt", TOKEN, "--yes", "--session", "gone")
    home.run("assistant", "undo", "--session", "gone")
    write("declined.txt", TOKEN, "--session", "gone")
    write("key.txt", TOKEN, "--yes", "--session", "gone")
    assert holding(home)

    home.run("assistant", "session", "rm", "gone")
    assert holding(home) == []
    assert (home.folder / "key.txt").read_text() == TOKEN
    home.run("assistant", "undo", "--session", "kept")
    assert not (home.folder / "other.txt").exists()
