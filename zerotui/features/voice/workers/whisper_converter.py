"""This module turns OpenAI's own Whisper checkpoints into faster-whisper's format, without torch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file

_SECONDS_A_TIMESTAMP = 0.02


class _Weights:
    def __init__(self, file: Path) -> None:
        self._tensors = {name.removeprefix("model."): tensor for name, tensor in load_file(file).items()}

    def __getitem__(self, name: str) -> Any:
        return self._tensors[name].astype(np.float32)

    def norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self[f"{name}.weight"], self[f"{name}.bias"]

    def linear(self, spec: Any, *names: str) -> None:
        """Fill a linear layer, stacking several into one. Key projections have no bias."""
        matrices = {name: self[f"{name}.weight"] for name in names}
        spec.weight = np.concatenate(list(matrices.values()))
        biases = [
            np.zeros(len(matrix), np.float32) if name.endswith("k_proj") else self[f"{name}.bias"]
            for name, matrix in matrices.items()
        ]
        spec.bias = np.concatenate(biases)

    def attention(self, spec: Any, name: str, *groups: str) -> None:
        self.norm(spec.layer_norm, f"{name}_layer_norm")
        for linear, group in zip(spec.linear, groups, strict=True):
            self.linear(linear, *(f"{name}.{part}_proj" for part in group.split()))

    def stack(self, spec: Any, side: str) -> None:
        spec.position_encodings.encodings = self[f"{side}.embed_positions.weight"]
        self.norm(spec.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(spec.layer):
            name = f"{side}.layers.{number}"
            self.attention(layer.self_attention, f"{name}.self_attn", "q k v", "out")
            if side == "decoder":
                self.attention(layer.attention, f"{name}.encoder_attn", "q", "k v", "out")
            self.norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            self.linear(layer.ffn.linear_0, f"{name}.fc1")
            self.linear(layer.ffn.linear_1, f"{name}.fc2")


def _vocabulary(tokenizer: Any, size: int) -> list[str]:
    added = {each["content"]: each["id"] for each in tokenizer["added_tokens"]}
    numbered = tokenizer["model"]["vocab"] | added
    tokens = sorted(numbered, key=numbered.get)
    return tokens + [f"<|{step * _SECONDS_A_TIMESTAMP:.2f}|>" for step in range(size - len(tokens))]


def convert(file: Path, target: Path) -> None:
    """Write the model in ``file`` to the folder ``target``, with 8-bit weights."""
    config, generation, tokenizer = (
        json.loads(file.with_name(f"{name}.json").read_bytes())
        for name in ("config", "generation_config", "tokenizer")
    )
    weights = _Weights(file)
    sizes = "encoder_layers", "encoder_attention_heads", "decoder_layers", "decoder_attention_heads"
    spec = WhisperSpec(*(config[name] for name in sizes))
    weights.stack(spec.encoder, "encoder")
    weights.stack(spec.decoder, "decoder")
    weights.linear(spec.encoder.conv1, "encoder.conv1")
    weights.linear(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["decoder.embed_tokens.weight"]
    spec.register_vocabulary(_vocabulary(tokenizer, config["vocab_size"]))
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    for name in ("tokenizer.json", "preprocessor_config.json"):
        if file.with_name(name).exists():
            shutil.copyfile(file.with_name(name), target / name)
