"""The named pipe, with both of its ends in this process."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import trio
import win32security

from zerotui.platform.paths import Paths
from zerotui.platform.windows import access_control, pipe_client
from zerotui.protocol import transport


def served(tmp_path, client, serve):
    """Run the client in a thread, with a connection whose other end `serve` gets."""
    path = str(tmp_path / "server.sock")

    def connect():
        with pipe_client.connect(path) as connection:
            client(connection)

    async def both():
        with closing(await transport.listen(path)) as listener:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(trio.to_thread.run_sync, connect)
                stream, pid = await listener.accept()
                assert pid == os.getpid()
                async with stream:
                    await serve(stream)

    trio.run(both)
    assert pipe_client.connect(path) is None


async def echo(stream):
    async for data in stream:
        await stream.send_all(data)


def received(connection, size=math.inf):
    """Read that many bytes, or up to the end."""
    data = bytearray()
    while len(data) < size and (part := connection.recv(64 << 10)):
        data += part
    return data


def allowed_by(descriptor):
    entries = descriptor.GetSecurityDescriptorDacl()
    return {win32security.ConvertSidToStringSid(entries.GetAce(n)[2]) for n in range(entries.GetAceCount())}


def test_one_thread_writes_while_another_reads(tmp_path):
    sent = os.urandom(3 << 20)

    def client(connection):
        with ThreadPoolExecutor(1) as pool:
            writing = pool.submit(connection.sendall, sent)
            assert received(connection, len(sent)) == sent
            writing.result()

    served(tmp_path, client, echo)


def test_a_read_times_out_and_loses_nothing(tmp_path):
    def client(connection):
        connection.settimeout(0.05)
        with pytest.raises(TimeoutError):
            connection.recv(10)
        assert not connection.is_readable()
        connection.settimeout(None)
        connection.sendall(b"later")
        assert connection.recv(10) == b"later"

    served(tmp_path, client, echo)


def test_last_words_arrive_and_then_the_end(tmp_path):
    def client(connection):
        assert received(connection) == b"goodbye"
        with pytest.raises(ConnectionError):
            connection.sendall(b"too late")

    served(tmp_path, client, lambda stream: stream.send_all(b"goodbye"))


@pytest.mark.parametrize("n", range(20))
def test_closing_it_wakes_a_thread_that_reads(tmp_path, n):
    def client(connection):
        with ThreadPoolExecutor(1) as pool:
            reading = pool.submit(connection.recv, 10)
            with pytest.raises(TimeoutError):
                reading.result(0.2)
            connection.close()
            assert reading.result(30) == b""

    served(tmp_path, client, echo)


def test_only_the_user_may_open_it(tmp_path):
    def client(connection):
        wanted = win32security.DACL_SECURITY_INFORMATION
        found = win32security.GetSecurityInfo(connection.fileno(), win32security.SE_KERNEL_OBJECT, wanted)
        assert allowed_by(found) == {access_control.user()}

    served(tmp_path, client, echo)


def test_a_pipe_that_another_user_owns_is_no_server(tmp_path, monkeypatch):
    async def check():
        with closing(await transport.listen(path := str(tmp_path / "server.sock"))):
            monkeypatch.setattr(access_control, "user", lambda: "S-1-5-21-1-2-3-1234")
            assert pipe_client.connect(path) is None

    trio.run(check)


def test_the_state_folder_is_the_users_alone(tmp_path):
    (paths := Paths(tmp_path, tmp_path / "state", tmp_path / "state" / "run")).create()
    found = win32security.GetFileSecurity(str(paths.state_folder), win32security.DACL_SECURITY_INFORMATION)
    assert allowed_by(found) == {access_control.user(), "S-1-5-18"}  # and the system's
