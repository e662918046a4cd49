"""Some commands run in the calling process, once the server has parsed and allowed them."""

import io
import json
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any

from zerotui.protocol import client
from zerotui.protocol.command_relay import relay


def run_once_allowed(argv: list[str], work: Callable[[Any], int]) -> int | None:
    """Have the server run the verb, and hand its result to ``work``. None is for help or wrong words."""
    with redirect_stdout(io.TextIOWrapper(printed := io.BytesIO())) as wrapper:
        status = relay(client.connect_or_start(warn=True), [*argv, "--json"])
        wrapper.flush()
        opening = printed.getvalue()
    return work(json.loads(opening)) if status == 0 and opening else status
