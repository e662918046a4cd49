"""`zerotui models`, against a stand-in for the hub. CI gets its real model through the same downloader."""

import hashlib
import json
import random
import signal
import threading
from http.server import BaseHTTPRequestHandler

import pytest
import trio

from tests.support.endpoint import serving
from tests.support.waiting import until
from zerotui.errors import CancelledError
from zerotui.llm import catalog
from zerotui.llm.download import fetch

pytestmark = pytest.mark.long

NAME = "maker/tiny-GGUF/tiny.gguf"
BLOCK = 100_000


class Hub:
    def __init__(self) -> None:
        self.body = b"GGUF" + random.Random(0).randbytes(5 * BLOCK)
        self.digest = ""
        self.starts: list[int] = []
        self.tokens: list[tuple[str, str | None]] = []
        self.most = len(self.body)  # bytes in one answer
        self.heeds_ranges = True
        self.release = threading.Event()
        self.release.set()


@pytest.fixture
def hub(home):
    state = Hub()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.tokens.append((self.path.split("/")[1], self.headers["Authorization"]))
            if self.path == "/store":
                return self.send_file()
            self.send_response(302 if self.path.endswith(".gguf") else 404)
            self.send_header("Location", f"{store}/store")
            self.send_header("X-Linked-Etag", f'"{state.digest or hashlib.sha256(state.body).hexdigest()}"')
            return self.end_headers()

        def send_file(self):
            start = int((self.headers["Range"] or "=0-").partition("=")[2][:-1]) * state.heeds_ranges
            state.starts.append(start)
            self.send_response(416 if start >= len(state.body) else 206 if start else 200)
            if start >= len(state.body):
                self.send_header("Content-Range", f"bytes */{len(state.body)}")
            self.send_header("Content-Length", str(max(len(state.body) - start, 0)))
            self.send_header("ETag", f'"{"0" * 64}"')
            self.end_headers()
            self.wfile.write(state.body[start : start + state.most])
            state.release.wait()

        def log_message(self, *_):
            pass

    with serving(Handler) as store, serving(Handler) as home.env["HF_ENDPOINT"]:
        yield state
        state.release.set()


def statuses(home):
    return {model["name"]: model["status"] for model in home.json("models", "ls")}


def test_the_default_model_is_pulled_through_cuts_chosen_listed_and_removed(home, hub):
    hub.most, home.env["HF_TOKEN"] = 2 * BLOCK, "hf_secret"
    done = home.attempt("models", "pull")
    path = home.state / "models/unsloth/Qwen3-4B-Instruct-2507-GGUF/Qwen3-4B-Instruct-2507-Q4_K_M.gguf"
    assert (done.returncode, done.stdout, path.read_bytes()) == (0, f"{path}\n", hub.body)
    assert "500.0/500.0 kB" in done.stderr
    assert hub.starts == [0, 2 * BLOCK, 4 * BLOCK]
    assert set(hub.tokens) == {("unsloth", "Bearer hf_secret"), ("store", None)}
    assert (home.state / "config.toml").read_text() == 'llm_model = "qwen3-4b"\n'
    assert statuses(home) == dict.fromkeys(catalog.known(), "available") | {"qwen3-4b": "ready"}
    assert home.attempt("models", "pull", "QWEN3-4B").returncode == 0
    assert len(hub.starts) == 3
    home.run("models", "rm", "qwen3-4b")
    assert not list((home.state / "models").iterdir())


@pytest.mark.parametrize("meanwhile", ["nothing", "a new version", "no ranges"])
def test_a_cancelled_pull_resumes_if_it_can(home, hub, meanwhile):
    hub.release.clear()
    hub.most, partial = 2 * BLOCK, home.state / "models" / f"{NAME}.part"
    with home.start("models", "pull", NAME) as pulling:
        until(lambda: partial.exists() and partial.stat().st_size > BLOCK)
        if meanwhile == "nothing":
            assert "Another process" in home.fails(3, "models", "pull", NAME)
        pulling.send_signal(signal.SIGINT)
        assert b"Pull it again to resume" in pulling.communicate()[1]
    assert pulling.returncode == 130
    kept = partial.stat().st_size
    hub.release.set()
    hub.most, hub.heeds_ranges = 9 * BLOCK, meanwhile != "no ranges"
    hub.body = hub.body[:4] + hub.body[:3:-1] if meanwhile == "a new version" else hub.body
    assert (
        home.attempt(
            "models", "pull", "https://huggingface.co/maker/tiny-GGUF/blob/main/tiny.gguf"
        ).returncode
        == 0
    )
    assert (home.state / "models" / NAME).read_bytes() == hub.body
    assert hub.starts[1:] == {"nothing": [kept], "a new version": [kept, 0], "no ranges": [0]}[meanwhile]


