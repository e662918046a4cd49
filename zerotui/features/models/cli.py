"""These are the commands of ``zerotui models``.

They run in the calling process, which has the progress bar, the proxy and Ctrl+C.
"""

import getpass
import json
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import trio
import typer

from zerotui.audio import engine_requirements
from zerotui.config.config_file import Config, read_settings
from zerotui.errors import UsageError
from zerotui.features.models import stored_models
from zerotui.llm import api_keys, catalog
from zerotui.llm.model_choice import checked_address
from zerotui.platform import shells
from zerotui.platform.paths import Paths
from zerotui.runtime.bus import Bus
from zerotui.runtime.typer_commands import JsonFlag
from zerotui.runtime.typer_runner import run_group
from zerotui.text.strings import file_size, shorten, table

StoredName = Annotated[str, typer.Argument(help="A name from `models ls`.")]

app = typer.Typer(help="Download, list, choose and remove models, and keep API keys.", no_args_is_help=True)


def run(argv: list[str]) -> int:
    return run_group(app, argv)


def _change(paths: Paths, setting: str, value: object) -> None:
    trio.run(Config(paths.config, Bus()).change, setting, json.dumps(value, ensure_ascii=False))


@app.command()
def ls(as_json: JsonFlag = False) -> None:
    """List the models that are here, and those that can be pulled by name."""
    paths = Paths.from_environment()
    listed = stored_models.list_models(paths, read_settings(paths))
    rows = []
    for model in listed:
        status = "in use" if model["in_use"] else model["status"]
        size = file_size(model["bytes"] or model["download_bytes"])
        rows.append((model["name"], status, size, model["about"]))
    print(json.dumps(listed, indent=2) if as_json else table([("NAME", "STATUS", "SIZE", "ABOUT"), *rows]))


def _download(source: catalog.ModelSource, name: str, folder: Path) -> Path:
    """Download one of a model's files, with a progress bar."""
    from rich import progress
    from rich.console import Console

    from zerotui.llm.download import fetch

    def report(done: int, total: int | None) -> None:
        bar.update(task, completed=done, total=total, visible=True)

    label = progress.TextColumn("{task.description}", markup=False)
    columns = label, progress.BarColumn(), progress.DownloadColumn(), progress.TransferSpeedColumn()
    try:
        with progress.Progress(*columns, progress.TimeRemainingColumn(), console=Console(stderr=True)) as bar:
            task = bar.add_task(shorten(name, 24), total=None, visible=False)
            return trio.run(fetch, source.repository, name, folder, os.environ, report, source.site)
    except* KeyboardInterrupt:
        print("Cancelled. Pull it again to resume.", file=sys.stderr)
        raise SystemExit(130) from None


def _use_command(name: str) -> str:
    return shells.join(["zerotui", "models", "use", name])


def _adopt(paths: Paths, model: catalog.ModelFile) -> str:
    """Have AI mode use a language model, unless another is set up. Return what to tell the person."""
    settings = read_settings(paths)
    namesakes = [each for each in catalog.stored(paths.models) if each.name == model.name]
    name = model.name if len(namesakes) == 1 else model.place
    if settings.llm_base_url:
        return f"AI mode stays with its endpoint. To switch: {_use_command(name)}"
    if settings.llm_model not in ("", "echo", name):
        return f"To use it: {_use_command(name)}"
    _change(paths, "llm_model", name)
    return "AI mode will use it."


def _adopt_for_audio(paths: Paths, engine: str, name: str) -> str:
    """Do as :func:`_adopt` does, for a model that listens or speaks."""
    settings = read_settings(paths)
    engine_setting, model_setting = engine_requirements.SETTINGS_OF[engine]
    if getattr(settings, engine_setting) == "openai" or getattr(settings, model_setting) not in ("", name):
        return f"To use it: {_use_command(name)}"
    _change(paths, engine_setting, engine)
    _change(paths, model_setting, name)
    return f"It is now the {model_setting}."


@app.command()
def pull(
    model: Annotated[
        str | None, typer.Argument(help="A name, OWNER/REPOSITORY/FILE on Hugging Face, or a local file.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Download a model (by default the recommended one), or adopt a file. A cancelled pull resumes."""
    paths = Paths.from_environment()
    paths.create()
    model = model or next(iter(catalog.known()))
    # A known name is never a file of that name, which any folder could hold.
    if model.lower() not in catalog.known() and os.path.isfile(Path(model).expanduser()):
        files = [catalog.link(paths.models, Path(model).expanduser())]
        engine = ""
    else:
        source = catalog.source_of(model)
        files = [_download(source, name, paths.models) for name in source.files]
        engine = source.engine
    stored = next(each for each in catalog.stored(paths.models) if each.path == files[0])
    advice = []
    if files[0].suffix.lower() == ".gguf":
        advice = [_adopt(paths, stored), stored_models.missing_requirement(stored_models.LLM_ENGINE)]
    elif engine in engine_requirements.SETTINGS_OF:
        advice = [_adopt_for_audio(paths, engine, stored.name), stored_models.missing_requirement(engine)]
    for line in filter(None, advice):  # whatever is missing, the pull has worked
        print(line, file=sys.stderr)
    print(json.dumps({"name": stored.name, "path": str(files[0])}, indent=2) if as_json else files[0])


@app.command()
def rm(name: StoredName, as_json: JsonFlag = False) -> None:
    """Delete a download, whole or partial. An adopted file is only forgotten."""
    removed = stored_models.remove(Paths.from_environment().models, name)
    if as_json:
        print(json.dumps(list(map(str, removed)), indent=2))


@app.command()
def use(name: StoredName, as_json: JsonFlag = False) -> None:
    """Make a model the one that does its job, in place of another or of an endpoint."""
    paths = Paths.from_environment()
    before = read_settings(paths)
    changes, lack = stored_models.plan_switch(paths, before, name)
    lines = []
    for setting, value in changes.items():
        new, old = (json.dumps(each, ensure_ascii=False) for each in (value, getattr(before, setting)))
        _change(paths, setting, value)
        lines.append(f"{setting} = {new}  # it was {old}")
    print(json.dumps(changes, indent=2) if as_json else "\n".join(lines) or "It is in use already.")
    if lack:
        print(lack, file=sys.stderr)


@app.command()
def devices(as_json: JsonFlag = False) -> None:
    """List the GPUs that this build of llama.cpp can use, for the setting `llm_gpu`."""
    from zerotui.llm.llama_devices import find

    found = find()
    rows = [(each.number, each.name, file_size(each.free_bytes), each.description) for each in found]
    if as_json:
        print(json.dumps([asdict(each) for each in found], indent=2))
    elif rows:
        print(table([("NUMBER", "NAME", "FREE", "ABOUT"), *rows]))
    else:
        print("This build of llama.cpp finds no GPU, so models run on the processor.")


@app.command()
def key(host: Annotated[str, typer.Argument(help="The endpoint's host or address.")]) -> None:
    """Keep an endpoint's API key, from standard input, in a private file. An empty key removes it."""
    host = urlsplit(checked_address(host if "://" in host else f"https://{host}")).netloc
    try:
        secret = getpass.getpass(f"Key for {host}: ") if sys.stdin.isatty() else sys.stdin.readline()
    except (EOFError, UnicodeError):
        raise UsageError("No key was given. Type it, or pipe it in.") from None
    api_keys.save(Paths.from_environment().keys, host, secret.strip().lstrip("\ufeff"))
