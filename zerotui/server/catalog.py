"""Every verb that the server offers."""

from zerotui.agents.verbs import agentzero, attention, equipping, messaging, observing, opening
from zerotui.assistant import verbs as assistant
from zerotui.core.verbs import verbs_in
from zerotui.music import verbs as music
from zerotui.mux.verbs import arranging, contents, panes, viewing, workspaces
from zerotui.plans import verbs as plans
from zerotui.server import setting_verbs, verbs
from zerotui.voice import verbs as voice
from zerotui.workbench.costs import verbs as costs
from zerotui.workbench.graphs import verbs as graphs
from zerotui.workbench.notes import verbs as notes
from zerotui.workbench.repos import review_verbs, worktree_verbs
from zerotui.workbench.schedules import verbs as schedules

VERBS = verbs_in(
    *(opening, panes, contents, messaging, observing, attention, equipping, assistant, voice, music),
    *(worktree_verbs, review_verbs, graphs, schedules, costs, notes, plans),
    *(arranging, workspaces, verbs, setting_verbs, agentzero, viewing),
)
FIRST_WORDS = frozenset(name.split()[0] for name, verb in VERBS.items() if verb.section)

GROUPS = {
    "workspace": "Add, list and remove workspaces.",
    "config": "Show and change settings.",
    "assistant": "Run AI mode's loop from a script, list its tools, and score a model.",
    "voice": "Speak to panes, and have zerotui speak.",
    "music": "Name what is playing, or what is in a file.",
    "worktree": "Give an agent a git worktree and branch of its own.",
    "review": "List the changed files, comment on their lines, and send the comments to an agent.",
    "orchestrate": "Run a graph of tasks on several agents.",
    "automation": "Prompt a pane or the assistant on a schedule.",
    "cost": "Add up what the agent CLIs and the assistant have used, and set prices.",
    "notes": "List, show and send the workspace's Markdown and Pencil files.",
    "plan": "Change files exactly as you have approved, and take it back.",
    "queue": "List and remove the messages that wait for agents.",
    "integrate": "Put zerotui's hooks and MCP server in a CLI's settings.",
    "skills": "Import the starter skills, and list an agent's.",
}
