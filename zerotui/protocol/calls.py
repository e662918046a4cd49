"""A call pairs a verb's name with the type of its result, so that clients are checked without the verb."""

from typing import Generic, TypeVar

Result = TypeVar("Result")


class Call(Generic[Result]):
    """A call is a verb's name, declared in a ``schema.py`` as ``LIST = Call[list[Row]]("thing ls")``.

    ``@verb(LIST, ...)`` must then return ``list[Row]``, and a client that calls ``LIST`` gets one.
    """

    def __init__(self, name: str) -> None:
        self.name = name

    def __str__(self) -> str:
        return self.name
