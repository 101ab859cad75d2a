import numpy as np
import pytest

import ssgdb
from tests.media.clips import write_clip
from tests.sketches import add_graph, add_shots, add_vectors, all_edges, write_csv, write_srt

pytestmark = pytest.mark.usefixtures("inline")


def cut(collection, folder, times):
    rows = [("a", n + 1, *times[n : n + 2]) for n in range(len(times) - 1)]
    return collection.import_shots(write_csv(folder / "anew.csv", "video,shot,start,end", rows))


def test_cutting_anew_carries_peoples_work_over_by_time(collection, tmp_path):
    collection.ingest(write_clip(tmp_path / "a.mp4", [1, 2, 3]), only="timeline")
    add_shots(collection, tmp_path, {"b": 1})
    add_graph(collection, tmp_path, "mine", [("a:1", "a:2", 0.25), ("a:2", "b:1", 0.5), ("b:1", "a:3", 0.75)])
    add_vectors(collection, tmp_path, "v", {"a": [[1], [2], [3]]}, "l1")
    collection.import_transcript("a", write_srt(tmp_path / "t.srt", [(2.6, 2.9, "last")]))
    old_ids = {shot.id for shot in collection.shots("a")}

    assert cut(collection, tmp_path, [0, 1.8, 2.5, 3]) == {"a": 3}  # 1 and 2 merge, and 3 splits.

    shots = collection.shots("a")
    assert old_ids.isdisjoint(shot.id for shot in shots)
    assert [shot.words for shot in shots] == ["", "", "last"]
    assert all(shot.start <= min(shot.keyframes) <= max(shot.keyframes) < shot.end for shot in shots)
    assert all_edges(collection) == {
        ("mine", "a:1", "b:1"): 0.5,
        ("mine", "b:1", "a:2"): 0.75,
        ("mine", "b:1", "a:3"): 0.75,
    }
    vectors = collection.sql("SELECT vector::text FROM ssg.features WHERE feature = 'v' ORDER BY shot")
    assert vectors.rows == [("[1]",), ("[3]",), ("[3]",)]
    assert collection.admin.check() == []
    assert collection.ingest(tmp_path / "a.mp4", only="none", recut=True).notes == ["a: cut anew"]
    assert [shot.start for shot in collection.shots("a")] == [0, 1, 2]


def test_a_cut_that_cant_be_made_loses_nothing(collection, tmp_path):
    collection.ingest(write_clip(tmp_path / "a.mp4", [1, 2]), only="none")
    before = collection.shots()
    with pytest.raises(ssgdb.SsgdbError, match=r"a\.mp4"):
        cut(collection, tmp_path, [0, 100, 200])
    (tmp_path / "a.mp4").unlink()
    with pytest.raises(ssgdb.SsgdbError, match="needs its file"):
        cut(collection, tmp_path, [0, 0.5, 2])
    assert cut(collection, tmp_path, [0, 1, 2]) == {}
    assert collection.shots() == before


def test_ingest_cuts_by_a_shot_list_and_detects_the_videos_that_it_leaves_out(collection, tmp_path):
    clips = [
        write_clip(tmp_path / name, scenes) for name, scenes in (("my a.mp4", [1, 2]), ("b.mp4", [3, 4]))
    ]
    listed = write_csv(
        tmp_path / "s.csv", "video,shot,start,end", [("my a.mp4", 1, 0, 2), ("other", 1, 0, 1)]
    )
    assert collection.ingest(clips, shots=listed, only="none").ok
    assert [shot.name for shot in collection.shots()] == ["b:1", "b:2", "my_a:1"]
    with pytest.raises(ssgdb.SsgdbError, match="none of these files"):
        collection.ingest(clips[1], shots=listed, only="none")


def test_a_graph_with_an_unknown_shot_is_not_imported_and_the_old_one_stays(collection, tmp_path):
    add_shots(collection, tmp_path, {"a": 2})
    add_graph(collection, tmp_path, "g", [("a:1", "a:2", 1)])
    with pytest.raises(ssgdb.SsgdbError, match=r"edges.csv: no shot is named a:9"):
        add_graph(collection, tmp_path, "g", [("a:2", "a:9", 1)])
    with pytest.raises(ssgdb.SsgdbError, match="already a graph named speech"):
        add_graph(collection, tmp_path, "speech", [("a:2", "a:1", 1)])
    assert all_edges(collection) == {("g", "a:1", "a:2"): 1}


def test_removing_a_video_takes_its_imported_edges_both_ways_and_no_others(collection, tmp_path):
    add_shots(collection, tmp_path, {"a": 2, "b": 1, "c": 1})
    edges = [
        ("a:1", "a:2", 1),
        ("a:1", "b:1", 0.75),
        ("a:1", "c:1", 0.5),
        ("b:1", "a:2", 1),
        ("c:1", "b:1", 1),
    ]
    add_graph(collection, tmp_path, "g", edges)
    assert [each.shot for each in collection.neighbours("a:2", "g", incoming=True)] == ["a:1", "b:1"]
    assert collection.at_stake("b") == {"shots": 1, "imported edges": 3}
    collection.remove("b")
    assert all_edges(collection) == {("g", "a:1", "a:2"): 1, ("g", "a:1", "c:1"): 0.5}


