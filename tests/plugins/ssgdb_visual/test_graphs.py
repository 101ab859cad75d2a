import numpy as np
import pytest

from ssgdb.api import memory
from ssgdb.api.samples import scene
from tests.plugins.drawn import BLACK, catalog_of, graph, same_view, videos_of

CATALOG = catalog_of()


@pytest.mark.parametrize("name", ["avgkf", "keyframe", "3kf"])
def test_a_return_to_a_view_is_linked_and_other_or_blank_shots_are_not(name):
    (shots,) = videos_of(CATALOG, [[scene(1)], [scene(2)], [BLACK], [scene(1, 1)], [scene(3)], [BLACK]])
    weights = graph(CATALOG, name, shots)
    assert same_view(weights) == {(0, 3), (3, 0)}
    assert not {2, 5} & {shot for pair in weights for shot in pair}


def test_avgkf_sees_the_whole_shot_and_keyframe_only_its_middle():
    one, two, three = scene(1), scene(2), scene(3)
    (shots,) = videos_of(CATALOG, [[one, two, three], [two, three, one], [scene(4), two, scene(4)]])
    assert same_view(graph(CATALOG, "avgkf", shots)) == {(0, 1), (1, 0)}
    assert same_view(graph(CATALOG, "keyframe", shots)) == {(0, 2), (2, 0)}


def test_3kf_equals_the_papers_definition():
    random = np.random.default_rng(0)
    pictures = [
        [scene(random.integers(3), pan) for pan in pans] for pans in random.permutation(42).reshape(14, 3)
    ]
    (shots,) = videos_of(CATALOG, pictures)
    sketches = shots.dense("sketch").astype(float).reshape(14, 3, -1)
    between = np.abs(sketches[:, None] - sketches).sum(axis=3) + np.diag([np.inf] * 14)[..., None].clip(
        0, 1e9
    )
    near = between <= np.sort(between, axis=1)[:, 6:7]
    plain = {
        (i, j): np.mean(0.5 ** (between[i, j] / 0.35)) for i, j in np.argwhere(near.all(axis=2)).tolist()
    }
    assert 0 < len(plain) < near[..., 1].sum()
    assert graph(CATALOG, "3kf", shots, k=7, floor=0) == pytest.approx(plain, rel=1e-4)


def test_timeline_links_five_either_side_within_a_video():
    shots = memory.join(videos_of(CATALOG, [[BLACK]] * 8, [[BLACK]] * 2))
    pairs = [(i, j) for i in range(10) for j in range(10) if 0 < abs(i - j) <= 5 and (i < 8) == (j < 8)]
    assert graph(CATALOG, "timeline", shots) == pytest.approx({(i, j): 1 / abs(i - j) for i, j in pairs})
