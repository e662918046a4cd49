"""A feature is a folder of ``zerotui/features`` whose ``feature.py`` declares what it adds to zerotui.

The server, the UI and the help read all declarations as they start, so these import nothing but this module.
They name their code by references such as ``"ui:open_worktrees"``: a module in the feature's folder, and a
name in that. The module is imported when the reference is first used.
"""

import os
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from types import MappingProxyType
from typing import Any, NamedTuple

_NONE: Mapping[str, str] = MappingProxyType({})


class Action(NamedTuple):
    """An action is something that a key, the palette or a click makes the UI do."""

    id: str
    title: str
    keys: tuple[str, ...]  # after the prefix
    handler: str
    group: str = "Workbench"  # its section in the help
    arguments: tuple[object, ...] = ()
    repeats: float = 0  # the seconds for which its key works again without the prefix
    hint: str = ""  # its words in the hint that follows the prefix, if it belongs there
    welcome: tuple[int, str] | None = None  # its place and its words on the welcome card


class Autostart(NamedTuple):
    """This rule starts a service with nobody asking for it, once any one of its signs of use is found."""

    service: str
    settings: tuple[str, ...] = ()  # one of these is not at its default
    files: tuple[str, ...] = ()  # one of these is in the state folder
    query: str = ""  # it finds a row
    database: str = ""  # the feature's own file in the state folder, if the query is for that
    once: str = ""  # for a migration, the document that says that it has run, or had nothing to do
    with_agents: bool = False  # an agent runs in some pane


class EngineChoice(NamedTuple):
    """An engine choice is a pair of settings that pick an engine for a job, and a model for that engine."""

    job: str  # as `zerotui doctor` calls it
    engine_setting: str
    model_setting: str
    engines: tuple[str, ...]  # those that need a model


class Feature(NamedTuple):
    """A feature's declaration lists what it adds, and ``feature.py`` calls it ``FEATURE``.

    A handler in the UI is a reference to a function that takes the ``UiContext`` first, or to
    ``Class.method``, where the UI makes one object of that class from the context. An action's handler
    is async, or else it is a screen's class, which is then made from the context and opened.
    """

    name: str = ""  # its folder's, which the loader fills in
    needs: tuple[str, ...] = ()  # the other features that it imports
    order: int = 1000  # where its commands, actions and tabs stand among other features'
    # In the server
    verbs: tuple[str, ...] = ("verbs",)  # their modules
    commands: Mapping[str, str] = _NONE  # verbs' first words, with each group's help
    settings: tuple[str, ...] = ()  # `Section` classes
    migrations: tuple[str, ...] = ()  # steps of SQL for its tables in zerotui.db
    autostart: tuple[Autostart, ...] = ()
    switch: str = ""  # the setting that turns off its hook and its MCP tools
    prompt_days: str = ""  # the setting that says how long it stores prompts, which the timeline follows
    agent_hook: str = ""  # a service whose `hear` gets each event of an agent's hook, and adds to the prompt
    engines: tuple[EngineChoice, ...] = ()
    # On the command line. A `cli.py` in its folder sees each command that begins with the feature's name.
    overview: tuple[str, str, str] | None = None  # its job, commands and phrase in `zerotui --help`
    cli_section: str = ""  # where the help lists the typer `app` of its `cli.py`, if that has one
    mcp_instructions: str = ""
    # In the UI
    palette: Mapping[str, str] = _NONE  # titles, by a verb that takes no argument
    actions: tuple[Action, ...] = ()
    events: Mapping[str, str] = _NONE  # handlers, by the event's name on the wire
    notices: Mapping[str, str] = _NONE  # likewise, unless an open screen shows it
    dock_tabs: Mapping[str, str] = _NONE  # `DockPage` classes, by the tab's name
    dock_modes: Mapping[str, str] = _NONE  # `DockMode` classes, by the mode's name
    dock_escape: str = ""  # a handler of Esc in the dock, which returns whether it had a use for it
    inbox_keys: Mapping[str, str] = _NONE  # handlers that list them, by kind of item
    setting_entries: Mapping[str, str] = _NONE  # verbs that list a table's built-ins

    def locate(self, reference: str) -> str:
        """Return one of this feature's references with its module's full name."""
        return f"zerotui.features.{self.name}.{reference}"


@cache
def installed_features() -> tuple[Feature, ...]:
    """Return the declarations of all features, in their order."""
    folder = import_module("zerotui.features").__path__[0]
    names = [name for name in os.listdir(folder) if os.path.isfile(os.path.join(folder, name, "feature.py"))]
    found = (load(f"zerotui.features.{name}.feature:FEATURE")._replace(name=name) for name in names)
    return tuple(sorted(found, key=lambda feature: (feature.order, feature.name)))


def load(reference: str) -> Any:
    """Import what a full reference names."""
    module, _, name = reference.partition(":")
    return getattr(import_module(module), name)
