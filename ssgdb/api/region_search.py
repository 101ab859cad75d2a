"""Scoring shots by how well their regions match a few query vectors.

For vector q and a bag, m is the highest product of q with one of the bag's regions, and z is m in standard
deviations above its mean over a sample of the collection. A bag scores softplus(sum of weight x z): about
that sum where it is above 1, and falling to 0 below. A shot scores as its best bag.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ssgdb.api.fusion import pool
from ssgdb.api.query import Query
from ssgdb.api.region_index import RegionIndex, spread
from ssgdb.api.regions import Regions
from ssgdb.api.runtime import parallel_map
from ssgdb.api.shots import Shots
from ssgdb.api.values import Array, Scores, offsets

_SAMPLE = 512
_PRIOR = 2  # imagined bags, which keep the statistics of a tiny collection sane
_SHORTLIST = 1500
_BAGS_A_REGION = 7
"""One region is scored exactly for this many bags: the more there are, the more nearly tie with the best."""
_DEPTH = 1000

Parts = Sequence[tuple[Shots, RegionIndex]]
_Bags = tuple[Shots, RegionIndex, Array]


class Background:
    """What the collection's regions are usually like, from an even sample of its bags."""

    def __init__(self, regions: Regions, parts: Parts) -> None:
        bounds = offsets([len(index.arrays["shot"]) for _, index in parts])
        picks = _by_part(spread(bounds[-1], _SAMPLE), bounds)
        bags = [_bags(regions, shots)[own] for (shots, _), own in zip(parts, picks, strict=True)]
        self.indexes = [index for _, index in parts]
        self.vectors = regions.unpack(regions.row([bag for some in bags for bag in some]))
        self.mean = self.vectors.sum(axis=0) / (len(self.vectors) + _PRIOR * regions.count)

    @cached_property
    def covariance(self) -> Array:
        offset = self.vectors - self.mean
        return offset.T @ offset / max(len(offset), 1)


_latest: dict[Regions, Background] = {}


def background(regions: Regions, parts: Parts) -> Background:
    """Kept from one query to the next, for as long as the parts' caches are the same."""
    known = _latest.get(regions)
    if known is None or known.indexes != [index for _, index in parts]:
        known = _latest[regions] = Background(regions, parts)
    return known


def _by_part(numbers: Array, bounds: Array) -> list[Array]:
    """Sorted numbers that run through all parts, as each part's own."""
    cuts = np.searchsorted(numbers, bounds)
    return [numbers[start:end] - first for (start, end), first in zip(pairwise(cuts), bounds, strict=False)]


def _bags(regions: Regions, shots: Shots) -> Array:
    return shots.blob(regions.name).data.reshape(-1, regions.count, regions.feature.width)


def _softplus(z: Array) -> Array:
    return np.logaddexp(0, 2 * z) / 2


