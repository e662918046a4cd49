"""These slash commands use memory. Only a person can type one, which approves a fact given here."""

from dataclasses import replace

from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.assistant.slash_commands import context
from zerotui.features.assistant.slash_commands.declaration import TypedCommand, command
from zerotui.features.memory.learning import lessons
from zerotui.features.memory.policies import RECALLABLE
from zerotui.features.memory.service import MemoryService
from zerotui.features.memory.storage.rows import Memory
from zerotui.features.memory.storage.transaction import Transaction
from zerotui.features.memory.verbs import browse, knowledge_index
from zerotui.features.memory.verbs.common import entered_as_data
from zerotui.platform.paths import Paths
from zerotui.text.strings import count, one_line, table

_LISTED, _MAX_FORGOTTEN, _RECENT = 50, 10, 6


def _words(typed: TypedCommand, example: str) -> str:
    if not typed.words:
        raise UsageError(f"Give some words, as in: {example}")
    return typed.words


@command("remember", usage="FACT", in_dock=True)
async def _remember(typed: TypedCommand, memories: MemoryService) -> str:
    """Keep a fact for every agent in this project."""
    memories.require_on()
    fields = {"body": _words(typed, "/remember the tests need Postgres")}
    memory = Memory(body="", scope=(await memories.place(typed.conversation.root)).project)
    entered = await memories.use(
        lambda db: entered_as_data(db, lessons.add(db, lessons.revised(db, memory, fields))), typed.caller
    )
    return entered["text"]


@command("forget", usage="WORDS|ID", in_dock=True)
async def _forget(typed: TypedCommand, memories: MemoryService) -> str:
    """Retire the memories that have these words."""
    words = _words(typed, "/forget Postgres")
    scopes = (await memories.place(typed.conversation.root)).scopes

    def work(db: Transaction) -> str:
        if not (found := lessons.with_all_words(db, words, scopes)):
            raise ZerotuiError("No memory here has all those words. /semantic lists them.")
        if len(found) > _MAX_FORGOTTEN:
            raise UsageError(
                f"More than {_MAX_FORGOTTEN} memories match, so none was retired. Give more words, or an id."
            )
        for memory in found:
            lessons.retire(db, memory, "archived", "By /forget.")
        lines = (f"Retired {memory.id}: {memory.heading}" for memory in found)
        return "\n".join([*lines, "`zerotui memory restore ID` brings one back."])

    return await memories.use(work)


@command("search", usage="WORDS", in_dock=True)
async def _search(typed: TypedCommand, memories: MemoryService) -> str:
    """Search memory, Markdown and earlier conversations."""
    words = _words(typed, "/search migrations")
    found = await browse.search_in(memories, typed.conversation.root, words, 10, is_person=True)
    return browse.show_matches(found)


@command("semantic", in_dock=True)
async def _semantic(typed: TypedCommand, memories: MemoryService) -> str:
    """List what is remembered here."""
    scopes = (await memories.place(typed.conversation.root)).scopes
    statuses = list(RECALLABLE)
    found = await memories.use(lambda db: browse.list_memories(db, scopes, statuses, None, _LISTED + 1))
    lines = [f"{each['id']}  {one_line(each['body'])}" for each in found[:_LISTED]]
    if len(found) > _LISTED:
        lines.append("`zerotui memory ls` has the rest.")
    return "\n".join(lines) or "Nothing is remembered here. /remember FACT keeps one."


@command("memory", in_dock=True)
async def _memory(typed: TypedCommand, memories: MemoryService, paths: Paths) -> str:
    """Show the recent history, and how it is compressed."""
    spoken = [each for each in typed.conversation.history.messages() if each.role != "tool" and each.text]
    recent = table([(each.role, one_line(each.text, 66)) for each in spoken[-_RECENT:]])
    waiting = count(len(memories.items()), "review")
    state = f"Memory is on, with {waiting} in the inbox." if memories.is_on else "Memory is off."
    return "\n".join(filter(None, (recent, await context.show_context.run(typed, paths), state)))


@command("knowledge", in_dock=True)
async def _knowledge(typed: TypedCommand, memories: MemoryService) -> str:
    """Index this workspace's Markdown, or update that."""
    here = replace(typed.caller, folder=typed.conversation.root)
    return knowledge_index.show_indexed(await knowledge_index.index_in(memories, here, here.folder))


@command("cypher", usage="QUERY", in_dock=True)
async def _cypher(typed: TypedCommand, memories: MemoryService) -> str:
    """Query memory's graph."""
    query = _words(typed, "/cypher MATCH (m:Memory) RETURN m.text")
    return browse.show_rows(await memories.ask_graph(query))
