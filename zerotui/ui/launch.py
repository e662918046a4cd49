"""This module attaches a UI, which is what ``zerotui`` with no arguments does."""

import gc
import os
import sys
from contextlib import suppress
from importlib import import_module

from zerotui.errors import UsageError
from zerotui.protocol import client


def attach() -> int:
    if not (os.isatty(0) and os.isatty(1)):
        raise UsageError(
            "Attaching needs a terminal. Over SSH use `ssh -t`; in scripts see `zerotui --help`."
        )
    gc.disable()  # until it has attached: what is loaded now all stays
    greeted = client.greet(meanwhile=lambda: import_module("zerotui.ui.app"))
    from zerotui.platform.paths import Paths
    from zerotui.ui.app import ZerotuiApp, platform_loop

    if sys.platform == "win32":
        from zerotui.ui.outer_terminal.windows_driver import WindowsDriver as PlatformDriver
    else:
        from zerotui.ui.outer_terminal.posix_driver import PosixDriver as PlatformDriver

    app = ZerotuiApp(greeted, Paths.from_environment().themes, PlatformDriver)
    if farewell := app.run(loop=platform_loop()):
        with suppress(OSError):  # the terminal may be what went away
            os.write(2 if app.return_code else 1, f"[zerotui: {farewell}]\n".encode())
    return app.return_code or 0
