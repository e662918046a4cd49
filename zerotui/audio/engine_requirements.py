"""These blocking calls check that an engine's libraries and model are here, and load none of them."""

import os
from pathlib import Path

from zerotui.config.settings import Settings
from zerotui.errors import ZerotuiError
from zerotui.llm import catalog
from zerotui.platform import pip_extras
from zerotui.platform.paths import Paths
from zerotui.runtime.features import installed_features

# The settings that choose each engine, and its model.
CHOICES = [choice for feature in installed_features() for choice in feature.engines]
SETTINGS_OF = {
    engine: (each.engine_setting, each.model_setting) for each in CHOICES for engine in each.engines
}
# The extra that each engine needs, and the modules by which to tell.
_NEEDS = {
    "whisper": ("voice", "faster_whisper", "safetensors"),
    "vosk": ("voice", "vosk"),
    "openai": ("voice",),
    "pyttsx3": ("voice", "pyttsx3"),
    "piper": ("piper", "piper"),
    "supertonic": ("supertonic", "supertonic"),
    **dict.fromkeys(("ast", "yamnet"), ("music", "onnxruntime", "onnx")),
}
_FOR_ALL = ("numpy", "soundfile", "soxr")


def require(extra: str, *modules: str) -> None:
    pip_extras.require(extra, *_FOR_ALL, *modules)


def require_engine(engine: str) -> None:
    require(*_NEEDS[engine])


def find_model(engine: str, settings: Settings, paths: Paths) -> Path:
    """Return a download's main file, or the file or folder that the engine's setting names."""
    engine_setting, setting = SETTINGS_OF[engine]
    offered = [name for name, source in catalog.known().items() if source.engine == engine]
    remedy = f"Run `zerotui models pull {offered[0]}`, or set" if offered else "Set"
    remedy += f" {setting} to the path of a model."
    if not (name := str(getattr(settings, setting)).strip()):
        if found := next(filter(None, (_downloaded(paths, each) for each in offered)), None):
            return found
        raise ZerotuiError(f"No model for {engine} is set up. {remedy}")
    if source := catalog.known().get(name.lower()):
        if source.engine != engine:
            raise ZerotuiError(
                f"{setting} is {name}, which is for {source.engine}, but {engine_setting} is {engine}. "
                "Change one of them."
            )
        if found := _downloaded(paths, name.lower()):
            return found
        raise ZerotuiError(f"{name} has not been downloaded. Run `zerotui models pull {name}`.")
    if os.path.exists(path := paths.config_folder / os.path.expanduser(name)):
        return path.resolve()
    if whole := [each for each in catalog.named(paths.models, name) if not each.is_partial]:
        return whole[0].path.resolve()
    raise ZerotuiError(f"{setting} names {path}, which does not exist. {remedy}")


def _downloaded(paths: Paths, name: str) -> Path | None:
    source = catalog.known()[name]
    files = [paths.models / source.repository / file for file in source.files]
    return files[0] if all(file.exists() for file in files) else None
