"""These functions word the status, the terminal's title, and the advice in an empty view."""

import textwrap

from textual.content import Content

from zerotui.config.keymap import Keymap
from zerotui.text.strings import count
from zerotui.ui.pane_labels import LOOKS, look_of, tally
from zerotui.ui.panes.scene import Scene, exit_note

_ADVICE_CELLS = 42
_LINK_WORDS = {"slow": "is not answering", "connecting": "is connecting", "down": "is unreachable"}


def _urgent(words: str, style: str, keys: str) -> tuple[Content, bool]:
    return Content.assemble((words, style), (keys, "$muted")), True


def status_of(scene: Scene, keymap: Keymap, unread: int, *, brief: bool = False) -> tuple[Content, bool]:
    """Return the right end of the tab bar, and whether it matters more than the tabs."""
    mode, pane = scene.copy_mode, scene.pane
    if mode and mode.keyboard:
        return _urgent("copy ", "bold $warning", "v select · y copy · ? find · q quit")
    if mode and not mode.at_bottom:
        return _urgent("history ", "bold $warning", "esc returns")
    if host := scene.lost_host:
        hint = "" if brief else f" · {keymap.chord('hosts')} hosts"
        return _urgent(f"{host['name']} {_LINK_WORDS[host['link']]}", "bold $warning", hint)
    if pane and not pane["alive"]:
        rerun = f" · {'enter' if pane['paused'] else keymap.chord('rerun')} reruns"
        close = f" · {keymap.chord('close-pane')} closes"
        likeliest = rerun if pane["paused"] else close
        return _urgent(exit_note(pane), LOOKS[look_of(pane)][1], likeliest if brief else rerun + close)
    if waiting := tally(scene.state["inbox"], brief=brief):
        parts = ((f"{words} ", style) for words, style in waiting)
        return Content.assemble(*parts, (keymap.chord("inbox"), "$muted")), True
    if unread:
        return _urgent(f"● {count(unread, 'message')} ", "$warning", keymap.chord("dock"))
    return Content.styled(f"{keymap.chord('help')} help", "$muted"), False


def title_of(scene: Scene) -> str:
    """Return the outer terminal's title. Who needs the person comes first, since a tab shows little."""
    pane, workspace = scene.pane, scene.workspace
    parts = [" ".join(words for words, _ in tally(scene.state["inbox"]))]
    if pane:
        parts.append(f"{pane['name']} ({pane['state']})" if pane["agent"] and pane["alive"] else pane["name"])
    return " · ".join(filter(None, (*parts, workspace["name"] if workspace else "", "zerotui")))


def advice_when_empty(scene: Scene, keymap: Keymap) -> list[tuple[str, str]]:
    if host := scene.lost_host:
        said = textwrap.wrap(host["reason"] or f"Connecting to {host['name']}…", _ADVICE_CELLS)
        keys = [(keymap.chord("hosts"), "connect or install"), (keymap.chord("workspaces"), "go elsewhere")]
        return [*(("", line) for line in (*said, "")), *keys]
    home = f"your home on {scene.host}" if scene.host else "this folder"
    where = scene.workspace["name"] if scene.workspace else home
    offers = {
        "new-tab": f"open a shell in {where}",
        "new-tab-from": "launch a coding CLI",
        "add-workspace": "open another folder",
        "help": "see all keys",
        "detach": "detach",
    }
    return [(chord, meaning) for action, meaning in offers.items() if (chord := keymap.chord(action))]
