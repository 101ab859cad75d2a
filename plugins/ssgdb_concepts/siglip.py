"""SigLIP (Zhai et al., 2023): pictures and texts as vectors in one space."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ssgdb import api
from ssgdb.api import models
from ssgdb.api.models import Encoder, Network, Precision, Weights

SIGLIP = models.Model(
    "google/siglip-base-patch16-224",
    "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    {
        "tokenizer.json": "c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920",
        "model.safetensors": "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
    },
)
WIDTH = 768
_LAYERS = _HEADS = 12
_GRID, _SIDE = 14, 16
_WINDOW, _WINDOWS_A_SIDE = 3, 5
_TOKENS, _PADDING = 64, 1
_HALF = np.array(0.5)


def _layers(network: Network, x: str, tower: Weights) -> str:
    for number in range(_LAYERS):
        weights = tower / f"encoder.layers.{number}"
        layer = models.Layer(
            norm1=weights.affine("layer_norm1"),
            query_key_value=[weights.affine(f"self_attn.{part}_proj") for part in "qkv"],
            attended=weights.affine("self_attn.out_proj"),
            norm2=weights.affine("layer_norm2"),
            widen=weights.affine("mlp.fc1"),
            narrow=weights.affine("mlp.fc2"),
            heads=_HEADS,
            gelu="tanh",
        )
        x = network.layer(x, layer)
    return x


def _image_tower(tower: Weights, network: Network) -> str:
    embedding = models.patch_embedding(tower.affine("embeddings.patch_embedding"), _HALF, _HALF)
    x = network.linear("patches", embedding, exact=True)
    x = network.apply("Add", x, tower["embeddings.position_embedding.weight"])
    x = network.norm(_layers(network, x, tower), tower.affine("post_layernorm"))

    head = tower / "head"
    query, key, value = zip(
        np.split(head["attention.in_proj_weight"], 3),
        np.split(head["attention.in_proj_bias"], 3),
        strict=True,
    )
    sees = _views()
    probes = network.apply("Identity", np.repeat(head["probe"] @ query[0].T + query[1], len(sees), axis=1))
    exactly = partial(network.linear, exact=True)
    x = network.attention(probes, exactly(x, key), exactly(x, value), _HEADS, sees)
    x = exactly(x, head.affine("attention.out_proj"))
    wide = exactly(network.norm(x, head.affine("layernorm")), head.affine("mlp.fc1"))
    return network.apply("Add", x, exactly(network.gelu(wide, "tanh"), head.affine("mlp.fc2")))


def _views() -> api.Array:
    """Which patches the pooling head sees: all of them, and then those of each window."""
    along = np.arange(_GRID) - np.linspace(0, _GRID - _WINDOW, _WINDOWS_A_SIDE).round()[:, None]
    inside = (along >= 0) & (along < _WINDOW)
    return np.vstack([np.ones(_GRID**2, bool), np.kron(inside, inside)])


def _text_tower(tower: Weights, network: Network) -> str:
    x = network.apply("Add", "tokens", tower["embeddings.position_embedding.weight"])
    last = network.apply("Gather", _layers(network, x, tower), np.array([-1]), axis=1)
    return network.linear(network.norm(last, tower.affine("final_layer_norm")), tower.affine("head"), True)


def _tokenizer(folder: Path) -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.enable_truncation(_TOKENS)
    tokenizer.enable_padding(length=_TOKENS, pad_id=_PADDING)
    return tokenizer


@models.once
def _image_encoder(precision: Precision) -> Encoder:
    def convert(source: Path, target: Path) -> None:
        tower = Weights(source / "model.safetensors") / "vision_model"
        probe = {"patches": models.patches(models.probe_picture(), _GRID, _GRID, _SIDE)}
        models.write_encoder(target, partial(_image_tower, tower), probe, precision)

    return Encoder(models.converted(SIGLIP, f"image-{precision}-3", convert))


@models.once
def _text_encoder(precision: Precision) -> tuple[Any, api.Array, Encoder]:
    def convert(source: Path, target: Path) -> None:
        tower = Weights(source / "model.safetensors") / "text_model"
        shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
        # Kept outside the graph and mapped, so that a query reads 64 rows of the 32,000.
        np.save(target / "vocabulary.npy", tower["embeddings.token_embedding.weight"])
        words = _tokenizer(target).encode("two people walk a dog along the beach").ids
        probe = {"tokens": np.load(target / "vocabulary.npy", mmap_mode="r")[words]}
        models.write_encoder(target, partial(_text_tower, tower), probe, precision)

    folder = models.converted(SIGLIP, f"text-{precision}-3", convert)
    return _tokenizer(folder), np.load(folder / "vocabulary.npy", mmap_mode="r"), Encoder(folder)


def encode_picture(picture: api.Picture, precision: Precision) -> api.Array:
    """Unit vectors: the whole picture's, and then one for each of 25 windows that tile it.

    The picture is squeezed to a square, as in the model's training. A window's vector comes from the same
    pass, by showing the pooling head that window's patches alone; it keeps what is too small to tell in
    the whole.
    """
    return api.unit(_image_encoder(precision)(patches=models.patches(picture, _GRID, _GRID, _SIDE)))


def encode_text(texts: Sequence[str], *, precision: Precision = "int8") -> api.Array:
    """A unit vector for each text, of which the model reads the first 63 tokens.

    Several texts are taken for a list of labels, whose vectors are kept on disk: a thousand take the model
    half a minute.
    """
    if len(texts) <= 1:
        return _encode_texts(texts, precision)
    digest = hashlib.sha256(json.dumps(list(texts)).encode()).hexdigest()[:16]
    folder = models.derived(
        SIGLIP,
        f"texts-{precision}-{digest}",
        lambda target: np.save(target / "texts.npy", _encode_texts(texts, precision)),
    )
    return np.load(folder / "texts.npy")


def _encode_texts(texts: Sequence[str], precision: Precision) -> api.Array:
    tokenizer, vocabulary, encoder = _text_encoder(precision)

    def encode(text: str) -> api.Array:
        api.progress()
        # Bytes of a command line that are not UTF-8 arrive as lone surrogates, which the tokenizer refuses.
        tokens = tokenizer.encode(text.encode(errors="ignore").decode()).ids
        return encoder(tokens=vocabulary[tokens])[0]

    return api.unit(np.reshape(api.parallel_map(encode, texts), (-1, WIDTH)))
