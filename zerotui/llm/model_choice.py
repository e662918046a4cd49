"""This module works out which model a caller means, from flags, the environment, settings and ``.env``."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from zerotui.config.settings import Settings
from zerotui.config.trust import Trust
from zerotui.errors import UsageError, ZerotuiError
from zerotui.llm import api_keys, catalog
from zerotui.llm.dotenv_file import IgnoredConfig, UntrustedError, model_entries, preview_dotenv, read_dotenv
from zerotui.platform import pip_extras
from zerotui.platform.paths import Paths
from zerotui.runtime.callers import Caller
from zerotui.text.redaction import is_placeholder

NO_MODEL = (
    "No model is set up. Run `zerotui models pull` for one on this machine (2.5 GB), or set LLM_BASE_URL and "
    "LLM_MODEL_NAME for an OpenAI-compatible endpoint. To try it with none, set llm_model to echo."
)
_SHORTEST_SECRET = 8  # local servers take placeholders such as "x", which are no secret


@dataclass(frozen=True)
class ModelChoice:
    """A model choice names a model, with the file or the endpoint and key that reach it."""

    provider: Literal["llama.cpp", "openai", "echo"]
    model: str
    path: Path | None = None
    base_url: str = ""
    key: str = field(default="", repr=False)
    ignored: tuple[IgnoredConfig, ...] = ()

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).netloc

    @property
    def label(self) -> str:
        return " at ".join(filter(None, (self.model, self.host)))

    def redact(self, text: str) -> str:
        is_secret = len(self.key) >= _SHORTEST_SECRET and not is_placeholder(self.key)
        return text.replace(self.key, "[key]") if is_secret else text


class NamedModel(NamedTuple):
    """This is what one place says of the model: flags, variables, the settings or a project's files."""

    folder: str  # which a relative path starts from
    base_url: str = ""
    model: str = ""
    key: str = ""
    is_chosen: bool = False  # the person named the file, so it outranks their usual model
    ignored: tuple[IgnoredConfig, ...] = ()  # an untrusted file that names a model


def _from_variables(variables: Mapping[str, str], folder: str) -> NamedModel:
    base_url, model = (variables.get(name, "").strip() for name in ("LLM_BASE_URL", "LLM_MODEL_NAME"))
    return NamedModel(folder, base_url, model)


def _dotenv(folders: Iterable[str], trust: Trust) -> dict[str, str]:
    """Return the variables of the first trusted folder that has some for the model."""
    for variables in map(read_dotenv, filter(trust.covers, folders)):
        if any(name.startswith("LLM_") for name in variables):
            return variables
    return {}


def _ignored(folders: Iterable[str], trust: Trust, lacking: tuple[str, ...]) -> list[IgnoredConfig]:
    """Return the entries of untrusted folders that would have filled in what is lacking."""
    return [
        IgnoredConfig(os.path.realpath(folder), entries)
        for folder in folders
        if lacking and not trust.covers(folder)
        if (entries := model_entries(preview_dotenv(folder), lacking))
    ]


def choose(
    caller: Caller,
    settings: Settings,
    paths: Paths,
    model: str = "",
    base_url: str = "",
    project: NamedModel | None = None,
) -> ModelChoice:
    """Choose a model. This call blocks.

    A project's files count only if its folder is trusted, and then come last.
    """
    project = project or NamedModel(caller.folder)
    trust = Trust.listed_in(settings, paths.config_folder, caller.environment)
    folders = list(dict.fromkeys([caller.folder, project.folder]))
    dotenv = _dotenv(folders, trust)
    layers = [
        NamedModel(caller.folder, base_url.strip(), model.strip()),
        *([project] if project.is_chosen else []),
        _from_variables(caller.environment, caller.folder),
        NamedModel(str(paths.config_folder), settings.llm_base_url.strip(), settings.llm_model.strip()),
        project,
        _from_variables(dotenv, caller.folder),
    ]
    layers = [layer for layer in layers if layer.base_url or layer.model]
    first = layers[0] if layers else None
    may_be_local = first and (first.model == "echo" or not first.base_url)
    if first and may_be_local and (local := _local(first, caller, paths.models)):
        return local
    if not (address := next((layer.base_url for layer in layers if layer.base_url), "")):
        if ignored := [*project.ignored, *_ignored(folders, trust, ("LLM_BASE_URL", "LLM_MODEL_NAME"))]:
            raise UntrustedError(ignored)
        if not first:
            raise ZerotuiError(NO_MODEL)
        raise ZerotuiError(
            f"No model here is called {first.model!r}, and no endpoint is set. See `zerotui models ls`, "
            "or set LLM_BASE_URL."
        )
    own_key = project.key if project.base_url in ("", address) else ""
    address = checked_address(address)
    names = (each.model for each in layers if each is first or not _is_local(each.model, paths.models))
    name = next(filter(None, names), "")
    key = caller.environment.get("LLM_API_KEY") or api_keys.key_for(paths.keys, urlsplit(address).netloc)
    if project.is_chosen:
        key = own_key or key
    key = checked_key(key or own_key or dotenv.get("LLM_API_KEY", ""))
    lacking = tuple(each for each, value in (("LLM_MODEL_NAME", name), ("LLM_API_KEY", key)) if not value)
    ignored = _ignored(folders, trust, lacking)
    return ModelChoice("openai", name, base_url=address, key=key, ignored=tuple(ignored))


def _is_local(model: str, folder: Path) -> bool:
    name = model.lower()
    return name == "echo" or name.endswith(".gguf") or bool(name and catalog.named(folder, name))


def _local(layer: NamedModel, caller: Caller, folder: Path) -> ModelChoice | None:
    name = layer.model
    if name.lower() == "echo":
        return ModelChoice("echo", "echo")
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
    pip_extras.require("llm")
    return ModelChoice("llama.cpp", name.rpartition("/")[2].removesuffix(".gguf"), path)


def checked_key(key: str) -> str:
    if not re.fullmatch("[!-~]*", key.strip()):
        raise UsageError("The API key holds a space or a character that is not ASCII. Copy it again.")
    return key.strip()


def checked_address(given: str, places: str = "--base-url, LLM_BASE_URL and llm_base_url") -> str:
    """Return an endpoint's base address. The error never quotes it, since it may hold a key."""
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
