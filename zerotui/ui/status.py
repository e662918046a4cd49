"""What the UI says about what can be pressed just now."""

from textual.content import Content

from zerotui.core.keymap import Keymap
from zerotui.core.text import count
from zerotui.ui.scene import Scene, exit_note


def status_of(scene: Scene, keymap: Keymap, unread: int) -> tuple[Content, bool]:
    """The right end of the tab bar, and whether it matters more than the tabs."""
    mode, pane = scene.copy_mode, scene.pane
    if mode and mode.keyboard:
        return Content.assemble(
            ("copy ", "bold $warning"), ("v select · y copy · ? find · q quit", "$muted")
        ), True
    if mode and not mode.at_bottom:
        return Content.assemble(("history ", "bold $warning"), ("esc returns", "$muted")), True
    if pane and not pane["alive"]:
        note = (exit_note(pane), "$success" if pane["exit_code"] == 0 else "$error")
        return Content.assemble(note, (f" · {keymap.chord('close-pane')} closes", "$muted")), True
    if unread:
        return Content.assemble(
            (f"● {count(unread, 'message')} ", "$warning"), (keymap.chord("dock"), "$muted")
        ), True
    return Content.styled(f"{keymap.chord('help')} help", "$muted"), False


def advice_when_empty(scene: Scene, keymap: Keymap) -> list[tuple[str, str]]:
    where = scene.workspace["name"] if scene.workspace else "this folder"
    offers = {
        "new-tab": f"open a shell in {where}",
        "new-tab-from": "launch a coding CLI",
        "add-workspace": "open another folder",
        "help": "see all keys",
        "detach": "detach",
    }
    return [(chord, meaning) for action, meaning in offers.items() if (chord := keymap.chord(action))]
