"""This module is for writing the assistant's tools in Python. See docs/coding-agent.md."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

__all__ = ["BasePlugin", "PluginContext", "ToolRegistry", "tool"]

_Function = TypeVar("_Function", bound=Callable[..., Any])


class ToolRegistry:
    """A tool registry collects a plugin's tools. Its ``register_tools`` is given one."""

    def __init__(self) -> None:
        self._declared: list[tuple[Callable[..., Any], str, str | None]] = []

    def tool(
        self, description: str = "", risk_level: str | None = None, **_: object
    ) -> Callable[[_Function], _Function]:
        """Declare a tool. Its risk is low, medium or high: by default that of ``plugin.json``, or low."""
        if not isinstance(description, str):
            raise TypeError('write @tool("What it does"), with the brackets')

        def declare(function: _Function) -> _Function:
            self._declared.append((function, description, risk_level))
            return function

        return declare


_registry = ToolRegistry()
tool = _registry.tool


@dataclass(frozen=True)
class PluginContext:
    """A context holds a plugin's folder, ``plugin.json``, and part of ``plugins`` in ``config.yaml``."""

    name: str
    version: str
    root: Path
    config: dict[str, Any] = field(default_factory=dict)
    manifest: dict[str, Any] = field(default_factory=dict)
    namespace: str = ""
    group: str = ""
    default_risk_level: str | None = None


class BasePlugin:
    """This is the base of a plugin with state.

    Its entry module has one as ``plugin``, or returns one from ``get_plugin``.
    """

    def initialize(self, context: PluginContext) -> None:
        """Set the plugin up. This is called first."""

    def register_tools(self, registry: ToolRegistry) -> None:
        """Declare tools with ``registry.tool``."""

    def shutdown(self) -> None:
        """Clean up. This is called at ``/reload``, and when its conversation is closed."""
