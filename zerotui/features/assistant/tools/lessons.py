"""This tool proposes a lesson. No tool can approve one."""

from dataclasses import replace
from typing import Annotated

from zerotui.features.assistant.tools.context import ToolContext
from zerotui.features.memory.service import MemoryService
from zerotui.runtime.verbs import EVERYONE, Arg, Risk, verb


@verb("remember", Risk.READS, EVERYONE, section=None)
async def remember(
    context: ToolContext,
    memories: MemoryService,
    /,
    lesson: Annotated[str, Arg("A sentence or two that make sense alone.")],
    tags: Annotated[str, Arg("Its subjects, apart by commas.")] = "",
) -> str:
    """Propose a lesson that later work in this project should know. The user reviews it first."""
    from zerotui.features.memory.verbs.edit import propose_in  # it loads memory

    here = replace(context.request.person, folder=context.root)
    fields = {"body": context.request.redact(lesson), "tags": tags}
    entered = await propose_in(memories, here, fields, "assistant", context.memory_loop)
    context.remark = f"{entered['id']} {entered['result']}"
    return entered["text"]
