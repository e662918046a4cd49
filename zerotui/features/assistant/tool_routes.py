"""These functions choose the families of tools that a request may take."""

from dataclasses import replace

from zerotui.features.assistant import pane_list
from zerotui.features.assistant.loop import LoopInput
from zerotui.features.assistant.pane_list import PaneEntry
from zerotui.features.assistant.tool_families import ToolFamily, ToolKit, kit, wording
from zerotui.features.assistant.toolbox import done
from zerotui.features.assistant.tools import pane_tools, tool_sets
from zerotui.llm.chat_types import PromptMessage
from zerotui.text.strings import quoted

PANES_KIT = kit("panes", pane_tools.TOOLS)


def _on_panes(*, is_vague: bool) -> list[ToolFamily]:
    families = []
    for tool in pane_tools.TOOLS:
        # If it is unclear which pane is meant, the model may ask, and not act on a guess.
        may_ask = is_vague and tool is not pane_tools.list_panes
        if tool is not done:
            families.append(ToolFamily(tool.name, PANES_KIT, (tool, done) if may_ask else (tool,)))
    return families


def for_request(text: str, entries: list[PaneEntry], work: ToolKit) -> LoopInput:
    """Return what AI mode gives the loop.

    A request that names a pane is about it, whatever a small model would take it for.
    """
    is_vague = not pane_list.named_in(text, entries)
    families = _on_panes(is_vague=is_vague)
    if is_vague:
        families += [tool_sets.work_family(text, work), ToolFamily("chat", kit("chat"))]
    system = f"{PANES_KIT.system} {wording('own_work')}\n\n{work.system}"
    whole = ToolKit("panes", system, (), [*pane_tools.TOOLS, *(t for t in work.tools if t is not done)])
    message = PromptMessage("user", text, pane_list.describe(entries, text))
    return LoopInput(message, families, pane_list.without_names(text, entries), whole)


def for_work(text: str, entries: list[PaneEntry], work: ToolKit, design: str) -> LoopInput:
    """Return what the coder gives the loop."""
    families = [tool_sets.work_family(text, work)]
    if not entries:
        return LoopInput(PromptMessage("user", text, design), families)
    families += _on_panes(is_vague=False)
    tools = [*work.tools, *(tool for tool in pane_tools.TOOLS if tool is not done)]
    whole = replace(work, system=f"{work.system}\n\n{wording('panes')}", tools=tools)
    message = PromptMessage("user", text, design + pane_list.describe(entries, text))
    return LoopInput(message, families, pane_list.without_names(text, entries), whole)


def on_desktop(text: str) -> LoopInput:
    """Offer only the desktop's tools, since a small model can attend to only a few."""
    tools = tool_sets.desktop_tools()
    family = ToolFamily("desktop", kit("desktop", [*tools, done]), tools)
    return LoopInput(PromptMessage("user", text), [family])


def for_summary(text: str, name: str, screen: str) -> LoopInput:
    """Return an input with no tools. It sees only the snapshot, and nothing in that can make it act."""
    task = f"That is what {name} shows. Say briefly what ran and how it went."
    request = f"{quoted(name, screen)}\n{task}\n{text}"
    return LoopInput(PromptMessage("user", request), [ToolFamily("summary", kit("summary"))])


def for_news(text: str, entries: list[PaneEntry]) -> LoopInput:
    message = PromptMessage("user", text, pane_list.describe(entries))
    return LoopInput(message, [ToolFamily("news", PANES_KIT)])