def test_npy_rows_follow_the_order_of_the_shot_listing(collection, tmp_path):
    add_shots(collection, tmp_path, {"z": 1, "a": 2})
    np.save(tmp_path / "v.npy", [[1e-9, 0], [0, 1], [1, 0.1]])
    collection.import_features("v", tmp_path / "v.npy")
    collection.add_graph("g", "knn", "collection", feature="v", k=1)
    collection.build("g")
    assert [(each.shot, each.weight > 0.9) for each in collection.neighbours("z:1", "g")] == [("a:1", True)]
    np.save(tmp_path / "v.npy", np.ones((2, 2)))
    with pytest.raises(ssgdb.SsgdbError, match="2 rows for 3 shots"):
        collection.import_features("v", tmp_path / "v.npy")


def test_vectors_of_two_lengths_never_share_a_name(collection, tmp_path):
    add_shots(collection, tmp_path, {"a": 1, "b": 1})
    add_vectors(collection, tmp_path, "v", {"a": [[1, 2]]})
    with pytest.raises(ssgdb.SsgdbError, match="another length"):
        add_vectors(collection, tmp_path, "v", {"b": [[1, 2, 3]]})
    with pytest.raises(ssgdb.SsgdbError, match="already makes a feature named mean_frame"):
        add_vectors(collection, tmp_path, "mean_frame", {"b": [[1, 2, 3]]})


def test_imported_concepts_show_with_their_source(collection, tmp_path):
    add_shots(collection, tmp_path, {"a": 2})
    collection.import_concepts(
        "yolo", write_csv(tmp_path / "c.csv", "shot,concept,score", [("a:2", "dog", 0.5)])
    )
    assert collection.sql("SELECT concept, weight, source FROM ssg.concepts").rows == [("dog", 0.5, "yolo")]


@pytest.mark.parametrize("names", [("d/e.mp4", "f/e.mp4"), ("a b", "a_b"), ("c", "c.mp4")])
def test_a_shot_list_never_merges_two_videos(collection, tmp_path, names):
    with pytest.raises(ssgdb.SsgdbError, match="would both be the video"):
        add_shots(collection, tmp_path, dict.fromkeys(names, 1))
    assert collection.videos() == []


def test_a_transcript_that_misses_the_video_is_refused(collection, tmp_path):
    add_shots(collection, tmp_path, {"a": 1})
    collection.import_transcript("a", write_srt(tmp_path / "t.srt", [(0, 1, "early")]))
    with pytest.raises(ssgdb.SsgdbError, match="outside a's shots"):
        collection.import_transcript("a", write_srt(tmp_path / "t.srt", [(50, 51, "late")]))
    assert collection.shots()[0].words == "early"


def test_a_list_that_leaves_out_footage_with_peoples_work_is_refused(collection, tmp_path):
    add_shots(collection, tmp_path, {"a": 4})
    add_graph(collection, tmp_path, "g", [("a:1", "a:4", 1)])
    with pytest.raises(
        ssgdb.SsgdbError, match=r"leave out a:4 .*imported graph g.*1 other videos were imported"
    ):
        add_shots(collection, tmp_path, {"a": 2, "z": 1})
    collection.drop_graph("g")
    collection.workspace.create_group(["mine"], ["a:3"])
    with pytest.raises(ssgdb.SsgdbError, match="leave out a:3"):
        add_shots(collection, tmp_path, {"a": 2})
    assert add_shots(collection, tmp_path, {"a": 3}) == {"a": 3}
    assert list(collection.workspace.group("mine").shots) == ["a:3"]


def test_cutting_one_video_anew_leaves_an_imported_graph_working(collection, tmp_path):
    clip = write_clip(tmp_path / "a.mp4", [1, 2, 3])
    collection.ingest(clip, only="none")
    add_shots(collection, tmp_path, {"b": 2})
    add_graph(collection, tmp_path, "g", [("a:1", "a:3", 1), ("b:1", "b:2", 1)])
    listed = write_csv(tmp_path / "s.csv", "video,shot,start,end", [("a", 1, 0, 1.5), ("a", 2, 1.5, 3)])
    collection.ingest(clip, shots=listed, only="none")
    assert set(collection.propagate({"t": {"a:1": 1, "b:1": 1}})["t"]) == {"a:1", "a:2", "b:1", "b:2"}


def test_half_a_copy_does_not_keep_a_listed_video_from_its_whole_file(collection, tmp_path):
    add_shots(collection, tmp_path, {"a": 4}, seconds=0.5)
    whole = write_clip(tmp_path / "a.mp4", [1, 2]).read_bytes()
    (tmp_path / "a.mp4").write_bytes(whole[:40])
    assert not collection.ingest(tmp_path / "a.mp4", only="none").ok
    (tmp_path / "a.mp4").write_bytes(whole)
    assert collection.ingest(tmp_path / "a.mp4", only="none").added == ["a"]
    assert (len(collection.shots()), collection.status().failures) == (4, [])
