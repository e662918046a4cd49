"""A client states its umask and limits with this, where the server cannot read them itself.

Every CLI call imports this module, so it loads nothing that it does not need.
"""

import os
import sys


def statement() -> list[object]:
    """Return the umask, and a list of ``[resource, soft, hard]``. The result's ``repr`` is JSON."""
    if sys.platform != "linux" and sys.platform != "win32":
        import resource

        umask = os.umask(0o077)  # which is the only way to read it
        os.umask(umask)
        kinds = {getattr(resource, name) for name in dir(resource) if name.startswith("RLIMIT_")}
        return [umask, [[kind, *resource.getrlimit(kind)] for kind in sorted(kinds)]]
    return []
