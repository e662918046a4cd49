"""These are the settings of the assistant, in both of its modes."""

from typing import Annotated, ClassVar, Literal

import pydantic
from pydantic import Field

from zerotui.config import loosening
from zerotui.config.setting_types import LEVELS, Address, AnyCase, Command, Folders, Level
from zerotui.config.settings import Section


class McpServer(pydantic.BaseModel, frozen=True, extra="forbid"):
    """This entry names an MCP server whose tools the assistant gets."""

    other_spellings: ClassVar = {"url": "command", "args": "command"}
    command: Command = Field(min_length=1, description="What starts it, or else its http or https address.")
    env: dict[str, str] = Field(default={}, description="Variables to add. `${NAME}` is one of yours.")
    risk: Level = Field(default="high", description="Of all its tools: `low`, `medium` or `high`.")

    @pydantic.model_validator(mode="before")
    @classmethod
    def _as_other_clients_spell_it(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        fields = {"command" if name == "url" else name: value for name, value in given.items()}
        if isinstance(fields.get("command"), str) and isinstance(fields.get("args"), list):
            fields["command"] = [fields["command"], *fields.pop("args")]
        return fields


def _tighter_server(old: McpServer | None, new: McpServer | None) -> McpServer | None:
    if new is None or old is None:
        return None
    kept = old.model_copy(update={"risk": max(old.risk, new.risk, key=LEVELS.index)})
    return new if kept == new else kept


class CycleSettings(Section, frozen=True, title="LLM"):
    """These settings bound one cycle of the assistant."""

    position = 61
    assistant_rounds: int = Field(
        default=12, ge=1, le=100, description="The most model replies in one cycle."
    )
    assistant_tokens: int = Field(default=4096, ge=16, description="The most tokens generated in one cycle.")
    assistant_seconds: float = Field(
        default=300, gt=0, le=1e9, description="The longest that one cycle takes."
    )
    assistant_wakes: int = Field(
        default=10, ge=0, description="The most cycles that agents' replies wake with no word from you."
    )
    loosened = dict.fromkeys(
        ("assistant_rounds", "assistant_tokens", "assistant_seconds", "assistant_wakes"), loosening.if_higher
    )


class CoderSettings(Section, frozen=True, title="Coder"):
    """These are the settings of the coding agent and its tools."""

    position = 100
    unasked_risk: Level = Field(
        default="low", description="What runs with no approval: `low` reads, `medium` edits, `high` commands."
    )
    coder_steps: int = Field(default=50, ge=1, le=100, description="The most model replies in one turn.")
    coder_context: int = Field(
        default=32_000, ge=4000, le=1 << 24, description="The tokens that a request to an endpoint may take."
    )
    coder_reply_tokens: int = Field(default=4096, ge=16, le=1 << 20, description="The most in one reply.")
    command_seconds: float = Field(
        default=300, gt=0, le=86_400, description="How long one of the assistant's commands or tools may run."
    )
    smart: bool = Field(default=False, description="Whether the decision step is on without `--smart`.")
    smart_floor: float = Field(default=0.6, ge=0, le=1, description="The confidence that a decision needs.")
    strong_model: str = Field(default="", description="The model that the decision step escalates to.")
    strong_base_url: Address = Field(default="", description="Its endpoint, if that is another.")
    search_provider: Annotated[Literal["none", "searxng", "brave", "tavily"], AnyCase] = Field(
        default="none", description="What searches the web: `searxng`, `brave` or `tavily`."
    )
    search_url: Address = Field(default="", description="Its address. Only SearXNG needs one.")
    tool_folders: Folders = Field(default=[], description="Folders of Python tools, for every workspace.")
    loosened = {
        "unasked_risk": loosening.if_ranked_higher(LEVELS.index),
        "tool_folders": loosening.if_added,
        "strong_base_url": loosening.if_changed(""),
        "strong_model": loosening.if_changed(""),
        "search_provider": loosening.if_changed("none"),
        "search_url": loosening.if_changed(),
        "coder_steps": loosening.if_higher,
        "coder_context": loosening.if_higher,
        "coder_reply_tokens": loosening.if_higher,
        "command_seconds": loosening.if_higher,
    }
    kept_on_mistake = ("strong_base_url",)


class McpSettings(Section, frozen=True, title="Coder"):
    """This setting lists the MCP servers."""

    position = 102

    mcp: dict[str, McpServer] = Field(default={}, description="MCP servers whose tools the assistant gets.")

    loosened = {"mcp": _tighter_server}
