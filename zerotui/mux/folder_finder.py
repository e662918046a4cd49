"""The option ``--in`` says which folder a verb is about."""

from dataclasses import dataclass
from typing import Annotated

from zerotui.config.trust import git_for
from zerotui.git.commands import Git
from zerotui.mux import program_launch
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import Opt, Ref

FolderOption = Annotated[
    str | None,
    Opt("A workspace's name, or a folder. The current folder by default.", Ref("DIR"), flag="--in"),
]


@dataclass(eq=False)
class FolderFinder:
    """This service works out which folder a verb is about, from its caller and what ``--in`` gives."""

    _mux: Mux
    _viewers: Viewers

    def find(self, caller: Caller, given: str | None = None) -> str:
        """Return the folder that is meant. A UI's current folder is that of the workspace that it shows."""
        viewer = self._viewers.own(caller)
        if given is None and viewer and viewer.workspace:
            return viewer.workspace.folder
        named = (w for w in self._mux.tree.workspaces if w.name.casefold() == (given or "").casefold())
        folder = next((workspace.folder for workspace in named), None) or caller.path(given or ".")
        program_launch.check_folder(folder)
        return folder

    def git(self, caller: Caller, given: str | None, *, is_asked: bool) -> Git:
        """Return git for the checkout around that folder. See :func:`git_for` for ``is_asked``."""
        return git_for(self._mux.config, caller, self.find(caller, given), is_asked=is_asked)
