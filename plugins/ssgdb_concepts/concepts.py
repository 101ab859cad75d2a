"""Concepts: the labels that fit a shot's keyframes, zero-shot, and the graph of shots that share them."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import numpy as np

from ssgdb import api
from ssgdb.api import models
from ssgdb_concepts.features import SIGLIP

_IMAGENET = models.Model(
    "microsoft/resnet-50",
    "34c2154c194f829b11125337b98c8f5f9965ff19",
    {"config.json": "a1be0f56d516d0b55f9844ce0fbfe5fb359195cba6c6c102d41ae6c202c84d5e"},
)
_LABELS_FOR_ONE = 5  # a short list can't tell keyframes apart if each takes most of it


def imagenet_labels() -> list[str]:
    """The first name of each ImageNet-1k class, as a classifier's configuration lists them."""

    def convert(source: Path, target: Path) -> None:
        classes = json.loads((source / "config.json").read_bytes())["id2label"]
        (target / "labels.json").write_text(json.dumps([names.split(",")[0] for names in classes.values()]))

    return json.loads((models.converted(_IMAGENET, "labels-1", convert) / "labels.json").read_bytes())


def label(
    shots: api.Shots, *, labels: tuple[str, ...] = (), top: Annotated[int, api.Range(1, 100)] = 5
) -> dict[str, api.Rows]:
    """How many of each shot's keyframes have each label among their `top`. No `labels` means ImageNet's."""
    names = sorted(set(labels or imagenet_labels()))
    encode = shots.feature(SIGLIP.name).encode_text
    assert encode is not None
    prompts = np.asarray(encode([f"a photo of a {name}" for name in names]))
    top = min(top, -(-len(names) // _LABELS_FOR_ONE))
    counts: list[Counter[str]] = [Counter() for _ in range(len(shots))]
    for shot, vector in zip(shots.keyframes.shot, shots.dense(SIGLIP.name), strict=True):
        if vector.any():
            fit = prompts @ vector.astype(np.float32)
            counts[shot].update(names[at] for at in np.argsort(-fit, kind="stable")[:top])
    return {"concepts": counts}


def link(
    shots: api.Shots,
    *,
    k: Annotated[int, api.Range(1, 1000)] = 50,
    scale: Annotated[float, api.Range(0.001, 2)] = 0.2,
    floor: Annotated[float, api.Range(0, 1)] = 0.07,
) -> api.Edges:
    """Each shot's k nearest by the cosine of their concepts' tf-idf vectors; 1 - `scale` gives weight 0.5."""
    near = api.cosine_edges(api.tfidf(shots.sparse("concepts").counts), k, floor=0)
    edges = api.Edges(near.src, near.dst, api.halving(1 - near.weight, scale))
    return edges[api.storable(edges.weight, floor)]


EXTRACTOR = api.Extractor(
    "concepts", label, features=[api.Feature("concepts", kind="sparse")], needs=[SIGLIP.name]
)
BUILDER = api.Builder("concepts", link, needs=["concepts"])
