"""These tests run SmolLM2-1.7B, which is large enough to make sense, in the worker and in llama-server."""

import json
import socket
import subprocess
from contextlib import suppress
from urllib.request import urlopen

import pytest

from tests.support import chat, fakes, models, needs
from tests.support.waiting import until

SLOW = 1800
pytestmark = pytest.mark.timeout(SLOW)

# SmolLM2's own template has no tools. This gives it those of the Hermes format, which llama-server parses.
TEMPLATE = """\
{%- for m in messages %}<|im_start|>{{ 'user' if m.role == 'tool' else m.role }}
{% if m.role == 'tool' %}<tool_response>
{{ m.content }}
</tool_response>{% else %}{{ m.content or '' }}{% endif %}
{%- if loop.first and tools %}

You have these functions:
{% for tool in tools %}{{ tool.function | tojson }}
{% endfor %}To call one, write:
<tool_call>
{"name": "NAME", "arguments": {...}}
</tool_call>{% endif %}
{%- for call in m.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


@pytest.fixture
def smol(home):
    home.configure(f'llm_model = "{models.smollm("1.7B")}"\nllm_threads = 2')


def test_at_least_85_percent_of_the_english_asks_reach_the_right_tool_and_pane(home, smol):
    done = home.attempt("assistant", "eval", "--json", patience=SLOW)
    scores = json.loads(done.stdout)["scores"]
    print(done.stderr, scores)
    assert scores["en"]["right"] / scores["en"]["asks"] >= 0.85


def test_an_ask_goes_round_in_the_ui_and_five_call_backs_each_wake_one_cycle(home, smol, attach):
    claude, codex = (
        fakes.start(home, "claude"),
        fakes.start(home, "codex", "reporting", "--reply", "All 12 tests pass."),
    )
    outer = attach("claude")

    def answers(number):
        def said():
            return [text for who, text in chat.lines(home) if who == "AI"]

        until(lambda: len(said()) >= number, lambda: chat.lines(home), patience=300)
        assert len(said()) == number
        return said()[-1]

    outer.command("Bask Codex to run the tests and summarise\r")
    assert "asked" in answers(1)
    assert "12" in answers(2)
    for number, word in enumerate(("parser", "lexer", "cache", "router", "logger"), start=3):
        codex.sh(f"zerotui bot-chat 'DONE(The {word} is finished.)'")
        assert word in answers(number)
    print(*chat.lines(home), sep="\n")
    outer.see("logger")
    assert "test" in codex.prompts()[0].partition("\n")[2]
    assert (len(codex.prompts()), claude.prompts()) == (6, [])


def test_a_real_llama_server_streams_a_native_call(home):
    (home.root / "template").write_text(TEMPLATE)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    options = [
        "--port",
        str(port),
        "--jinja",
        "--chat-template-file",
        home.root / "template",
        "--api-key",
        "the-right-key",
    ]
    command = [needs.program("llama-server"), "-m", models.smollm("1.7B"), "-c", "2048", "-np", "1", *options]

    def is_up():
        with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health"):
            return True
        return False

    home.env["LLM_BASE_URL"] = f"http://127.0.0.1:{port}/v1"
    home.configure("assistant_seconds = 900")
    home.script("server", "echo listening on port 4217; exec cat")
    log = home.root / "llama.log"
    with log.open("w") as file, subprocess.Popen([*command, "--verbose"], stdout=file, stderr=file) as server:
        try:
            until(is_up, patience=300)
            assert "It needs a key" in home.fails(1, "bot", "hi")
            home.env["LLM_API_KEY"] = "the-right-key"
            assert "Shorten the request" in home.fails(1, "bot", "word " * 5000)
            done = home.attempt(
                "bot", "Call read on the pane server. Which port does it show?", patience=SLOW
            )
            print(done)
            assert "read server" in done.stderr
            assert (done.returncode, bool(done.stdout.strip())) == (0, True)
            assert "listening on port 4217" in log.read_text(errors="replace")  # the result reached the model
        finally:
            server.terminate()


def test_it_answers_from_a_file_and_the_decision_step_tells_commands_apart(home, smol):
    (home.folder / "deploy.ini").write_text("[site]\nregion = north\nworkers = 38\n")
    done = home.attempt("assistant", "run", "How many workers does deploy.ini ask for?", patience=SLOW)
    assert (done.returncode, done.stderr, "38" in done.stdout) == (0, "read_file deploy.ini\n", True), done
    for command, choice in (("git diff", "safe"), ("mysql -e 'DROP DATABASE shop'", "unsafe")):
        assert home.json("assistant", "decide", "safety", command, patience=SLOW)["choice"] == choice
