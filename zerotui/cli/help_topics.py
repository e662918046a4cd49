"""These help pages are not about one command."""

from collections.abc import Callable

from zerotui.agents.skills import briefing
from zerotui.config.config_file import read_settings
from zerotui.config.keymap import ACTIONS, Keymap
from zerotui.platform.paths import Paths
from zerotui.text.strings import table


def _keys() -> str:
    settings = read_settings(Paths.from_environment())
    keymap = Keymap(settings.prefix, settings.keys, settings.direct_keys)
    rows = [(keymap.describe(action), action.title, action.id) for action in ACTIONS]
    return f"Press {keymap.prefix}, then:\n\n" + table([("KEY", "DOES", "ACTION"), *rows])


TOPICS: dict[str, Callable[[], str]] = {"keys": _keys, "agents": briefing}
