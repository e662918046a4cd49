"""These slash commands choose the model, and how it works."""

from contextlib import suppress

from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.assistant.prompt_evolution import PromptEvolution
from zerotui.features.assistant.slash_commands.declaration import TypedCommand, command
from zerotui.llm.service import ModelService
from zerotui.runtime.store import Store
from zerotui.text.strings import one_line


def _switch(typed: TypedCommand, is_on: bool) -> bool:
    choices = {"on": True, "off": False, "toggle": not is_on, "status": is_on, "": is_on}
    if typed.words.lower() not in choices:
        raise UsageError("Give on, off, toggle or status.")
    return choices[typed.words.lower()]


@command("models", usage="[FILTER]")
async def _models(typed: TypedCommand, models: ModelService) -> str:
    """List the endpoint's models, or those on this machine."""
    await typed.read_project()
    choice = None
    with suppress(ZerotuiError):
        choice = await typed.runner.choose(typed.caller, typed.flags)
    names = [each for each in await models.names(choice) if typed.words.lower() in each.lower()]
    lines = [f"{'*' if choice and choice.model == each else ' '} {one_line(each)}" for each in names]
    return "\n".join(lines) or "No model matches."


@command("model", usage="[NAME]")
async def _model(typed: TypedCommand) -> str:
    """Show or switch the model."""
    await typed.read_project()
    wanted = typed.flags.model_copy(update={"model": typed.words, "provider": None} if typed.words else {})
    choice = await typed.runner.choose(typed.caller, wanted)
    typed.flags = wanted
    return f"The model is {one_line(choice.label)}."


@command("stream", usage="[on|off|toggle]")
async def _stream(typed: TypedCommand) -> str:
    """Show answers as they are written, or whole."""
    typed.flags.streams = _switch(typed, typed.runner.streams(typed.flags))
    return f"Streaming is {'on' if typed.flags.streams else 'off'}."


@command("smart", usage="[on|off|toggle]")
async def _smart(typed: TypedCommand) -> str:
    """Turn the decision step on or off."""
    typed.flags.smart = _switch(typed, typed.runner.is_smart(typed.flags))
    return f"The decision step is {'on' if typed.flags.smart else 'off'}."


@command("evolve", usage="run|status|diff|apply|rollback", is_exclusive=True)
async def _evolve(typed: TypedCommand, models: ModelService, store: Store) -> str:
    """Have the model improve its system prompt."""
    await typed.read_project()
    conversation = typed.conversation
    persona = await typed.runner.persona()
    evolution = PromptEvolution(store, conversation.root)
    match typed.words.lower().split():
        case ["run"]:
            model = await models.open(await typed.runner.choose(typed.caller, typed.flags), conversation.root)
            return await evolution.run(model, typed.caller, persona, conversation.history.messages())
        case [] | ["status"]:
            return await evolution.status()
        case ["diff", *name]:
            return await evolution.diff(" ".join(name), persona)
        case ["apply", *name]:
            return await evolution.apply(" ".join(name))
        case ["rollback"]:
            return await evolution.rollback()
    raise UsageError("Give /evolve run, status, diff [ID], apply [ID] or rollback.")
