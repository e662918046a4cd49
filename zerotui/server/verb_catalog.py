"""Every verb that the server offers."""

from functools import cache, lru_cache

from zerotui.agents.verbs import agentzero, inbox, launch, messages, pane_state, setup
from zerotui.features.assistant.ai_mode import verbs as assistant
from zerotui.features.automations import verbs as schedules
from zerotui.features.costs import verbs as costs
from zerotui.features.music import verbs as music
from zerotui.features.notes import verbs as notes
from zerotui.features.plans import verbs as plans
from zerotui.features.review import verbs
from zerotui.features.task_graphs import remote_task_verbs
from zerotui.features.task_graphs import verbs as graphs
from zerotui.features.voice import verbs as voice
from zerotui.features.worktrees import trash_verbs
from zerotui.features.worktrees import verbs as worktree_verbs
from zerotui.mux.verbs import for_viewers, panes, read_and_key, splits, workspaces
from zerotui.remote import verbs as hosts
from zerotui.runtime.verbs import Verb, verbs_in
from zerotui.server.verbs import hook, settings, status, trust

_ON_PANES = launch, panes, read_and_key, messages, pane_state, hook, inbox, setup
_FEATURES = voice, music, worktree_verbs, trash_verbs, verbs, graphs, schedules, costs, notes, plans
_GENERAL = splits, workspaces, hosts, status, settings, trust, agentzero, for_viewers, remote_task_verbs

# The rest wait for their first call, so none of those can be in the palette.
AT_START = verbs_in(*_ON_PANES, assistant, *_FEATURES, *_GENERAL)


@cache
def every_verb() -> dict[str, Verb]:
    from zerotui.features.assistant.coder import background_verbs, chat_verbs
    from zerotui.features.assistant.coder import verbs as coder
    from zerotui.features.assistant.evals import verbs as evals
    from zerotui.features.desktop import scrap_verbs
    from zerotui.features.desktop import verbs as desktop
    from zerotui.features.memory.verbs import browse, edit, integrations, knowledge, pdsa, review
    from zerotui.features.models import verbs as shelf_verbs
    from zerotui.features.plugins import verbs as plugins
    from zerotui.features.wearable import verbs as watch

    return verbs_in(
        *(*_ON_PANES, coder, chat_verbs, background_verbs, assistant, evals),
        *(edit, browse, review, integrations, knowledge, pdsa, *_FEATURES),
        *(desktop, scrap_verbs, plugins, watch, shelf_verbs, *_GENERAL),
    )


@lru_cache(maxsize=256)
def starting_with(first_word: str) -> dict[str, Verb]:
    """The command line's verbs."""

    def among(known: dict[str, Verb]) -> dict[str, Verb]:
        return {name: verb for name, verb in known.items() if verb.section and name.split()[0] == first_word}

    return (first_word != "assistant" and among(AT_START)) or among(every_verb())


GROUPS = {
    "workspace": "Add, list and remove workspaces.",
    "host": "Work on other machines, through your own ssh.",
    "config": "Show and change settings.",
    "assistant": "The coding agent, which reads, edits and runs things in a folder; and AI mode.",
    "assistant session": "List conversations, and manage a workspace's background one.",
    "voice": "Speak to panes, and have zerotui speak.",
    "music": "Name what is playing, or what is in a file.",
    "worktree": "Give an agent a git worktree and branch of its own.",
    "review": "List the changed files, comment on their lines, and send the comments to an agent.",
    "orchestrate": "Run a graph of tasks on several agents.",
    "automation": "Prompt a pane or the assistant on a schedule.",
    "cost": "Add up what the agent CLIs and the assistant have used, and set prices.",
    "notes": "List, show and send the workspace's Markdown and Pencil files.",
    "plan": "Change files exactly as you have approved, and take it back.",
    "memory": "Lessons that every agent is told, once you have approved them.",
    "memory review": "Approve or reject what agents propose, and say how runs went.",
    "knowledge": "Index a workspace's Markdown, for recall.",
    "pdsa": "Plan, Do, Study, Act: try something against an expectation, and learn from it.",
    "os": "Look at desktop windows and, if you allow it, click and type in them.",
    "scrap": "Capture all the text of a pane or a desktop window.",
    "plugin": "Install, open and remove pages that use zerotui from the browser.",
    "watch": "Show agents on a watch, and talk to the assistant through it.",
    "queue": "List and remove the messages that wait for agents.",
    "integrate": "Put zerotui's hooks and MCP server in a CLI's settings.",
    "skills": "Import the starter skills, and list an agent's.",
}
