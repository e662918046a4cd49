"""These verbs add zerotui to a CLI's settings files, import the starter skills, and list the `/` menu."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import trio

from zerotui.agents import processes, schema, skills
from zerotui.agents.cli_config import installer
from zerotui.agents.cli_config.installer import InstallReceipts, SettingsFile
from zerotui.agents.detection.monitor_registry import PaneMonitors
from zerotui.agents.profile_loader import Profiles
from zerotui.agents.profile_paths import expand_path
from zerotui.agents.schema import FileReport, IntegrationResult, MenuEntry, SetupFileRow
from zerotui.agents.verbs.messages import SECTION, pane_argument
from zerotui.config.config_file import Config
from zerotui.errors import UsageError
from zerotui.mux import program_launch
from zerotui.platform.paths import Paths
from zerotui.runtime.callers import Caller
from zerotui.runtime.store import Store
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Opt, Ref, Risk, verb
from zerotui.text.strings import one_line, shorten, table

Kind = Annotated[
    str, Arg("claude, codex, gemini, opencode, or a profile of your own.", "AGENT", complete="clis")
]
_Work = Callable[[list[SettingsFile], InstallReceipts], list[bool]]  # it says which files changed

_editing = trio.Lock()


async def _settings_files(profiles: Profiles, paths: Paths, caller: Caller, agent: str) -> list[SettingsFile]:
    await profiles.reload()
    profile = profiles.named(agent)
    if not profile.config:
        raise UsageError(f"The profile {profile.name!r} names no settings to edit. See docs/profiles.md.")
    return [SettingsFile(profile, part, paths.connector, caller.environment) for part in profile.config]


async def _edit(store: Store, files: list[SettingsFile], work: _Work) -> list[bool]:
    async with _editing:
        with trio.CancelScope(shield=True):
            receipts: InstallReceipts = await store.load("integrations") or {}
            try:
                changed = await trio.to_thread.run_sync(work, files, receipts)
            finally:
                await store.save("integrations", receipts)
    return changed


def _show_files(result: FileReport) -> str:
    rows = [(file["status"], file["path"]) for file in result["files"]]
    return "\n".join([table(rows), *result.get("notes", ())])


def _file_rows(files: list[SettingsFile], flags: list[bool], yes: str, no: str) -> list[SetupFileRow]:
    pairs = zip(files, flags, strict=True)
    return [SetupFileRow(path=str(file.path), status=yes if flag else no) for file, flag in pairs]


@verb("integrate install", Risk.WRITES, PEOPLE, section=SECTION, show=_show_files)
async def install(
    profiles: Profiles, paths: Paths, store: Store, caller: Caller, /, agent: Kind
) -> IntegrationResult:
    """Add zerotui's hooks and MCP server to a CLI's own settings, for however it is started."""
    files = await _settings_files(profiles, paths, caller, agent)
    changed = await _edit(store, files, installer.install)
    notes = [*(file.note for file in files if file.note), "A running agent needs a restart."]
    rows = _file_rows(files, changed, "changed", "unchanged")
    return {"installed": True, "files": rows, "notes": notes if any(changed) else []}


@verb("integrate uninstall", Risk.WRITES, PEOPLE, section=SECTION, show=_show_files)
async def uninstall(
    profiles: Profiles, paths: Paths, store: Store, caller: Caller, /, agent: Kind
) -> IntegrationResult:
    """Undo `integrate install`."""
    files = await _settings_files(profiles, paths, caller, agent)
    changed = await _edit(store, files, installer.uninstall)
    return {"installed": False, "files": _file_rows(files, changed, "restored", "unchanged")}


@verb("integrate status", Risk.READS, EVERYONE, section=SECTION, show=_show_files)
async def status(profiles: Profiles, paths: Paths, caller: Caller, /, agent: Kind) -> IntegrationResult:
    """Say whether a CLI's settings have zerotui in them."""
    files = await _settings_files(profiles, paths, caller, agent)
    present = await trio.to_thread.run_sync(lambda: [file.is_installed() for file in files])
    return {"installed": all(present), "files": _file_rows(files, present, "installed", "not installed")}


@verb(schema.IMPORT_SKILLS, Risk.WRITES, PEOPLE, section=SECTION, show=_show_files)
async def skills_import(
    caller: Caller,
    /,
    folder: Annotated[str, Arg("The project.", Ref("DIR"))] = ".",
    force: Annotated[bool, Opt("Replace copies that differ.")] = False,
) -> FileReport:
    """Copy the starter skills into a project's .claude/skills and .agents/skills."""
    project = caller.path(folder)
    program_launch.check_folder(project)
    done = await trio.to_thread.run_sync(lambda: list(skills.import_starters(Path(project), force=force)))
    result = FileReport(files=[{"path": str(path), "status": outcome} for path, outcome in done], notes=[])
    if any(outcome == "kept" for _, outcome in done):
        result["notes"].append("Copies that differ were kept. `zerotui skills import --force` replaces them.")
    return result


def _show_menu(entries: list[MenuEntry]) -> str:
    rows = [(f"/{entry['name']}", entry["kind"], shorten(entry["description"], 70)) for entry in entries]
    return table(rows) or "There are no skills or macros. Try `zerotui skills import`."


@verb(schema.LIST_SKILLS, Risk.READS, EVERYONE, section=SECTION, show=_show_menu)
async def skills_ls(
    monitors: PaneMonitors,
    config: Config,
    caller: Caller,
    /,
    target: Annotated[str | None, pane_argument("An agent's pane.")] = None,
) -> list[MenuEntry]:
    """List your macros and an agent's skills and commands. This is the dock's `/` menu."""
    await config.reload()
    entries = [
        MenuEntry(name=one_line(name), kind="macro", description=one_line(text), text=text)
        for name, text in config.settings.macros.items()
    ]
    monitor = await monitors.find(target, caller) if target else None
    if monitor is None or monitor.agent is None:
        return entries
    environment = {**caller.environment, **processes.environment_of(monitor.agent.pid)}
    here = Path(monitor.pane.current_folder())
    profile = monitor.agent.profile
    for kind, find, places, call in (
        ("skill", skills.find_skills, profile.skill_folders, profile.skill_call),
        ("command", skills.find_commands, profile.command_folders, "/{name}"),
    ):
        folders = [Path(expand_path(place, environment)) for place in places]
        found = await trio.to_thread.run_sync(find, here, folders)
        for name in sorted(found, key=str.casefold):
            text = call.replace("{name}", name)
            entries.append(MenuEntry(name=name, kind=kind, description=found[name], text=text))
    return entries


@verb(schema.BRIEFING, Risk.READS, EVERYONE, section=None)
async def briefing() -> str:
    """Return the text that teaches an agent zerotui's commands."""
    return await trio.to_thread.run_sync(skills.briefing)
