"""Whisper's published weights, rewritten in the layout that CTranslate2 reads."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors import safe_open
from tokenizers import Tokenizer


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    generation = json.loads((source / "generation_config.json").read_bytes())
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    _fill(spec, source / "model.safetensors")
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    spec.register_vocabulary([tokenizer.id_to_token(token) for token in range(config["vocab_size"])])
    spec.validate()
    spec.optimize(quantization="int8_float32")
    spec.save(str(target))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


def _fill(spec: WhisperSpec, path: Path) -> None:
    def tensor(name: str) -> np.ndarray:
        """Whisper was trained at half precision, so nothing is lost, and half the memory is spared."""
        with safe_open(path, "numpy") as file:
            return file.get_tensor(f"model.{name}").astype(np.float16)

    def norm(into: Any, name: str) -> None:
        into.gamma, into.beta = tensor(f"{name}.weight"), tensor(f"{name}.bias")

    def linear(into: Any, *names: str) -> None:
        """Several projections of one input are stacked. Whisper's keys have no bias."""
        weights = [tensor(f"{name}.weight") for name in names]
        into.weight = np.concatenate(weights)
        into.bias = np.concatenate(
            [
                np.zeros(len(weight), weight.dtype) if name.endswith("k_proj") else tensor(f"{name}.bias")
                for name, weight in zip(names, weights, strict=True)
            ]
        )

    def attention(into: Any, name: str, *stacks: str) -> None:
        norm(into.layer_norm, f"{name}_layer_norm")
        for projection, stack in zip(into.linear, stacks, strict=True):
            linear(projection, *(f"{name}.{part}_proj" for part in stack.split()))

    for side, half in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        half.position_encodings.encodings = tensor(f"{side}.embed_positions.weight")
        norm(half.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(half.layer):
            name = f"{side}.layers.{number}"
            attention(layer.self_attention, f"{name}.self_attn", "q k v", "out")
            if side == "decoder":
                attention(layer.attention, f"{name}.encoder_attn", "q", "k v", "out")
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")
    linear(spec.encoder.conv1, "encoder.conv1")
    linear(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = tensor("decoder.embed_tokens.weight")
