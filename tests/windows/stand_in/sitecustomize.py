"""trio starts by asking whether a layered provider wraps the sockets. Wine has none, and no answer either."""

import sys


class AfterTrio:
    @staticmethod
    def find_spec(name, path, target=None):
        if name == "trio.abc":  # its core has loaded by now
            core = sys.modules["trio._core._io_windows"]
            ask = core._get_underlying_socket
            core._get_underlying_socket = lambda socket, **_: ask(socket)


sys.meta_path.insert(0, AfterTrio)
