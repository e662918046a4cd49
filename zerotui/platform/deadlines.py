"""A named deadline is a wait that a test can shorten or lengthen, by setting ``ZEROTUI_DEADLINE_NAME``."""

import os


def deadline(name: str, seconds: float) -> float:
    return float(os.environ.get(f"ZEROTUI_DEADLINE_{name.upper()}", seconds))