def test_a_pull_that_was_cancelled_after_its_last_byte_fetches_nothing_again(home, hub):
    def pull(report):
        trio.run(fetch, "maker/tiny", "tiny.gguf", home.root, home.env, report)

    def cancel_at_the_end(done, total):
        if done == total:
            raise CancelledError

    with pytest.raises(CancelledError):
        pull(cancel_at_the_end)
    pull(lambda *_: None)
    assert ((home.root / "maker/tiny/tiny.gguf").read_bytes(), hub.starts) == (hub.body, [0, len(hub.body)])


def test_bad_pulls_leave_nothing(home, hub):
    hub.digest = "f" * 64
    assert "arrived damaged" in home.fails(1, "models", "pull", NAME)
    assert "404" in home.fails(1, "models", "pull", "maker/tiny-GGUF/typo.bin")
    assert "is no file, model name" in home.fails(2, "models", "pull", "maker/tiny/../../../out.gguf")
    assert [path for path in home.root.rglob("*gguf*") if path.is_file()] == []


def test_a_local_file_is_adopted_and_never_deleted(home):
    own = home.folder / "My Model.gguf"
    own.write_bytes(b"GGUF")
    assert "AI mode will use it" in home.attempt("models", "pull", "My Model.gguf").stderr
    home.run("models", "rm", "my model")
    assert own.exists()
    (home.state / "models").mkdir(exist_ok=True)
    (home.state / "models" / "local").write_text("in the way")
    assert "Cannot make the link" in home.fails(1, "models", "pull", "My Model.gguf")


def test_a_key_is_kept_private(home):
    home.run("models", "key", "https://api.example.com/v1", stdin=b"secret\n")
    kept = home.state / "keys.toml"
    assert (kept.read_text(), kept.stat().st_mode & 0o777) == ('"api.example.com" = "secret"\n', 0o600)


def test_another_site_never_gets_the_hubs_token(home, hub):
    site, environment = home.env["HF_ENDPOINT"] + "/site", {"HF_TOKEN": "hf_secret"}
    path = trio.run(fetch, "maker/tiny", "tiny.gguf", home.root, environment, lambda *_: None, site)
    assert (path.read_bytes(), hub.tokens) == (hub.body, [("site", None), ("store", None)])


def put(home, *places):
    for place in places:
        (path := home.state / "models" / place).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"GGUF")


def in_use(home):
    return [model["source"] for model in home.json("models", "ls") if model["in_use"]]


def test_use_chooses_a_model_for_its_own_job(home):
    def use(*words):
        done = home.attempt("models", "use", *words)  # it may add that an extra is missing
        assert done.returncode == 0, done
        return done.stdout

    voice = catalog.known()["piper-ljspeech"]
    put(home, NAME, "other/repo/tiny.gguf", "maker/odd/blob.bin", "maker/half/half.gguf.part")
    put(home, *(f"{voice.repository}/{file}" for file in voice.files))
    home.configure('llm_base_url = "http://localhost:1/v1"\nllm_model = "theirs"')
    assert in_use(home) == []
    assert all(source.megabytes for source in catalog.known().values())
    assert "could be several" in home.fails(2, "models", "use", "tiny")
    assert "models pull qwen3-4b" in home.fails(1, "models", "use", "qwen3-4b")
    assert "models pull maker/half/half.gguf" in home.fails(1, "models", "use", "half")
    assert "speech_model" in home.fails(1, "models", "use", "blob.bin")
    assert "qwen3-4b" in home.fails(1, "models", "use", "qwen3-4")
    assert 'llm_base_url = ""  # it was "http://localhost:1/v1"' in use(NAME)
    assert json.loads(use("Piper-LJSpeech", "--json")) == {
        "speech_model": "piper-ljspeech",
        "speech_engine": "piper",
    }
    assert in_use(home) == [NAME, "piper-ljspeech"]
    assert use(NAME) == "It is in use already.\n"


def test_the_list_in_the_ui_pulls_uses_and_removes(home, hub, attach):
    home.configure('llm_base_url = "http://localhost:1/v1"')
    home.shell("sh")
    ui = attach()
    ui.command(":Models\r")
    ui.see("2.5 GB")
    assert hub.tokens == []
    ui.type("p")
    ui.see("models use qwen3-4b")
    home.run("wait", "pull", "--exit")
    ui.command(":Models\r")
    ui.see("✓ ready")
    ui.type("\r")
    ui.see("Leave the endpoint?")
    assert in_use(home) == []
    ui.type("y")
    ui.see("● in use")
    assert in_use(home) == ["qwen3-4b"]
    ui.type("x")
    ui.see("It is in use.")
    ui.type("y")
    until(lambda: statuses(home)["qwen3-4b"] == "available")
    ui.type("n--[b]$(touch made)\r")
    ui.see("'--[b]$(touch made)' is no file")
    assert not (home.folder / "made").exists()
