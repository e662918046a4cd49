"""The registry of actions, and the keys that run them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from zerotui.core.keys import Key


@dataclass(frozen=True)
class Action:
    """The UI's ``Commands`` runs it through the method that ``method`` names."""

    id: str
    title: str
    group: str
    keys: tuple[str, ...]
    method: str
    arguments: tuple[object, ...] = ()
    repeats: float = 0  # the seconds for which its key works again without the prefix


def _action(group: str, name: str, title: str, keys: str, *call: object, repeats: float = 0) -> Action:
    method, *arguments = call or (name.replace("-", "_"),)
    return Action(name, title, group, tuple(keys.split()), str(method), tuple(arguments), repeats)


HOLD_SECONDS = 0.8  # a held key has begun to repeat by then
_DIRECTIONS = ("left", "down", "up", "right")

ACTIONS = (
    _action("Tabs", "new-tab", "New tab", "c"),
    _action("Tabs", "new-tab-from", "Launch a CLI in a tab", "C"),
    _action("Tabs", "next-tab", "Next tab", "n", "step_tab", 1),
    _action("Tabs", "previous-tab", "Previous tab", "p", "step_tab", -1),
    *(_action("Tabs", f"tab-{n}", f"Go to tab {n}", str(n), "go_to_tab", n - 1) for n in range(1, 10)),
    _action("Tabs", "close-tab", "Close tab", "&"),
    _action("Panes", "split-right", "Split right", "%", "split", "right"),
    _action("Panes", "split-down", "Split down", '"', "split", "down"),
    *(_action("Panes", f"focus-{way}", f"Focus {way}", way, "focus_toward", way) for way in _DIRECTIONS),
    *(
        _action("Panes", f"resize-{way}", f"Resize {way}", f"ctrl+{way} {letter}", "resize", way, repeats=0.6)
        for way, letter in zip(_DIRECTIONS, "HJKL", strict=True)
    ),
    _action("Panes", "next-pane", "Next pane", "o"),
    _action("Panes", "last-pane", "Last used pane", "; l"),
    _action("Panes", "zoom", "Zoom or unzoom", "z", "on_pane", "zoom"),
    _action("Panes", "equalize", "Even out the splits", "=", "on_pane", "equalize"),
    _action("Panes", "swap-previous", "Swap with previous pane", "{", "swap", -1),
    _action("Panes", "swap-next", "Swap with next pane", "}", "swap", 1),
    _action("Panes", "break-pane", "Move pane to a new tab", "!", "on_pane", "break"),
    _action("Panes", "rename", "Rename pane", ","),
    _action("Panes", "rerun", "Run an ended program again", "R", "on_pane", "rerun"),
    _action("Panes", "close-pane", "Close pane", "x"),
    _action("History", "copy-mode", "Copy mode", "["),
    _action("History", "page-up", "Scroll back a page", "pageup", "copy_mode", "pageup"),
    _action("History", "search", "Search history", "/", "copy_mode", "?"),
    _action("History", "paste", "Paste the last copy", "]"),
    _action("Workspaces", "workspaces", "Switch workspace", "w"),
    _action("Workspaces", "add-workspace", "Open a folder", "W"),
    _action("Workspaces", "close-workspace", "Close workspace", "X"),
    _action("Workspaces", "trust", "Trust this folder, or stop", "", "workbench.trust"),
    _action("Workspaces", "hosts", "Other machines", "h", "workbench.hosts"),
    _action("Workspaces", "sidebar", "Show or hide sidebar", "b"),
    _action("Workspaces", "browse", "Browse the sidebar", "s"),
    _action("Agents", "inbox", "Inbox: who needs you", "i", "agents.inbox"),
    _action("Agents", "next-waiting", "Go to who needs you", "j", "agents.next_waiting"),
    _action("Agents", "queue", "Queued messages", "q", "agents.queue"),
    _action("Agents", "auto-approve", "Auto-approval on or off", "A", "agents.auto_approve"),
    _action("Agents", "arm", "Briefing and skills", "+", "agents.arm"),
    _action("Agents", "memory", "Memory", "k", "workbench.memory"),
    _action("Workbench", "new-worktree", "New worktree and agent", "g", "workbench.new_worktree"),
    _action("Workbench", "worktrees", "Worktrees", "G", "workbench.worktrees"),
    _action("Workbench", "review", "Review the diff", "D", "workbench.review"),
    _action("Workbench", "graphs", "Task graphs", "O", "workbench.graphs"),
    _action("Workbench", "automations", "Automations", "@", "workbench.automations"),
    _action("Workbench", "cost", "Cost", "$", "workbench.cost"),
    _action("Workbench", "context", "Context: how full each agent is", "", "workbench.context"),
    _action("Workbench", "notes", "Notes", "N", "workbench.notes"),
    _action("Workbench", "plans", "Plans and undo", "P", "workbench.plans"),
    _action("Workbench", "photos", "Organise photos", "", "workbench.photos"),
    _action("Workbench", "scrap", "Scrap: capture all text", "E", "workbench.scrap"),
    _action("Workbench", "plugins", "Plugins", "U", "workbench.plugins"),
    _action("Workbench", "models", "Models", "", "workbench.models"),
    _action("Workbench", "settings", "Settings", "S", "workbench.settings"),
    _action("Voice", "voice", "Microphone on or off", "v", "audio.toggle"),
    _action("Voice", "voice-talk", "Push to talk", "V", "audio.talk", repeats=HOLD_SECONDS),
    _action("Voice", "voice-target", "Choose who hears you", "T", "audio.choose_target"),
    _action("Voice", "voice-mute", "Mute or unmute", "m", "audio.mute"),
    _action("Voice", "voice-stop", "Stop speaking", ".", "audio.stop"),
    _action("Voice", "music", "Music and spectrum", "M", "dock_tab", "music"),
    _action("General", "dock", "Open or fold the dock", "a"),
    _action("General", "ai-mode", "Talk to AI mode", "B", "assistant.open"),
    _action("General", "coder", "The coding agent, in a new tab", "e", "assistant.open_coder"),
    _action("General", "dock-output", "Show remote-control calls", "", "dock_tab", "output"),
    _action("General", "dock-log", "Show the server's log", "", "dock_tab", "log"),
    _action("General", "palette", "Command palette", ":"),
    _action("General", "theme", "Choose a theme", "t"),
    _action("General", "redraw", "Redraw the screen", "r"),
    _action("General", "help", "Help", "?"),
    _action("General", "detach", "Detach", "d"),
)

ACTIONS_BY_ID = {action.id: action for action in ACTIONS}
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
        ("shift+tab", "CHT, KEY or AI mode"),
        ("ctrl+o", "Next tab"),
        ("esc", "Cancel AI, or go back"),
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
    """A key's label where it is a command and not text."""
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
        """All that there is to press for an action, or nothing if it has no key."""
        direct = (pretty(key) for key, action in self.direct.items() if action.id == action_id)
        return next(direct, None) or next((f"{self.prefix} {key}" for key in self.keys_for(action_id)), "")
