"""The slash commands that choose the model, and how it works."""

from contextlib import suppress

from zerotui.assistant.talks.evolving import Evolution
from zerotui.assistant.talks.slash.declaring import Asked, command
from zerotui.core.errors import UsageError, ZerotuiError
from zerotui.core.text import (
    one_line,
)


def _switch(asked: Asked, is_on: bool) -> bool:
    choices = {"on": True, "off": False, "toggle": not is_on, "status": is_on, "": is_on}
    if asked.words.lower() not in choices:
        raise UsageError("Give on, off, toggle or status.")
    return choices[asked.words.lower()]


@command("models", usage="[FILTER]")
async def _models(asked: Asked) -> str:
    """List the endpoint's models, or those on this machine."""
    await asked.read_project()
    choice = None
    with suppress(ZerotuiError):
        choice = await asked.choose()
    names = [
        each for each in await asked.talks.office.models.names(choice) if asked.words.lower() in each.lower()
    ]
    lines = [f"{'*' if choice and choice.model == each else ' '} {one_line(each)}" for each in names]
    return "\n".join(lines) or "No model matches."


@command("model", usage="[NAME]")
async def _model(asked: Asked) -> str:
    """Show or switch the model."""
    await asked.read_project()
    wanted = asked.flags.model_copy(update={"model": asked.words, "provider": None} if asked.words else {})
    choice = await asked.choose(wanted)
    asked.flags = wanted
    return f"The model is {one_line(choice.label)}."


@command("stream", usage="[on|off|toggle]")
async def _stream(asked: Asked) -> str:
    """Show answers as they are written, or whole."""
    asked.flags.streams = _switch(asked, asked.thinker.streams(asked.flags))
    return f"Streaming is {'on' if asked.flags.streams else 'off'}."


@command("smart", usage="[on|off|toggle]")
async def _smart(asked: Asked) -> str:
    """Turn the decision step on or off."""
    asked.flags.smart = _switch(asked, asked.thinker.is_smart(asked.flags))
    return f"The decision step is {'on' if asked.flags.smart else 'off'}."


@command("evolve", usage="run|status|diff|apply|rollback", is_exclusive=True)
async def _evolve(asked: Asked) -> str:
    """Have the model improve its system prompt."""
    await asked.read_project()
    office, conversation, persona = asked.talks.office, asked.conversation, await asked.thinker.persona()
    evolution = Evolution(office.store, conversation.root)
    match asked.words.lower().split():
        case ["run"]:
            choice = await asked.choose()
            model = await office.models.open(choice, conversation.root)
            return await evolution.run(model, asked.caller, persona, conversation.history.messages())
        case [] | ["status"]:
            return await evolution.status()
        case ["diff", *name]:
            return await evolution.diff(" ".join(name), persona)
        case ["apply", *name]:
            return await evolution.apply(" ".join(name))
        case ["rollback"]:
            return await evolution.rollback()
    raise UsageError("Give /evolve run, status, diff [ID], apply [ID] or rollback.")
