"""Tools and conversations as verbs and slash commands list them."""

import time
from collections.abc import Sequence
from typing import Any

from zerotui.assistant import pane_tools
from zerotui.assistant.talks.conversation import Conversation
from zerotui.assistant.toolbox import Tool, done
from zerotui.assistant.tools import kits
from zerotui.core.text import (
    count,
    duration,
    one_line,
    shorten,
    table,
)

_RECALLED = 3


def described(tools: Sequence[Tool]) -> list[dict[str, Any]]:
    return [
        {
            "name": tool.name,
            "arguments": list(tool.tool_schema()["properties"]),
            "risk": kits.level_of(tool).word,
            "about": tool.help,
            "schema": tool.tool_schema(),
        }
        for tool in (*tools, *pane_tools.TOOLS)
        if tool is not done
    ]


def show_tools(tools: list[dict[str, Any]]) -> str:
    rows = [
        (t["name"], t["risk"], shorten(one_line(t["about"]).partition(". ")[0].rstrip("."), 100))
        for t in tools
    ]
    return table([("TOOL", "RISK", "ABOUT"), *rows])


def show_sessions(found: list[dict[str, Any]], current: str = "") -> str:
    has_roots = len({each["root"] for each in found}) > 1
    rows = [
        (
            each["id"] + " *" * (each["id"] == current) + " (background)" * each["background"],
            each["turns"],
            f"{duration(time.time() - each['updated'])} ago",
            *[each["root"]] * has_roots,
            shorten(each["title"], 50),
        )
        for each in found
    ]
    return table([("ID", "TURNS", "USED", *["WORKSPACE"] * has_roots, "TITLE"), *rows])


def recap(conversation: Conversation) -> str:
    spoken = [each for each in conversation.history.messages() if each.role != "tool" and not each.calls]
    lines = (
        f"{'> ' if each.role == 'user' else '  '}{shorten(one_line(each.text), 76)}"
        for each in spoken[-2 * _RECALLED :]
    )
    return "\n".join([f"Resumed {conversation.id}, after {count(conversation.turn.number, 'turn')}.", *lines])
