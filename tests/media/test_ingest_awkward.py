"""Awkward files, through a whole ingest."""

import io

import numpy as np
import pytest
from PIL import Image

from tests.conftest import run_command
from tests.media.clips import footage, write_clip, write_frames
from tests.media.shown import plain
from tests.media.test_awkward import BAD_FILES, damage

PICTURE_GRAPHS = ("avgkf", "keyframe", "3kf")

# Size on screen, seconds and shots.
SAMPLES = {
    "anamorphic_sar2": ((1280, 360), 5.0, 1),
    "av1": ((640, 360), 5.0, 1),
    "av1_10bit_hdr10": ((1920, 1080), 1.0, 1),
    "embedded_srt": ((1080, 720), 1.0, 1),
    "h264_10bit": ((200, 200), 1.0, 1),
    "hevc_start16s": ((1280, 720), 4.0, 2),
    "mpeg4": ((960, 400), 4.1, 1),
    "no_duration": ((1280, 720), 4.9, 1),
    "no_initial_keyframe_start112s": ((626, 352), 0.5, 1),
    "phone_rot90_hevc_10bit_hlg": ((1080, 1920), 0.3, 1),
    "phone_rot90_video_is_third_stream": ((1080, 1920), 0.1, 1),
    "resolution_change": ((320, 184), 20.0, 5),
    "rot90_h264": ((1080, 1920), 1.9, 1),
    "telecined_soft_mpeg2": ((853, 480), 10.0, 1),
    "two_video_two_movtext": ((320, 180), 13.0, 3),
    "vfr": ((3026, 1386), 8.7, 1),
    "vp9_odd_161x121": ((161, 121), 1.0, 1),
}


@pytest.fixture(scope="module")
def batch(new_collection, tmp_path_factory):
    """The collection after one `ssgdb ingest` of a folder of trouble, and that command's outcome."""
    folder = tmp_path_factory.mktemp("trouble")
    for cause, write in BAD_FILES.items():
        write(folder / f"bad_{cause.split()[0]}.mp4")
    for seed, name in enumerate(("a/ep1.mp4", "b/ep1.mp4", 'l\'été "2" 100%.MP4'), 10):
        write_clip(folder / name, [seed])
    write_clip(folder / "late.mkv", [20, 21], start=11.4, cues=[(1.2, 1.8, "<i>Who goes</i> there?")])
    damage(write_clip(folder / "damaged.mp4", [22, 23], 2, codec_options={"g": "25"}))
    for seed in (1, 2):
        write_frames(folder / f"black{seed}.mp4", [plain(0)] * 25 + footage(seed))
    for name, seed in (("bars3", 3), ("bars4", 4), ("bars3_again", 3)):
        frames = [np.pad(frame, ((48, 48), (0, 0), (0, 0))) for frame in footage(seed, 1 + len(name) / 25)]
        write_frames(folder / f"{name}.mp4", frames)
    with new_collection() as collection:
        for builder in PICTURE_GRAPHS:
            collection.add_graph(f"all_{builder}", builder, scope="collection")
        only = ",".join(f"all_{builder}" for builder in PICTURE_GRAPHS) + ",graph:speech"
        yield collection, run_command(collection, "ingest", folder, "--only", only, "--jobs", "1")


def test_bad_files_are_named_with_their_causes_and_the_others_finish(batch):
    collection, outcome = batch
    assert outcome.returncode == 1 and "Traceback" not in outcome.stderr
    message = " ".join(outcome.stderr.split())
    for cause in BAD_FILES:
        assert cause in message.split(f"bad_{cause.split()[0]}.mp4: ")[1][:80]
    assert len([video for video in collection.videos() if video.shots]) == 10


def test_loss_is_reported_and_kept(batch):
    collection, outcome = batch
    (video,) = collection.videos("damaged")
    assert video.shots == 2 and "damaged" in video.loss and video.loss in " ".join(outcome.stderr.split())


def test_clashing_and_odd_names_are_distinct_and_usable(batch):
    collection, _ = batch
    videos = [video for video in collection.videos() if video.path and video.path.stem[0] in "el"]
    assert len({video.name for video in videos}) == 4
    for video in videos:
        assert len(video.name.split()) == 1 and collection.keyframe(f"{video.name}:1")


def test_embedded_words_fall_in_their_shot_without_markup(batch):
    assert [shot.words for shot in batch[0].shots("late")] == ["", "Who goes there?"]


@pytest.mark.parametrize("builder", PICTURE_GRAPHS)
def test_black_openings_and_shared_bars_link_nothing(batch, builder):
    def strong(shot):
        return {each.shot for each in collection.neighbours(shot, f"all_{builder}") if each.weight >= 0.5}

    collection, _ = batch
    assert collection.shots("black1")[0].blank and not collection.neighbours("black1:1", f"all_{builder}")
    assert strong("black1:2") == set()
    assert strong("bars3:1") == {"bars3_again:1"}


def test_new_footage_under_an_old_name_is_a_second_video(collection, tmp_path):
    for scenes in ([1], [2, 3]):
        collection.ingest(write_clip(tmp_path / "C0001.MP4", scenes), only="none", jobs=1).raise_failures()
    assert {(video.shots, video.path is None) for video in collection.videos()} == {(1, True), (2, False)}
    assert collection.keyframe("C0001:1")


def test_files_from_other_programs_in_one_batch(collection, data):
    report = collection.ingest(sorted((data / "awkward").iterdir()), only="none", jobs=1)
    assert len(report.failures) == 2 and all("no video stream" in each.cause for each in report.failures)
    videos = {video.name: video for video in collection.videos() if video.shots}
    assert videos.keys() == SAMPLES.keys()
    for name, (size, seconds, count) in SAMPLES.items():
        video, shots = videos[name], collection.shots(name)
        assert ((video.width, video.height), video.loss, len(shots)) == (size, None, count), name
        assert (shots[0].start, shots[-1].end) == (0, pytest.approx(seconds, abs=0.05)), name
        keyframe = Image.open(io.BytesIO(collection.keyframe(shots[0].name)))
        assert max(keyframe.size) == min(max(size), 640), name
        assert keyframe.width / keyframe.height == pytest.approx(size[0] / size[1], rel=0.01), name
