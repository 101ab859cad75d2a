import numpy as np
import pytest

from ssgdb.api import Query
from ssgdb.api.scan import byte_distances, closest
from tests.plugins.drawn import BLACK, by_shot, catalog_of, videos_of


@pytest.mark.parametrize("shape", [(1, 40), (40, 3)])
def test_byte_distances_are_exact(shape):
    a, b = (np.random.default_rng(rows).integers(0, 256, (rows, 170), np.uint8) for rows in shape)
    gaps = a[:, None, :77].astype(int) - b[:, :77]
    assert np.array_equal(byte_distances(a[:, :77], b[:, :77]), np.abs(gaps).sum(axis=2))
    assert np.array_equal(byte_distances(a[:, :77], b[:, :77], squared=True), (gaps**2).sum(axis=2))


@pytest.mark.parametrize("seed", range(20))
def test_closest_equals_a_plain_search_of_all_parts(seed):
    random = np.random.default_rng(seed)
    parts = videos_of(catalog_of(), *([[BLACK] * n for n in random.integers(1, 5, 8)] for _ in range(4)))
    count, query = int(random.integers(1, 30)), Query(videos=np.array([1, 17]) if seed % 3 == 0 else None)
    scans, best = [], {}
    for shots in parts:
        keyframes = random.permutation(len(shots.keyframes))[: random.integers(25)]
        distances = random.integers(0, 12, len(keyframes)).astype(np.float32)
        scans.append((shots, keyframes, distances))
        for keyframe, distance in zip(keyframes, distances, strict=True):
            at = shots.keyframes.shot[keyframe]
            if query.allows(shots)[at] and distance < best.get(shots.id[at], (99,))[0]:
                best[shots.id[at]] = distance, shots.keyframes.time[keyframe]
    bound = max(sorted(distance for distance, _ in best.values())[:count], default=0)

    found = closest(scans, query, count)

    assert by_shot(found) == {shot: -distance for shot, (distance, _) in best.items() if distance <= bound}
    assert found.times.tolist() == [best[shot][1] for shot in found.shot]
