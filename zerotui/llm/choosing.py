"""Working out which model a caller means, from flags, the environment, the settings and ``.env``."""

import io
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from zerotui.core import extras
from zerotui.core.callers import Caller
from zerotui.core.errors import UsageError, ZerotuiError
from zerotui.core.options import Settings
from zerotui.core.paths import Paths
from zerotui.core.userfiles import read_text
from zerotui.llm import catalog, keys

NO_MODEL = (
    "No model is set up. Run `zerotui models pull` for one on this machine (2.5 GB), or set LLM_BASE_URL and "
    "LLM_MODEL_NAME for an OpenAI-compatible endpoint. To try it with none, set llm_model to echo."
)
_SHORTEST_SECRET = 8  # local servers take placeholders such as "x", which are no secret
_is_placeholder = re.compile(
    r"(?i)(sk[-_])?(lm-?studio|not?[-_ ]?(key[-_ ])?(needed|required)|placeholder|anything|dummy[-_]?key)"
).fullmatch


@dataclass(frozen=True)
class Choice:
    provider: Literal["llama.cpp", "openai", "echo"]
    model: str
    path: Path | None = None
    base_url: str = ""
    key: str = field(default="", repr=False)

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).netloc

    @property
    def label(self) -> str:
        return " at ".join(filter(None, (self.model, self.host)))

    def redact(self, text: str) -> str:
        is_secret = len(self.key) >= _SHORTEST_SECRET and not _is_placeholder(self.key)
        return text.replace(self.key, "[key]") if is_secret else text


class Named(NamedTuple):
    """What a project's own files say of the model."""

    folder: str
    base_url: str = ""
    model: str = ""
    key: str = ""
    is_chosen: bool = False  # the person named the file, so it outranks their usual model


class _Layer(NamedTuple):
    base_url: str
    model: str
    folder: str  # which a relative path starts from


def _layer(variables: Mapping[str, str], folder: str) -> _Layer:
    return _Layer(
        variables.get("LLM_BASE_URL", "").strip(), variables.get("LLM_MODEL_NAME", "").strip(), folder
    )


def read_dotenv(folder: str) -> dict[str, str]:
    from dotenv.parser import parse_stream  # `dotenv_values` would log the lines that it cannot read

    path = Path(folder, ".env")
    try:
        text = read_text(path).replace("\xa0", " ") if path.is_file() else ""
    except (OSError, ZerotuiError):
        return {}  # it is more likely the project's than ours
    entries = parse_stream(io.StringIO(text, newline=None))
    found: dict[str, str] = {}
    for entry in entries:
        if entry.key and entry.value:
            found[entry.key.upper()] = expand(entry.value, lambda name: found.get(name.upper()))
    return found


def expand(text: str, look_up: Callable[[str], str | None]) -> str:
    """Fill in ``${NAME}`` and ``${NAME:-DEFAULT}``."""
    return re.sub(r"\$\{(\w+)(?::-([^}]*))?\}", lambda found: look_up(found[1]) or found[2] or "", text)


def choose(
    caller: Caller,
    settings: Settings,
    paths: Paths,
    model: str = "",
    base_url: str = "",
    project: Named | None = None,
) -> Choice:
    """A project's files come last, so that a clone cannot redirect a model that is set up. Blocks."""
    project, dotenv = project or Named(caller.folder), read_dotenv(caller.folder)
    if project.folder != caller.folder and not any(name.startswith("LLM_") for name in dotenv):
        dotenv = read_dotenv(project.folder)
    own = _Layer(project.base_url, project.model, project.folder)
    layers = [
        _Layer(base_url.strip(), model.strip(), caller.folder),
        *[own] * project.is_chosen,
        _layer(caller.environment, caller.folder),
        _Layer(settings.llm_base_url.strip(), settings.llm_model.strip(), str(paths.config_folder)),
        own,
        _layer(dotenv, caller.folder),
    ]
    layers = [layer for layer in layers if layer.base_url or layer.model]
    if not layers:
        raise ZerotuiError(NO_MODEL)
    first = layers[0]
    if (first.model == "echo" or not first.base_url) and (local := _local(first, caller, paths.models)):
        return local
    if not (address := next((layer.base_url for layer in layers if layer.base_url), "")):
        raise ZerotuiError(
            f"No model here is called {first.model!r}, and no endpoint is set. See `zerotui models ls`, "
            "or set LLM_BASE_URL."
        )
    own_key = project.key if project.base_url in ("", address) else ""
    address = checked_address(address)
    names = (each.model for each in layers if each is first or not _is_local(each.model, paths.models))
    key = caller.environment.get("LLM_API_KEY") or keys.key_for(paths.keys, urlsplit(address).netloc)
    key = checked_key((own_key * project.is_chosen) or key or own_key or dotenv.get("LLM_API_KEY", ""))
    return Choice("openai", next(filter(None, names), ""), base_url=address, key=key)


def _is_local(model: str, folder: Path) -> bool:
    name = model.lower()
    return name == "echo" or name.endswith(".gguf") or bool(name and catalog.named(folder, name))


def _local(layer: _Layer, caller: Caller, folder: Path) -> Choice | None:
    name = layer.model
    if name.lower() == "echo":
        return Choice("echo", "echo")
    path = Path(Caller(layer.folder, caller.environment).path(name))
    if not (name.lower().endswith(".gguf") and os.path.exists(path)):
        stored = catalog.named(folder, name)
        if whole := [each for each in stored if not each.is_partial]:
            path = whole[0].path
        elif stored or name.lower() in catalog.known():
            what = name if name.lower() in catalog.known() else stored[0].place
            raise ZerotuiError(f"{name} has not been downloaded. Run `zerotui models pull {what}`.")
        elif not name.lower().endswith(".gguf"):
            return None
    catalog.check_gguf(path)
    extras.require("llm")
    return Choice("llama.cpp", name.rpartition("/")[2].removesuffix(".gguf"), path)


def checked_key(key: str) -> str:
    if not re.fullmatch("[!-~]*", key.strip()):
        raise UsageError("The API key holds a space or a character that is not ASCII. Copy it again.")
    return key.strip()


def checked_address(given: str, places: str = "--base-url, LLM_BASE_URL and llm_base_url") -> str:
    """The error never quotes it, since a key may have been put there."""
    try:
        parts = urlsplit(given)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or re.search(r"[@?#\s\x00-\x1f]", given):
        raise UsageError(
            "An endpoint's address is like http://localhost:11434/v1, with no password or query. "
            f"Check {places}."
        )
    return given.rstrip("/").removesuffix("/chat/completions")
