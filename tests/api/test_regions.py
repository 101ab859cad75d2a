from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from ssgdb import api
from ssgdb.api import memory
from ssgdb.api.region_index import region_cache
from ssgdb.api.region_search import Matcher, background
from ssgdb.api.regions import Regions
from ssgdb.api.samples import scene, video
from ssgdb.api.stretches import map_stretches

KINDS = [Regions("fine", 4, 64, 8, centred=False), Regions("coarse", 4, 64, 4, centred=True)]
every_kind = pytest.mark.parametrize("regions", KINDS, ids=lambda regions: regions.name)


def part(regions, number, bags):
    """Videos of 100 shots with these numbers of bags. Each part has a look of its own."""
    random = np.random.default_rng(number)
    vectors = random.normal(size=(sum(bags) * regions.count, regions.width)) + random.normal(0, 0.3, 64)
    rows = regions.pack(vectors, np.arange(len(vectors)) % 3)
    stored = api.Ragged(rows, api.offsets(bags) * regions.count)
    shots = memory.video_of([memory.MemoryShot([None] * 3)] * len(bags), None, first_id=number * 10_000)
    return replace(shots, video=shots.id // 100, source=SimpleNamespace(values=lambda name: stored))


def searcher(regions, parts, least_bags=10**9):
    cached = memory.MemoryIndex(parts, None).cached(region_cache(regions, 64, least_bags))
    vectors = api.unit(np.random.default_rng(9).normal(size=(3, regions.width)))
    matcher = Matcher(regions, background(regions, cached), vectors, np.array([0.6, 0.4, -0.2]), 0.1)
    matcher = replace(matcher, lead=0 if regions.centred else 0.2)
    return matcher, lambda **query: matcher.search(cached, api.Query(**query))


@every_kind
def test_packing_keeps_direction_and_keyframe(regions):
    vectors = np.random.default_rng(0).normal(size=(700, regions.width))
    rows = regions.pack(vectors, np.arange(700))
    unpacked = regions.unpack(rows)
    assert (unpacked * api.unit(vectors)).sum(axis=1).min() > (0.9999 if regions.bits == 8 else 0.98)
    assert regions.keyframes(rows).tolist() == list(range(700))
    assert np.allclose(regions.products(vectors[:3], rows), vectors[:3] @ unpacked.T, atol=1e-4)


@every_kind
def test_scores_over_several_parts_follow_the_definition(regions):
    parts = [part(regions, 1, [1, 0, 3, 1, 2] * 6), part(regions, 2, [0, 0]), part(regions, 3, [1])]
    matcher, search = searcher(regions, parts)
    owners, bags = [], []
    for shots in parts:
        for at, shot in enumerate(shots.id):
            for bag in regions.unpack(shots.blob(regions.name)[at]).reshape(-1, regions.count, regions.width):
                owners.append(shot)
                bags.append(bag)
    offsets = np.array(bags) - np.sum(bags, axis=(0, 1)) / ((len(bags) + 2) * regions.count)
    matches = (api.unit(offsets) if regions.centred else offsets) @ matcher.vectors.T
    best = (1 - matcher.lead) * matches.max(axis=1) + matcher.lead * matches[:, 0]
    z = (best - best.mean(axis=0)) / np.sqrt((len(bags) * best.var(axis=0) + 2 * 0.1**2) / (len(bags) + 2))
    expected = {}
    for shot, total in zip(owners, z @ matcher.weights, strict=True):
        expected[shot] = max(expected.get(shot, 0), np.log1p(np.exp(2 * total)) / 2)
    found = search()
    assert dict(zip(found.shot, found.score, strict=True)) == pytest.approx(expected, abs=1e-4)


@every_kind
def test_the_shortlist_keeps_the_best_shots_with_their_exact_scores_and_honours_a_filter(regions):
    parts = [part(regions, number, [1] * count) for number, count in enumerate([3000, 3000, 3000, 50])]
    exact, quick = searcher(regions, parts)[1](), searcher(regions, parts, least_bags=1000)[1]
    found = quick(top=100)
    assert len(found) < len(exact) / 4
    assert np.isin(exact.best(100).shot, found.shot).mean() >= 0.95
    assert np.allclose(found.score, exact.score[np.searchsorted(exact.shot, found.shot)], atol=1e-5)
    assert sorted(quick(videos=np.array([1, 102])).shot) == [*range(100, 200), *range(10_200, 10_300)]
    most = quick(videos=np.arange(25))
    assert len(most) >= 1000
    assert most.shot.max() < 2500


def test_long_shots_do_not_shorten_the_list():
    search = searcher(KINDS[0], [part(KINDS[0], 1, [1] * 400 + [100] * 100)], least_bags=1)[1]
    assert len(search(top=450)) >= 450


def test_a_collection_of_blank_shots_gives_no_scores():
    assert len(searcher(KINDS[1], [part(KINDS[1], 1, [0, 0])])[1]()) == 0


def test_alike_keyframes_share_a_picture_but_a_small_newcomer_counts():
    still, entered = scene(1), scene(1)
    entered[60:90, 100:125] = (255, 0, 255)
    red, blue = (np.full_like(still, colour) for colour in [(200, 0, 0), (0, 0, 200)])
    keyframes = [[still ^ 1, still, entered], [0 * still], [red, blue], [still] * 7]
    shots = memory.video_of(video(*((pictures, "") for pictures in keyframes)), None)
    stands_for = map_stretches(lambda stretch: stretch.numbers[stretch.stand_in].tolist(), shots)
    assert stands_for == [[[1, 1, 2]], [], [[0, 1]], [[2] * 4, [5] * 3]]
