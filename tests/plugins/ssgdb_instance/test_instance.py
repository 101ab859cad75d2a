from dataclasses import replace

import numpy as np
import pytest

from ssgdb import api
from ssgdb.api import memory, models
from ssgdb.api.samples import scene
from ssgdb_instance import dinov2, instance
from ssgdb_instance.features import REGIONS
from tests.plugins.drawn import by_shot, graph, outside, same_view, stored, videos_of
from tests.plugins.shapes import CATALOG, GRASS, SAND, SKY, around, best, drawing, error, index_of

BOTH = drawing(SAND, ball=(20, 20), board=(220, 90))


@pytest.fixture(scope="module")
def shots():
    """By id: 1 shows a ball, 2 a sign and then a board, 3 nothing, 4 and 5 one place, and 6 a sign."""
    sign = drawing(SKY, stop=(100, 60))
    things = [[drawing(GRASS, ball=(200, 80))], [sign, drawing(SKY, board=(40, 30)), sign], [0 * BOTH]]
    return videos_of(CATALOG, [*things, [scene(1)], [scene(1, pan=2)], [drawing(SAND, stop=(9, 9))]])[0]


def search(parts, *examples, rejected=()):
    return instance.search(api.Query(examples=examples, rejected=rejected), index_of(*parts))


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 2e-5), ("int8", 0.02)])
def test_vectors_match_the_original_model(precision, tolerance):
    vectors = dinov2.encode(models.probe_picture()[:140], 10, 16, precision)
    assert max(error(vectors[0], "cls"), error(vectors[38], "patch")) < tolerance


def test_the_region_decides_what_is_found_and_the_hit_has_its_keyframe(shots):
    example = outside(CATALOG, BOTH)
    assert best(search([shots], replace(example, mask=around(20, 20))))[0] == 1
    board = search([shots], replace(example, mask=around(220, 90))).best(1)
    assert (board.shot[0], board.times[0]) == (2, shots.keyframes.time[2])


def test_a_region_of_one_pixel_is_searched_for(shots):
    mask = np.zeros(BOTH.shape[:2], bool)
    mask[55, 55] = True
    assert best(search([shots], replace(outside(CATALOG, BOTH), mask=mask)))[0] == 1


def test_stored_shots_are_examples_without_the_model_and_rejected_ones_repel(shots, monkeypatch):
    shots.blob("regions")
    monkeypatch.setattr(dinov2, "encode", None)
    assert best(search([shots], stored(shots, 3)))[:2] == [4, 5]
    many = [stored(shots, at) for at in (0, 2, 3, 5)]
    before, after = (by_shot(search([shots], *many, rejected=wrong)) for wrong in ([], [stored(shots, 3)]))
    assert after[5] < before[5]
    assert after[1] > before[1]
    assert len(search([shots], stored(shots, 2), rejected=[stored(shots, 0)])) == 0


def test_beside_a_region_a_whole_shot_adds_its_view_of_the_thing_and_not_its_setting(shots):
    ball = replace(outside(CATALOG, BOTH), mask=around(20, 20))
    in_place = scene(1, 0, 180, 320).copy()
    in_place[20:90, 20:90] = BOTH[20:90, 20:90]
    before, after = (by_shot(search([shots], ball, *more)) for more in ([], [outside(CATALOG, in_place)]))
    assert after[1] - before[1] > max(after[shot] - before[shot] for shot in (4, 5))


def test_scores_do_not_depend_on_how_the_collection_is_parted_and_tiny_ones_are_ranked(shots):
    singles, example = [memory.pick((shots, [at])) for at in range(len(shots))], stored(shots, 4)
    assert by_shot(search(singles, example)) == pytest.approx(by_shot(search([shots], example)), abs=1e-4)
    assert best(search([singles[0], singles[3]], example)) == [4, 1]
    assert best(search(singles[:1], example)) == [1]


def test_similar_links_views_of_one_place_and_not_other_things(shots):
    weights = graph(CATALOG, "similar", shots)
    assert {(3, 4), (4, 3)} <= same_view(weights)
    assert all((src in (3, 4)) == (dst in (3, 4)) and 2 not in (src, dst) for src, dst in weights)


def test_a_long_shot_keeps_what_shows_only_late_in_it(shots):
    (long,) = videos_of(CATALOG, [[scene(2, 0, 180, 320)] * 11 + [drawing(SKY, ball=(30, 90))]])
    assert len(long.blob("regions")[0]) == 2 * REGIONS.count
    others = memory.pick((shots, [1, 3, 5]))
    found = search([long, others], replace(outside(CATALOG, BOTH), mask=around(20, 20))).best(1)
    assert (found.shot[0], found.times[0]) == (1, long.keyframes.time[-1])
    assert best(search([shots], stored(long, 0, keyframe=0)))[0] in (4, 5)


def test_pictures_of_any_shape_are_described_within_8_kb():
    (slivers,) = videos_of(CATALOG, [[scene(1)[:1, :1]], [np.tile(scene(1)[:1], (1, 3, 1))]])
    for at in range(2):
        assert 0 < slivers.blob("regions")[at].nbytes + slivers.dense("dino")[at].nbytes <= 8000
