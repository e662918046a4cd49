"""These functions list tools and conversations, for verbs and slash commands."""

import time
from collections.abc import Sequence

from zerotui.features.assistant.conversation import Conversation
from zerotui.features.assistant.schema import ConversationRow, ToolRow
from zerotui.features.assistant.toolbox import Tool, done
from zerotui.features.assistant.tools import pane_tools, tool_sets
from zerotui.text.strings import count, duration, one_line, shorten, table

_RECALLED = 3


def tool_rows(tools: Sequence[Tool]) -> list[ToolRow]:
    return [
        {
            "name": tool.name,
            "arguments": list(tool.tool_schema()["properties"]),
            "risk": tool_sets.level_of(tool).word,
            "about": tool.help,
            "schema": tool.tool_schema(),
        }
        for tool in (*tools, *pane_tools.TOOLS)
        if tool is not done
    ]


def show_tools(tools: list[ToolRow]) -> str:
    def gist(about: str) -> str:
        return shorten(one_line(about).partition(". ")[0].rstrip("."), 100)

    return table([("TOOL", "RISK", "ABOUT"), *((t["name"], t["risk"], gist(t["about"])) for t in tools)])


def show_sessions(found: list[ConversationRow], current: str = "") -> str:
    rows: list[list[object]] = [["ID", "TURNS", "USED", "WORKSPACE", "TITLE"]]
    for each in found:
        name = f"{each['id']} *" if each["id"] == current else each["id"]
        if each["background"]:
            name += " (background)"
        used = f"{duration(time.time() - each['updated'])} ago"
        rows.append([name, each["turns"], used, each["root"], shorten(each["title"], 50)])
    if len({each["root"] for each in found}) <= 1:
        rows = [[*before, title] for *before, _workspace, title in rows]
    return table(rows)


def recap(conversation: Conversation) -> str:
    spoken = [each for each in conversation.history.messages() if each.role != "tool" and not each.calls]
    lines = (
        f"{'> ' if each.role == 'user' else '  '}{shorten(one_line(each.text), 76)}"
        for each in spoken[-2 * _RECALLED :]
    )
    return "\n".join([f"Resumed {conversation.id}, after {count(conversation.turn.number, 'turn')}.", *lines])
