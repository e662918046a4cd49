"""These helpers load native models in a worker, offline and with readable errors."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from zerotui.errors import ZerotuiError
from zerotui.text.strings import one_line

THREADS = min(os.cpu_count() or 1, 4)


def stay_offline() -> None:
    """Keep the model libraries off the network. Call this before they load.

    Some would fetch a missing file, and onnxruntime would report its use.
    """
    os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1", ORT_DISABLE_TELEMETRY="1")


@contextmanager
def explained_errors(what: str, remedy: str) -> Iterator[None]:
    """Turn any error into advice, since these libraries raise all kinds for a file that they cannot use."""
    try:
        yield
    except ZerotuiError:
        raise
    except Exception as error:
        cause = one_line(" ".join(str(error).split()) or type(error).__name__, 200).rstrip(".")
        raise ZerotuiError(f"Cannot use {what}: {cause}. {remedy}") from None
