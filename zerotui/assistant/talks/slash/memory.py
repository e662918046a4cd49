"""The slash commands of memory. Only a person can type one, so a fact given here is approved by that."""

from dataclasses import replace

from zerotui.assistant.talks.slash import context
from zerotui.assistant.talks.slash.declaring import Asked, command
from zerotui.core.callers import Caller
from zerotui.core.errors import UsageError, ZerotuiError
from zerotui.core.text import count, one_line, table
from zerotui.memory import lessons
from zerotui.memory.bank import Bank
from zerotui.memory.policies import RECALLABLE
from zerotui.memory.rows import Memory
from zerotui.memory.service import Memories
from zerotui.memory.verbs import knowledge, looking
from zerotui.memory.verbs.fields import entered_as_data

_LISTED, _MAX_FORGOTTEN, _RECENT = 50, 10, 6


def _memories(asked: Asked) -> Memories:
    return asked.talks.office.memory.memories


def _here(asked: Asked) -> Caller:
    return replace(asked.caller, folder=asked.conversation.root)


def _words(asked: Asked, example: str) -> str:
    if not asked.words:
        raise UsageError(f"Give some words, as in: {example}")
    return asked.words


@command("remember", usage="FACT", in_dock=True)
async def _remember(asked: Asked) -> str:
    """Keep a fact for every agent in this project."""
    (memories := _memories(asked)).require_on()
    fields = {"body": _words(asked, "/remember the tests need Postgres")}
    memory = Memory(body="", scope=(await memories.place(asked.conversation.root)).project)
    entered = await memories.use(
        lambda bank: entered_as_data(bank, lessons.add(bank, lessons.revised(bank, memory, fields))),
        asked.caller,
    )
    return str(entered["text"])


@command("forget", usage="WORDS|ID", in_dock=True)
async def _forget(asked: Asked) -> str:
    """Retire the memories that have these words."""
    words, memories = _words(asked, "/forget Postgres"), _memories(asked)
    scopes = (await memories.place(asked.conversation.root)).scopes

    def work(bank: Bank) -> str:
        if not (found := lessons.matching(bank, words, scopes)):
            raise ZerotuiError("No memory here has all those words. /semantic lists them.")
        if len(found) > _MAX_FORGOTTEN:
            raise UsageError(
                f"More than {_MAX_FORGOTTEN} memories match, so none was retired. Give more words, or an id."
            )
        for memory in found:
            lessons.retire(bank, memory, "archived", "By /forget.")
        lines = (f"Retired {memory.id}: {memory.heading}" for memory in found)
        return "\n".join([*lines, "`zerotui memory restore ID` brings one back."])

    return await memories.use(work)


@command("search", usage="WORDS", in_dock=True)
async def _search(asked: Asked) -> str:
    """Search memory, Markdown and earlier conversations."""
    words, root = _words(asked, "/search migrations"), asked.conversation.root
    return looking.show_found(await looking.search_in(_memories(asked), root, words, 10, is_person=True))


@command("semantic", in_dock=True)
async def _semantic(asked: Asked) -> str:
    """List what is remembered here."""
    scopes = (await _memories(asked).place(asked.conversation.root)).scopes
    found = await _memories(asked).use(
        lambda bank: looking.listed(bank, scopes, list(RECALLABLE), None, _LISTED + 1)
    )
    lines = [f"{each['id']}  {one_line(each['body'])}" for each in found[:_LISTED]]
    more = ["`zerotui memory ls` has the rest."] * (len(found) > _LISTED)
    return "\n".join([*lines, *more]) or "Nothing is remembered here. /remember FACT keeps one."


@command("memory", in_dock=True)
async def _memory(asked: Asked) -> str:
    """Show the recent history, and how it is compressed."""
    spoken = [each for each in asked.conversation.history.messages() if each.role != "tool" and each.text]
    recent = table([(each.role, one_line(each.text, 66)) for each in spoken[-_RECENT:]])
    waiting = count(len(_memories(asked).items()), "review")
    state = f"Memory is on, with {waiting} in the inbox." if _memories(asked).is_on else "Memory is off."
    return "\n".join(filter(None, (recent, await context.show_context.run(asked), state)))


@command("knowledge", in_dock=True)
async def _knowledge(asked: Asked) -> str:
    """Index this workspace's Markdown, or update that."""
    return knowledge.show_indexed(
        await knowledge.index_in(_memories(asked), _here(asked), asked.conversation.root)
    )


@command("cypher", usage="QUERY", in_dock=True)
async def _cypher(asked: Asked) -> str:
    """Query memory's graph."""
    return looking.show_rows(
        await _memories(asked).ask_graph(_words(asked, "/cypher MATCH (m:Memory) RETURN m.text"))
    )
