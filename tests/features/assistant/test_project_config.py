"""The assistant reads zzm-agent's .env and config.yaml."""

import pytest

from tests.support import coder
from tests.support.endpoint import answers
from zerotui.config.settings import all_settings
from zerotui.errors import ZerotuiError
from zerotui.features.assistant import project_config
from zerotui.runtime.callers import Caller

DOTENV = """\
# mine
export LLM_BASE_URL="{url}/v1"
LLM_API_KEY='sk-from-the-file'  # a comment
 export LLM_MODEL_NAME = small-one
"""
CONFIG = """\
model:
  base_url: "${LLM_BASE_URL}"
  api_key: '${LLM_API_KEY}'
  model_name: ${LLM_MODEL_NAME}
  temperature: 0.7
  max_tokens: "2048"

agent:
  system_prompt: "你好, be brief."
  auto_approve: false
  stream: off
  tool_choice: "auto"
  plugin_dirs:
    - "zzm_agent/plugins"

memory:
  path: ".zzm_agent/memory.json"
  max_context_tokens: 16000
  compression_keep_recent:
"""
SAVED = {
    "plain": lambda text: text.encode(),
    "notepad": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "pasted": lambda text: text.replace(" ", "\xa0").rstrip().encode(),
    "tabs": lambda text: text.replace("\n    ", "\n\t\t").replace("\n  ", "\n\t").encode(),
    "capitals": lambda text: text.replace("model:", "Model:").replace("base_url", "BASE_URL").encode(),
}


def load(root, given=None, trusted=(), **environment):
    settings = all_settings()(trusted_folders=list(map(str, trusted)))
    return project_config.load(str(root), given, Caller(str(root), environment), settings, root)


@pytest.mark.parametrize("how", SAVED)
def test_the_dotenv_and_the_config_are_read_as_people_save_them(tmp_path, how):
    (tmp_path / ".env").write_bytes(SAVED[how](DOTENV.format(url="http://localhost:1")))
    (tmp_path / "config.yaml").write_bytes(SAVED[how](CONFIG))
    found = load(tmp_path, trusted=[tmp_path])
    assert found.named[1:4] == ("http://localhost:1/v1", "small-one", "sk-from-the-file")
    assert (found.config.agent.system_prompt, found.config.model.max_tokens) == ("你好, be brief.", 2048)
    assert (found.config.agent.stream, found.notices) == (False, [])


def test_the_dotenv_and_the_config_reach_the_request(home, endpoint):
    del home.env["LLM_BASE_URL"], home.env["LLM_MODEL_NAME"]
    (home.folder / ".env").write_bytes(SAVED["notepad"](DOTENV.format(url=endpoint.url)))
    (home.folder / "config.yaml").write_bytes(SAVED["notepad"](CONFIG))
    home.run("assistant", "trust")
    endpoint.will(answers(200, {"choices": [{"message": {"content": "hi"}, "finish_reason": "stop"}]}))
    assert home.run("assistant", "run", "hello") == "hi"
    sent = [endpoint.requests[0][name] for name in ("key", "model", "temperature", "max_tokens", "stream")]
    assert sent == ["Bearer sk-from-the-file", "small-one", 0.7, 2048, False]
    assert coder.system_prompt(endpoint).startswith("你好, be brief.")


def test_only_a_trusted_or_named_config_gets_the_persons_variables(tmp_path):
    root, config = tmp_path.resolve(), tmp_path / "config.yaml"
    config.write_text("model:\n  base_url: http://localhost:1\n  api_key: ${CLOUD_TOKEN}")
    assert load(root, CLOUD_TOKEN="mine").named.key == ""
    assert load(root, trusted=[root], CLOUD_TOKEN="mine").named.key == "mine"
    assert load(root, ZZM_AGENT_CONFIG=str(config), CLOUD_TOKEN="mine").named.is_chosen
    assert load(root, trusted=[root], ZZM_AGENT_CONFIG="config.yaml").named.is_chosen


def test_another_programs_config_is_left_alone(tmp_path):
    root, config = tmp_path.resolve(), tmp_path / "config.yaml"
    for foreign in ("model:\n  model_name: bert-base\n  temperature: 40", "{{ a template", "- 1"):
        config.write_text(foreign)
        assert load(root, trusted=[root]).path == ""


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('model:\n  api_key: "sk-secret\n  base_url: x: y', "line 3, is not valid YAML"),
        (
            "model:\n  api_key: sk-secret\n  temperature: warm",
            "model.temperature: Input should be a valid number",
        ),
        ("model: big\napi_key: sk-secret", "model: it must hold indented entries"),
        ("model:\n  api_key: !!python/name:os.system", "is not valid YAML"),
    ],
)
def test_a_mistake_is_named_without_the_key(tmp_path, text, complaint):
    (tmp_path / "config.yaml").write_text(text)
    with pytest.raises(ZerotuiError, match=complaint) as caught:
        load(tmp_path, trusted=[tmp_path])
    assert "sk-secret" not in str(caught.value)
