"""A service is an object that the server has one of. Verbs and other services ask for it by its type."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, NewType, TypeVar

from zerotui.runtime.supervisor import Supervisor, Task

T = TypeVar("T")

ServerEnvironment = NewType("ServerEnvironment", Mapping[str, str])  # of whoever started the server


class BackgroundService:
    """A service inherits this to work in the background, or to take part in the server's start and end."""

    task: Task  # in which ``run`` runs

    async def run(self) -> None:
        """Work from the service's first use until the server ends."""

    async def catch_up(self) -> None:
        """Take up stored work, at the start and after the database has failed. Raises ``StoreError``."""

    async def stop(self) -> None:
        """Stop whatever must not see the panes go."""

    def close(self) -> None:
        """Close files, once every task has ended."""


class Services:
    """This container makes each service at its first use, from the services that its constructor names."""

    def __init__(self, *given: object, shared: "Services | None" = None) -> None:
        """With ``shared``, the given services stand in for that container's, and the rest come from there."""
        self._shared = shared
        self.background: list[BackgroundService] = []
        self._by_type: dict[Any, Any] = {type(service): service for service in (self, *given)}

    def add(self, service: T, kind: object = None) -> T:
        """Add a service that its type alone cannot make."""
        self._by_type[kind or type(service)] = service
        return service

    def get(self, kind: type[T]) -> T:
        if kind not in self._by_type:
            if self._shared:
                return self._shared.get(kind)
            service = self.add(self.call(kind))
            if isinstance(service, BackgroundService):
                service.task = self.get(Supervisor).start(kind.__name__, service.run)
                self.background.append(service)
        found: T = self._by_type[kind]
        return found

    def call(self, function: Callable[..., T], /, *leading: object, **named: object) -> T:
        """Call a function or a class, with a service for each required parameter that is not given."""
        positional = list(leading)
        for each in list(inspect.signature(function).parameters.values())[len(leading) :]:
            if each.kind is each.POSITIONAL_ONLY:
                positional.append(self.get(each.annotation))
            elif each.default is each.empty and each.kind is not each.VAR_KEYWORD and each.name not in named:
                named[each.name] = self.get(each.annotation)
        return function(*positional, **named)
