"""Python runs this at the start of each program of a home that has injections, and it calls those that apply.

``tests/support/injections.py`` writes the list that it reads, and checks the marks that it leaves.
"""

import importlib
import json
import os
import sys


def apply_injections(folder: str) -> None:
    with open(f"{folder}/list.json") as file:
        injections = json.load(file)
    for injection in injections:
        programs = injection["programs"]
        if not programs or any(program in sys.orig_argv for program in programs):
            if injection["root"] not in sys.path:
                sys.path.append(injection["root"])
            module = importlib.import_module(injection["module"])
            getattr(module, injection["function"])(*injection["arguments"])
            open(injection["mark"], "w").close()


if folder := os.environ.get("ZEROTUI_TEST_INJECTIONS"):
    try:
        apply_injections(folder)
    except Exception:  # Python would go on without the patch, and the test might pass for nothing
        import traceback

        with open(f"{folder}/failures", "a") as failures:
            traceback.print_exc(file=failures)
        traceback.print_exc()
        os._exit(os.EX_SOFTWARE)
