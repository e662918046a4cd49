"""These functions label panes in the tab bar, the sidebar, the inbox and the terminal's title."""

import os
from collections import Counter
from collections.abc import Iterable

from textual.content import Content

from zerotui.protocol.wire import InboxItem, PaneState, host_of
from zerotui.text.pane_names import with_workspace
from zerotui.text.strings import one_line
from zerotui.ui.panes.scene import Scene, exit_note, panes_in

# State is a glyph as well as a colour. The most pressing comes first.
LOOKS = {
    "blocked": ("▲", "bold $warning"),
    "request": ("?", "bold $warning"),
    "error": ("✗", "$error"),
    "undelivered": ("✗", "$error"),
    "limited": ("◷", "$warning"),
    "done": ("●", "$success"),
    "bell": ("!", "bold $warning"),
    "working": ("◐", "$primary"),
    "paused": ("▷", "$warning"),
    "exited": ("✓", "$success"),
    "idle": ("○", "$muted"),
    "unknown": ("·", "$muted"),
}
INBOX_KINDS = (
    "blocked",
    "request",
    "error",
    "undelivered",
    "limited",
    "done",
)  # any other kind is a feature's

LINK_LOOKS = {
    "up": ("●", "$success"),
    "slow": ("◔", "$warning"),
    "connecting": ("◌", "$muted"),
    "down": ("✗", "$muted"),
}


def short_path(folder: str, host: str | None = None) -> str:
    if host:
        return one_line(f"{host}:{folder}")
    home = os.path.expanduser("~")
    return one_line("~" + folder[len(home) :] if (folder + os.sep).startswith(home + os.sep) else folder)


def full_name(pane: PaneState) -> str:
    return f"{host}:{pane['name']}" if (host := host_of(pane["id"])) else pane["name"]


def placed_name(scene: Scene, pane_id: str | None, name: str, workspace: str = "") -> str:
    """Return a pane's name with its workspace's. ``workspace`` serves for a pane that has closed."""
    for each in scene.state["workspaces"]:
        if any(pane["id"] == pane_id for pane in panes_in(each)):
            workspace = each["name"]
    return with_workspace(name, workspace, host_of(pane_id))


def has_known_state(pane: PaneState) -> bool:
    return pane["agent"] is not None and pane["state"] != "unknown"


def look_of(pane: PaneState) -> str:
    """Return a pane's key in ``LOOKS``. A shell has none, since the sidebar names the job that it runs."""
    if exit_note(pane) == "paused":
        return "paused"
    if not pane["alive"]:
        return "exited" if pane["exit_code"] == 0 else "error"
    if pane["bell"] and not has_known_state(pane):
        return "bell"
    return pane["state"] if pane["agent"] else ""


def most_pressing(panes: Iterable[PaneState]) -> PaneState | None:
    return min(filter(look_of, panes), key=lambda pane: list(LOOKS).index(look_of(pane)), default=None)


def mark(pane: PaneState | None) -> Content:
    """Return a pane's glyph, and how many messages wait for it."""
    if pane is None or not (look := look_of(pane)):
        return Content("")
    queued = f"+{pane['queued']}" if pane["queued"] else ""
    return Content.assemble(LOOKS[look], (queued, "$muted"))


def with_mark(text: Content, pane: PaneState | None) -> Content:
    return Content.assemble(text, " ", glyph) if (glyph := mark(pane)) else text


def activity(pane: PaneState) -> str:
    if not pane["agent"] or not pane["alive"]:
        return pane["running"]
    kind = "" if pane["agent"] in pane["name"] else pane["agent"]
    # The sidebar drops words from the end, so what the glyph does not say comes first.
    jobs = f"{count}bg" if (count := pane.get("background")) else ""
    return " ".join(filter(None, (jobs, pane["state"], "auto" if pane["auto_approve"] else "", kind)))


def inbox_look(kind: str) -> tuple[str, str]:
    return LOOKS[kind] if kind in INBOX_KINDS else ("◆", "$primary")


def tally(inbox: Iterable[InboxItem], *, brief: bool = False) -> list[tuple[str, str]]:
    """Return words such as "▲ 2 blocked", or briefly "▲2", each with its style."""
    counts = Counter[str](item["kind"] for item in inbox)
    looks = {kind: inbox_look(kind) for kind in (*INBOX_KINDS, *counts) if counts[kind]}
    return [
        (f"{glyph}{counts[kind]}" if brief else f"{glyph} {counts[kind]} {kind}", style)
        for kind, (glyph, style) in looks.items()
    ]
