import os
from contextlib import closing

import pytest

from ssgdb.api.errors import UsageError
from ssgdb.indexing.ingest import Intake
from ssgdb.indexing.report import Report
from ssgdb.indexing.watch import Arrivals, watch
from ssgdb.store.database import DatabaseError
from tests.ops.rig import write_video


def arrived(arrivals, now):
    found = arrivals.poll(now, Report())
    arrivals.take(found)
    return [path.name for path in found]


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setenv("SSGDB_SETTLE_SECONDS", "0.05")


def test_a_file_is_taken_once_after_it_has_stopped_growing_whatever_its_own_times_say(tmp_path):
    arrivals, file = Arrivals([tmp_path], settle_s=10), tmp_path / "a.mp4"
    for now in (0, 20, 40):
        file.write_bytes(bytes(now + 1))
        os.utime(file, (0, 0))
        assert arrived(arrivals, now) == []
    assert [arrived(arrivals, now) for now in (49, 50, 70)] == [[], ["a.mp4"], []]


def test_a_stalled_copy_and_an_empty_file_are_waited_for(tmp_path):
    arrivals = Arrivals([tmp_path], settle_s=10)
    (tmp_path / "empty.mp4").touch()
    with (tmp_path / "a.mp4").open("wb", buffering=0) as copying:
        copying.write(b"half")
        assert arrived(arrivals, 0) == arrived(arrivals, 100) == []
    assert arrived(arrivals, 101) == ["a.mp4"]


def test_videos_and_later_subtitles_are_indexed_and_a_removed_video_stays_away(collection, tmp_path, quick):
    def said(words):
        (tmp_path / "v0.srt").write_text(f"1\n00:00:00,000 --> 00:00:00,500\n{words}\n")
        assert next(reports).ok
        return collection.search(words, method="speech")[0].shot

    with closing(collection.watch(tmp_path, only="speech", jobs=1)) as reports:
        write_video(tmp_path, 0)
        assert next(reports).added == ["v0"]
        assert said("lighthouse") == said("seagull") == "v0:1"
        collection.remove("v0")
        (tmp_path / "v0.mp4").rename(tmp_path / "renamed.mp4")
        assert next(reports).added == [] == collection.videos()


def test_a_batch_is_tried_again_when_the_server_is_back(tmp_path, quick):
    batches = []

    def act(intake):
        batches.append(list(intake.among))
        if len(batches) < 3:
            raise DatabaseError("database: down")
        return Report(added=["a"])

    (tmp_path / "a.mp4").write_text("x")
    reports = watch(Intake([tmp_path]), act)
    assert next(reports).failures[0].cause == "database: down"
    assert next(reports).added == ["a"]
    assert batches == [[tmp_path / "a.mp4"]] * 3


def test_a_folder_that_is_not_there_is_refused(collection, tmp_path):
    with pytest.raises(UsageError, match="no such folder"):
        next(collection.watch(tmp_path / "typo"))
