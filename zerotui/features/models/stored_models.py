"""These functions list, choose and remove the stored models. They block."""

import shutil
from contextlib import suppress
from pathlib import Path

from zerotui.audio import engine_requirements
from zerotui.config.settings import Settings
from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.models.schema import ModelRow, ModelStatus
from zerotui.llm import catalog
from zerotui.platform import pip_extras
from zerotui.platform.paths import Paths
from zerotui.text.strings import suggestion

LLM_ENGINE = "llama.cpp"
_JOBS = {"llm_model": "thinks", "voice_model": "listens", "speech_model": "speaks", "music_model": "music"}


def _engine_of(file: catalog.ModelFile) -> str:
    """Return the engine that runs a file, or nothing where its name does not tell."""
    if source := catalog.known().get(file.name):
        return source.engine
    if file.place.lower().endswith(".gguf"):
        return LLM_ENGINE
    with suppress(UsageError):
        if catalog.source_of(file.place).engine == "piper":
            return "piper"
    return ""


def _job_of(engine: str) -> str:
    """Return what an engine's models are for, or nothing if no feature here has that engine."""
    if engine == LLM_ENGINE:
        return _JOBS["llm_model"]
    settings = engine_requirements.SETTINGS_OF.get(engine)
    return _JOBS.get(settings[1], "") if settings else ""


def _in_use(paths: Paths, settings: Settings) -> set[Path]:
    found = set()
    with suppress(UsageError):
        if not settings.llm_base_url:
            found |= {each.path.resolve() for each in catalog.named(paths.models, settings.llm_model.strip())}
    for engine, (setting, _) in engine_requirements.SETTINGS_OF.items():
        with suppress(ZerotuiError):
            if getattr(settings, setting) == engine:
                found.add(engine_requirements.find_model(engine, settings, paths).resolve())
    return found


def _row(name: str, files: list[catalog.ModelFile], source: catalog.ModelSource, used: set[Path]) -> ModelRow:
    sizes = {}
    for each in files:
        with suppress(OSError):  # a link whose file has gone, or a pull that has just ended
            sizes[each.path] = each.path.stat().st_size
    status: ModelStatus = "missing" if files else "available"
    if sizes:
        status = "ready" if sum(not each.is_partial for each in files) >= len(source.files) else "partial"
    return {
        "name": name,
        "status": status,
        "bytes": sum(sizes.values()) if sizes else None,
        "download_bytes": source.megabytes * 10**6 or None,
        "path": str(max(sizes, key=sizes.__getitem__, default=files[0].path)) if files else None,
        "source": name if name in catalog.known() else files[0].place,
        "engine": source.engine,
        "job": _job_of(source.engine),
        "in_use": status == "ready" and any(path.resolve() in used for path in sizes),
        "about": source.about,
    }


def list_models(paths: Paths, settings: Settings) -> list[ModelRow]:
    stored = catalog.stored(paths.models)
    used = _in_use(paths, settings)
    rows = []
    for each in stored:
        if each.name not in catalog.known():
            about = str(each.path.readlink()) if each.path.is_symlink() else each.place
            source = catalog.ModelSource("", [each.name], about, _engine_of(each))
            rows.append(_row(each.name, [each], source, used))
    for name, source in catalog.known().items():
        rows.append(_row(name, [each for each in stored if each.name == name], source, used))
    return rows


def plan_switch(paths: Paths, settings: Settings, name: str) -> tuple[dict[str, str], str]:
    """Return the changes of settings that put a model to use, and its :func:`missing_requirement`."""
    files = catalog.named(paths.models, name)
    places = {each.name if each.name in catalog.known() else each.place for each in files}
    listed = list_models(paths, settings)
    if not (model := next((each for each in listed if each["source"] in (*places, name.lower())), None)):
        hint = suggestion(name, (each["name"] for each in listed)) or "See `zerotui models ls`."
        raise ZerotuiError(f"No model is called {name!r}. {hint}")
    if model["status"] == "missing":
        raise ZerotuiError(f"{model['about']} has gone. Put it back, or run `zerotui models rm` on its name.")
    if model["status"] != "ready":
        raise ZerotuiError(f"{name} has not been downloaded. Run `zerotui models pull {model['source']}`.")
    engine = model["engine"]
    if not model["job"]:
        raise ZerotuiError(f"It is not known what {name} is for. Name it in one of: {', '.join(_JOBS)}.")
    has_namesake = sum(each["name"] == model["name"] for each in listed) > 1
    value = model["source" if has_namesake else "name"]
    if engine == LLM_ENGINE:
        wanted = {"llm_model": value, "llm_base_url": ""}
    else:
        engine_setting, model_setting = engine_requirements.SETTINGS_OF[engine]
        wanted = {model_setting: value, engine_setting: engine}
    changes = {setting: new for setting, new in wanted.items() if getattr(settings, setting) != new}
    return changes, missing_requirement(engine)


def missing_requirement(engine: str) -> str:
    """Say what must be installed before an engine can run, if anything."""
    try:
        if engine == LLM_ENGINE:
            pip_extras.require("llm")
        else:
            engine_requirements.require_engine(engine)
    except ZerotuiError as error:
        return str(error)
    return ""


def remove(folder: Path, name: str) -> list[Path]:
    if not (files := catalog.named(folder, name)):
        raise ZerotuiError(f"No model here is called {name!r}. See `zerotui models ls`.")
    for each in files:
        each.path.unlink()
        shutil.rmtree(catalog.unpacked(each.path), ignore_errors=True)
        each.path.with_name(f".{each.path.stem}.version").unlink(missing_ok=True)
        with suppress(OSError):
            for parent in each.path.relative_to(folder).parents[:-1]:
                (folder / parent).rmdir()
    return [each.path for each in files]
