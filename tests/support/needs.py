"""What a test needs from the machine. Without it the test skips, or under CI fails."""

import os
import shutil
from pathlib import Path
from typing import NoReturn

import pytest

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"


def missing(reason: str) -> NoReturn:
    if os.environ.get("ZEROTUI_TESTS_REQUIRE_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name: str) -> str:
    return shutil.which(name) or missing(f"{name} is not installed")


def shared(name: str) -> Path:
    return SHARED / name if (SHARED / name).exists() else missing(f"../shared/{name} is not here")
