import cv2
import numpy as np
import pytest

from benchmarks.boundaries import tally
from ssgdb.formats.shot_lists import read_shots
from ssgdb.media import detected
from tests.media.clips import footage, scene, write_clip, write_frames
from tests.media.shown import decoded, distance, keyframes, plain, starts


def blend(a, b, share):
    return cv2.addWeighted(a, 1 - share, b, share, 0)


def ramp(a, b):
    return [blend(x, y, (number + 0.5) / len(a)) for number, (x, y) in enumerate(zip(a, b, strict=True))]


def dissolve(length, a=1, b=2):
    first, second = footage(a, 1 + length / 25), footage(b, 1 + length / 25)
    return first[:25] + ramp(first[25:], second[:length]) + second[length:]


def fade(length, colour=0, pause=0):
    first, second, empty = footage(1, 1 + length / 25), footage(2, 1 + length / 25), [plain(colour)] * length
    return (
        first[:25]
        + ramp(first[25:], empty)
        + empty[:1] * pause
        + ramp(empty, second[:length])
        + second[length:]
    )


@pytest.fixture
def clip(tmp_path):
    return lambda frames, **options: write_frames(tmp_path / "clip.mp4", frames, **options)


@pytest.mark.parametrize("seed", range(4))
def test_shots_tile_the_video_and_cuts_fall_on_their_frames(tmp_path, seed):
    lengths = np.random.default_rng(seed).integers(6, 60, 12) / 25
    video = decoded(write_clip(tmp_path / "a.mp4", range(12 * seed, 12 * seed + 12), lengths))
    spans = [shot.span for shot in video.shots]
    assert [span.end for span in spans] == pytest.approx(lengths.cumsum())
    assert [span.start for span in spans] == [0, *(span.end for span in spans[:-1])]
    assert [span.transition for span in spans] == ["first"] + ["cut"] * 11
    for shot in video.shots:
        times = [keyframe.time for keyframe in shot.keyframes]
        assert times == sorted(set(times)) and len(times) == 3
        assert (times[0], times[-1]) == pytest.approx((shot.span.start, shot.span.end - 0.04))
        assert times[shot.middle] == pytest.approx((shot.span.start + shot.span.end) / 2, abs=0.13)


@pytest.mark.parametrize("length", [5, 12, 25, 50])
def test_a_dissolve_is_one_boundary_with_keyframes_clear_of_it(clip, length):
    path = clip(dissolve(length))
    first, second = decoded(path).shots
    assert second.span.transition == "gradual"
    assert second.span.start == pytest.approx(1 + length / 50, abs=0.1)
    before, after = keyframes(path)
    assert distance(before[-1], scene(1, first.keyframes[-1].time)) < 7
    assert distance(after[0], scene(2, second.keyframes[0].time - 1)) < 7


@pytest.mark.parametrize(
    ("length", "colour", "pause"), [(2, 0, 1), (6, 0, 0), (25, 0, 0), (50, 0, 1), (12, 0, 25), (12, 255, 1)]
)
def test_a_fade_is_one_boundary(clip, length, colour, pause):
    _, second = shots = decoded(clip(fade(length, colour, pause))).shots
    assert second.span.start == pytest.approx(1 + (length + pause / 2) / 25, abs=0.13)
    assert not any(keyframe.blank for shot in shots for keyframe in shot.keyframes)


def test_a_long_pause_in_black_is_a_blank_shot(clip):
    shots = decoded(clip(fade(12, pause=80))).shots
    assert [all(keyframe.blank for keyframe in shot.keyframes) for shot in shots] == [False, True, False]


def test_fading_in_at_the_start_and_out_at_the_end_makes_no_shot(clip):
    pictures, black = footage(1, 3), [plain(0)] * 20
    frames = black + ramp(black, pictures[:20]) + pictures[20:55] + ramp(pictures[55:], black) + black
    (shot,) = decoded(clip(frames)).shots
    assert shot.keyframes[0].time > 1.3 and shot.keyframes[-1].time < 3.3


@pytest.mark.parametrize("strengths", [[1], [1] * 4, [0.5, 0.5], [1, 0.8, 0.6, 0.4, 0.2], [0.4, 1, 0.4]])
def test_a_flash_is_no_cut_and_no_keyframe(clip, strengths):
    frames = footage(1, 2)
    for number, strength in enumerate(strengths, 24):
        frames[number] = blend(frames[number], plain(255), strength)
    (pictures,) = keyframes(clip(frames))
    assert np.ptp([picture.mean() for picture in pictures]) < 5


def test_a_cut_beside_a_flash_is_still_found(clip):
    assert starts(clip(footage(1) + footage(2)[:3] + [plain(255)] + footage(2)[4:])) == [1]


def test_a_light_switched_on_is_no_cut(clip):
    frames = footage(1, 2)
    assert starts(clip([frame // 3 for frame in frames[:25]] + frames[25:])) == []


@pytest.mark.parametrize(("step", "smear"), [(20, 1), (50, 1), (40, 40), (64, 32)])
def test_a_whip_pan_is_no_cut(clip, step, smear):
    wide = np.hstack([scene(seed) for seed in range(5)])
    blurred = cv2.blur(wide, (smear, 1))
    moving = [blurred[:, number * step :][:, :160] for number in range(1, 9)]
    assert starts(clip([wide[:, :160]] * 25 + moving + [wide[:, 8 * step :][:, :160]] * 25)) == []


def test_cuts_are_found_in_dark_grainy_footage(clip):
    random = np.random.default_rng(0)
    frames = [frame for seed in range(4) for frame in footage(seed, 4)[::4]]
    dark = [
        (frame * 0.12 + random.normal(0, 2, frame.shape)).clip(0, 255).astype(np.uint8) for frame in frames
    ]
    assert starts(clip(dark)) == [1, 2, 3]


def test_a_banner_is_no_cut_and_hides_none(clip):
    frames = footage(1, 2) + footage(2)
    for frame in frames[25:]:
        frame[76:] = scene(9)[76:]
    assert starts(clip(frames)) == [2]


def test_slides_are_shots_however_few_the_frames(clip):
    assert starts(clip([scene(seed) for seed in range(5)], times=[0, 30, 31, 90, 200])) == [30, 31, 90, 200]


def test_boundaries_do_not_depend_on_where_the_window_falls(clip, monkeypatch):
    path = clip(
        [frame for part in (dissolve(25, 3, 4), fade(12), dissolve(50, 5, 6), fade(25)) for frame in part]
    )
    found = {}
    for stride in (100, 1.3, 2.9):
        monkeypatch.setattr(detected, "_STRIDE", stride)
        found[stride] = starts(path)
    assert len(found[100]) == 7
    assert found[1.3] == pytest.approx(found[100], abs=0.05) == found[2.9]


def test_real_films_are_cut_as_labelled(data):
    truth, total = read_shots(data / "films/truth/shots.csv"), 0
    for name in ("elephants_dream.mp4", "tears_of_steel_battle.webm"):
        video = decoded(data / "films" / name)
        total += tally(truth[name.split(".")[0]], [shot.span for shot in video.shots], video.fps)
    matched, found, true = total
    assert 2 * matched / (found + true) > 0.965
