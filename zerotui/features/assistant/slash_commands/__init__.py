"""This package finds and runs the slash commands of `chat`. Some also work in AI mode."""

from contextlib import nullcontext
from functools import cache

from zerotui.errors import UsageError
from zerotui.features.assistant.slash_commands.declaration import SlashCommand, TypedCommand, command
from zerotui.text.strings import one_line, slash_command, suggestion, table

_USAGE = 8  # the longest that fits beside its name


@cache
def _commands() -> dict[str, SlashCommand]:
    # These are slow to load.
    from zerotui.features.assistant.slash_commands import context, conversations, memory, model, workspace

    modules = workspace, model, context, conversations, memory
    found = (each for module in modules for each in vars(module).values())
    declared = _help, *(each for each in found if isinstance(each, SlashCommand))
    return {name: each for each in declared for name in each.names}


def manual(*, in_dock: bool = False) -> list[tuple[str, str, str]]:
    return [
        (f"/{name}", each.usage, each.run.__doc__ or "")
        for name, each in _commands().items()
        if name != "?" and (each.in_dock or not in_dock or name == "new")
    ]


def is_for_dock(text: str) -> bool:
    found = slash_command(text.strip())
    known = _commands().get(found[1].lower()) if found else None
    return bool(known and known.in_dock)


async def run(typed: TypedCommand, text: str) -> str:
    found = slash_command(text.strip())
    name = found[1].lower() if found else text
    typed.words = (found and found[2]) or ""
    if (known := _commands().get(name)) is None:
        hint = suggestion(f"/{name}", (f"/{each}" for each in _commands()))
        raise UsageError(f"There is no command /{one_line(name)}. {hint or '/help lists them.'}")
    if typed.words and not known.usage:
        raise UsageError(f"/{name} takes nothing after it.")
    await typed.opened.settle()
    with typed.opened.held() if known.is_exclusive else nullcontext():
        return await typed.runner.services.call(known.run, typed)


@command("help", "?", in_dock=True)
async def _help(typed: TypedCommand) -> str:
    """List these commands."""
    rows = []
    for name, usage, about in manual(in_dock=typed.in_dock):
        if len(usage) <= _USAGE:
            rows.append((f"{name} {usage}", about))
        else:
            rows.append((f"{name} ", f"{about} Takes {usage.strip('[]')}."))
    return table(rows)
