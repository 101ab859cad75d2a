import csv
import io
from dataclasses import replace

import opentimelineio as otio
import pytest

from ssgdb.formats.exports import Clip, write_clips_csv, write_edl, write_otio

CLIPS = [
    Clip("é_1:2", "é_1", "/films/é 1.mp4", 3601.0, 3603.52, 25, 0.75, "=no formula"),
    Clip("b:1", "b", None, 0.0, 0.001, None),
    Clip("é_1:1", "é_1", "/films/é 1.mp4", 1.0, 2.0, 25),
]


def written(write, clips, *title):
    write(stream := io.StringIO(), clips, *title)
    return stream.getvalue()


def times(timeline):
    ranges = [clip.source_range for clip in timeline.find_clips()]
    return [time.to_seconds() for each in ranges for time in (each.start_time, each.end_time_exclusive())]


def test_csv_has_a_row_for_each_clip():
    first, second, _ = csv.DictReader(io.StringIO(written(write_clips_csv, CLIPS)))
    assert (first["shot"], first["end"], first["words"]) == ("é_1:2", "3603.52", "'=no formula")
    assert (second["path"], second["score"]) == ("", "")


def test_otio_links_each_clip_to_its_file():
    timeline = otio.adapters.read_from_string(written(write_otio, CLIPS, "hits"))
    first, second, _ = timeline.find_clips()
    assert times(timeline) == pytest.approx([3601, 3603.52, 0, 0.04, 1, 2])
    assert (first.name, first.media_reference.target_url) == ("é_1:2", "file:///films/%C3%A9%201.mp4")
    assert second.media_reference.is_missing_reference


@pytest.mark.parametrize(("fps", "rate"), [(25, 25), (29.97, 30000 / 1001), (60, 60), (12.5, 24000 / 1001)])
def test_an_edl_is_read_back_to_the_frame_with_no_gaps(fps, rate):
    text = written(write_edl, [replace(clip, fps=fps) for clip in CLIPS], "hits\n001 injected")
    timeline = otio.adapters.read_from_string(text, "cmx_3600", rate=rate)
    assert times(timeline) == pytest.approx([3601, 3603.52, 0, 0, 1, 2], abs=1.001 / rate)
    assert [item.name for item in timeline.tracks[0]] == ["é 1.mp4", "b", "é 1.mp4"]


def test_no_clips_make_an_empty_timeline():
    assert times(otio.adapters.read_from_string(written(write_otio, [], "none"))) == []
    assert written(write_edl, [], "none").splitlines() == ["TITLE: none (25 fps)", "FCM: NON-DROP FRAME"]
