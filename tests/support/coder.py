"""These helpers drive the coding agent against the scripted model."""

import json
from typing import Any

from tests.support.endpoint import Endpoint, Reply, says
from tests.support.home import Home


def results(home: Home, endpoint: Endpoint, *steps: Reply, flags: tuple = (), text: str = "go") -> list[str]:
    """Have the model make these calls in one turn, and return what it was told of each."""
    endpoint.will(*steps, says("over"))
    done = home.attempt("assistant", "run", text, *flags)
    assert (done.returncode, done.stdout) == (0, "over\n"), done
    told = [each["content"] for each in endpoint.requests[-1]["messages"] if each["role"] == "tool"]
    return told[len(told) - len(steps) :]


def outcome(home: Home, *words: object) -> dict[str, Any]:
    return json.loads(home.attempt("assistant", *words, "--json").stdout)


def offered(endpoint: Endpoint, request: int = -1) -> dict[str, dict]:
    tools = endpoint.requests[request].get("tools", ())
    return {tool["function"]["name"]: tool["function"] for tool in tools}


def system_prompt(endpoint: Endpoint) -> str:
    return endpoint.requests[-1]["messages"][0]["content"]


class Chat:
    """This client does on the socket what `assistant chat` does, without its terminal."""

    def __init__(self, home: Home, **flags: object) -> None:
        self.raw = home.connect()
        self.flags = self.raw.call("assistant chat", **flags)["value"]["flags"]

    def __enter__(self) -> "Chat":
        return self

    def __exit__(self, *_: object) -> None:
        self.raw.__exit__()

    def __call__(self, text: str) -> str:
        if text.startswith("/"):
            reply = self.raw.call("assistant-command", text=text, flags=self.flags)
            self.flags = reply.get("value", {}).get("flags", self.flags)
        else:
            reply = self.raw.call("assistant-turn", text=text, flags=self.flags)
        return reply["value"]["text"] if "value" in reply else f"error: {reply['message']}"
