"""What a test needs from the machine. Without it the test skips, or under CI fails."""

import importlib.util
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


def program(name: str, also_in: str = "") -> str:
    return shutil.which(name) or shutil.which(name, path=also_in) or missing(f"{name} is not installed")


def module(name: str, extra: str) -> None:
    if importlib.util.find_spec(name) is None:
        missing(f"run: pip install -e '.[{extra}]'")


def shared(name: str) -> Path:
    return SHARED / name if (SHARED / name).exists() else missing(f"../shared/{name} is not here")
