"""Running a plugin's step with a collection's parameters, and holding its output to the contract."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ssgdb.api import knn
from ssgdb.api.errors import PluginError, SsgdbError
from ssgdb.api.params import MAX_EDGES_A_SHOT, resolve, still_declared
from ssgdb.api.registry import Registry, key
from ssgdb.api.shots import Shots, Values
from ssgdb.api.steps import KEYFRAMES, MEAN_FRAME, Builder, Extractor, Feature, KnnBuilder, Step
from ssgdb.api.values import Array, Edges, Ragged, Rows, State, Terms, offsets

MAX_DIMENSIONS = 16_000


def untrained(name: str) -> State:
    raise SsgdbError(f"{name} is not trained yet; run `ssgdb build`")


@dataclass(frozen=True)
class Catalog:
    """Plugins together with what a collection adds: chosen parameters, trained states, imported features."""

    registry: Registry
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    imported: Mapping[str, Feature] = field(default_factory=dict)
    state: Callable[[str], State] = untrained

    def parameters(self, step: Step) -> dict[str, Any]:
        return resolve(step, still_declared(step, self.settings.get(key(step), {})))

    def feature(self, name: str) -> Feature:
        """A feature's declaration, with its extractor's parameters bound into its text encoder."""
        feature = self.imported.get(name) or self.registry.features.get(name)
        if feature is None:
            raise SsgdbError(f"no installed plugin makes the feature {name!r}; see `ssgdb plugin list`")
        if feature.encode_text is None:
            return feature
        chosen = self.parameters(self.registry.maker[name])
        return replace(feature, encode_text=partial(feature.encode_text, **chosen))

    def encode_text(self, name: str, texts: Sequence[str]) -> Rows:
        if (encode := self.feature(name).encode_text) is None:
            raise SsgdbError(f"the feature {name!r} has no text encoder")
        return encode(texts)

    def is_visual(self, need: str) -> bool:
        """Whether a feature comes, in the end, from pictures."""
        maker = self.registry.maker.get(need)
        return need in (KEYFRAMES, MEAN_FRAME.name) or (
            maker is not None and any(map(self.is_visual, maker.needs))
        )

    def extract(self, extractor: Extractor, shots: Shots) -> dict[str, Values]:
        """An extractor's features, exactly as they will be read back from the store."""
        made = extractor.extract(shots, **self.parameters(extractor))
        names = sorted(feature.name for feature in extractor.features)
        if not isinstance(made, Mapping) or sorted(made) != names:
            raise PluginError(f"{extractor.name} must return a dict with the keys {', '.join(names)}")
        return {
            feature.name: stored_form(
                feature, made[feature.name], len(shots if feature.per == "shot" else shots.keyframes)
            )
            for feature in extractor.features
        }

    def linkable(self, needs: tuple[str, ...], shots: Shots) -> Array:
        """Which shots a graph on these features may link: all, or those that show something."""
        return ~shots.blank if any(map(self.is_visual, needs)) else np.ones(len(shots), bool)

    def knn_rows(self, name: str, shots: Shots) -> tuple[Array, Array]:
        """A feature's row for each shot, and which of them take part. A zero vector has no direction."""
        feature, rows = self.feature(name), shots.vectors(name)
        among = self.linkable((name,), shots)
        if feature.per == "keyframe":
            among &= ~shots.keyframes.blank[shots.middle]
        return rows, among & rows.any(axis=1) if feature.distance.name == "cosine" else among

    def build(self, builder: Builder | KnnBuilder, chosen: Mapping[str, Any], shots: Shots) -> Edges:
        """A builder's edges among the shots. For a k-NN builder, they are those of one video."""
        if isinstance(builder, KnnBuilder):
            rows, among = self.knn_rows(chosen["feature"], shots)
            distance = self.feature(chosen["feature"]).distance
            src, dst, near = knn.nearest(rows, distance, chosen["k"], among)
            edges = Edges(src, dst, knn_weights(builder, chosen, near))
            return edges[knn.storable(edges.weight, chosen["floor"])]
        edges = checked_edges(builder.build(shots, **chosen), len(shots))
        linkable = self.linkable(tuple(builder.needs), shots)
        return edges[linkable[edges.src] & linkable[edges.dst]]


