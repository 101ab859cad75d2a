import csv
import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import av
import pytest
from PIL import Image

from ssgdb import Example
from tests.media.clips import scene, write_clip
from tests.web.conftest import AWKWARD, client_of, serving


def found(api, **query):
    return [hit["shot"]["name"] for hit in api.post("search", json=query).raise_for_status().json()["hits"]]


def png(seed):
    Image.fromarray(scene(seed, 1.0)).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


def test_search_answers_as_the_python_api_does(api, archive):
    examples = [{"shot": "harbour:1", "box": [10, 10, 80, 60]}, {"video": "tape", "time": 3}]
    query = {"method": "lowlevel", "irrelevant": ["harbour:4"], "top": 5}
    hits = api.post("search", json={**query, "examples": examples}).json()["hits"]
    wanted = archive.search(examples=[Example(**each) for each in examples], explain=True, **query)
    assert [(hit["shot"]["name"], hit["score"], hit["own_rank"], hit["reason"]["own"]) for hit in hits] == [
        (hit.shot, hit.score, hit.own_rank, hit.reason.own) for hit in wanted
    ]


def test_an_uploaded_picture_finds_its_shot_and_can_be_shown_again(api):
    example = api.post("uploads", content=png(6)).json()
    assert found(api, examples=[example], method="lowlevel")[0] == "tape:2"
    assert Image.open(io.BytesIO(api.get("media/upload", params=example).content)).size == (160, 96)


@pytest.mark.parametrize(
    ("path", "body", "named"),
    [
        ("search", {}, "nothing to search for"),
        ("search", {"txet": "ferry"}, "txet"),
        ("search", {"text": "ferry", "top": 10**9}, "top"),
        ("search", {"text": "ferry", "method": "sift"}, "sift"),
        ("search", {"text": "ferry", "propagate": "a\0b"}, "no graph"),
        ("search", {"text": "ferry\ud800"}, "text"),
        ("search", {"text": "ferry", "relevant": ["\0\ud800"]}, "no shot"),
        ("search", {"examples": [{}]}, "an example needs"),
        ("search", {"examples": [{"image": "picture.png"}]}, "image"),
        ("search", {"examples": [{"upload": "unknown"}]}, "no longer stored"),
        ("search", {"examples": [{"shot": "harbour:1", "time": float("nan")}]}, "finite"),
        ("search", {"examples": [{"shot": "harbour:1", "box": [0, 0, 0, 0]}]}, "no area"),
        ("uploads", "not a picture", "the image"),
        ("export", {"shots": ["harbour:1"], "scores": [1, 2]}, "one score for each"),
        ("export", {"shots": ["gone:1"], "format": "clips"}, "has no file"),
        ("groups", {"labels": [" "]}, "at least one label"),
        ("groups", {"labels": ["x"], "shots": {"nowhere:1": None}}, "nowhere:1"),
        ("groups/99999999999/restore", {}, "group"),
        ("tasks/0/finish", {}, "no task"),
        ("tasks/import", [], "the topics file: no topics found"),
    ],
)
def test_a_bad_request_is_told_what_is_wrong(api, path, body, named):
    answer = api.post(path, content=json.dumps(body), headers={"content-type": "application/json"})
    assert answer.is_client_error and named in answer.json()["detail"]
    assert api.get("groups").json() == []


def test_any_name_reaches_its_pictures_which_are_kept_only_under_a_version(api, archive):
    shot = {"shot": f"{AWKWARD}:2"}
    plain, versioned = (api.get("media/keyframe", params=shot | more) for more in ({}, {"version": "a.1"}))
    assert plain.content == versioned.content == archive.keyframe(shot["shot"])
    assert plain.headers["cache-control"] == "no-store" and "immutable" in versioned.headers["cache-control"]
    assert api.get("media/keyframe", params=shot | {"number": 99}).status_code == 404


def test_a_file_is_served_in_ranges_and_other_formats_as_a_stream_from_any_time(api):
    assert [api.get("playback", params={"video": v}).json()["direct"] for v in ("harbour", "tape")] == [
        True,
        False,
    ]
    part = api.get("media/file", params={"video": "harbour"}, headers={"range": "bytes=4-7"})
    assert (part.status_code, part.content) == (206, b"ftyp")
    with av.open(io.BytesIO(api.get("media/stream", params={"video": "tape", "start": 4}).content)) as video:
        assert (video.streams.video[0].name, len(list(video.decode(video=0)))) == ("h264", 50)
    assert api.get("media/stream", params={"video": "gone"}).status_code == 404


def test_exports_keep_the_order_given(api):
    shots = ["tape:2", f"{AWKWARD}:1", "harbour:1"]
    table = api.post("export", json={"shots": shots, "title": 'a "b"\r\n/é'})
    assert [row["shot"] for row in csv.DictReader(io.StringIO(table.text))] == shots
    assert table.headers["content-disposition"] == "attachment; filename*=utf-8''a_b_%C3%A9.csv"
    clips = zipfile.ZipFile(io.BytesIO(api.post("export", json={"shots": shots, "format": "clips"}).content))
    assert [round(av.open(io.BytesIO(clips.read(name))).duration / 1e6) for name in clips.namelist()] == [
        2,
        1,
        2,
    ]


def test_imported_topics_keep_their_own_footage_and_open_no_file_on_the_server(api, tmp_path):
    (picture := tmp_path / "private.png").write_bytes(png(1))
    examples = [{"video": "tape.avi", "time": 1, "box": [1, 2, 30, 40]}, {"image": str(picture)}]
    content = json.dumps([{"id": "7", "text": "a ferry", "examples": examples}]).encode("utf-16")
    assert api.post("tasks/import", content=content).json() == {"added": 1, "known": 0, "left_out": 1}
    assert api.post("tasks/import", content=content).json() == {"added": 0, "known": 1, "left_out": 0}
    (task,) = api.get("tasks").json()
    assert found(api, examples=task["examples"], method="lowlevel")


def test_twenty_clients_search_without_error_while_videos_arrive(collection, inline, tmp_path):
    clips = [write_clip(tmp_path / f"{n}.mp4", [1, 20 + n], seconds=0.6) for n in range(4)]
    only = ["lowlevel", "keyframe"]
    collection.ingest(clips[0], only=only)
    query = {"examples": [{"shot": "0:1"}], "method": "lowlevel"}
    with serving(collection) as server, client_of(server) as api, ThreadPoolExecutor(21) as pool:
        ingest = pool.submit(
            lambda: [collection.ingest(clip, only=only).raise_failures() for clip in clips[1:]]
        )
        while not ingest.done():
            assert all(pool.map(lambda _: found(api, **query), range(20)))
        ingest.result()
        assert {"0:1", "1:1", "2:1", "3:1"} == set(found(api, **query)[:4])
