import numpy as np
import pytest

from ssgdb import api
from ssgdb.api import Query, memory
from ssgdb.api.samples import scene
from ssgdb_visual import highlevel, lowlevel
from tests.plugins.drawn import BLACK, by_shot, catalog_of, outside, ranking, stored, videos_of


@pytest.fixture(scope="module")
def collection():
    catalog = catalog_of(given("mine", {1: [1, 0], 2: [0, 1], 4: [1, 1], 5: [1, 0.1]}, [-1, 0], kind="dense"))
    videos = videos_of(
        catalog,
        [[scene(1)], [scene(2), scene(3), scene(4)], [BLACK]],
        [[scene(5)], [scene(1, 2)], [scene(6)], [scene(4, 2)]],
        [[BLACK]],
    )
    return catalog, videos, memory.MemoryIndex(videos, catalog)


def given(name, rows, otherwise, kind="sparse", **declared):
    """An extractor of a feature that is given by shot id."""
    return api.Extractor(
        name,
        lambda shots: {name: [rows.get(shot, otherwise) for shot in shots.id.tolist()]},
        features=[api.Feature(name, kind=kind, **declared)],
    )


def test_an_example_finds_its_view_in_every_part_with_the_keyframes_time(collection):
    catalog, videos, index = collection
    found = lowlevel.search(Query(examples=[outside(catalog, scene(4))]), index).best(10)
    assert found.shot[:2].tolist() == [2, 7]
    assert found.times[0] == videos[0].keyframes.time[3]
    assert sorted(found.shot) == [1, 2, 4, 5, 6, 7]


def test_each_example_gets_its_turn(collection):
    catalog, _, index = collection
    query = Query(examples=[outside(catalog, scene(1)), outside(catalog, scene(4))])
    assert ranking(lowlevel.search(query, index, features=("hsv_histogram",)), 4) == [1, 2, 5, 7]


def test_a_filter_keeps_to_its_videos(collection):
    catalog, videos, index = collection
    query = Query(examples=[outside(catalog, scene(1))], videos=videos[1].video[:1])
    order = ranking(lowlevel.search(query, index))
    assert order[0] == 5 and sorted(order) == [4, 5, 6, 7]


def test_one_feature_and_one_example_score_by_distance(collection):
    _, videos, index = collection
    scores = by_shot(lowlevel.search(Query(examples=[stored(videos[0], 0)]), index, features=("mine",)))
    cosines = {1: 1, 2: 0, 4: 0.707, 5: 0.995, 6: -1, 7: -1}
    assert scores == pytest.approx({shot: (1 + cosine) / 2 for shot, cosine in cosines.items()}, abs=1e-3)


@pytest.mark.parametrize("features", [(), ("color_layout",)])
def test_a_bad_choice_of_features_is_explained(collection, features):
    _, videos, index = collection
    with pytest.raises(api.UsageError, match="edge_histogram"):
        lowlevel.search(Query(examples=[stored(videos[0], 0)]), index, features=features)


def test_weights_follow_equations_5_and_6_over_the_shots_keyframes(collection):
    _, videos, index = collection
    rows = videos[0].dense("colour_layout")[[1, 2, 3, 0]]
    pairs = videos[0].feature("colour_layout").distance(rows, rows)[np.triu_indices(4, 1)]
    scaled = (pairs - pairs.min()) / (pairs.max() - pairs.min())
    query = Query(examples=[stored(videos[0], 1, 1), stored(videos[0], 0)])
    weight = lowlevel.ballot(query, index, "colour_layout").weight
    assert weight == pytest.approx(sum(abs(each - scaled.mean()) for each in scaled), rel=1e-5)


def lookalikes(concepts, faces=None, **sources):
    """Five shots that no low-level feature can tell apart."""
    catalog = catalog_of(
        given("concepts", concepts, {}),
        given("faces", faces or {}, [0], kind="dense", per="keyframe", distance=api.L1),
        *(given(f"concepts.{name}", rows, {}) for name, rows in sources.items()),
    )
    videos = videos_of(catalog, [[scene(1)]] * 3, [[scene(1)]] * 2)
    return catalog, videos, memory.MemoryIndex(videos, catalog)


def test_shared_concepts_lift_a_shot_and_rare_ones_most():
    concepts = {-1: {"boat": 1, "sky": 1}, 2: {"sky": 3}, 3: {"sky": 1}, 4: {"boat": 1}, 5: {"dog": 1}}
    catalog, _, index = lookalikes(concepts)
    scores = by_shot(highlevel.search(Query(examples=[outside(catalog, scene(1))]), index))
    assert scores[4] > scores[2] == scores[3] > scores[1] == scores[5]


def test_the_same_number_of_faces_lifts_a_shot():
    _, videos, index = lookalikes({}, faces={1: [2], 3: [1], 5: [2]})
    scores = by_shot(highlevel.search(Query(examples=[stored(videos[0], 0)]), index))
    assert scores[5] > scores[3] > scores[2] == scores[4]


def test_sources_vote_on_the_concepts_that_they_know():
    boat, unsure = {"boat": 1}, {"boat": 0.2}
    _, videos, index = lookalikes(
        {1: {"dog": 1}},
        a={1: boat, 2: boat, 4: boat, 5: unsure},
        b={1: boat, 4: boat, 5: unsure},
        c={3: boat, 5: boat},
    )
    shots, terms, shares = highlevel.annotations(index, np.array(["boat", "dog"]))
    assert (shots.tolist(), terms.tolist()) == ([1, 1, 4], [0, 1, 0])
    assert shares == pytest.approx([2 / 3, 1, 2 / 3])
    scores = by_shot(highlevel.search(Query(examples=[stored(videos[1], 0)]), index))
    assert scores[1] > scores[2] == scores[3] == scores[5]
    filtered = Query(examples=[stored(videos[1], 0)], videos=videos[1].video[:1])
    assert ranking(highlevel.search(filtered, index)) == [4, 5]
