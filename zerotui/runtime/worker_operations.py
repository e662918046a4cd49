"""An operation is one typed kind of request to a worker, known to both the server and the worker."""

from collections.abc import Callable, Generator, Mapping
from typing import Any, Generic, NamedTuple, TypeVar

Request = TypeVar("Request", bound=Mapping[str, object])
Item = TypeVar("Item")
Result = TypeVar("Result")


class Handler(NamedTuple):
    """A handler is a worker's code for the operation of that name."""

    name: str
    steps: Callable[[Any], Generator[object, None, object]]


class Operation(Generic[Request, Item, Result]):
    """An operation names the JSON types of a request, of its items of progress, and of its result."""

    def __init__(self, name: str) -> None:
        self.name = name

    def streamed_by(self, steps: Callable[[Request], Generator[Item | None, None, Result]]) -> Handler:
        """Handle it with a generator, which can be cancelled only where it yields."""
        return Handler(self.name, steps)

    def answered_by(self, function: Callable[[Request], Result]) -> Handler:
        """Handle it in one step, which cannot be cancelled."""

        def steps(request: Request) -> Generator[None, None, Result]:
            yield from ()
            return function(request)

        return Handler(self.name, steps)
