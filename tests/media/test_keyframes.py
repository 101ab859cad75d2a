import gc
import threading
from itertools import pairwise

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from ssgdb.api import InputError, Span
from ssgdb.media.decode import decode, frame_at
from ssgdb.media.keyframes import Candidate
from ssgdb.media.stills import read_image
from tests.media.clips import footage, scene, write_clip, write_frames
from tests.media.shown import decoded, distance, keyframes


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    return write_clip(
        tmp_path_factory.mktemp("three") / "a.mp4", [1, 2, 3], codec_options={"bf": "2", "g": "12"}
    )


@pytest.fixture(scope="module")
def long_take(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("long") / "a.mp4", [1], 150, fps=10, size=(64, 48))


def times(shot):
    return [keyframe.time for keyframe in shot.keyframes]


def slow_mean(path, span, rows=slice(None)):
    with av.open(str(path)) as container:
        frames = [
            f.to_ndarray(format="rgb24") for f in container.decode(video=0) if span.start <= f.time < span.end
        ]
    return cv2.resize(np.mean(frames, axis=0)[rows], (12, 9), interpolation=cv2.INTER_AREA).ravel()


def test_the_mean_frame_is_the_mean_of_all_frames(three):
    for spans in (None, [Span(0.5, 1.5), Span(2, 3)]):
        for shot in decoded(three, spans).shots:
            assert distance(shot.mean_frame, slow_mean(three, shot.span)) < 4


def test_bars_are_left_out_of_keyframes_and_the_mean_frame(tmp_path):
    path = write_frames(tmp_path / "a.mp4", [np.pad(f, ((24, 24), (0, 0), (0, 0))) for f in footage(1)])
    (shot,) = decoded(path).shots
    assert {keyframe.content for keyframe in shot.keyframes} == {(0, 25, 160, 94)}
    assert distance(shot.mean_frame, slow_mean(path, shot.span, slice(24, 120))) < 6


def test_a_large_frame_is_shrunk_and_a_query_frame_is_the_same_bytes(tmp_path):
    path = write_clip(tmp_path / "a.mp4", [1], 0.2, size=(1280, 720))
    with decode(path) as video:
        for keyframe in video.shots[0].keyframes:
            assert keyframe.size == (640, 360)
            assert frame_at(path, keyframe.time).jpeg == keyframe.jpeg()


def test_seeking_finds_every_frame_that_reading_through_does(three):
    spans = [Span(number / 25, (number + 1) / 25) for number in range(75)]
    with decode(three, spans) as video:
        for shot in video.shots[::4] + video.shots[-1:]:
            assert frame_at(three, shot.span.start + 0.02).jpeg == shot.keyframes[0].jpeg()


@pytest.mark.parametrize("time", [-1, 60, float("nan"), float("inf")])
def test_a_time_outside_the_video_is_refused(three, time):
    with pytest.raises(InputError, match="no frame at"):
        frame_at(three, time)


@pytest.mark.parametrize("spans", [None, [Span(0, 150)]])
def test_a_long_shot_has_a_keyframe_about_every_five_seconds(long_take, spans):
    (shot,) = decoded(long_take, spans).shots
    gaps = np.diff(times(shot))
    assert gaps.min() > 2.4 and gaps.max() < 7.7 and 29 <= len(gaps) <= 31
    assert times(shot)[shot.middle] == pytest.approx(75, abs=2.5)


def test_frames_held_do_not_grow_with_the_length_of_a_shot(long_take):
    held = []

    def count(fraction):
        if fraction > 0.3 and len(held) % 3 == 0:
            held.append(
                sum(type(o) is Candidate and type(o._held) is av.VideoFrame for o in gc.get_objects())
            )
        else:
            held.append(0)

    with decode(long_take, progress=count):
        assert 0 < max(held) < 200


def test_results_do_not_depend_on_the_number_of_threads(three, monkeypatch):
    results = []
    for threads in "1", "4":
        monkeypatch.setenv("SSGDB_THREADS", threads)
        with decode(three) as video:
            results.append(
                [(s.span, s.mean_frame.tobytes(), [k.jpeg() for k in s.keyframes]) for s in video.shots]
            )
    assert results[0] == results[1]


def test_an_interrupted_decode_leaves_no_thread_behind(long_take, monkeypatch):
    def interrupt(fraction):
        raise KeyboardInterrupt

    monkeypatch.setenv("SSGDB_THREADS", "2")
    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt), decode(long_take, progress=interrupt):
        pass
    assert threading.active_count() == before


def test_given_times_rounded_to_milliseconds_keep_each_frame_in_its_own_shot(tmp_path):
    path = write_clip(tmp_path / "a.mp4", [1, 2, 3], 20 / 30, fps=30)
    spans = [Span(0, 0.667), Span(0.667, 1.333), Span(1.333, 2)]
    for seed, pictures in enumerate(keyframes(path, spans), 1):
        assert len(pictures) == 3 and max(distance(picture, scene(seed, 0.3)) for picture in pictures) < 9


@pytest.mark.parametrize("seed", range(5))
def test_every_given_span_gets_frames_that_are_on_screen_during_it(three, seed):
    random = np.random.default_rng(seed)
    edges = np.unique(np.round(random.choice([0.003, 0.03, 0.3], 24).cumsum(), 3))
    edges = edges[edges < 3.5]
    spans = [Span(a, b) for a, b in pairwise(edges) if random.random() < 0.8]
    shots = decoded(three, spans).shots
    assert [shot.span for shot in shots] == spans
    for shot in shots:
        assert times(shot) == sorted(set(times(shot))) and 0 <= shot.middle < len(shot.keyframes)
        assert min(shot.span.start, 3) - 0.041 < times(shot)[0] <= times(shot)[-1] <= shot.span.end + 0.002


def test_keyframes_keep_clear_of_a_given_gradual_boundary(long_take):
    first, second = decoded(long_take, [Span(0, 4, "first"), Span(4, 8, "gradual")]).shots
    assert times(first)[-1] <= 3.5 and times(second)[0] >= 4.5


def test_spans_of_another_video_are_refused(three):
    with pytest.raises(InputError, match=r"run to 60\.0 s but the video ends at 3\.0 s"):
        decoded(three, [Span(0, 2), Span(2, 60)])


def test_an_image_is_a_one_frame_video_with_a_query_images_bytes(tmp_path):
    Image.fromarray(scene(1)).save(path := tmp_path / "photo.PNG")
    with decode(path) as video:
        (shot,) = video.shots
        assert shot.span.end > 0 and shot.keyframes[0].jpeg() == read_image(path).jpeg
        assert (
            distance(shot.mean_frame, cv2.resize(scene(1), (12, 9), interpolation=cv2.INTER_AREA).ravel()) < 1
        )
