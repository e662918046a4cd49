"""The slash commands for the workspace's files and tools."""

from zerotui.assistant.talks import undoing
from zerotui.assistant.talks.listings import described, show_tools
from zerotui.assistant.talks.slash.declaring import Asked, command
from zerotui.core.errors import UsageError
from zerotui.core.text import (
    listing,
)
from zerotui.core.trust import set_trust


@command("undo", usage="[skip]", in_dock=True, is_exclusive=True)
async def _undo(asked: Asked) -> str:
    """Take back the last turn that changed files."""
    if asked.words.lower() not in ("", "skip"):
        raise UsageError("Give /undo, or /undo skip to leave the files that have been changed since.")
    plans = asked.talks.office.plans
    return await undoing.undo(
        plans, asked.conversation, asked.caller, skips=bool(asked.words), flag="/undo skip"
    )


@command("tools", in_dock=True, is_exclusive=True)
async def _tools(asked: Asked) -> str:
    """List the model's tools."""
    await asked.read_project()
    await asked.thinker.load_extensions(asked.caller)
    return "\n".join([show_tools(described(asked.thinker.tools())), *asked.thinker.problems])


@command("reload", in_dock=True, is_exclusive=True)
async def _reload(asked: Asked) -> str:
    """Load the Python tools and the MCP servers again."""
    thinker = asked.thinker
    before = {tool.name: tool for tool in thinker.extensions.tools}
    await asked.read_project()
    thinker.extensions.close()
    await thinker.load_extensions(asked.caller)
    after = {tool.name: tool for tool in thinker.extensions.tools}
    changes = {
        "Added": [name for name in after if name not in before],
        "Removed": [name for name in before if name not in after],
        "Updated": [name for name in after if before.get(name, after[name]) != after[name]],
    }
    lines = [f"{what}: {listing(names, 20)}." for what, names in changes.items() if names]
    thinker.new_problems()
    return "\n".join([*(lines or ["No tool has changed."]), *thinker.problems])


@command("trust", in_dock=True, is_exclusive=True)
async def _trust(asked: Asked) -> str:
    """Trust this workspace, as `zerotui trust` does."""
    said = await set_trust(asked.talks.office.config, asked.caller, asked.conversation.root)
    await asked.thinker.read_project(asked.caller, asked.flags.config)
    return f"{said}\n{await _reload.run(asked)}"
