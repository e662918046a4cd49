"""These functions shape what goes in Claude Code's ``--settings``, besides zerotui's hooks."""

import copy
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from zerotui.agents.cli_config.command_words import before_dashes, values_of
from zerotui.agents.cli_config.launch_settings import Launch, Settings, read_settings
from zerotui.agents.cli_config.text_edits import value_at
from zerotui.agents.profile_paths import expand_path
from zerotui.errors import ZerotuiError
from zerotui.platform import shells
from zerotui.platform.user_files import read_text

# In these rules, one slash stands for the settings file's folder, and two for the root.
_RULE_FROM_FILE = re.compile(r"\A((?:Read|Edit|Write|MultiEdit|NotebookEdit|Glob|Grep|Cd)\(!?)/(?!/)")
_SANDBOX_LISTS = ("allowRead", "denyRead", "allowWrite", "denyWrite")
_NO_STATUS_LINE = ("--bare", "--safe-mode", "-p", "--print")
_MAX_POINTER_BYTES = 1 << 20


def with_absolute_paths(settings: Settings, folder: Path) -> Settings:
    """Spell out the paths that start from the file's folder, so that a copy elsewhere means the same."""
    settings = copy.deepcopy(settings)
    root = re.sub(r"^(\w):", lambda drive: f"/{drive[1].lower()}", folder.as_posix()).rstrip("/")
    pattern = re.sub(r"[][*?]", r"\\\g<0>", root)

    def absolute(path: object) -> object:
        is_relative = isinstance(path, str) and not path.startswith(("~", "/"))
        return os.path.normpath(folder / str(path)) if is_relative else path

    for name in ("allow", "ask", "deny"):
        rules = _list_at(settings, "permissions", name)
        for place, rule in enumerate(rules):
            if isinstance(rule, str):
                rules[place] = _RULE_FROM_FILE.sub(lambda found: f"{found[1]}/{pattern}/", rule)
    for name in _SANDBOX_LISTS:
        paths = _list_at(settings, "sandbox", "filesystem", name)
        paths[:] = map(absolute, paths)
    for entry in _list_at(settings, "sandbox", "credentials", "files"):
        if isinstance(entry, dict) and "path" in entry:
            entry["path"] = absolute(entry["path"])
    return settings


def _list_at(settings: Settings, *path: str) -> list[object]:
    found = value_at(settings, path)
    return found if isinstance(found, list) else []


def settings_for_launch(own: Settings, launch: Launch) -> Settings:
    """Chain the user's status line to ``zerotui status-line``.

    A user who has none gets none, since even a silent one takes a row and hides `? for shortcuts`.
    Claude Code runs no status line before the folder is trusted, so a project's waits for that here too.
    """
    flags = before_dashes(launch.words)
    # On Windows, which shell would have run the command is not known.
    if sys.platform == "win32" or any(flag in flags for flag in _NO_STATUS_LINE):
        return {}
    line: Settings = {}
    source = None
    for file in _settings_files(launch):
        with suppress(ZerotuiError):  # Claude Code skips such a file too
            if found := _status_line_in(read_settings(file)):
                line |= found
                source = file
    if found := _status_line_in(own):
        line |= found
        # Claude Code keeps the agent from editing the file that it was given, which is now our copy.
        source = launch.write_file("status-line", {"statusLine": found})
    if source is None:
        return {}
    # The user's command stays in its file, as it may hold a key.
    command = shells.join([str(launch.paths.connector), "status-line", str(source)])
    return {"statusLine": line | {"command": command}}


def _status_line_in(settings: Settings) -> Settings | None:
    line = settings.get("statusLine")
    if isinstance(line, dict) and line.get("type") == "command" and isinstance(line.get("command"), str):
        return line
    return None


def _settings_files(launch: Launch) -> list[Path]:
    """List the settings files that Claude Code will read, each before those that override it."""
    if "--restricted" in before_dashes(launch.words):
        return []
    folder = Path(launch.folder).resolve()
    user_folder = folder / expand_path("${CLAUDE_CONFIG_DIR:-~/.claude}", launch.environment)
    home = Path(expand_path("~", launch.environment)).resolve()
    local_folders = filter(None, (folder, _own_repository(folder, home)))
    files = {
        "user": [user_folder / "settings.json"],
        "project": [folder / ".claude" / "settings.json"],
        "local": [each / ".claude" / "settings.local.json" for each in local_folders],
    }
    choices = [",".join(files), *(each.value for each in values_of("--setting-sources", launch.words))]
    chosen = [name.strip() for name in choices[-1].split(",")]
    return [file for name in files if name in chosen for file in files[name]]


def _own_repository(folder: Path, home: Path) -> Path | None:
    """Return the main checkout around a folder, if it is the user's own and is not their home."""
    with suppress(OSError, ValueError, ZerotuiError, StopIteration):
        root = next(each for each in (folder, *folder.parents) if (each / ".git").exists())
        if (root / ".git").is_file():
            root = _main_checkout(root)
        owners = {each.lstat().st_uid for each in (root, root / ".git", root / ".claude")}
        if sys.platform != "win32" and root != home and owners == {os.geteuid()}:
            return root
    return None


def _main_checkout(checkout: Path) -> Path:
    """Follow a worktree to its main checkout, which must name it in turn. A submodule is its own."""

    def target(pointer: Path) -> Path:
        text = read_text(pointer, _MAX_POINTER_BYTES)
        return (pointer.parent / text.removeprefix("gitdir:").strip()).resolve()

    private = target(checkout / ".git")
    if private.parent.name == "worktrees" and target(private / "gitdir") == checkout / ".git":
        return private.parent.parent.parent
    return checkout
