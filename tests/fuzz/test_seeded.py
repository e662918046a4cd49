"""The fuzz targets pass on seeded inputs, and damaged messages harm no other client."""

import importlib
import random

import pytest

from tests.support.home import Raw
from zerotui.protocol import wire


@pytest.mark.parametrize(
    ("name", "rounds"),
    [("output", 1500), ("keyboard", 4000), pytest.param("protocol", 400, marks=pytest.mark.long)],
)
def test_seeded_inputs(name, rounds):
    chance = random.Random(name)
    with importlib.import_module(f"tests.fuzz.{name}").target() as check:
        for _ in range(rounds):
            data = chance.randbytes(chance.randrange(20, 300))
            try:
                check(data)
            except Exception as error:
                error.add_note(f"input: {data.hex()}")
                raise


def test_damaged_messages_on_the_real_socket_harm_no_other_client(home):
    home.shell("shell")
    chance = random.Random(0)
    with home.connect() as steady:
        path = steady.socket.getpeername()
        for _ in range(300):
            with Raw(path, home) as raw:
                request = {"type": "call", "id": 1, "verb": "read", "args": {"target": "shell", "lines": 1}}
                data = bytearray(wire.encode(raw.hello) + wire.encode(request))
                for _ in range(chance.randrange(1, 4)):
                    place = chance.randrange(len(data))
                    data[place : place + chance.randrange(4)] = chance.randbytes(chance.randrange(3))
                raw.socket.sendall(data + b"\n")
                if chance.random() < 0.7:
                    assert raw.receive("result", "error")
        assert steady.call("read", target="shell", lines=1)["value"]["lines"] == ["$"]
