import numpy as np
import pytest

from benchmarks.pictures import one_frame_videos
from ssgdb.api import Query, memory
from ssgdb.api.samples import scene
from ssgdb_projection.lines import UNITS, random_lines
from ssgdb_projection.search import search
from tests.plugins.drawn import (
    BLACK,
    by_shot,
    catalog_of,
    classified,
    graph,
    ranking,
    same_view,
    stored,
    videos_of,
)


@pytest.fixture(scope="module")
def collection():
    catalog, videos, _ = classified(
        [[scene(seed)] for seed in range(12)], [[scene(20), scene(1, 1)], [BLACK], [scene(21)]], [[BLACK]]
    )
    return catalog, videos, memory.MemoryIndex(videos, catalog)


def unprojected(shots):
    return np.hstack([shots.dense(name).astype(float) / unit for name, unit in UNITS.items()])


def similarities(shots, rows, source):
    """By a plain scan of the rows, one for each keyframe."""
    distances, nearest = np.linalg.norm(rows - rows[source], axis=1), {}
    for keyframe in np.flatnonzero(~shots.keyframes.blank):
        shot = shots.id[shots.keyframes.shot[keyframe]]
        nearest[shot] = min(nearest.get(shot, np.inf), distances[keyframe])
    return {shot: 1 - distance / max(nearest.values()) for shot, distance in nearest.items()}


def test_lines_are_orthogonal_seeded_and_the_same_however_many():
    lines = random_lines(80, 32, 0)
    assert lines.T @ lines == pytest.approx(np.eye(32) * 80 / 32)
    assert random_lines(80, 5, 0) * np.sqrt(5 / 32) == pytest.approx(lines[:, :5])
    assert not np.allclose(lines, random_lines(80, 32, 1))
    narrow = random_lines(27, 32, 0)
    assert narrow @ narrow.T == pytest.approx(np.eye(27))


def test_the_graph_links_the_same_view_across_videos_with_no_classifier():
    catalog = catalog_of()
    shots = memory.join(
        videos_of(catalog, [[scene(1)], [BLACK], [scene(2)]], [[BLACK], [scene(1, 1)], [scene(3)]])
    )
    weights = graph(catalog, "projection", shots)
    assert same_view(weights) == {(0, 4), (4, 0)}
    assert not {1, 3} & {shot for pair in weights for shot in pair}


def test_the_shortlist_is_ranked_by_exact_distance(collection):
    _, videos, index = collection
    shots = memory.join(videos)
    found = search(Query(examples=[stored(shots, 1)]), index, classes=0)
    assert by_shot(found) == pytest.approx(similarities(shots, unprojected(shots), 1), abs=1e-4)
    assert ranking(found, 2) == [2, 13]
    assert found.best(2).times[1] == videos[1].keyframes.time[1]


def test_the_papers_setting_ranks_on_five_lines_alone(collection):
    _, videos, index = collection
    shots = memory.join(videos)
    found = search(Query(examples=[stored(shots, 1)]), index, lines=5, shortlist=0, classes=0)
    plain = similarities(shots, shots.dense("projection")[:, :20].astype(float), 1)
    assert by_shot(found) == pytest.approx(plain, abs=0.02)


def test_only_the_two_best_classes_and_the_chosen_videos_are_scanned(collection):
    _, (shots, *_), index = collection
    scores = shots.dense("scenes")
    within = np.isin(scores.argmax(axis=1), np.argsort(-scores[1])[:2])
    found = search(Query(examples=[stored(shots, 1)], videos=shots.video[:1]), index)
    assert sorted(found.shot) == shots.id[within].tolist()
    assert len(found) == 6


def test_a_tenth_of_the_photos_holds_the_exact_top_ten(data, collection):
    catalog, *_ = collection
    shots = one_frame_videos(sorted((data / "ukbench/images").iterdir()), catalog)
    index, rows = memory.MemoryIndex([shots], catalog), unprojected(shots)
    recalls = []
    for source in range(0, len(shots), 5):
        exact = shots.id[np.argsort(np.linalg.norm(rows - rows[source], axis=1))[:10]]
        found = search(Query(examples=[stored(shots, source)], top=10), index, classes=0, shortlist=50)
        recalls.append(np.isin(exact, found.shot).mean())
    assert np.mean(recalls) >= 0.97
