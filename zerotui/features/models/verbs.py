"""These verbs serve the UI's list of models. `zerotui models` does the same in its own process."""

import json
from typing import Annotated, cast

import trio

from zerotui.agents.approvals.permissions import Permissions
from zerotui.agents.launch.launcher import Launcher
from zerotui.agents.verbs.launch import new
from zerotui.errors import ZerotuiError
from zerotui.features.models import schema, stored_models
from zerotui.mux.schema import PaneRow
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import PEOPLE, Arg, Opt, Risk, verb

Name = Annotated[str, Arg("As `zerotui models` takes it.")]


@verb(schema.LIST_MODELS, Risk.READS, PEOPLE, section=None, recorded=False)
async def ls(mux: Mux, /) -> list[schema.ModelRow]:
    """List the models that are here, and those that can be pulled by name."""
    return await trio.to_thread.run_sync(stored_models.list_models, mux.paths, mux.config.settings)


@verb(schema.PULL_MODEL, Risk.RUNS, PEOPLE, section=None)
async def pull(
    mux: Mux, viewers: Viewers, launcher: Launcher, permissions: Permissions, caller: Caller, /, name: Name
) -> PaneRow:
    """Run `zerotui models pull` in a new pane, which has its progress bar and takes Ctrl+C."""
    command = [str(mux.paths.launcher), "models", "pull", "--", name]
    services = mux, viewers, launcher, permissions, caller
    return cast(PaneRow, await new.function(*services, command, name="pull", focus=True))


@verb(schema.USE_MODEL, Risk.WRITES, PEOPLE, section=None)
async def use(
    mux: Mux, /, name: Name, dry_run: Annotated[bool, Opt("Only say what would change.")] = False
) -> schema.ModelSwitch:
    """Make a model the one that does its job."""
    await mux.config.reload()
    before = mux.config.settings
    changes, lack = await trio.to_thread.run_sync(stored_models.plan_switch, mux.paths, before, name)
    if not dry_run:
        for setting, value in changes.items():
            await mux.config.change(setting, json.dumps(value, ensure_ascii=False))
    return {"before": {setting: getattr(before, setting) for setting in changes}, "lack": lack}


@verb(schema.REMOVE_MODEL, Risk.WRITES, PEOPLE, section=None)
async def rm(mux: Mux, /, name: Name) -> None:
    """Delete a download, or forget an adopted file."""
    try:
        await trio.to_thread.run_sync(stored_models.remove, mux.paths.models, name)
    except OSError as error:
        raise ZerotuiError(f"Cannot remove {error.filename}: {error.strerror}.") from None
