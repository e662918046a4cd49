"""These checks are of the extras and models. They make no request, open no device and load no model."""

import ctypes.util
import os
import shutil
import sys
from collections.abc import Iterator

from zerotui.audio import engine_requirements
from zerotui.cli.doctor.check import Check, from_error
from zerotui.config.settings import Settings
from zerotui.errors import ZerotuiError
from zerotui.llm import catalog
from zerotui.llm.model_choice import NO_MODEL, choose
from zerotui.platform import pip_extras, server_address, system_packages
from zerotui.platform.paths import Paths
from zerotui.runtime.callers import Caller

_VOICES = ("piper", "supertonic")  # of interest only to someone who has chosen them


def extra_checks(settings: Settings) -> Iterator[Check]:
    chosen = {getattr(settings, each.engine_setting) for each in engine_requirements.CHOICES}
    for name, extra in pip_extras.EXTRAS.items():
        if pip_extras.is_installed(name):
            yield Check(name, "ok", extra.purpose)
        elif name not in _VOICES or name in chosen:
            yield Check(name, "note", f"Not installed. It is for {extra.purpose}.", _install_command(name))
    if sys.platform != "linux":  # elsewhere these come with the libraries, or with the system
        return
    if pip_extras.is_installed("voice", "sounddevice") and not ctypes.util.find_library("portaudio"):
        fix = system_packages.install_command("portaudio")
        yield Check("PortAudio", "note", "Not installed. Microphones and speakers need it.", fix)
    speaks = "pyttsx3" in chosen and pip_extras.is_installed("voice", "pyttsx3")
    if speaks and not ctypes.util.find_library("espeak-ng"):
        fix = system_packages.install_command("espeak-ng")
        yield Check("espeak-ng", "note", "Not installed. The default speech engine needs it.", fix)


def _install_command(extra: str) -> str:
    lacks_compiler = extra == "llm" and sys.platform == "linux" and not shutil.which("c++")
    command = pip_extras.install_command(extra)
    return f"{system_packages.install_command('gcc')} && {command}" if lacks_compiler else command


def model_checks(paths: Paths, settings: Settings) -> Iterator[Check]:
    yield _language_model(paths, settings)
    for choice in engine_requirements.CHOICES:
        name = choice.job
        engine = getattr(settings, choice.engine_setting)
        try:
            model = (
                engine_requirements.find_model(engine, settings, paths) if engine in choice.engines else None
            )
        except ZerotuiError as error:
            yield from_error(name, "note", error)
        else:
            yield Check(name, "ok", f"{engine}: {model}" if model else f"{engine}, which needs no download")
    for name in dict.fromkeys(each.name for each in catalog.stored(paths.models) if each.is_partial):
        fix = f"zerotui models pull {name}" if name in catalog.known() else ""
        yield Check(name, "note", "Its download is not finished. Pull it again to resume.", fix)


def _language_model(paths: Paths, settings: Settings) -> Check:
    try:
        choice = choose(Caller(server_address.working_folder(), os.environ), settings, paths)
    except ZerotuiError as error:
        return from_error("model", "note" if str(error) == NO_MODEL else "problem", error)
    return Check("model", "ok", f"{choice.label} ({choice.provider})")
