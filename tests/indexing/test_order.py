"""Adding and removing videos in any order gives the edges of a fresh build."""

import numpy as np
import pytest

from ssgdb import api
from ssgdb.indexing import collection_steps, nearest
from ssgdb.store import index
from tests.conftest import with_plugin
from tests.media.clips import write_clip
from tests.sketches import add_shots, add_vectors, all_edges, redone, serials

pytestmark = pytest.mark.usefixtures("inline")


def obvious_edges(vectors, distance, k, floor):
    """Each shot's k nearest in its own video and k in the others; ties by video and then by time."""
    shots = [(video, n, row) for video in sorted(vectors) for n, row in enumerate(vectors[video], 1)]
    shots = [shot for shot in shots if distance is not api.COSINE or shot[2].any()]
    edges = {}
    for video, n, row in shots:
        for inside in (True, False):
            others = [(v, m, r) for v, m, r in shots if (v == video) == inside and (v, m) != (video, n)]
            near = sorted((distance(row[None], r[None])[0, 0], v, m) for v, m, r in others)[:k]
            edges |= {("g", f"{video}:{n}", f"{v}:{m}"): 0.5 / (0.5 + d) for d, v, m in near}
    return {edge: weight for edge, weight in edges.items() if weight >= floor}


@pytest.mark.parametrize("seed", range(6))
def test_a_knn_graph_is_exact_after_any_change(collection, tmp_path, monkeypatch, seed):
    for module, name, value in (
        (index, "PART_IDS", 16),
        (nearest, "_QUERIES", 3),
        (nearest, "_TARGETS", 40 if seed % 2 else 5),
        (collection_steps, "_SHOTS_A_ROUND", 6),
    ):
        monkeypatch.setattr(module, name, value)
    random = np.random.default_rng(seed)
    distance, k, floor = [api.COSINE, api.L1, api.L2][seed % 3], 1 + seed % 4, 0.3 * (seed > 2)
    vectors = {}
    for turn in range(8):
        for video in random.choice(list("abcdef"), 2, replace=False).tolist():
            if video in vectors and random.random() < 0.6:
                collection.remove(video)
                del vectors[video]
            else:  # A new video, or new vectors for a known one. So few values make many ties.
                count = len(vectors[video]) if video in vectors else random.integers(1, 12)
                vectors[video] = random.integers(0, 3, (count, 2)).astype(float)
                add_shots(collection, tmp_path, {video: count})
                add_vectors(collection, tmp_path, "v", {video: vectors[video]}, distance.name)
        if turn == 0:
            collection.add_graph("g", "knn", "collection", feature="v", k=k, floor=floor)
        assert collection.build("g").ok
        assert all_edges(collection) == pytest.approx(obvious_edges(vectors, distance, k, floor), rel=1e-6)


def test_any_order_of_real_videos_gives_a_fresh_builds_edges(new_collection, tmp_path):
    only = ["avgkf", "keyframe", "3kf", "timeline", "speech", "graph:projection", "said", "threes"]
    scenes = {"a": [1, 2, 1, 3], "b": [2, 4, 1], "c": [5, 1, 2, 5], "d": [1]}
    clips = {
        name: write_clip(
            tmp_path / f"{name}.mkv",
            seen,
            cues=[(n + 0.1, n + 0.9, f"the word{s} of {name}") for n, s in enumerate(seen)],
        )
        for name, seen in scenes.items()
    }

    def opened():
        collection = new_collection()
        collection.add_graph("said", "speech", "collection")
        collection.add_graph("threes", "3kf", "collection")
        return collection

    with opened() as fresh:
        assert fresh.ingest([clips[name] for name in "abc"], only=only).ok
        expected = all_edges(fresh)
    assert {graph for graph, *_ in expected} == {name.removeprefix("graph:") for name in only}
    for moves in ("+d +c +b +a -d", "+b +a -b +d +c -a +b -d +a"):
        with opened() as collection:
            for sign, name in moves.split():
                assert (
                    collection.ingest(clips[name], only=only) if sign == "+" else collection.remove(name)
                ).ok
            assert all_edges(collection) == expected
            assert collection.admin.check() == []


def test_a_new_video_redoes_nothing_inside_the_old_ones(collection, tmp_path):
    add_shots(collection, tmp_path, {"a": 3, "b": 3})
    add_vectors(collection, tmp_path, "v", {"a": np.eye(3), "b": np.eye(3)})
    collection.add_graph("g", "knn", "collection", feature="v", k=1)
    collection.build("g")
    before = serials(collection)
    add_shots(collection, tmp_path, {"c": 3})
    add_vectors(collection, tmp_path, "v", {"c": np.eye(3)})
    collection.build("g")
    assert {video for video, _ in redone(collection, before)} == {"c"}


def test_a_trainer_waits_for_growth_and_spares_a_users_state(collection, tmp_path):
    trainer = api.Trainer("size", lambda shots: {"shots": np.array(len(shots))}, needs=[], sample=30)
    extractor = api.Extractor(
        "sized",
        lambda shots: {"sized": np.full((len(shots), 1), shots.state("size")["shots"])},
        features=[api.Feature("sized")],
        needs=["size"],
    )
    with_plugin(collection, trainer, extractor)

    def grown(video, count):
        add_shots(collection, tmp_path, {video: count})
        assert collection.build("sized").ok
        return collection.sql("SELECT DISTINCT vector::text FROM ssg.features WHERE feature = 'sized'").rows

    assert [grown(*step) for step in [("a", 3), ("b", 8), ("c", 1), ("d", 40)]] == [
        [(f"[{size}]",)] for size in (3, 3, 12, 30)
    ]
    collection.save_state("size", {"shots": np.array(7)}, "mine")
    assert grown("e", 300) == [("[7]",)]
    assert collection.status().trained["size"] == "mine"