@dataclass(frozen=True)
class Matcher:
    """Query `vectors` with their `weights`, which may be negative.

    `deviation` is about how much m varies between shots; it matters only in a collection of a few.
    `lead` is the share of m that comes from the bag's first region, whichever matches best.
    Of the vectors of `alternatives` only the one that matches a bag best counts, and adds softplus(z).
    """

    regions: Regions
    usual: Background
    vectors: Array
    weights: Array
    deviation: float
    lead: float = 0.0
    alternatives: "Matcher | None" = None

    def search(self, parts: Parts, query: Query) -> Scores:
        """Exact scores: of every allowed shot in a small part, and of a shortlist from the indexed ones."""
        if not len(self.usual.vectors):
            return Scores.join()
        scanned, indexed = [], []
        for shots, index in parts:
            allowed = np.flatnonzero(query.allows(shots)[index.arrays["shot"]])
            # The index knows nothing of videos, so it serves only where most of the part is wanted.
            if index.codes is None or len(allowed) < len(index.arrays["shot"]) / 2:
                scanned.append((shots, index, allowed))
            else:
                indexed.append((shots, index, allowed))
        chosen = [each for each in [*scanned, *self._shortlist(indexed, query.top)] if len(each[2])]
        return pool(parallel_map(lambda each: self._score(*each), chosen))

    def best_by_region(self, rows: Array) -> Array:
        """For each region of some whole bags, the highest weight x z that any one vector gives it."""
        usual, gain = self._scale
        matches = self._matches(self.regions.products(self._with_mean, rows))
        return ((matches - usual[..., None]) * gain[:, None, None]).max(axis=0)

    @cached_property
    def _with_mean(self) -> Array:
        return np.vstack([self.vectors, self.usual.mean]).astype(np.float32)

    def _matches(self, products: Array) -> Array:
        """From products with `_with_mean`: vectors x bags x regions."""
        mean = self.usual.mean
        matches = products[:-1] - (self._with_mean[:-1] @ mean)[:, None]
        if self.regions.centred:
            matches /= np.sqrt(np.maximum(1 - 2 * products[-1] + mean @ mean, 1e-6))
        matches = matches.reshape(len(matches), -1, self.regions.count)
        return matches + self.lead * (matches[..., :1] - matches) if self.lead else matches

    @cached_property
    def _scale(self) -> tuple[Array, Array]:
        """Each vector's usual m, and what a unit of m above that adds to the sum."""
        best = self._matches((self.usual.vectors @ self._with_mean.T).T).max(axis=2)
        count = best.shape[1]
        variance = (count * best.var(axis=1) + _PRIOR * self.deviation**2) / (count + _PRIOR)
        return best.mean(axis=1, keepdims=True), self.weights / np.sqrt(variance)

    def _score(self, shots: Shots, index: RegionIndex, bags: Array) -> Scores:
        usual, gain = self._scale
        rows = _bags(self.regions, shots)[bags].reshape(-1, self.regions.feature.width)
        matches = self._matches(self.regions.products(self._with_mean, rows))
        above = matches.max(axis=2) - usual
        every = np.arange(len(bags))
        telling = (np.maximum(gain, 0)[:, None] * (above - above.min() + 1e-6)).argmax(axis=0)
        region = every * self.regions.count + matches[telling, every].argmax(axis=1)
        owners = index.arrays["shot"][bags]
        keyframes = shots.first[owners] + self.regions.keyframes(rows)[region]
        score = _softplus(gain @ above)
        if self.alternatives:
            score += _softplus(self.alternatives.best_by_region(rows).max(axis=1))
        return Scores(shots.id[owners], score, shots.keyframes.time[keyframes])

    def _shortlist(self, indexed: Sequence[_Bags], top: int) -> list[_Bags]:
        """The bags with the highest estimates: at least `top`, and more if long shots fill the list."""
        if not indexed:
            return []
        total = sum(len(bags) for _, _, bags in indexed)
        wanted = max(_SHORTLIST, top, total // (_BAGS_A_REGION * self.regions.count))
        depth = max(_DEPTH, 4 * wanted // len(indexed))
        estimates = np.concatenate(
            parallel_map(lambda each: self._estimate(each[1], depth)[each[2]], indexed)
        )
        bounds = offsets([len(bags) for _, _, bags in indexed])
        while True:
            best = np.sort(np.argpartition(-estimates, min(wanted, len(estimates)) - 1)[:wanted])
            listed = [
                (shots, index, bags[own])
                for (shots, index, bags), own in zip(indexed, _by_part(best, bounds), strict=True)
            ]
            found = sum(len(np.unique(index.arrays["shot"][bags])) for _, index, bags in listed)
            if found >= top or wanted >= len(estimates):
                return listed
            wanted *= 2

    def _estimate(self, index: RegionIndex, depth: int) -> Array:
        """Each bag's sum, by the index. Where it names none of a bag's regions, m is taken as middling."""
        sought = self.weights > 0
        usual, gain = (each[sought] for each in self._scale)
        matches, rows = index.nearest(self.vectors[sought], self.usual.mean, min(depth, index.codes.ntotal))
        above = matches - usual
        floor = np.minimum(above[:, -1], above[:, -1] / 2)
        estimate = np.full(len(index.arrays["shot"]), gain @ floor, np.float32)
        for own_rows, own_above, own_floor, own_gain in zip(rows, above, floor, gain, strict=True):
            bags, best = np.unique(own_rows // self.regions.count, return_index=True)
            estimate[bags] += own_gain * (own_above[best] - own_floor)
        return estimate
