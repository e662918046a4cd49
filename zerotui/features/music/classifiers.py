"""These classifiers give sound its AudioSet labels, on onnxruntime. They are for the worker.

Each scores up to 10 s at 16 kHz from 0 to 1 for each of its labels. Several labels may hold at once.
"""

import csv
import io
import json
from pathlib import Path
from typing import Any

import numpy as np

from zerotui.audio import native_models
from zerotui.audio.samples import Samples
from zerotui.errors import ZerotuiError
from zerotui.features.music import mel_frames
from zerotui.platform.user_files import read_text

ADVICE = "Check music_classifier and music_model."


def _session(path: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = max(native_models.THREADS - 1, 1)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def _labels_file(model: Path, name: str) -> Path:
    for folder in model.parents[:2]:
        if (folder / name).is_file():
            return folder / name
    raise ZerotuiError(
        f"{model} needs the names of its classes. Put {name} beside it, or check music_classifier."
    )


def _sigmoid(logits: Any) -> Samples:
    return np.asarray(0.5 + np.tanh(np.asarray(logits, np.float32) / 2) / 2, np.float32)


class AstClassifier:
    """This classifier is the Audio Spectrogram Transformer."""

    def __init__(self, path: Path) -> None:
        names = json.loads(read_text(_labels_file(path, "config.json")))["id2label"]
        self.labels = [str(names[key]) for key in sorted(names, key=int)]
        self._session = _session(path)

    def scores(self, sound: Samples) -> Samples:
        given = {self._session.get_inputs()[0].name: mel_frames.for_ast(sound)[None]}
        return _sigmoid(self._session.run(None, given)[0][0])


class YamnetClassifier:
    """This classifier is YAMNet.

    An export takes either the sound, and gives scores, or one patch, in floats or 8 bits, and logits.
    """

    def __init__(self, path: Path) -> None:
        text = read_text(_labels_file(path, "yamnet_class_map.csv"))
        heading, *rows = filter(None, csv.reader(io.StringIO(text, newline=None)))
        column = [name.strip().lower() for name in heading].index("display_name")
        self.labels = [row[column].strip() for row in rows if len(row) > column]
        self._session = _session(path)
        self._input, self._output = self._session.get_inputs()[0], self._session.get_outputs()[0]
        self._steps = _quantisation(path) if "int8" in self._input.type + self._output.type else {}

    def _run(self, given: Any) -> Any:
        if self._input.name in self._steps:
            scale, zero = self._steps[self._input.name]
            bounds = np.iinfo(zero.dtype)
            given = np.clip(np.round(given / scale) + zero, bounds.min, bounds.max).astype(zero.dtype)
        shape = [size if isinstance(size, int) else -1 for size in self._input.shape]
        found = self._session.run([self._output.name], {self._input.name: given.reshape(shape)})[0]
        scale, zero = self._steps.get(self._output.name, (1, 0))
        return ((found.astype(np.float32) - zero) * scale).reshape(-1, found.shape[-1])

    def scores(self, sound: Samples) -> Samples:
        if self._input.shape[-2:] == [96, 64]:
            found = np.concatenate([self._run(patch) for patch in mel_frames.for_yamnet(sound)])
        elif isinstance(size := self._input.shape[-1], int):
            sound = np.pad(sound, (0, max(size - len(sound), 0)))
            starts = range(0, len(sound) - size + 1, size)
            found = np.concatenate([self._run(sound[start : start + size]) for start in starts])
        else:
            found = self._run(sound)
        are_scores = found.min() >= 0 and found.max() <= 1
        return np.asarray((found if are_scores else _sigmoid(found)).mean(axis=0), np.float32)


def _quantisation(path: Path) -> dict[str, tuple[Any, Any]]:
    """Return the scale and zero point of each 8-bit tensor."""
    import onnx

    graph = onnx.load(str(path)).graph
    constants = {each.name: each for each in graph.initializer}
    return {
        (node.input if node.op_type == "DequantizeLinear" else node.output)[0]: (
            onnx.numpy_helper.to_array(constants[node.input[1]]),
            onnx.numpy_helper.to_array(constants[node.input[2]]),
        )
        for node in graph.node
        if node.op_type in ("QuantizeLinear", "DequantizeLinear")
        and len(constants.keys() & node.input[1:]) == 2
    }


SoundClassifier = AstClassifier | YamnetClassifier


def load(name: str, path: Path) -> SoundClassifier:
    with native_models.explained_errors(f"{path} as {name}", ADVICE):
        file = min(path.rglob("*.onnx"), default=path) if path.is_dir() else path
        return AstClassifier(file) if name == "ast" else YamnetClassifier(file)
