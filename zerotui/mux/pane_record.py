"""A pane's record is saved with the layout. It is enough to name it and start its program again."""

import json
from dataclasses import dataclass, field

from zerotui.platform.process_traits import Traits


@dataclass
class SavedConversation:
    """This describes the agent that a pane holds, as ``zerotui.agents`` last saw it."""

    profile: str
    command: list[str]
    folder: str
    pid: int = 0  # of its job. 0 from a restore until the agent is seen again
    variables: dict[str, str] = field(default_factory=dict)  # those that say where it keeps its sessions
    session: str = ""
    had_task: bool = False  # it set to work unprompted, so running its command again would do that again


@dataclass
class PaneRecord:
    """A pane record is the part of a pane that outlasts the server and the program."""

    id: str
    name: str
    command: list[str]
    folder: str  # where it started
    is_shell: bool = False
    agent: str | None = None
    maker: str | None = None  # the agent that opened it
    driver: str | None = None  # the agent that typed in it, until a person does
    last_agent: str = ""  # the kind of agent that it holds or held, until a person releases the pane
    unseen: bool = False  # a turn has ended, and nobody has looked since
    auto_approve: bool = False
    definition: str | None = None  # the CLI definition that it came from
    search_path: str = ""  # its PATH. The rest of an environment can hold secrets, and is never saved
    variables: str = ""  # the names in its environment, from ``zerotui.mux.rerun_variables``
    traits: str = "{}"  # its umask, limits and so on, as JSON, which the layout saves far faster than a table
    last_folder: str = ""
    conversation: SavedConversation | None = None
    exit_code: int | None = None
    is_over: bool = False  # its program ended by itself, and not because the machine was going down

    def __post_init__(self) -> None:
        self.started_with()  # so that a damaged layout is noticed as it is read

    def started_with(self) -> Traits:
        traits: Traits = json.loads(self.traits)
        return traits

    def note_traits(self, traits: Traits) -> None:
        self.traits = json.dumps(traits, separators=(",", ":"))
