"""These verbs add, list, focus and remove workspaces."""

from typing import Annotated

from zerotui.mux import program_launch, schema
from zerotui.mux.pane_tree import Workspace, checked_name
from zerotui.mux.schema import WorkspaceRow
from zerotui.mux.service import Mux
from zerotui.mux.verbs.splits import SECTION
from zerotui.mux.viewers import Viewers
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Opt, Ref, Risk, verb
from zerotui.text.strings import table

WorkspaceName = Annotated[
    str, Arg("A workspace's name or folder.", Ref("WORKSPACE"), complete="workspace ls")
]


def _describe(workspace: Workspace) -> WorkspaceRow:
    tabs, panes = len(workspace.tabs), len(workspace.pane_ids)
    return WorkspaceRow(name=workspace.name, folder=workspace.folder, tabs=tabs, panes=panes)


@verb(schema.ADD_WORKSPACE, Risk.WRITES, PEOPLE, section=SECTION, show=lambda workspace: workspace["name"])
async def add(
    mux: Mux,
    caller: Caller,
    /,
    folder: Annotated[str, Arg("The folder.", Ref("DIR"))] = ".",
    name: Annotated[str | None, Opt("What to call it. The folder's name by default.", "NAME")] = None,
) -> WorkspaceRow:
    """Add a folder as a workspace, or rename it if it is one, and print its name."""
    program_launch.check_folder(caller.path(folder))
    workspace = mux.workspace_for(caller.path(folder), name)
    if name:
        mux.tree.name_workspace(workspace, checked_name(name))
        mux.changed.fire()
    return _describe(workspace)


def _show(workspaces: list[WorkspaceRow]) -> str:
    rows = [(each["name"], each["folder"], each["tabs"], each["panes"]) for each in workspaces]
    return table([("NAME", "FOLDER", "TABS", "PANES"), *rows])


@verb("workspace ls", Risk.READS, EVERYONE, section=SECTION, show=_show)
async def ls(mux: Mux, /) -> list[WorkspaceRow]:
    """List the workspaces."""
    return [_describe(workspace) for workspace in mux.tree.workspaces]


@verb(schema.FOCUS_WORKSPACE, Risk.WRITES, PEOPLE, section=SECTION)
async def focus(mux: Mux, viewers: Viewers, caller: Caller, /, workspace: WorkspaceName) -> None:
    """Show a workspace in the UI that was last typed in."""
    viewers.focus(caller, mux.tree.find_workspace(workspace, caller.path(workspace)), None)


@verb(schema.REMOVE_WORKSPACE, Risk.WRITES, PEOPLE, section=SECTION)
async def remove(mux: Mux, caller: Caller, /, workspace: WorkspaceName) -> WorkspaceRow:
    """Close a workspace and end its programs. Its folder is not touched."""
    found = mux.tree.find_workspace(workspace, caller.path(workspace))
    description = _describe(found)
    await mux.remove_workspace(found)
    return description
