"""A coarse index of one part's regions, which tells a search of a large collection where to look."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ssgdb.api.distances import unit
from ssgdb.api.regions import Regions
from ssgdb.api.runtime import progress
from ssgdb.api.scan import Arrays, map_arrays, save_arrays
from ssgdb.api.shots import Shots
from ssgdb.api.steps import Cache
from ssgdb.api.values import Array

_SAMPLE, _CODEBOOK_SAMPLE = 8192, 2048
_ROWS = 16_384
_FILE = "regions.faiss"


def spread(total: int, count: int) -> Array:
    """Up to `count` of the numbers below `total`, evenly apart but in step with no period."""
    if total <= count:
        return np.arange(total)
    return np.unique(
        ((np.arange(count) + np.random.default_rng(0).random(count)) * total / count).astype(int)
    )


@dataclass(frozen=True, eq=False)
class RegionIndex:
    """`arrays["shot"]` is the position of each bag's shot. A part of few bags has no `codes`."""

    arrays: Arrays
    codes: Any

    def nearest(self, vectors: Array, origin: Array, count: int) -> tuple[Array, Array]:
        """For each vector, about its `count` highest products with regions less `origin`, and their rows."""
        import faiss

        # Parts are searched side by side; faiss's own threads would only spin beside them.
        threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)
        products, rows = self.codes.search(np.float32(vectors @ self.arrays["axes"]), count)
        faiss.omp_set_num_threads(threads)
        shift = vectors @ (self.arrays["mean"] - origin) * self.arrays["stretch"]
        return products + shift[:, None], rows


def region_cache(regions: Regions, axes: int, least_bags: int = 2000) -> Cache[RegionIndex]:
    """Each region along its part's first principal `axes`, at two bits each, for a faiss fast scan."""
    return Cache(regions.name, partial(_write, regions, axes, least_bags), _read, needs=(regions.name,))


def _write(regions: Regions, count: int, least_bags: int, shots: Shots, folder: Path) -> None:
    stored = shots.blob(regions.name)
    owners = np.repeat(np.arange(len(shots)), np.diff(stored.offsets) // regions.count)
    save_arrays(folder, {"shot": owners})
    if len(owners) < least_bags:
        return
    import faiss

    sample = regions.unpack(stored.data[spread(len(stored.data), _SAMPLE)])
    mean = sample.mean(axis=0)
    sample -= mean
    # Turned at random, so that every pair of axes has the same variance to spend its four bits on.
    turn = np.linalg.qr(np.random.default_rng(0).standard_normal((count, count)))[0]
    axes = (np.linalg.eigh(sample.T @ sample)[1][:, -count:] @ turn).astype(np.float32)
    stretch = 1 / max(np.linalg.norm(sample, axis=1).mean(), 1e-6) if regions.centred else 1.0

    def project(offsets: Array) -> Array:
        return (unit(offsets) if regions.centred else offsets) @ axes

    codes = faiss.IndexPQFastScan(count, count // 2, 4, faiss.METRIC_INNER_PRODUCT)
    codes.train(project(sample[spread(len(sample), _CODEBOOK_SAMPLE)]))
    for start in range(0, len(stored.data), _ROWS):
        progress()
        codes.add(project(regions.unpack(stored.data[start : start + _ROWS]) - mean))
    faiss.write_index(codes, str(folder / _FILE))
    save_arrays(folder, {"mean": mean, "axes": axes, "stretch": np.array([stretch], np.float32)})


def _read(folder: Path) -> RegionIndex:
    if not (folder / _FILE).exists():
        return RegionIndex(map_arrays(folder), None)
    import faiss

    return RegionIndex(map_arrays(folder), faiss.read_index(str(folder / _FILE)))
