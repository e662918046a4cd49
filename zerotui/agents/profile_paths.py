"""The paths of an agent CLI's files take ``~`` and ``${NAME:-default}`` from its environment."""

import os
import re
from collections.abc import Mapping

from zerotui.runtime.callers import home_in

_VARIABLE = r"\$\{(\w+)(?::-([^}]*))?\}"


def variables_in(path: str) -> list[str]:
    return [name for name, _ in re.findall(_VARIABLE, path)]


def expand_path(path: str, environment: Mapping[str, str]) -> str:
    """Fill in ``${NAME:-default}`` and ``~`` as a shell with that environment would."""
    path = re.sub(_VARIABLE, lambda m: environment.get(m[1]) or m[2] or "", path)
    home = home_in(environment) or os.path.expanduser("~")
    return home + path[1:] if path == "~" or path.startswith("~/") else path
