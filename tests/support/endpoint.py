"""A scripted OpenAI-compatible server on the loopback interface."""

import json
import select
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.waiting import until

Reply = Callable[[BaseHTTPRequestHandler], None]


@contextmanager
def serving(handler: type[BaseHTTPRequestHandler]) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()


def delta(finish: str | None = None, **fields: object) -> dict:
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def stream(*chunks: dict | str | threading.Event, end: bool = True) -> Reply:
    """An event among the chunks holds the rest back until it is set. A client that leaves sets it."""

    def reply(handler: BaseHTTPRequestHandler) -> None:
        try:
            send(handler)
        except ConnectionError:  # it left before the event's turn came
            for chunk in chunks:
                if isinstance(chunk, threading.Event):
                    chunk.set()

    def send(handler: BaseHTTPRequestHandler) -> None:
        handler.send_response(200)
        handler.send_header("Content-Type", "text/event-stream; charset=utf-8")
        handler.end_headers()
        handler.wfile.write(b": keep-alive\n\n")
        for chunk in (*chunks, *["[DONE]"] * end):
            if isinstance(chunk, threading.Event):
                while not (chunk.is_set() or select.select([handler.connection], [], [], 0.02)[0]):
                    pass
                chunk.set()
            else:
                handler.wfile.write(
                    f"data: {chunk if isinstance(chunk, str) else json.dumps(chunk)}\n\n".encode()
                )

    return reply


def says(text: str, usage: tuple[int, int] = (100, 10)) -> Reply:
    counted = {"choices": [], "usage": {"prompt_tokens": usage[0], "completion_tokens": usage[1]}}
    return stream(delta(content=text[:3]), delta(content=text[3:]), delta("stop"), counted)


def call_chunks(tool: str, arguments: str, index: int = 0) -> list[dict]:
    first = {"index": index, "id": f"call_{time.monotonic_ns()}", "function": {"name": tool, "arguments": ""}}
    rest = (
        {"index": index, "function": {"arguments": arguments[n : n + 7]}} for n in range(0, len(arguments), 7)
    )
    return [delta(tool_calls=[part]) for part in (first, *rest)]


def calls(tool: str, raw: str | None = None, **arguments: object) -> Reply:
    return stream(*call_chunks(tool, json.dumps(arguments) if raw is None else raw), delta("tool_calls"))


def answers(status: int, body: object, **headers: object) -> Reply:
    def reply(handler: BaseHTTPRequestHandler) -> None:
        handler.send_response(status)
        for name, value in headers.items():
            handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    return reply


def fails(status: int, message: str, **headers: object) -> Reply:
    return answers(status, {"error": {"message": message}}, **headers)


def _flaw_in(messages: list[dict]) -> str | None:
    """What a real endpoint would refuse."""
    unanswered: list[str] = []
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in unanswered:
                return "a result has no call"
            unanswered.remove(message["tool_call_id"])
        elif unanswered:
            break
        for call in message.get("tool_calls", ()):
            json.loads(call["function"]["arguments"])
            unanswered.append(call["id"])
    return "a call has no result" if unanswered else None


class Endpoint:
    def __init__(self) -> None:
        self.url = ""
        self.requests: list[dict] = []
        self.models: list[str] = []
        self._script: deque[Reply] = deque()
        endpoint = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                seen = {"path": self.path, "key": self.headers["Authorization"], "at": time.monotonic()}
                flaw = _flaw_in(body["messages"]) or (not endpoint._script and "the script has ended")
                reply = fails(418, flaw) if flaw else endpoint._script.popleft()
                endpoint.requests.append(body | seen)
                with suppress(ConnectionError):
                    reply(self)

            def do_GET(self) -> None:
                answers(200, {"data": [{"id": name} for name in endpoint.models]})(self)

            def log_message(self, *_: object) -> None:
                pass

        self.handler = Handler

    def will(self, *replies: Reply) -> None:
        self._script += replies

    def last_said(self, request: int = -1) -> str:
        return self.requests[request]["messages"][-1]["content"]

    def has_had(self, number: int) -> None:
        until(lambda: len(self.requests) >= number, lambda: self.requests)
        assert len(self.requests) == number
