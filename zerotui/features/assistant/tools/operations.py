"""These operations are the requests to the tools' workers: those for files, plugins and MCP servers."""

from collections.abc import Mapping, Sequence
from typing import Any, Generic, Literal, NotRequired, TypedDict, TypeVar

from zerotui.features.assistant.schema import JsonSchema
from zerotui.runtime.worker_operations import Operation

Options = TypeVar("Options")


class FileRequest(TypedDict, Generic[Options]):
    """A file request names a path in a workspace, and what must be kept from the model there."""

    root: str
    keys_file: str
    secrets: list[str]  # the person's own
    path: str
    options: Options


class Located(TypedDict):
    """A located path has been resolved inside the workspace. Nothing need exist there."""

    path: str
    nature: str
    version: str | None
    is_empty: bool
    is_secret: bool


class ReadOptions(TypedDict):
    """These options choose the lines of a file to read."""

    line: int
    lines: int | None
    room: int
    hides: NotRequired[bool]


class Excerpt(TypedDict):
    """An excerpt holds some lines of one version of a file."""

    path: str
    text: str
    remark: str
    version: str
    whole_lines: Sequence[int] | None  # the first, the last and the file's total, unless cut or hidden
    secrets: Literal["file", "some"] | None  # whether it is a secret file, or else these lines have some
    values: list[str]  # of those secrets


class GrepOptions(TypedDict):
    """These options say what to search for, and in which files."""

    text: str
    glob: str
    regex: bool


class HtmlPage(TypedDict):
    """An HTML page is a download that is yet to be decoded."""

    html: str  # with a character for each byte
    encoding: str | None
    url: str


LOCATE = Operation[FileRequest[None], None, Located]("locate")
LIST_FOLDER = Operation[FileRequest[None], None, str]("listing")
READ = Operation[FileRequest[ReadOptions], None, Excerpt]("read")
FIND = Operation[FileRequest[str], None, str]("find")  # its option is the pattern
GREP = Operation[FileRequest[GrepOptions], None, str]("grep")
READ_INSTRUCTIONS = Operation[FileRequest[int], None, tuple[str, list[str]]]("instructions")  # given the room
FIND_SECRETS = Operation[FileRequest[None], None, list[str]]("secret_values")
CONVERT_PAGE = Operation[FileRequest[HtmlPage], None, str]("page")
INSTRUCTION_FILES = ("agents.md", "zzm.md")


class McpServerSetup(TypedDict):
    """A server's setup says how to start or reach one MCP server."""

    command: Sequence[str]
    url: str
    key: str
    env: dict[str, str]
    risk: str


class ExtensionSetup(TypedDict):
    """A setup says what a worker loads. Each request has it, since the worker may have left meanwhile."""

    root: str
    environment: dict[str, str]
    folders: NotRequired[Sequence[str]]  # of plugins
    config: NotRequired[Mapping[str, Any]]  # each plugin's own section of config.yaml
    servers: NotRequired[dict[str, McpServerSetup]]


class DeclaredTool(TypedDict):
    """A declared tool is what a plugin or an MCP server says of one of its tools."""

    name: str
    own_name: str  # where it comes from
    about: str
    risk: str
    source: str
    schema: JsonSchema
    code: str  # a digest, to tell when it has changed


class ToolListing(TypedDict):
    """A tool listing holds the tools that a worker has loaded, and why any others were left out."""

    tools: list[DeclaredTool]
    problems: list[str]


class ToolCallRequest(TypedDict):
    """A call request calls one tool of a plugin or an MCP server."""

    setup: ExtensionSetup
    source: str
    tool: str
    arguments: dict[str, Any]  # as the model gave them


LIST_TOOLS = Operation[ExtensionSetup, None, ToolListing]("list")
CALL_TOOL = Operation[ToolCallRequest, None, str]("call")
SHUT_DOWN = Operation[dict[str, object], None, None]("shut down")
