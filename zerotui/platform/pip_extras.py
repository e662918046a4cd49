"""An extra is an optional set of libraries. These blocking calls look for one without loading it."""

import importlib.util
import json
import re
import sys
from typing import NamedTuple

from zerotui.errors import ZerotuiError
from zerotui.platform import shells


class Extra(NamedTuple):
    """An extra is what pip installs for one optional purpose."""

    purpose: str
    modules: tuple[str, ...]  # by which to tell that it is installed


_SOUND = "numpy", "sounddevice", "soundfile", "soxr"
EXTRAS = {
    "llm": Extra("models on this machine", ("llama_cpp",)),
    "voice": Extra("dictation and speech", (*_SOUND, "faster_whisper", "pyttsx3", "safetensors", "vosk")),
    "music": Extra("naming what is playing", (*_SOUND, "onnx", "onnxruntime", "soundcard")),
    "graph": Extra("Cypher queries of memory", ("ladybug",)),
    "desktop": Extra("reading and driving windows", ("xa11y", "PIL")),
    "wearable": Extra("the watch", (*_SOUND, "bleak")),
    "piper": Extra("Piper's voices", ("piper",)),
    "supertonic": Extra("Supertonic's voices", ("supertonic",)),
}


def is_installed(extra: str, *modules: str) -> bool:
    """Tell whether an extra is there. ``modules`` are those needed, if the caller can do without the rest."""
    importlib.invalidate_caches()
    return all(importlib.util.find_spec(name) for name in modules or EXTRAS[extra].modules)


def require(extra: str, *modules: str) -> None:
    if not is_installed(extra, *modules):
        patience = ", which a C++ compiler builds in some minutes" if extra == "llm" else ""
        raise ZerotuiError(f"This needs zerotui's `{extra}` extra{patience}: {install_command(extra)}")


def install_command(extra: str) -> str:
    """Return the command that installs an extra.

    No index has zerotui itself, so a copy gets the libraries by name.
    """
    clone = _clone()
    return pip_command(*(["-e", f"{clone}[{extra}]"] if clone else _requirements(extra)))


def pip_command(*arguments: str) -> str:
    """Return the command that installs into this very environment."""
    if importlib.util.find_spec("pip"):
        installer = [sys.executable, "-m", "pip", "install"]
    else:  # as under `uv tool`
        installer = ["uv", "pip", "install", "--python", sys.executable]
    return shells.join([*installer, *arguments])


def _clone() -> str | None:
    from importlib import metadata  # slow to load, like the next
    from urllib.request import url2pathname

    try:
        origin = json.loads(metadata.distribution("zerotui").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return None
    is_editable = origin.get("dir_info", {}).get("editable")
    return url2pathname(origin["url"].removeprefix("file://")) if is_editable else None


def _requirements(extra: str) -> list[str]:
    from importlib import metadata

    try:
        lines = metadata.requires("zerotui") or []
    except metadata.PackageNotFoundError:
        lines = []
    found: list[str] = []
    for line in lines:
        requirement, _, marker = line.partition(";")
        system = re.search(r"sys_platform == .(\w+)", marker)
        if re.search(f"extra == .{extra}.$", marker) and (not system or system[1] == sys.platform):
            own = re.fullmatch(r"zerotui\[(\w+)\]", requirement.strip())
            found += _requirements(own[1]) if own else [requirement.strip()]
    return list(dict.fromkeys(found)) or list(EXTRAS[extra].modules)
