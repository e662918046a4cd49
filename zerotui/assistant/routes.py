"""Tool families, and which of them a request may take."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from zerotui.assistant import directory, pane_tools
from zerotui.assistant.directory import Entry
from zerotui.assistant.families import Family, Kit, kit, wording
from zerotui.assistant.loop import Ask
from zerotui.assistant.toolbox import Tool, done
from zerotui.assistant.tools import kits
from zerotui.core.text import quoted
from zerotui.llm.chat import Message


@cache
def panes_kit() -> Kit:
    return kit("panes", pane_tools.TOOLS)


def _on_panes(*, is_vague: bool) -> list[Family]:
    # If it is unclear which pane is meant, the model may ask, and not act on a guess.
    return [
        Family(
            tool.name,
            panes_kit(),
            (tool, done) if is_vague and tool is not pane_tools.list_panes else (tool,),
        )
        for tool in pane_tools.TOOLS
        if tool is not done
    ]


def for_request(text: str, entries: list[Entry], work: Kit) -> Ask:
    """In AI mode. A request that names a pane is about it, whatever a small model would take it for."""
    is_vague = not directory.named_in(text, entries)
    families = (
        _on_panes(is_vague=is_vague) + [kits.family(text, work), Family("chat", kit("chat"))] * is_vague
    )
    system = f"{panes_kit().system} {wording('own_work')}\n\n{work.system}"
    whole = Kit("panes", system, (), [*pane_tools.TOOLS, *(tool for tool in work.tools if tool is not done)])
    message = Message("user", text, directory.describe(entries, text))
    return Ask(message, families, directory.without_names(text, entries), whole)


def for_work(text: str, entries: list[Entry], work: Kit, design: str) -> Ask:
    """For the coding agent."""
    if not entries:
        return Ask(Message("user", text, design), [kits.family(text, work)])
    tools = [*work.tools, *(tool for tool in pane_tools.TOOLS if tool is not done)]
    return Ask(
        Message("user", text, design + directory.describe(entries, text)),
        [kits.family(text, work), *_on_panes(is_vague=False)],
        directory.without_names(text, entries),
        replace(work, system=f"{work.system}\n\n{wording('panes')}", tools=tools),
    )


def on_desktop(text: str, tools: Sequence[Tool]) -> Ask:
    """For a small model, which can attend to only a few tools."""
    return Ask(Message("user", text), [Family("desktop", kit("desktop", [*tools, done]), tools)])


def for_summary(text: str, name: str, screen: str) -> Ask:
    """With no tools: the one snapshot is all that it sees, and nothing in that can make it act."""
    request = (
        f"{quoted(name, screen)}\nThat is what {name} shows. Say briefly what ran and how it went.\n{text}"
    )
    return Ask(Message("user", request), [Family("summary", kit("summary"))])


def for_news(text: str, entries: list[Entry]) -> Ask:
    return Ask(Message("user", text, directory.describe(entries)), [Family("news", panes_kit())])
