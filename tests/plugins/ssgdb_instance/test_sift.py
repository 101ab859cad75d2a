from types import ModuleType

import numpy as np
import pytest

from ssgdb import api
from ssgdb.api import memory, samples
from ssgdb.api.catalog import Catalog
from ssgdb.api.registry import Registry
from ssgdb_instance import sift

THING = samples.scene(100, height=80, width=80)


def with_thing(seed, left, turns=0):
    picture = samples.scene(seed)
    picture[30:110, left : left + 80] = np.rot90(THING, turns)
    return picture


@pytest.fixture(scope="module")
def catalog():
    plugin, registry = ModuleType("sift"), Registry()
    plugin.ssgdb_steps = api.hookimpl(lambda: sift.STEPS)
    registry.add("sift", plugin)
    return Catalog(registry)


@pytest.fixture(scope="module")
def videos(catalog):
    """Shots 2 and 8 have the thing; shot 0 is the place where the example was taken, without it."""
    first = [[samples.scene(1)], [samples.scene(2)], [samples.scene(3), with_thing(3, 20, turns=1)]]
    second = [[samples.scene(seed)] for seed in range(4, 9)] + [[with_thing(9, 150)], [samples.scene(0) * 0]]
    given = [samples.video(*((pictures, "") for pictures in video)) for video in (first, second)]
    return memory.videos_of(given, catalog, first_id=0)


def search(catalog, parts, picture=None, region=True, videos=None, **parameters):
    picture = with_thing(1, 90) if picture is None else picture
    mask = np.zeros(picture.shape[:2], bool)
    mask[30:110, 90:170] = True
    shots = memory.video_of([memory.MemoryShot([picture])], catalog)
    query = api.Query(examples=[api.Example(shots, mask=mask if region else None)], videos=videos)
    return sift.search(query, memory.MemoryIndex(parts, catalog), **parameters).best(100)


@pytest.fixture(params=["exact", "quantised"])
def either_index(request, monkeypatch):
    if request.param == "quantised":
        monkeypatch.setattr(sift, "_EXACT_UP_TO", 0)
        monkeypatch.setattr(sift, "_SAMPLES_A_LIST", 8)


def test_the_mask_decides_between_the_thing_and_its_surroundings(catalog, videos, either_index):
    found = search(catalog, videos)
    assert set(found.shot[:2]) == {2, 8} and found.shot[2] == 0
    assert found.time[found.shot == 2] == videos[0].keyframes.time[-1]
    assert search(catalog, videos, region=False).shot[0] == 0


def test_a_video_filter_looks_for_neighbours_in_those_videos_only(catalog, videos, either_index):
    found = search(catalog, [memory.join(videos)], videos=videos[1].video[:1])
    assert found.shot[0] == 8 and set(found.shot) == set(range(3, 9))


def test_the_papers_votes_are_those_of_a_full_scan(catalog, videos):
    shots = memory.join(videos)
    stored = shots.blob("sift")
    owner = np.repeat(shots.keyframes.shot, np.diff(stored.offsets))
    pixels, descriptors = sift.describe(with_thing(1, 90), sift._ASKED)
    inside = np.array([90 <= x < 170 and 30 <= y < 110 for x, y in pixels])
    expected = np.zeros(len(shots))
    for descriptor, within in zip(descriptors.astype(int), inside, strict=True):
        for row in np.argsort(((stored.data - descriptor) ** 2).sum(axis=1))[:100]:
            expected[owner[row]] += 1 / inside.sum() if within else 0.25 / (~inside).sum()
    found = search(catalog, videos, k=100, votes="count")
    assert found.score == pytest.approx(expected[found.shot], abs=0.05) and len(found) == 9


def test_fewer_descriptors_than_k_still_rank_the_match_first(catalog, videos):
    assert search(catalog, [memory.pick((videos[1], [0, 5]))], k=1000).shot[0] == 8


def test_no_keypoints_on_either_side_give_no_hits(catalog, videos):
    assert len(search(catalog, videos, picture=np.full((144, 256, 3), 90, np.uint8))) == 0
    assert len(search(catalog, [memory.pick((videos[1], [6]))])) == 0
