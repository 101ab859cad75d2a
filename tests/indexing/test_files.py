"""A video is its content."""

import os
import shutil

import pytest

from ssgdb.indexing import scan
from tests.media.clips import write_clip
from tests.sketches import redone, serials, write_srt

pytestmark = pytest.mark.usefixtures("inline")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "videos").mkdir()
    return tmp_path / "videos"


def names(collection):
    return [video.name for video in collection.videos()]


def said(collection, video):
    return [shot.words for shot in collection.shots(video)]


def test_a_second_ingest_reads_no_file_and_writes_nothing(collection, folder, monkeypatch):
    write_clip(folder / "a.mp4", [1, 2])
    assert collection.ingest(folder, only="avgkf").added == ["a"]
    revision = collection.library.view().reader.ledger.revision
    monkeypatch.setattr(scan, "hashlib", None)
    report = collection.ingest(folder, only="avgkf")
    assert (report.ok, report.known, report.steps_done) == (True, ["a"], 0)
    assert collection.library.view().reader.ledger.revision == revision


def test_a_moved_or_copied_file_is_not_indexed_again(collection, folder):
    collection.ingest(write_clip(folder / "a.mp4", [1, 2]), only="none")
    before = serials(collection)
    (folder / "a.mp4").rename(folder / "moved.mp4")
    assert collection.videos()[0].path is None
    collection.ingest(folder, only="none")
    assert collection.videos()[0].path == folder / "moved.mp4"
    shutil.copy(folder / "moved.mp4", folder / "copy.MOV")
    collection.ingest(folder, only="none")
    assert (names(collection), redone(collection, before)) == (["a"], set())


def test_new_content_of_the_same_size_and_time_is_still_a_new_video(collection, folder):
    path = write_clip(folder / "C0001.mkv", [1])
    other = write_clip(folder.parent / "other.mkv", [2, 3]).read_bytes()
    size = max(len(other), path.stat().st_size)
    path.write_bytes(path.read_bytes().ljust(size, b"\0"))
    collection.ingest(folder, only="none")
    modified = path.stat().st_mtime_ns
    path.write_bytes(other.ljust(size, b"\0"))
    os.utime(path, ns=(modified, modified))
    collection.ingest(folder, only="none")
    assert [(video.shots, video.path) for video in collection.videos()] == [(1, None), (2, path)]


def test_a_scan_does_not_bring_back_what_was_removed_but_naming_it_does(collection, folder):
    path = write_clip(folder / "a.mp4", [1, 2])
    collection.ingest(folder, only="none")
    old_ids = {shot.id for shot in collection.shots()}
    collection.remove("a")
    shutil.copy(path, folder / "copy.mp4")
    assert "removed" in collection.ingest(folder, only="none").notes[0]
    assert names(collection) == []
    assert collection.ingest(folder / "copy.mp4", only="none").added == ["a"]
    assert old_ids.isdisjoint(shot.id for shot in collection.shots())


def test_a_removed_videos_name_is_not_given_to_other_footage(collection, folder):
    collection.ingest(write_clip(folder / "a.mp4", [1]), only="none")
    collection.remove("a")
    (name,) = collection.ingest(write_clip(folder / "a.mp4", [2]), only="none").added
    assert name.startswith("a_")


def test_half_a_copy_does_not_take_the_name_of_the_whole(collection, folder):
    whole = write_clip(folder.parent / "whole.mp4", [1, 2]).read_bytes()
    (folder / "a.mp4").write_bytes(whole[:40])
    assert not collection.ingest(folder, only="none").ok
    assert [failure.video for failure in collection.status().failures] == ["a"]
    (folder / "a.mp4").write_bytes(whole)
    assert collection.ingest(folder, only="none").added == ["a"]
    assert collection.status().failures == []


