"""Every verb that the server offers."""

from zerotui.core.verbs import verbs_in
from zerotui.mux.verbs import agentzero, arranging, contents, panes, viewing, workspaces
from zerotui.server import verbs

VERBS = verbs_in(panes, contents, arranging, workspaces, verbs, agentzero, viewing)

GROUPS = {
    "workspace": "Add, list and remove workspaces.",
    "config": "Show and change settings.",
}
