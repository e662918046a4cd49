"""These functions choose the families of tools that a request may take."""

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
    families = []
    for tool in pane_tools.TOOLS:
        # If it is unclear which pane is meant, the model may ask, and not act on a guess.
        may_ask = is_vague and tool is not pane_tools.list_panes
        if tool is not done:
            families.append(Family(tool.name, panes_kit(), (tool, done) if may_ask else (tool,)))
    return families


def for_request(text: str, entries: list[Entry], work: Kit) -> Ask:
    """Return AI mode's ask.

    A request that names a pane is about it, whatever a small model would take it for.
    """
    is_vague = not directory.named_in(text, entries)
    families = _on_panes(is_vague=is_vague)
    if is_vague:
        families += [kits.family(text, work), Family("chat", kit("chat"))]
    system = f"{panes_kit().system} {wording('own_work')}\n\n{work.system}"
    whole = Kit("panes", system, (), [*pane_tools.TOOLS, *(tool for tool in work.tools if tool is not done)])
    message = Message("user", text, directory.describe(entries, text))
    return Ask(message, families, directory.without_names(text, entries), whole)


def for_work(text: str, entries: list[Entry], work: Kit, design: str) -> Ask:
    """Return the coder's ask."""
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
    """Return an ask with only the desktop's tools, since a small model can attend to only a few."""
    return Ask(Message("user", text), [Family("desktop", kit("desktop", [*tools, done]), tools)])


def for_summary(text: str, name: str, screen: str) -> Ask:
    """Return an ask with no tools. The snapshot is all that it sees, and nothing in that can make it act."""
    task = f"That is what {name} shows. Say briefly what ran and how it went."
    request = f"{quoted(name, screen)}\n{task}\n{text}"
    return Ask(Message("user", request), [Family("summary", kit("summary"))])


def for_news(text: str, entries: list[Entry]) -> Ask:
    return Ask(Message("user", text, directory.describe(entries)), [Family("news", panes_kit())])