def needs_of(builder: Builder | KnnBuilder, chosen: Mapping[str, Any]) -> tuple[str, ...]:
    return (chosen["feature"],) if isinstance(builder, KnnBuilder) else tuple(builder.needs)


def knn_weights(builder: KnnBuilder, chosen: Mapping[str, Any], distances: Array) -> Array:
    own = {name: value for name, value in chosen.items() if name not in ("feature", "k", "floor")}
    weight = np.asarray(builder.weight(distances, **own), np.float32)
    if weight.shape != distances.shape or not ((weight >= 0) & (weight <= 1)).all():
        raise PluginError(f"{builder.name} must map each distance to a weight from 0 to 1")
    return weight


def checked_edges(edges: Edges, count: int) -> Edges:
    """The edges as plain arrays, or an error that shows the first one to break the rules."""
    if not isinstance(edges, Edges):
        raise PluginError(f"a builder must return api.Edges, not {type(edges).__name__}")
    src, dst, weight = np.asarray(edges.src), np.asarray(edges.dst), np.asarray(edges.weight, np.float32)
    if src.ndim != 1 or not src.shape == dst.shape == weight.shape:
        raise PluginError("bad edges: src, dst and weight must be flat and equally long")
    if len(src) and not (src.dtype.kind in "iu" and dst.dtype.kind in "iu"):
        raise PluginError("bad edges: src and dst must be whole numbers, the positions of shots")
    src, dst = src.astype(np.int64), dst.astype(np.int64)
    pair = src * count + dst
    order = np.argsort(pair, kind="stable")
    twin = np.zeros(len(src), bool)
    twin[order[1:]] = np.diff(pair[order]) == 0
    for broken, rule in (
        ((np.minimum(src, dst) < 0) | (np.maximum(src, dst) >= count), f"is outside the {count} shots"),
        (src == dst, "links a shot to itself"),
        (~((weight > 0) & (weight <= 1)), "has a weight outside (0, 1]"),
        (twin, "is given twice"),
    ):
        if broken.any():
            at = broken.argmax()
            raise PluginError(f"bad edges: {src[at]} -> {dst[at]} with weight {weight[at]:g} {rule}")
    if len(src) > MAX_EDGES_A_SHOT and np.bincount(src).max() > MAX_EDGES_A_SHOT:
        raise PluginError(f"bad edges: a shot has more than the limit of {MAX_EDGES_A_SHOT:,} edges")
    return Edges(src, dst, weight)


def stored_form(feature: Feature, rows: Rows, count: int) -> Values:
    """An extractor's rows at the precision and in the layout that readers get."""
    if len(rows) != count:
        raise PluginError(f"feature {feature.name}: {len(rows)} rows for {count} {feature.per}s")
    if feature.kind == "sparse":
        terms = Terms.of(rows)  # type: ignore[arg-type]
        if not np.isfinite(terms.counts.data).all():
            raise PluginError(f"feature {feature.name}: a term's count is not finite")
        return terms
    if feature.kind == "blob":
        blobs = [np.asarray(row, feature.dtype) for row in rows]
        if any(blob.size and blob.shape[1:] != (feature.width,) for blob in blobs):
            raise PluginError(f"feature {feature.name}: each row must be a matrix of {feature.width} columns")
        blobs = [blob.reshape(-1, feature.width) for blob in blobs]
        data = np.concatenate([np.empty((0, feature.width), feature.dtype), *blobs])
        return Ragged(data, offsets([len(blob) for blob in blobs]))
    with np.errstate(over="ignore"):
        matrix = np.asarray(rows, np.float16)
    if count == 0:
        return matrix if matrix.ndim == 2 else matrix.reshape(0, 1)
    if matrix.ndim != 2 or not 1 <= matrix.shape[1] <= MAX_DIMENSIONS:
        raise PluginError(f"feature {feature.name}: expected a matrix of 1 to {MAX_DIMENSIONS:,} columns")
    if not np.isfinite(matrix).all():
        raise PluginError(f"feature {feature.name}: values must be finite and below 65,504 in size")
    return matrix
