import numpy as np
import pytest

from ssgdb import api
from ssgdb.store import binary, index
from tests.conftest import with_plugin
from tests.media.clips import write_clip
from tests.sketches import add_graph, add_shots, add_vectors

pytestmark = pytest.mark.usefixtures("inline")


@pytest.mark.parametrize(("dtype", "name"), [(np.int32, "int4[]"), (np.float32, "float4[]")])
def test_arrays_are_packed_as_postgres_packs_them(collection, dtype, name):
    lists = [[3, 1, 4], [], [15], [9, 2]]
    query = f"SELECT array_send(%s::{name})"
    with collection.database.read() as connection:
        sent = [binary.fetch(connection, query, values)[0][0] for values in lists]
    values, lengths = binary.unpack_arrays(sent, dtype)
    assert (values.tolist(), lengths.tolist()) == ([3, 1, 4, 15, 9, 2], [3, 0, 1, 2])
    packed = binary.pack_arrays(values, api.offsets(lengths))
    assert [packed[at] for at in (0, 2, 3)] == [sent[at] for at in (0, 2, 3)]


def test_every_kind_of_feature_is_read_back_as_it_was_made(collection, tmp_path):
    features = [
        api.Feature("d", per="keyframe"),
        api.Feature("s", kind="sparse"),
        api.Feature("b", kind="blob", per="keyframe", dtype="int16", width=2),
    ]

    def extract(shots):
        frames = range(len(shots.keyframes))
        return {
            "d": [[n, n / 3] for n in frames],
            "s": [{"o'clock": 2.5, "猫": n} if n else {} for n in range(len(shots))],
            "b": [np.full((n % 3, 2), -n) for n in frames],
        }

    with_plugin(collection, api.Extractor("three", extract, features=features))
    assert collection.ingest(write_clip(tmp_path / "a.mp4", [1, 2, 3]), only="d").ok
    view = collection.library.view()
    for shots in (view.reader.shots(view.reader.ledger.cut[0].shots), *view.index.parts("d", "s", "b")):
        made = extract(shots)
        assert shots.dense("d").tolist() == np.float16(made["d"]).tolist()
        assert [shots.sparse("s")[n] for n in range(3)] == made["s"]
        assert [shots.blob("b")[n].tolist() for n in range(9)] == [blob.tolist() for blob in made["b"]]
    assert collection.sql("SELECT count(*) FROM ssg.features WHERE feature = 'd'").rows == [
        (8,)
    ]  # One is zero.


def test_a_new_video_rewrites_only_the_last_part(collection, tmp_path, monkeypatch):
    monkeypatch.setattr(index, "PART_IDS", 8)

    def add(name):
        add_shots(collection, tmp_path, {name: 4})
        add_vectors(collection, tmp_path, "v", {name: np.full((4, 2), ord(name))})
        parts = collection.library.view().index.parts("v")
        values = [part.dense("v")[::4, 0].tolist() for part in parts]
        return values, {path: path.stat().st_mtime_ns for path in collection.library.home.rglob("data.npy")}

    _, _, (_, before) = map(add, "abc")
    values, after = add("d")
    assert values == [[97, 98], [99, 100]]
    assert len(after) == 2
    assert len(after.items() & before.items()) == 1


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(b"\0" * 9)])
def test_a_damaged_cache_is_made_again_even_while_open(collection, tmp_path, damage):
    add_shots(collection, tmp_path, {"a": 3})
    add_graph(collection, tmp_path, "g", [("a:1", "a:2", 1)])
    assert collection.propagate({"t": {"a:1": 1}}, "g") == {"t": {"a:1": 1, "a:2": 0.5}}
    for name in ("dst.npy", "indptr.npy", "manifest.json"):
        damage(next(collection.library.home.rglob(name)))
        assert collection.propagate({"t": {"a:1": 1}}, "g") == {"t": {"a:1": 1, "a:2": 0.5}}


def test_the_graph_cache_follows_additions_and_removals(collection, tmp_path):
    def reached():
        run = {"t": {shot.name: 1 for shot in collection.shots() if shot.number == 1}}
        return set(collection.propagate(run, "timeline")["t"]) - set(run["t"])

    for name in "abc":
        add_shots(collection, tmp_path, {name: 2})
        collection.build("timeline")
        assert f"{name}:2" in reached()
    collection.remove("b")
    assert reached() == {"a:2", "c:2"}
