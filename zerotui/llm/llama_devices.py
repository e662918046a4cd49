"""This module loads llama.cpp, and finds the GPUs that its build can use. The server never imports it."""

import ctypes
import importlib
import os
from dataclasses import dataclass
from functools import cache
from typing import Any

from zerotui.errors import ZerotuiError
from zerotui.platform import pip_extras

_GPU, _INTEGRATED_GPU = 1, 2  # of ggml_backend_dev_type


@dataclass(frozen=True)
class Gpu:
    """This is a GPU that llama.cpp can use."""

    number: int
    name: str
    description: str
    free_bytes: int


@cache
def llama_cpp() -> Any:
    pip_extras.require("llm")
    try:
        library = importlib.import_module("llama_cpp")
    except (ImportError, OSError, RuntimeError) as error:
        install = pip_extras.pip_command("--force-reinstall", "llama-cpp-python")
        raise ZerotuiError(f"llama.cpp does not load: {error}. Try: {install}") from None
    if b"AMX_INT8 = 1" in library.llama_print_system_info():
        _avoid_amx(library.llama_cpp)
    return library


def _avoid_amx(bindings: Any) -> None:
    """Keep llama.cpp from using AMX.

    GCC 12 optimises away the set-up of AMX's tiles, and the first product then crashes the process.
    """
    usual = bindings.llama_model_default_params

    def defaults() -> Any:
        parameters = usual()
        parameters.use_extra_bufts = False  # for which ``Llama`` has no argument
        return parameters

    bindings.llama_model_default_params = defaults


def find() -> list[Gpu]:
    """List the GPUs in llama.cpp's order. It uses integrated ones only where there is no other."""
    library = llama_cpp()
    library.llama_backend_init()
    # These have no Python wrapper. Except on Windows, libllama leads to the very ggml that it uses.
    ggml = importlib.import_module("llama_cpp._ggml").libggml if os.name == "nt" else library.llama_cpp._lib

    def call(name: str, result: Any, *arguments: object) -> Any:
        function = ggml[f"ggml_backend_dev_{name}"]
        function.restype = result
        return function(*arguments)

    count = call("count", ctypes.c_size_t)
    handles = [ctypes.c_void_p(call("get", ctypes.c_void_p, ctypes.c_size_t(n))) for n in range(count)]
    gpus = [each for each in handles if call("type", ctypes.c_int, each) == _GPU]
    integrated = [each for each in handles if call("type", ctypes.c_int, each) == _INTEGRATED_GPU]
    found = []
    for number, handle in enumerate(gpus or integrated):
        free, total = ctypes.c_size_t(), ctypes.c_size_t()
        call("memory", None, handle, ctypes.byref(free), ctypes.byref(total))
        name, about = (call(what, ctypes.c_char_p, handle).decode() for what in ("name", "description"))
        found.append(Gpu(number, name, about, free.value))
    return found


def choose(wish: str) -> int | None:
    """Return the number of the GPU that a setting asks for, or None for the processor."""
    return None if wish.lower() in ("off", "cpu") else pick(wish, find())


def pick(wish: str, found: list[Gpu]) -> int | None:
    if wish.lower() == "auto":
        return max(found, key=lambda device: device.free_bytes).number if found else None
    for device in found:
        if wish.lower() in (str(device.number), device.name.lower()):
            return device.number
    known = ", ".join(device.name for device in found) or "none in this build of llama.cpp"
    raise ZerotuiError(
        f"llm_gpu is {wish!r}, but there is no such GPU. Set it to auto or off. GPUs: {known}."
    )
