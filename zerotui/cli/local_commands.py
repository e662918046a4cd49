"""Some commands run in the calling process, once the server has parsed and allowed them."""

import io
import json
from contextlib import redirect_stdout
from typing import Any

from zerotui.cli.relay import relay
from zerotui.protocol import client


def parsed_by_server(argv: list[str]) -> tuple[int | None, dict[str, Any] | None]:
    """Return a command's status and result. No status means that it is a call for help, or a wrong one."""
    with redirect_stdout(io.TextIOWrapper(printed := io.BytesIO())) as wrapper:
        status = relay(client.connect_or_start(warn=True), [*argv, "--json"])
        wrapper.flush()
        opening = printed.getvalue()
    return status, json.loads(opening) if status == 0 and opening else None
