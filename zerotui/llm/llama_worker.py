"""This worker holds a model in llama.cpp."""

import codecs
import ctypes
import os
import re
from collections import deque
from collections.abc import Generator, Iterator
from functools import cache
from itertools import groupby
from typing import Any

from zerotui.errors import ZerotuiError
from zerotui.llm import llama_devices
from zerotui.llm.llama_operations import COMPLETE, LlamaProgress, LlamaReply, LlamaRequest
from zerotui.runtime import worker_main
from zerotui.text.strings import one_line

_MAX_PARKED = 6  # lanes, each of which can take hundreds of megabytes
_CPU_BATCH, _GPU_BATCH = 64, 512  # tokens read between two chances to cancel
_MIN_ANSWER = 128
_ERROR = 4  # a level of ggml's log
_KEPT_ERRORS = 8
_MAX_PIECE = 1024
_is_stuck = re.compile(r"(.{8,120}?)\1{4}\Z", re.DOTALL).search
_CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "<|im_start|>assistant\n"
)

Steps = Generator[LlamaProgress, None, LlamaReply | None]

_errors: deque[str] = deque(maxlen=_KEPT_ERRORS)


@cache  # which keeps it alive for as long as C may call it
def _logger() -> object:
    """Return a callback that keeps the log's errors. Exceptions do not say why a model failed to load."""

    def note(level: int, text: bytes, _: object) -> None:
        if level == _ERROR:
            _errors.append(text.decode(errors="replace").partition(": ")[2])

    return llama_devices.llama_cpp().llama_log_callback(note)


