"""DINOv2 (Oquab et al., 2023): a vector for a picture, and one for each of its patches."""

from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from ssgdb import api
from ssgdb.api import models
from ssgdb.api.models import Encoder, Network, Precision, Weights

DINOV2 = models.Model(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    {"model.safetensors": "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"},
)
WIDTH = 384
SIDE = 14
_LAYERS, _HEADS = 12, 6
_TRAINED_GRID = 37
_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def _layer(weights: Weights) -> models.Layer:
    def scaled(name: str, by: str) -> tuple[api.Array, api.Array]:
        (weight, bias), scale = weights.affine(name), weights[f"{by}.lambda1"]
        return weight * scale[:, None], bias * scale

    return models.Layer(
        norm1=weights.affine("norm1"),
        query_key_value=[weights.affine(f"attention.attention.{part}") for part in ("query", "key", "value")],
        attended=scaled("attention.output.dense", "layer_scale1"),
        norm2=weights.affine("norm2"),
        widen=weights.affine("mlp.fc1"),
        narrow=scaled("mlp.fc2", "layer_scale2"),
        heads=_HEADS,
        gelu="erf",
    )


def _transformer(weights: Weights, network: Network) -> str:
    embeddings = weights / "embeddings"
    embedding = models.patch_embedding(embeddings.affine("patch_embeddings.projection"), _MEAN, _DEVIATION)
    x = network.apply("Add", network.linear("patches", embedding, exact=True), "positions")
    x = network.apply("Concat", embeddings["cls_token"] + embeddings["position_embeddings"][:, :1], x, axis=1)
    for number in range(_LAYERS):
        x = network.layer(x, _layer(weights / f"encoder.layer.{number}"))
    return network.norm(x, weights.affine("layernorm"))


@lru_cache(maxsize=8)
def _positions(folder: Path, rows: int, columns: int) -> api.Array:
    """The trained grid's position vectors, stretched to another grid as the original model does it."""
    trained = np.load(folder / "positions.npy").reshape(_TRAINED_GRID, -1)
    stretched = (_bicubic(rows) @ trained).reshape(rows, _TRAINED_GRID, WIDTH)
    return (_bicubic(columns) @ stretched).reshape(-1, WIDTH).astype(np.float32)


def _bicubic(count: int) -> api.Array:
    """The matrix that resamples the trained grid's side to `count` points (Keys' kernel, a = -0.75)."""
    centres = (np.arange(count)[:, None] + 0.5) * _TRAINED_GRID / count - 0.5
    taps = np.floor(centres).astype(int) + np.arange(-1, 3)
    t = np.abs(centres - taps)
    weights = np.where(t <= 1, (1.25 * t - 2.25) * t * t + 1, -0.75 * (((t - 5) * t + 8) * t - 4))
    matrix = np.zeros((count, _TRAINED_GRID))
    np.add.at(matrix, (np.arange(count)[:, None], taps.clip(0, _TRAINED_GRID - 1)), weights)
    return matrix


@models.once
def _encoder(precision: Precision) -> tuple[Path, Encoder]:
    def convert(source: Path, target: Path) -> None:
        weights = Weights(source / "model.safetensors")
        np.save(target / "positions.npy", weights["embeddings.position_embeddings"][0, 1:])
        probe = {
            "patches": models.patches(models.probe_picture(), 16, 16, SIDE),
            "positions": _positions(target, 16, 16),
        }
        models.write_encoder(target, partial(_transformer, weights), probe, precision)

    folder = models.converted(DINOV2, f"{precision}-3", convert)
    return folder, Encoder(folder)


def grid(picture: api.Picture, count: int) -> tuple[int, int]:
    """Rows and columns of about `count` patches that keep the picture's shape."""
    height, width = picture.shape[:2]
    rows = min(max(round((count * height / width) ** 0.5), 1), count)
    return rows, max(round(count / rows), 1)


def encode(picture: api.Picture, rows: int, columns: int, precision: Precision) -> api.Array:
    """Unit vectors: the whole picture's, and then each patch's in reading order."""
    folder, encoder = _encoder(precision)
    patches = models.patches(picture, rows, columns, SIDE)
    return api.unit(encoder(patches=patches, positions=_positions(folder, rows, columns)))
