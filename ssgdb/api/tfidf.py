"""tf-idf vectors and their cosine neighbours, as the `speech` and `concepts` graphs use them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ssgdb.api.knn import storable, strongest
from ssgdb.api.values import Array, Edges

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_ROWS = 1024


def tfidf(counts: csr_array) -> csr_array:
    """Rows of count x ln((1 + n) / df), scaled to length 1; n counts the rows that have any term."""
    weights = counts.astype(np.float64)
    lengths = np.diff(weights.indptr)
    frequency = np.bincount(weights.indices, minlength=weights.shape[1])
    weights.data *= np.log((1 + np.count_nonzero(lengths)) / frequency[weights.indices])
    weights.data /= np.repeat(np.sqrt(weights.power(2).sum(axis=1)), lengths).clip(1e-30)
    return weights


def cosine_edges(vectors: csr_array, k: int, floor: float, among: Array | None = None) -> Edges:
    """Each unit row's k most similar other rows within the mask `among`, weighted by their cosine."""
    kept = np.arange(vectors.shape[0]) if among is None else np.flatnonzero(among)
    vectors = vectors[kept]
    columns = vectors.T.tocsr()
    parts = []
    for start in range(0, len(kept), _ROWS):
        cosine = (vectors[start : start + _ROWS] @ columns).tocoo()
        edges = Edges(kept[cosine.row + start], kept[cosine.col], cosine.data.clip(0, 1).astype(np.float32))
        parts.append(strongest(edges[(edges.src != edges.dst) & storable(edges.weight, floor)], k))
    return Edges.join(parts)
