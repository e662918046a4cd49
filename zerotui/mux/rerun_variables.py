"""A program that starts again gets the variables that it had. Only their names are stored."""

import re
from collections.abc import Mapping

# These describe the user and the login. They hold no secret, and programs fail without them.
_is_about_the_login = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|EDITOR|VISUAL|PAGER|LANG|LANGUAGE"
    r"|LC_(ALL|ADDRESS|COLLATE|CTYPE|IDENTIFICATION|MEASUREMENT|MESSAGES|MONETARY|NAME|NUMERIC|PAPER|TELEPHONE|TIME)"
    r"|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|DBUS_SESSION_BUS_ADDRESS|XMODIFIERS|(GTK|QT)_IM_MODULE"
    r"|XDG_(\w+_(HOME|DIRS?)|SESSION_(TYPE|DESKTOP)|CURRENT_DESKTOP)|SSH_(CONNECTION|CLIENT)"
    r"|__CF_USER_TEXT_ENCODING|WSL_(DISTRO_NAME|INTEROP)"
    r"|SYSTEM(ROOT|DRIVE)|WINDIR|COMSPEC|PATHEXT|TE?MP|USER(NAME|PROFILE|DOMAIN)|HOME(DRIVE|PATH)|(LOCAL)?APPDATA"
    r"|PROGRAMDATA|(COMMON)?PROGRAM(FILES(\(X86\))?|W6432)|PSMODULEPATH|COMPUTERNAME|OS|PROCESSOR_ARCHITECTURE"
).fullmatch


def names_in(environment: Mapping[str, str]) -> str:
    """Join the names by ``=``, which no name holds. The layout saves a text far faster than a list."""
    return "=".join(sorted(environment))


def only_named(names: str, offered: Mapping[str, str], before: Mapping[str, str]) -> dict[str, str]:
    """Keep the offered variables that are named, or that describe the login.

    ``before`` fills in any named one that is not offered.
    """
    had = set(names.split("="))
    kept = {name: value for name, value in before.items() if name in had}
    return kept | {name: value for name, value in offered.items() if name in had or _is_about_the_login(name)}
