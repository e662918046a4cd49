"""This module lists the UI's actions, its own and the features', and maps keys to them."""

from collections.abc import Mapping, Sequence

from zerotui.protocol.keys import Key
from zerotui.runtime.features import Action, installed_features


def _action(
    group: str, name: str, title: str, keys: str, handler: str, *given: object, repeats: float = 0
) -> Action:
    return Action(name, title, tuple(keys.split()), f"zerotui.ui.{handler}", group, given, repeats)


_PANES, _AGENTS = "commands.panes:", "commands.agents:"
_DOCK, _GENERAL = "commands.dock:", "commands.general:"
_DIRECTIONS = ("left", "down", "up", "right")

# Within a group, these stand before the features' actions.
_LEADING = (
    _action("Tabs", "new-tab", "New tab", "c", _PANES + "new_tab"),
    _action("Tabs", "new-tab-from", "Launch a CLI in a tab", "C", _PANES + "choose_new_tab"),
    _action("Tabs", "next-tab", "Next tab", "n", _PANES + "step_tab", 1),
    _action("Tabs", "previous-tab", "Previous tab", "p", _PANES + "step_tab", -1),
    *(
        _action("Tabs", f"tab-{n}", f"Go to tab {n}", str(n), _PANES + "go_to_tab", n - 1)
        for n in range(1, 10)
    ),
    _action("Tabs", "close-tab", "Close tab", "&", _PANES + "close_tab"),
    _action("Panes", "split-right", "Split right", "%", _PANES + "split", "right"),
    _action("Panes", "split-down", "Split down", '"', _PANES + "split", "down"),
    *(_action("Panes", f"focus-{way}", f"Focus {way}", way, _PANES + "focus", way) for way in _DIRECTIONS),
    *(
        _action(
            "Panes", f"resize-{to}", f"Resize {to}", f"ctrl+{to} {key}", _PANES + "resize", to, repeats=0.6
        )
        for to, key in zip(_DIRECTIONS, "HJKL", strict=True)
    ),
    _action("Panes", "next-pane", "Next pane", "o", _PANES + "next_pane"),
    _action("Panes", "last-pane", "Last used pane", "; l", _PANES + "last_pane"),
    _action("Panes", "zoom", "Zoom or unzoom", "z", _PANES + "on_pane", "zoom"),
    _action("Panes", "equalize", "Even out the splits", "=", _PANES + "on_pane", "equalize"),
    _action("Panes", "swap-previous", "Swap with previous pane", "{", _PANES + "swap", -1),
    _action("Panes", "swap-next", "Swap with next pane", "}", _PANES + "swap", 1),
    _action("Panes", "break-pane", "Move pane to a new tab", "!", _PANES + "on_pane", "break"),
    _action("Panes", "rename", "Rename pane", ",", _PANES + "rename"),
    _action("Panes", "rerun", "Run an ended program again", "R", _PANES + "on_pane", "rerun"),
    _action("Panes", "close-pane", "Close pane", "x", _PANES + "close_pane"),
    _action("History", "copy-mode", "Copy mode", "[", _GENERAL + "copy_mode"),
    _action("History", "page-up", "Scroll back a page", "pageup", _GENERAL + "copy_mode", "pageup"),
    _action("History", "search", "Search history", "/", _GENERAL + "copy_mode", "?"),
    _action("History", "paste", "Paste the last copy", "]", _GENERAL + "paste"),
    _action("Workspaces", "workspaces", "Switch workspace", "w", _PANES + "choose_workspace"),
    _action("Workspaces", "add-workspace", "Open a folder", "W", _PANES + "add_workspace"),
    _action("Workspaces", "close-workspace", "Close workspace", "X", _PANES + "close_workspace"),
    _action("Workspaces", "trust", "Trust this folder, or stop", "", "screens.trust:change_trust"),
    _action("Workspaces", "hosts", "Other machines", "h", "screens.hosts:HostList"),
    _action("Workspaces", "sidebar", "Show or hide sidebar", "b", _GENERAL + "toggle_sidebar"),
    _action("Workspaces", "browse", "Browse the sidebar", "s", _GENERAL + "browse_sidebar"),
    _action("Agents", "inbox", "Inbox: who needs you", "i", _AGENTS + "open_inbox"),
    _action("Agents", "next-waiting", "Go to who needs you", "j", _AGENTS + "next_waiting"),
    _action("Agents", "queue", "Queued messages", "q", _AGENTS + "open_queue"),
    _action("Agents", "hand-over", "Hand over to another CLI", ">", _AGENTS + "hand_over"),
    _action("Agents", "auto-approve", "Auto-approval on or off", "A", _AGENTS + "toggle_auto_approval"),
    _action("Agents", "arm", "Briefing and skills", "+", _DOCK + "arm"),
    _action("General", "dock", "Open or fold the dock", "a", _GENERAL + "toggle_dock"),
)
_TRAILING = (
    _action("Workbench", "settings", "Settings", "S", "screens.settings:SettingsScreen"),
    _action("General", "dock-output", "Show remote-control calls", "", _DOCK + "open_tab", "output"),
    _action("General", "dock-log", "Show the server's log", "", _DOCK + "open_tab", "log"),
    _action("General", "palette", "Command palette", ":", _PANES + "palette"),
    _action("General", "theme", "Choose a theme", "t", _GENERAL + "choose_theme"),
    _action("General", "redraw", "Redraw the screen", "r", _GENERAL + "redraw"),
    _action("General", "help", "Help", "?", _GENERAL + "show_help"),
    _action("General", "detach", "Detach", "d", _GENERAL + "detach"),
)


