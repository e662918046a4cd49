"""These slash commands are about the workspace's files and tools."""

from zerotui.config.config_file import Config
from zerotui.config.trust import set_trust
from zerotui.errors import UsageError
from zerotui.features.assistant.slash_commands.declaration import TypedCommand, command
from zerotui.features.assistant.tools.tool_sets import show_tools, tool_rows
from zerotui.features.assistant.turn_undo import undo_turn
from zerotui.features.plans.service import PlanService
from zerotui.text.strings import listing


@command("undo", usage="[skip]", in_dock=True, is_exclusive=True)
async def _undo(typed: TypedCommand, plans: PlanService) -> str:
    """Take back the last turn that changed files."""
    if typed.words.lower() not in ("", "skip"):
        raise UsageError("Give /undo, or /undo skip to leave the files that have been changed since.")
    return await undo_turn(plans, typed.conversation, typed.caller, bool(typed.words), "/undo skip")


@command("tools", in_dock=True, is_exclusive=True)
async def _tools(typed: TypedCommand) -> str:
    """List the model's tools."""
    await typed.read_project()
    await typed.runner.load_extensions(typed.caller)
    return "\n".join([show_tools(tool_rows(typed.runner.tools())), *typed.runner.problems])


@command("reload", in_dock=True, is_exclusive=True)
async def _reload(typed: TypedCommand) -> str:
    """Load the Python tools and the MCP servers again."""
    runner = typed.runner
    before = {tool.name: tool for tool in runner.extensions.tools}
    await typed.read_project()
    runner.extensions.close()
    await runner.load_extensions(typed.caller)
    after = {tool.name: tool for tool in runner.extensions.tools}
    changes = {
        "Added": [name for name in after if name not in before],
        "Removed": [name for name in before if name not in after],
        "Updated": [name for name in after if before.get(name, after[name]) != after[name]],
    }
    lines = [f"{what}: {listing(names, 20)}." for what, names in changes.items() if names]
    runner.new_problems()
    return "\n".join([*(lines or ["No tool has changed."]), *runner.problems])


@command("trust", in_dock=True, is_exclusive=True)
async def _trust(typed: TypedCommand, config: Config) -> str:
    """Trust this workspace, as `zerotui trust` does."""
    said = await set_trust(config, typed.caller, typed.conversation.root)
    await typed.runner.read_project(typed.caller, typed.flags.config)
    return f"{said}\n{await _reload.run(typed)}"
