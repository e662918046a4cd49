"""Starting tests/programs/frail_agent.py by hand in a shell, and making things go wrong for it."""

import os
import shlex
import signal
import sys

from tests.support.fakes import Fake
from tests.support.home import PROGRAMS, Home, is_running
from tests.support.waiting import until, until_equal


class Frail(Fake):
    def __init__(self, home: Home, name: str, *flags: str) -> None:
        super().__init__(home, name)
        self.command = shlex.join(
            [sys.executable, "-S", str(PROGRAMS / "frail_agent.py"), str(self.log), *flags]
        )

    def start(self, line: str = "{}") -> None:
        """Type its command in the pane's shell."""
        starts = len(self.starts())
        self._home.run("send", self.name, "--raw", line.format(self.command) + "\r")
        self.await_start(starts)

    def await_start(self, earlier: int = 0) -> None:
        until(lambda: len(self.starts()) > earlier)
        until(lambda: self._home.pane(self.name)["agent"])

    @property
    def pid(self) -> int:
        return self._logged("started")[-1]

    def dialog_keys(self) -> list[str]:
        return self._logged("dialog_got")

    def drafts(self) -> list[int]:
        return self._logged("draft")

    def _signal(self, number: int, logged: str) -> None:
        before = len(self._logged(logged))
        os.kill(self.pid, number)
        until_equal(lambda: len(self._logged(logged)), before + 1)

    def hang_or_go_on(self) -> None:
        self._signal(signal.SIGUSR1, "hung")

    def open_dialog(self) -> None:
        self._signal(signal.SIGUSR2, "asking")

    def is_asking(self) -> bool:
        this_run = self.log.read_text().rpartition('{"started"')[2]
        return this_run.rfind('{"asking": true}') > this_run.rfind('{"asking": false}')

    def kill(self) -> None:
        os.kill(self.pid, signal.SIGKILL)
        until(lambda: not is_running(self.pid))


def in_shell(home: Home, name: str, *flags: str, shell: str = "bash", line: str = "{}") -> Frail:
    home.run("new", "--name", name, *["--", shell] * (shell != "bash"))
    home.wait(name, r"[$#%] $")
    agent = Frail(home, name, *flags)
    agent.start(line)
    return agent
