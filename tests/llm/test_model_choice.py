"""Which model a caller gets, and with which key."""

import pytest

from tests.support import patches
from zerotui.config.settings import Settings
from zerotui.errors import ZerotuiError
from zerotui.llm import api_keys, llama_devices
from zerotui.llm.model_choice import choose
from zerotui.platform.paths import Paths
from zerotui.runtime.callers import Caller

DOTENV = "LLM_BASE_URL=http://dot/v1\nLLM_MODEL_NAME=dot\nLLM_API_KEY=dot-key\n"


@pytest.fixture
def chosen(tmp_path):
    def get(env=None, settings=None, **flags):
        paths = Paths(tmp_path, tmp_path, tmp_path)
        trusting = Settings(trusted_folders=[str(tmp_path)], **settings or {})
        choice = choose(Caller(str(tmp_path), env or {}), trusting, paths, **flags)
        return choice.provider, choice.model, choice.base_url, choice.key

    return get


def test_flags_outrank_the_environment_and_that_the_settings_and_those_a_dotenv(chosen, tmp_path):
    (tmp_path / ".env").write_text(DOTENV)
    env = {"LLM_BASE_URL": "http://env/v1/", "LLM_API_KEY": "env-key"}
    settings = {"llm_model": "set", "llm_base_url": "http://set/v1/chat/completions"}
    assert chosen() == ("openai", "dot", "http://dot/v1", "dot-key")
    assert chosen(settings={"llm_model": "echo"})[0] == "echo"
    assert chosen(settings=settings) == ("openai", "set", "http://set/v1", "dot-key")
    assert chosen(env, settings) == ("openai", "set", "http://env/v1", "env-key")
    assert chosen(env, {"llm_model": "mine.gguf"})[1] == "dot"
    assert chosen(env, settings, model="flag")[1:3] == ("flag", "http://env/v1")
    assert chosen(env, settings, model="echo")[0] == "echo"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_dotenv_is_read_as_people_save_it(chosen, tmp_path, encoding):
    text = (
        "export LLM_BASE_URL = 'http://dot/v1' # mine\r\n!?\r\nllm_model_name=\"dot\"\r\nLLM_API_KEY=a$b \r\n"
    )
    (tmp_path / ".env").write_bytes(text.encode(encoding))
    assert chosen() == ("openai", "dot", "http://dot/v1", "a$b")


def test_a_kept_key_goes_only_to_its_host_and_only_from_a_private_file(chosen, tmp_path):
    path = tmp_path / "keys.toml"
    api_keys.save(path, "API.example.com", "kept-key")
    assert chosen(base_url="https://api.example.com/v1")[3] == "kept-key"
    assert chosen(base_url="https://api.example.com.example.org/v1")[3] == ""
    path.write_text('API.example.com = "bare"')
    assert chosen(base_url="https://api.example.com")[3] == "bare"
    path.write_text("api = kept-key")
    with pytest.raises(ZerotuiError, match="not valid TOML") as error:
        chosen(base_url="https://api.example.com")
    assert "kept-key" not in str(error.value)
    path.chmod(0o644)
    with pytest.raises(ZerotuiError, match="chmod 600"):
        chosen(base_url="https://api.example.com")


@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        ({}, "zerotui models pull"),
        ({"model": "Qwen3-4B"}, "not been downloaded"),
        ({"model": "gpt-5"}, "LLM_BASE_URL"),
        ({"model": "gone.gguf"}, "No such file"),
        ({"model": "page.gguf"}, "not a GGUF model"),
        ({"base_url": "localhost:11434"}, "is like http://"),
        ({"base_url": "http://host:port"}, "is like http://"),
    ],
)
def test_a_model_that_cannot_be_had_gets_a_remedy(chosen, tmp_path, flags, remedy):
    (tmp_path / "page.gguf").write_text("<html>")
    with pytest.raises(ZerotuiError, match=remedy):
        chosen(**flags)


def test_a_gpu_is_picked_by_room_number_or_name():
    found = [llama_devices.Gpu(0, "CUDA0", "small", 4), llama_devices.Gpu(1, "CUDA1", "large", 24)]
    assert [llama_devices.pick(wish, found) for wish in ("auto", "0", "cuda1")] == [1, 0, 1]
    assert llama_devices.pick("auto", []) is None
    with pytest.raises(ZerotuiError, match="GPUs: CUDA0, CUDA1"):
        llama_devices.pick("2", found)


def test_without_its_extra_a_local_model_says_how_to_install_it(home):
    home.inject(patches.hide_modules, "llama_cpp")
    (home.folder / "own.gguf").write_bytes(b"GGUF")
    said = home.fails(1, "bot", "--model", "own.gguf", "hello")
    assert all(part in said for part in ("`llm` extra", "pip install", "[llm]", "C++ compiler"))