class LoadedModel:
    """A loaded model completes prompts, and remembers what each lane has read."""

    def __init__(self, path: str, context: int, threads: int, gpu: str) -> None:
        self._library = library = llama_devices.llama_cpp()
        _errors.clear()
        library.llama_log_set(_logger(), None)
        device = llama_devices.choose(gpu)
        on_gpu = device is not None
        self._batch = _GPU_BATCH if on_gpu else _CPU_BATCH
        try:
            self._model = library.Llama(
                path,
                n_ctx=context,
                n_batch=self._batch,
                n_threads=threads,
                n_threads_batch=threads,
                n_gpu_layers=-1 if on_gpu else 0,
                split_mode=library.LLAMA_SPLIT_MODE_NONE if on_gpu else library.LLAMA_SPLIT_MODE_LAYER,
                main_gpu=device or 0,
                offload_kqv=on_gpu,
                op_offload=on_gpu,
                verbose=False,
            )
        except ValueError as error:
            cause = one_line(_errors[0] if _errors else str(error), 300).strip(". ")
            remedy = "If it is too large for the GPU, set llm_gpu to off. " if on_gpu else ""
            raise ZerotuiError(
                f"llama.cpp cannot load {path}: {cause}. {remedy}If the file is damaged, pull it again; "
                "if the model is a new kind, upgrade llama-cpp-python."
            ) from None
        self._vocabulary = library.llama_model_get_vocab(self._model.model)
        self._format = library.llama_chat_format.Jinja2ChatFormatter(
            self._model.metadata.get("tokenizer.chat_template", _CHATML),
            eos_token=self._piece(self._model.token_eos(), special=True).decode(),
            bos_token=self._piece(self._model.token_bos(), special=True).decode(),
        )
        self._lane = ""
        self._parked: dict[str, Any] = {}

    def close(self) -> None:
        self._model.close()

    def _piece(self, token: int, *, special: bool = False) -> bytes:
        """Return a token's bytes. The library's ``detokenize`` fails on a token of more than 32 bytes."""
        if token < 0:
            return b""
        buffer = ctypes.create_string_buffer(_MAX_PIECE)
        size = self._library.llama_token_to_piece(self._vocabulary, token, buffer, _MAX_PIECE, 0, special)
        return buffer.raw[: max(size, 0)]

    def _tokens(self, text: str, *, special: bool) -> list[int]:
        return list(self._model.tokenize(text.encode(errors="replace"), add_bos=False, special=special))

    def _as_text(self, content: str) -> str:
        """Break up control tokens. A pane that prints ``<|im_start|>system`` must not begin a turn."""
        if self._tokens(content, special=True) == self._tokens(content, special=False):
            return content
        return re.sub(r"([<\[])", r"\1 ", content)

    def _render(self, messages: list[dict[str, str]]) -> list[int]:
        safe = [(message["role"], self._as_text(message["content"])) for message in messages]
        for turns in (safe, [("user", safe[0][1]), *safe[1:]]):  # some templates refuse a system turn
            merged = [
                {"role": role, "content": "\n\n".join(content for _, content in run)}
                for role, run in groupby(turns, key=lambda turn: turn[0])
            ]
            try:
                return self._tokens(self._format(messages=merged, enable_thinking=False).prompt, special=True)
            except Exception as error:  # a template is a program
                cause = error
        raise ZerotuiError(f"The model's chat template failed: {cause}. Use an instruct model.")

    def _enter(self, lane: str) -> None:
        """Switch to a lane's state.

        Each lane keeps what it has read, or choosing a family would push out the tools' long prompt.
        """
        if lane != self._lane:
            if self._lane:
                self._parked[self._lane] = self._model.save_state()
            if lane in self._parked:
                self._model.load_state(self._parked.pop(lane))
            if len(self._parked) > _MAX_PARKED:
                del self._parked[next(iter(self._parked))]
            self._lane = lane

    def _read(self, prompt: list[int], cached: int) -> Iterator[LlamaProgress]:
        for end in range(cached + self._batch, len(prompt), self._batch):
            yield {"thinking": f"reading, {100 * (end - self._batch - cached) // (len(prompt) - cached)}%"}
            next(self._model.generate(prompt[:end], temp=0))

    def _weigh(self, prompt: list[int], choices: list[str]) -> dict[str, list[float]]:
        """Return, for each choice, the logit of its first token that is more than a space."""
        next(self._model.generate(prompt, temp=0))
        logits = self._library.llama_get_logits_ith(self._model.ctx, -1)
        firsts = (
            next(token for token in self._tokens(choice, special=False) if self._piece(token).strip())
            for choice in choices
        )
        return {choice: [float(logits[token])] for choice, token in zip(choices, firsts, strict=True)}

    def complete(self, request: LlamaRequest) -> Steps:
        """Complete a prompt. The result is None if the prompt does not fit."""
        model = self._model
        prompt = self._render(request["messages"])
        prompt += self._tokens(request["opening"], special=False) if request["opening"] else []
        spare = model.n_ctx() - len(prompt)
        if spare < _MIN_ANSWER:
            return None
        self._enter(request["lane"])
        cached = model.longest_token_prefix(model.input_ids[: model.n_tokens].tolist(), prompt)
        yield from self._read(prompt, cached)
        yield {"thinking": ""}
        if request["weigh"]:
            logits = self._weigh(prompt, request["weigh"])
            return {"logits": logits, "input": len(prompt), "output": 1, "cached": cached}
        grammar = request["grammar"]
        rules = grammar and self._library.LlamaGrammar.from_string(grammar, verbose=False)
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        text = ""
        count = 0
        is_cut = False
        for count, token in enumerate(model.generate(prompt, temp=request["temperature"], grammar=rules), 1):
            if self._library.llama_vocab_is_eog(self._vocabulary, token):
                break
            text += decoder.decode(self._piece(token))
            yield {"text": text}
            if is_cut := count >= min(request["max_tokens"], spare) or bool(_is_stuck(text[-600:])):
                break
        return {"text": text, "is_cut": is_cut, "input": len(prompt), "output": count, "cached": cached}


class ModelCache:
    """This cache keeps one model loaded, until another is asked for or its file is replaced."""

    def __init__(self) -> None:
        self._loaded: LoadedModel | None = None
        self._loaded_as: object = None

    def complete(self, request: LlamaRequest) -> Steps:
        model = request["model"]
        try:
            wanted = model, os.stat(model["path"]).st_mtime_ns
        except OSError as error:
            raise ZerotuiError(f"Cannot read {model['path']}: {error.strerror}.") from None
        if self._loaded is None or wanted != self._loaded_as:
            yield {"thinking": "loading the model"}
            if self._loaded:
                self._loaded.close()
            self._loaded = None
            self._loaded = LoadedModel(**model)
            self._loaded_as = wanted
        return (yield from self._loaded.complete(request))


if __name__ == "__main__":
    worker_main.serve(COMPLETE.streamed_by(ModelCache().complete))