def test_a_bad_file_does_not_fail_later_runs_on_other_files(collection, folder):
    (folder / "notes.mp4").write_text("not a video")
    assert "notes.mp4" in collection.ingest(folder, only="none").failure_lines()[0]
    assert collection.ingest(write_clip(folder.parent / "b.mp4", [1]), only="none").ok
    assert collection.build("none").ok


def test_a_missing_path_is_named_and_the_rest_finish(collection, folder):
    report = collection.ingest([folder / "nowhere", write_clip(folder / "a.mp4", [1])], only="none")
    assert report.added == ["a"]
    assert report.failure_lines() == [f"{folder / 'nowhere'}: No such file or directory"]


def test_folders_are_searched_through_links_without_looping(collection, folder):
    (folder / "deep").mkdir()
    write_clip(folder / "deep" / "a.mp4", [1])
    (folder / "deep" / "up").symlink_to(folder)
    (folder / "._a.mp4").write_text("a Mac's resource fork")
    report = collection.ingest(folder, only="none")
    assert (report.ok, report.added) == (True, ["a"])


def test_a_file_name_that_is_not_text_still_works(collection, folder):
    path = write_clip(folder / "a.mp4", [1]).rename(folder / os.fsdecode(b"caf\xe9.mp4"))
    assert collection.ingest(folder, only="none").added == ["caf_"]
    assert collection.videos()[0].path == path


@pytest.mark.parametrize("name", ["ep.srt", "EP.SRT", "ep.en.srt", "ep.pt-BR.forced.srt", "ep.mp4.srt"])
def test_subtitles_beside_a_video_give_its_words(collection, folder, name):
    write_srt(folder / name, [(0.1, 0.9, "Hello there"), (1.1, 1.9, "Bye"), (9, 10, "past the end")])
    write_srt(folder / "ep.part2.srt", [(0.1, 0.9, "another video's much longer line")])
    collection.ingest(write_clip(folder / "ep.mp4", [1, 2]), only="none")
    assert said(collection, "ep") == ["Hello there", "Bye"]


def test_edited_subtitles_redo_only_what_rests_on_words(collection, folder):
    write_clip(folder / "ep.mkv", [1, 2], cues=[(0.1, 0.9, "embedded")])
    collection.ingest(folder, only=["speech", "avgkf"])
    assert said(collection, "ep") == ["embedded", ""]
    before = serials(collection)
    write_srt(folder / "ep.srt", [(1.1, 1.9, "whales")])
    collection.ingest(folder, only=["speech", "avgkf"])
    assert {step for _, step in redone(collection, before)} == {
        "words",
        "extractor:terms",
        "graph:speech",
        "spread:speech",
    }
    assert collection.search("whale", method="speech")[0].shot == "ep:2"
    (folder / "ep.srt").rename(folder / "ep.en.srt")
    write_srt(folder / "ep.fr.srt", [(1.1, 1.9, "baleines")])
    collection.ingest(folder, only="none")
    assert said(collection, "ep") == ["", "whales baleines"]


def test_an_imported_transcript_outranks_subtitles_and_outlives_them(collection, folder):
    collection.ingest(write_clip(folder / "ep.mp4", [1]), only="none")
    collection.import_transcript("ep", write_srt(folder.parent / "mine.srt", [(0.1, 0.9, "mine")]))
    write_srt(folder / "ep.srt", [(0.1, 0.9, "someone else's")])
    collection.ingest(folder, only="none")
    assert said(collection, "ep") == ["mine"]
    assert collection.at_stake("ep") == {"shots": 1, "imported transcripts": 1}


def test_bad_subtitles_are_reported_until_they_are_mended(collection, folder):
    (folder / "ep.srt").write_text("this is no subtitle file")
    report = collection.ingest(write_clip(folder / "ep.mp4", [1]), only="none")
    assert report.added == ["ep"]
    assert "ep.srt" in report.failure_lines()[0]
    (folder / "ep.srt").unlink()
    assert collection.ingest(folder, only="none").ok
    assert collection.status().failures == []
