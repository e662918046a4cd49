"""Help pages that are not about one command."""

from collections.abc import Callable

from zerotui.core.bus import Bus
from zerotui.core.keymap import ACTIONS, Keymap
from zerotui.core.paths import Paths
from zerotui.core.settings import Config
from zerotui.core.text import table

_AGENTS = """\
Programs in a pane can use `zerotui` to work with the other panes. $ZEROTUI_PANE is their own id.

  zerotui ls                          the panes, with their ids and names
  zerotui read TARGET [--lines N]     a pane's screen, or the last N lines of its history
  zerotui send TARGET "TEXT"          type a message into another agent and press Enter
  zerotui wait TARGET --idle-ms 2000  wait until it stops printing (or --match REGEX, or --exit)
  zerotui bot-chat "TEXT"             leave a message for the person in the dock

TARGET is an id, a name, or WORKSPACE/NAME. Add --json for output that is easy to parse.
An agent cannot open or close panes, press keys, or type into a shell: those exit with status 3."""


def _keys() -> str:
    settings, _ = Config(Paths.from_environment().config, Bus()).read()
    keymap = Keymap(settings.prefix, settings.keys, settings.direct_keys)
    rows = [(keymap.describe(action), action.title, action.id) for action in ACTIONS]
    return f"Press {keymap.prefix}, then:\n\n" + table([("KEY", "DOES", "ACTION"), *rows])


TOPICS: dict[str, Callable[[], str]] = {"keys": _keys, "agents": lambda: _AGENTS}
