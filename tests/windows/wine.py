"""Windows' Python under Wine, with zerotui's dependencies for Windows. It is kept in the user's cache."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import platformdirs

ROOT = Path(__file__).parents[2]
FOLDER = platformdirs.user_cache_path("zerotui-tests") / "wine"
PYTHON = FOLDER / "python"
_REMEDIES = {
    "wine": "apt-get install --no-install-recommends wine wine64",
    "ld": "apt-get install binutils",
    "micromamba": "see https://mamba.readthedocs.io",
}
# Wine 8 lacks this library, from which everything written in Rust takes its random numbers.
_FORWARDER = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"


def _run(*words: object, **variables: str) -> None:
    subprocess.run(list(map(str, words)), env=os.environ | variables, stdin=subprocess.DEVNULL, check=True)


def _install() -> None:
    if not (PYTHON / "python.exe").exists():
        create = ("micromamba", "create", "-qy", "-p", PYTHON, "--platform", "win-64", "-c", "conda-forge")
        _run(*create, "python=3.11", CONDA_OVERRIDE_WIN="10")
        shutil.rmtree(PYTHON / "lib", ignore_errors=True)  # it would hide Lib
    (FOLDER / "forwarder.def").write_text(_FORWARDER)
    _run(
        "ld",
        "-m",
        "i386pep",
        "--shared",
        "-e0",
        FOLDER / "forwarder.def",
        "-o",
        PYTHON / "bcryptprimitives.dll",
    )
    packages = PYTHON / "Lib" / "site-packages"
    # pip would pick the dependencies for the system that it runs on.
    uv = (sys.executable, "-m", "uv", "pip", "install", "-q", "--system-certs", "--target", packages)
    target = ("--python-platform", "windows", "--python-version", "3.11")
    _run(*uv, *target, "-r", ROOT / "pyproject.toml", "--extra", "test-windows")
    shutil.rmtree(packages / "winpty", ignore_errors=True)
    places = (ROOT, Path(__file__).with_name("stand_in"))
    (packages / "zerotui.pth").write_text("".join(f"Z:{place}\n" for place in places))


def _pass_on(output) -> None:
    while data := output.read1():
        sys.stdout.buffer.write(data)
        sys.stdout.flush()


def run_python(arguments: list[str]) -> int:
    for program, remedy in _REMEDIES.items():
        if not shutil.which(program):
            sys.exit(f"These tests need {program}: {remedy}")
    _install()
    wine = {"WINEPREFIX": str(FOLDER / "prefix"), "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8"}
    with tempfile.TemporaryDirectory() as home:
        # As on Windows, the tests find no variable of a POSIX login.
        environment = {"PATH": os.environ["PATH"], "HOME": home, **wine}
        try:
            if not (FOLDER / "prefix").exists():
                subprocess.run(
                    ["wine", "winecfg", "-v", "win10"], env=environment, capture_output=True, check=True
                )
            # Python cannot use a terminal or file that Wine hands it, only a pipe.
            process = subprocess.Popen(
                ["wine", PYTHON / "python.exe", "-u", *arguments],
                cwd=ROOT,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
            # Wine's own services keep the pipe open, so its end says nothing.
            threading.Thread(target=_pass_on, args=(process.stdout,)).start()
            return process.wait()
        finally:
            subprocess.run(["wineserver", "-k"], env=environment, check=False)  # this prefix's own
