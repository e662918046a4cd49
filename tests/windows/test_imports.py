"""Every module imports on Windows, but for those that are for POSIX or need an extra."""

import importlib
import pkgutil

import zerotui

POSIX_ONLY = {
    "server.posix_start",
    "terminal.keeper",
    "terminal.keeper_client",
    "terminal.posix_pty",
    "terminal.posix_traits",
    "ui.outer_terminal.posix_driver",
}
PROGRAMS = {"__main__", "server.__main__"}  # importing one runs it
OF_EXTRAS = {"numpy", "xa11y", "Xlib", "ladybug", "bleak"}


def test_every_module_of_the_base_install_imports():
    names = {
        module.name.removeprefix("zerotui.") for module in pkgutil.walk_packages(zerotui.__path__, "zerotui.")
    }
    assert names > POSIX_ONLY
    lacking = set()
    for name in sorted(names - POSIX_ONLY - PROGRAMS):
        try:
            importlib.import_module(f"zerotui.{name}")
        except ModuleNotFoundError as error:
            lacking.add(error.name)
    assert lacking <= OF_EXTRAS
