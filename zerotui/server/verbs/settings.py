"""These verbs show and change settings."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from typing import Annotated, Any, Literal, get_args, get_origin

import trio

from zerotui.config.config_file import Config
from zerotui.config.settings import sections
from zerotui.errors import RefusedError, ZerotuiError
from zerotui.mux.program_launch import locate
from zerotui.platform.paths import Paths
from zerotui.protocol import server_schema
from zerotui.protocol.server_schema import CommandPath, ConfigReport, SettingDeclaration, SettingKind
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import PEOPLE, Arg, Opt, Risk, verb
from zerotui.server.config_reloader import ConfigReloader
from zerotui.server.verbs.status import SECTION
from zerotui.text.strings import printable

_EDITORS: dict[type, SettingKind] = {
    dict: "table",
    list: "list",
    bool: "switch",
    int: "number",
    float: "number",
}
Name = Annotated[str, Arg("Such as theme, or keys.split-right.")]


def _show_settings(result: ConfigReport) -> str:
    lines = [
        f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in result["settings"].items()
    ]
    notes = (result["path"], *result["problems"], *result["held"])
    return "\n".join([*(f"# {note}" for note in notes), *lines])


def _held(config: Config) -> list[str]:
    """Return a sentence for each edit that is in a file, and not in force."""
    return [
        f"{printable(edit.name)} was edited while agents ran, and "
        + (
            "you denied that. Set it, or change it back."
            if config.holds.is_denied(edit)
            else "waits for your yes in the inbox."
        )
        for edit in config.holds.edits()
    ]


def describe_config(config: Config) -> ConfigReport:
    return {"path": str(config.path), "settings": config.settings.model_dump(), "problems": config.problems}


@verb(server_schema.SHOW_CONFIG, Risk.READS, PEOPLE, section=SECTION, show=_show_settings)
async def config_show(config: Config, /) -> ConfigReport:
    """Print the settings in force, and where their file is."""
    await config.reload()
    return describe_config(config) | {"held": _held(config)}


@verb(server_schema.SET_SETTING, Risk.WRITES, PEOPLE, section=SECTION)
async def config_set(
    config: Config,
    /,
    name: Name,
    value: Annotated[str, Arg("The new value.")],
) -> None:
    """Change one setting in config.toml, and apply it."""
    await config.change(name, value)


@verb(
    "config reload",
    Risk.WRITES,
    PEOPLE,
    section=SECTION,
    show=lambda held: held and "\n".join(held),
)
async def config_reload(reloader: ConfigReloader, config: Config, /) -> list[str] | None:
    """Read config.toml, the themes and the profiles again. Saving one of them does the same."""
    if problems := await reloader.reload():
        raise ZerotuiError("\n".join(problems))
    return _held(config) or None


@verb(server_schema.UNSET_SETTING, Risk.WRITES, PEOPLE, section=SECTION)
async def config_unset(config: Config, /, name: Name) -> None:
    """Take a setting out of config.toml, so that its default applies."""
    await config.change(name, None)


def _kinds(annotation: Any) -> Iterator[Any]:
    yield annotation
    for inner in get_args(annotation) if get_origin(annotation) is not Literal else ():
        yield from _kinds(inner)


def _declaration(name: str, field: Any) -> SettingDeclaration:
    kinds = list(_kinds(field.annotation))
    choices = next((list(get_args(each)) for each in kinds if get_origin(each) is Literal), [])
    shapes = (get_origin(each) or each for each in kinds)
    kind: SettingKind = next((_EDITORS[each] for each in shapes if each in _EDITORS), "text")
    model = next((each for each in kinds if hasattr(each, "model_fields")), None)
    return {
        "name": name,
        "kind": kind,
        "choices": choices,
        "is_required": field.is_required(),
        "default": None if field.is_required() else field.default,
        "description": field.description or "",
        "fields": [_declaration(*each) for each in model.model_fields.items()] if model else [],
    }


@verb(server_schema.DESCRIBE_SETTINGS, Risk.READS, PEOPLE, section=None)
async def declarations() -> dict[str, list[SettingDeclaration]]:
    """Describe every setting, by section: its kind, choices, default and meaning."""
    pages: dict[str, list[SettingDeclaration]] = {}
    for section in sections():
        page = pages.setdefault(str(section.model_config["title"]), [])
        page += [_declaration(*each) for each in section.model_fields.items()]
    return pages


def _look_for_command(caller: Caller, paths: Paths, *, link: bool) -> CommandPath:
    # A pane has its own, which says nothing of other terminals.
    folders = [
        each for each in caller.environment.get("PATH", "").split(os.pathsep) if each != str(paths.programs)
    ]
    if sys.platform == "win32":  # where a link needs an administrator
        known = locate("zerotui", os.sep, {"PATH": os.pathsep.join(folders)})
        remedy = "" if known else f"Add {paths.programs} to PATH, under Environment Variables in Settings."
        return {"path": known, "link": str(paths.launcher), "advice": remedy}
    place = caller.path("~/.local/bin")
    target = os.path.join(place, "zerotui")
    program = os.path.join(os.path.dirname(sys.executable), "zerotui")
    if link and not shutil.which("zerotui", path=os.pathsep.join(folders)):
        if os.path.exists(target) and not os.path.samefile(target, program):
            raise RefusedError(f"{target} is another program. Move it away first.")
        try:
            os.makedirs(place, exist_ok=True)
            if os.path.islink(target):
                os.unlink(target)
            os.symlink(program if os.path.exists(program) else paths.launcher, target)
        except OSError as error:
            raise ZerotuiError(f"Cannot make {target}: {error.strerror}.") from None
    found = shutil.which("zerotui", path=os.pathsep.join(folders))
    advice = f"Add {place} to PATH in your shell's profile." if os.path.exists(target) else ""
    return {"path": found, "link": target, "advice": "" if found else advice}


def _show_path(found: CommandPath) -> str:
    remedy = found["advice"] or f"`zerotui config path --link` links it as {found['link']}."
    return f"zerotui is on PATH as {found['path']}" if found["path"] else f"zerotui is not on PATH. {remedy}"


@verb(server_schema.FIND_COMMAND, Risk.WRITES, PEOPLE, section=SECTION, show=_show_path)
async def config_path(
    caller: Caller,
    paths: Paths,
    /,
    link: Annotated[bool, Opt("If it is not, link it into ~/.local/bin.")] = False,
) -> CommandPath:
    """Say whether `zerotui` is on your PATH. In a pane it always is."""
    return await trio.to_thread.run_sync(lambda: _look_for_command(caller, paths, link=link))