def _all_actions() -> list[Action]:
    """Return them by group. Groups come in the order of their first actions, but General is last."""
    features = installed_features()
    added = [each._replace(handler=f.locate(each.handler)) for f in features for each in f.actions]
    actions = [*_LEADING, *added, *_TRAILING]
    groups = [action.group for action in actions]
    return sorted(actions, key=lambda action: (action.group == "General", groups.index(action.group)))


ACTIONS = _all_actions()
ACTIONS_BY_ID = {action.id: action for action in ACTIONS}
DOCK_MODES = ("CHT", "KEY", *(mode for feature in installed_features() for mode in feature.dock_modes))
_ADDED_MODES = " or ".join(DOCK_MODES[2:])
# For the help. They need no prefix, and cannot be changed.
FIXED_KEYS: dict[str, list[tuple[str, str]]] = {
    "In copy mode": [
        ("hjkl w b e", "Move; a count repeats"),
        ("0 ^ $ { }", "Line, paragraph"),
        ("g G H M L", "Ends, screen"),
        ("ctrl+u d f", "Scroll"),
        ("/ ? n N", "Search"),
        ("v V ctrl+v", "Select"),
        ("y enter", "Copy"),
        ("q esc", "Leave"),
    ],
    "In the dock": [
        ("enter", "Send"),
        ("alt+enter", "New line"),
        ("@name @all", "Address panes"),
        ("ctrl+t", "Choose targets"),
        ("/", "Skills and macros"),
        ("↑ ↓", "Earlier messages"),
        ("shift+tab", f"{', '.join(DOCK_MODES[:-1])} or {DOCK_MODES[-1]} mode"),
        ("ctrl+o", "Next tab"),
        ("esc", f"Cancel {_ADDED_MODES}, or go back" if _ADDED_MODES else "Go back"),
    ],
    "With the mouse": [
        ("wheel", "Scroll history"),
        ("drag", "Copy, or move a divider"),
        ("2 clicks", "Copy a word"),
        ("3 clicks", "Copy a line"),
    ],
}

# What each letter key commits on the Korean two-set layout, so that commands work with the IME on.
_HANGUL = dict(
    zip(
        "ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔㅁㄴㅇㄹㅎㅗㅓㅏㅣㅋㅌㅊㅍㅠㅜㅡㅃㅉㄸㄲㅆㅒㅖ",
        "qwertyuiopasdfghjklzxcvbnmQWERTOP",
        strict=True,
    )
)
_GLYPHS = {"left": "←", "right": "→", "up": "↑", "down": "↓"}


def command_label(key: Key) -> str:
    """Return a key's label where it is a command and not text."""
    if key.base and not key.name.isascii():
        key = key._replace(name=key.base, shifted="")
    return in_latin(key.label)


def in_latin(label: str) -> str:
    return _HANGUL.get(label, label)


def pretty(label: str) -> str:
    modifiers, plus, name = label[:-1].rpartition("+")
    return modifiers + plus + _GLYPHS.get(name + label[-1], name + label[-1])


def _by_key(bindings: Mapping[str, Sequence[str]]) -> dict[str, Action]:
    return {
        key: ACTIONS_BY_ID[name] for name, keys in bindings.items() for key in keys if name in ACTIONS_BY_ID
    }


class Keymap:
    """A key map says which action each key runs, after the prefix or without it."""

    def __init__(
        self, prefix: str, keys: Mapping[str, Sequence[str]], direct: Mapping[str, Sequence[str]]
    ) -> None:
        self.prefix = prefix
        defaults = {key: action for action in ACTIONS if action.id not in keys for key in action.keys}
        self.after_prefix = defaults | _by_key(keys)
        self.direct = _by_key(direct)

    def keys_for(self, action_id: str) -> list[str]:
        return [pretty(key) for key, action in self.after_prefix.items() if action.id == action_id]

    def describe(self, action: Action) -> str:
        direct = [f"{pretty(key)} (no prefix)" for key, bound in self.direct.items() if bound is action]
        return " ".join([*self.keys_for(action.id), *direct])

    def chord(self, action_id: str) -> str:
        """Return all that there is to press for an action, or nothing if it has no key."""
        direct = (pretty(key) for key, action in self.direct.items() if action.id == action_id)
        return next(direct, None) or next((f"{self.prefix} {key}" for key in self.keys_for(action_id)), "")
