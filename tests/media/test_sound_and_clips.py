import io

import av
import numpy as np
import pytest
from PIL import Image

from ssgdb.api import InputError, UsageError
from ssgdb.media.clips import browser_playable, cut_clip, stream_mp4
from ssgdb.media.demo import write_demo
from ssgdb.media.sheet import contact_sheet
from ssgdb.media.sound import sound
from ssgdb.media.source import Source
from ssgdb.media.stills import read_image
from tests.media.clips import scene, write_clip, write_frames
from tests.media.shown import decoded, distance, keyframes, starts


def beep(at, seconds=3):
    clock = np.arange(16000 * seconds) / 16000
    return 0.5 * np.sin(clock * 2 * np.pi * 880) * ((clock >= at) & (clock < at + 0.2))


def heard(path):
    """When the sound first gets loud, and how long it lasts."""
    samples = np.concatenate(list(sound(path)))
    assert samples.dtype == np.float32 and samples.ndim == 1
    return np.argmax(np.abs(samples) > 0.2) / 16000, len(samples) / 16000


@pytest.mark.parametrize("suffix", [".ts", ".mkv"])
@pytest.mark.parametrize("offset", [-0.7, 0, 1.5])
def test_sound_is_on_the_pictures_clock(tmp_path, suffix, offset):
    path = write_clip(tmp_path / f"a{suffix}", [1], 3, start=11.4, sound=beep(1), sound_start=offset)
    assert heard(path)[0] == pytest.approx(1 + offset, abs=0.01)


def test_a_gap_in_the_sound_is_filled(tmp_path):
    first = write_clip(tmp_path / "1.ts", [1], 4, start=1, sound=np.zeros(16000))
    second = write_clip(tmp_path / "2.ts", [2], start=5, sound=beep(0.5, 1))
    (path := tmp_path / "both.ts").write_bytes(first.read_bytes() + second.read_bytes())
    assert heard(path)[0] == pytest.approx(4.5, abs=0.01)


def test_a_silent_film_has_no_sound(tmp_path):
    assert list(sound(write_clip(tmp_path / "a.mp4", [1]))) == []


@pytest.mark.parametrize("suffix", [".mp4", ".ts", ".mkv"])
def test_a_clip_holds_exactly_its_frames_and_their_sound(tmp_path, suffix):
    options = {"start": 5, "sound": beep(1.5), "codec_options": {"bf": "2", "g": "20"}}
    cut_clip(write_clip(tmp_path / f"a{suffix}", [1, 2, 3], **options), 1, 2, clip := tmp_path / "out.mp4")
    with av.open(str(clip)) as container:
        frames = list(container.decode(video=0))
    assert len(frames) == 25 and decoded(clip).duration == pytest.approx(1, abs=0.002)
    (pictures,) = keyframes(clip)
    assert distance(pictures[0], scene(2)) < 6 and distance(pictures[-1], scene(2, 0.96)) < 6
    assert heard(clip) == (pytest.approx(0.5, abs=0.01), pytest.approx(1, abs=0.07))


def test_a_clip_is_upright(tmp_path):
    path = write_clip(tmp_path / "a.mp4", [1], prepare=lambda _, video: video.set_display_rotation(90))
    cut_clip(path, 0, 0.2, clip := tmp_path / "out.mp4")
    assert distance(keyframes(clip)[0][0], np.rot90(scene(1))) < 6


def test_a_clip_between_sparse_frames_shows_the_one_on_screen(tmp_path):
    path = write_frames(tmp_path / "a.mp4", [scene(1), scene(2), scene(3)], times=[0, 10, 20])
    cut_clip(path, 12, 15, clip := tmp_path / "out.mp4")
    assert decoded(clip).duration == pytest.approx(3) and distance(keyframes(clip)[0][0], scene(2)) < 6


def test_a_clip_that_cannot_be_made_leaves_no_file(tmp_path):
    path = write_clip(tmp_path / "a.mp4", [1], sound=True)
    with pytest.raises(InputError, match="no frame at 9 s"):
        cut_clip(path, 9, 10, tmp_path / "out.mp4")
    with pytest.raises(InputError, match="another place"):
        cut_clip(path, 0, 1, tmp_path / "missing" / "out.mp4")
    assert list(tmp_path.iterdir()) == [path]


def test_only_what_browsers_play_from_time_zero_is_left_as_it_is(tmp_path):
    assert browser_playable(write_clip(tmp_path / "a.mp4", [1], sound=True))
    assert browser_playable(write_clip(tmp_path / "a.webm", [1], 0.1, codec="libvpx"))
    assert not browser_playable(write_clip(tmp_path / "late.mp4", [1], start=3))
    assert not browser_playable(write_clip(tmp_path / "deep.mp4", [1], layout="yuv420p10le"))
    assert not browser_playable(write_clip(tmp_path / "a.ts", [1]))
    assert not browser_playable(tmp_path / "missing.mp4")


def test_a_stream_begins_at_the_time_asked_for(tmp_path):
    path = write_clip(tmp_path / "a.ts", [1, 2, 3], start=11.4, sound=beep(2.5))
    (streamed := tmp_path / "out.mp4").write_bytes(b"".join(stream_mp4(path, 1.2)))
    assert starts(streamed) == pytest.approx([0.8], abs=0.03)
    assert heard(streamed)[0] == pytest.approx(1.3, abs=0.03)


def test_a_stream_converts_only_what_is_read(tmp_path, monkeypatch):
    path, seen = write_clip(tmp_path / "a.mkv", [1], 8), []
    frames = Source.frames
    monkeypatch.setattr(Source, "frames", lambda self, packet: seen.append(packet) or frames(self, packet))
    stream = stream_mp4(path, 0)
    assert next(stream)[4:8] == b"ftyp" and b"moof" in next(stream)
    stream.close()
    assert len(seen) < 50


def test_a_contact_sheet_shows_each_tile(tmp_path):
    Image.fromarray(scene(1, size=(320, 180))).save(buffer := io.BytesIO(), "PNG")
    tiles = [(read_image(buffer.getvalue()).jpeg, "Čapek:1\n" + "long " * 99), (None, "no picture")]
    contact_sheet(tiles, target := tmp_path / "sheet.png")
    assert distance(np.asarray(Image.open(target))[8:188, 8:328], scene(1, size=(320, 180))) < 4
    with pytest.raises(UsageError, match="is an image"):
        contact_sheet(tiles, tmp_path / "sheet.txt")


def test_the_demo_has_cuts_dissolves_and_subtitles(tmp_path):
    paths = write_demo(tmp_path)
    transitions = [[shot.span.transition for shot in decoded(path).shots] for path in paths]
    assert list(map(len, transitions)) == [5, 5, 6] and sum(t.count("gradual") for t in transitions) == 2
    assert "red car" in paths[0].with_suffix(".srt").read_text()
