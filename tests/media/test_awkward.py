"""Ordinary files that trip readers: each must give right times, shapes and colours."""

from fractions import Fraction

import av
import numpy as np
import pytest

from ssgdb.api import InputError
from ssgdb.media.decode import frame_at, probe
from ssgdb.media.stills import picture
from tests.media.clips import footage, scene, write_clip, write_frames
from tests.media.shown import decoded, distance, keyframes, plain, starts

RED, BLUE = (200, 30, 30), (30, 30, 200)


def test_a_change_of_frame_rate_does_not_move_the_cut(tmp_path):
    times = [*np.arange(100) / 50, *(2 + np.arange(10) / 5)]
    path = write_frames(tmp_path / "a.mp4", [plain(RED)] * 100 + [plain(BLUE)] * 10, times=times)
    assert starts(path) == [2.0]
    red, blue = keyframes(path)
    assert distance(red, RED) < 3 and distance(blue, BLUE) < 3


@pytest.mark.parametrize("suffix", [".ts", ".mkv", ".mp4"])
def test_time_counts_from_the_first_frame(tmp_path, suffix):
    cues = [] if suffix == ".ts" else [(0.5, 1.5, "Well, hello")]
    path = write_clip(tmp_path / f"late{suffix}", [1, 2], start=11.4, cues=cues)
    video = decoded(path)
    assert [(shot.span.start, shot.span.end) for shot in video.shots] == [
        pytest.approx((0, 1)),
        pytest.approx((1, 2)),
    ]
    assert video.loss is None
    assert [cue for track in video.subtitles for cue in track.cues] == [pytest.approx(cue) for cue in cues]
    still = frame_at(path, 1.2)
    assert distance(picture(still.jpeg, still.content), scene(2, 0.2)) < 5


def captioned(path, target, captions):
    """Copy a transport stream, putting CEA-608 pop-on captions into its frames from the given numbers on."""
    pairs = {}
    for first, text in captions.items():
        codes = b"\x14\x20\x14\x70" + text.encode() + b"\x14\x2f"  # load, position, text, show
        codes = bytes(code | 0x80 * (code.bit_count() % 2 == 0) for code in codes)
        pairs |= {first - len(codes) // 2 + 1 + n // 2: codes[n : n + 2] for n in range(0, len(codes), 2)}
    with av.open(str(path)) as original, av.open(str(target), "w") as copy:
        stream = copy.add_stream_from_template(original.streams.video[0])
        for number, old in enumerate(packet for packet in original.demux() if packet.size):
            message = b"\xb5\x00\x31GA94\x03\x41\xff\xfc" + pairs.get(number, b"\x80\x80") + b"\xff"
            delimiter, rest = bytes(old)[:6], bytes(old)[6:]
            new = av.Packet(delimiter + b"\0\0\0\1\6\4" + bytes([len(message)]) + message + b"\x80" + rest)
            new.stream, new.pts, new.dts, new.time_base = stream, old.pts, old.dts, old.time_base
            copy.mux(new)
    return target


def test_a_broadcasts_captions_count_from_the_first_frame(tmp_path):
    plain_stream = write_clip(tmp_path / "a.ts", [1, 2, 3], start=11.4)
    (track,) = decoded(captioned(plain_stream, tmp_path / "b.ts", {25: "Good evening", 50: "Rain"})).subtitles
    assert [cue[:2] for cue in track.cues] == [pytest.approx((1, 2)), pytest.approx((2, 3))]
    assert "Good evening" in track.cues[0][2] and "Rain" in track.cues[1][2]


@pytest.mark.parametrize("second_start", [0, 500])
def test_recordings_joined_end_to_end_share_one_clock(tmp_path, second_start):
    first = write_clip(tmp_path / "1.ts", [1, 2], start=20)
    second = write_clip(tmp_path / "2.ts", [3, 4], start=second_start)
    (path := tmp_path / "both.ts").write_bytes(first.read_bytes() + second.read_bytes())
    assert starts(path) == pytest.approx([1, 2, 3], abs=0.002)
    still = frame_at(path, 3.2)
    assert distance(picture(still.jpeg, still.content), scene(4, 0.2)) < 5


def test_joined_pieces_may_be_shorter_than_a_second(tmp_path):
    (path := tmp_path / "loop.ts").write_bytes(write_clip(tmp_path / "1.ts", [1], 0.4).read_bytes() * 5)
    assert decoded(path).duration == pytest.approx(2)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_rotated_and_mirrored_video_is_upright(tmp_path, degrees, mirrored):
    path = write_clip(
        tmp_path / "a.mp4",
        [1],
        0.2,
        prepare=lambda _, video: video.set_display_rotation(degrees, hflip=mirrored),
    )
    upright = np.rot90(scene(1), degrees // 90)[:, :: -1 if mirrored else 1]
    video = decoded(path)
    assert (video.height, video.width) == upright.shape[:2]
    assert distance(keyframes(path)[0][0], upright) < 5
    mean = video.shots[0].mean_frame.reshape(9, 12, 3)
    assert (
        distance(mean[:3, :6].mean((0, 1)), upright[: video.height // 3, : video.width // 2].mean((0, 1))) < 4
    )


def test_non_square_pixels_are_stretched(tmp_path):
    def widen(_, video):
        video.codec_context.sample_aspect_ratio = Fraction(2)

    path = write_clip(tmp_path / "a.mp4", [1], 0.2, prepare=widen)
    assert (probe(path).width, probe(path).height) == (320, 96)
    assert distance(keyframes(path)[0][0], scene(1).repeat(2, axis=1)) < 5


def test_interlaced_video_shows_no_combing_and_its_cut_between_fields_counts_once(tmp_path):
    def field(number):
        return np.roll(scene(1 if number < 51 else 2), 4 * number, axis=1)

    frames = [np.where(np.arange(96)[:, None, None] % 2, field(n + 1), field(n)) for n in range(0, 100, 2)]
    path = write_frames(
        tmp_path / "a.ts", frames, codec_options={"flags": "+ildct+ilme", "crf": "12"}, layout="yuv422p"
    )
    assert starts(path) == pytest.approx([1.02], abs=0.021)

    def combing(pixels):
        rows = pixels.mean(axis=2)
        return distance(rows[1:-1], (rows[:-2] + rows[2:]) / 2)

    assert combing(keyframes(path)[0][0]) < combing(frames[0]) / 3


@pytest.mark.parametrize(
    ("name", "codec", "layout"),
    [
        ("a.mp4", "libx264", "yuv420p10le"),
        ("a.mp4", "libx264", "yuv444p"),
        ("a.mov", "prores_ks", "yuv422p10le"),
        ("a.avi", "mjpeg", "yuvj422p"),
        ("a.avi", "rawvideo", "bgr24"),
        ("a.mkv", "ffv1", "gbrp12le"),
        ("a.nut", "rawvideo", "nv12"),
        ("a.mpg", "mpeg2video", "yuv420p"),
        ("a.flv", "flv", "yuv420p"),
        ("a.wmv", "wmv2", "yuv420p"),
    ],
)
def test_other_layouts_and_containers_give_the_same_shots(tmp_path, name, codec, layout):
    path = write_clip(tmp_path / name, [1, 2], 0.4, codec=codec, layout=layout)
    video = decoded(path)
    assert [shot.span.end for shot in video.shots] == pytest.approx([0.4, 0.8], abs=0.002)
    assert distance(keyframes(path)[1][0], scene(2)) < 10
    assert distance(video.shots[1].mean_frame.reshape(-1, 3).mean(0), scene(2).mean((0, 1))) < 4
    assert frame_at(path, 0.4).jpeg != frame_at(path, 0.36).jpeg == frame_at(path, 0.39).jpeg


def tagged(**tags):
    return lambda _, video: [setattr(video.codec_context, tag, value) for tag, value in tags.items()]


def yuv(rgb, kr, kb):
    """A plain 10-bit frame of those signal values, by the textbook equations."""
    y = kr * rgb[0] + (1 - kr - kb) * rgb[1] + kb * rgb[2]
    codes = (64 + 876 * y, 512 + 448 * (rgb[2] - y) / (1 - kb), 512 + 448 * (rgb[0] - y) / (1 - kr))
    frame = av.VideoFrame(64, 64, "yuv420p10le")
    for plane, code in zip(frame.planes, codes, strict=True):
        np.frombuffer(plane, np.uint16)[:] = round(code)
    return frame


def pq(light):
    power = (light * 203 / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def hlg(light):
    display = light * 203 / 1000
    scene_light = display * (display @ [0.2627, 0.678, 0.0593]) ** (-0.2 / 1.2)
    upper = 0.17883277 * np.log(np.maximum(12 * scene_light - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene_light <= 1 / 12, np.sqrt(3 * scene_light), upper)


@pytest.mark.parametrize(("transfer", "encode"), [(16, pq), (18, hlg)])
def test_hdr_keeps_its_colours_on_an_ordinary_screen(tmp_path, transfer, encode):
    colour = np.array([170, 90, 50])
    to_bt2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]])
    frame = yuv(encode(to_bt2020 @ (colour / 255) ** 2.2), 0.2627, 0.0593)
    tags = tagged(colorspace=9, color_primaries=9, color_trc=transfer, color_range=1)
    path = write_frames(tmp_path / "a.mp4", [frame], layout="yuv420p10le", prepare=tags)
    assert distance(keyframes(path)[0][0], colour) < 3
    assert distance(decoded(path).shots[0].mean_frame.reshape(-1, 3), colour) < 4


def test_the_tagged_matrix_is_used(tmp_path):
    frame = yuv(np.divide(RED, 255), 0.2126, 0.0722)
    path = write_frames(tmp_path / "a.mp4", [frame], layout="yuv420p10le", prepare=tagged(colorspace=1))
    assert distance(keyframes(path)[0][0], RED) < 2.5


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("live.mkv", {"muxer_options": {"live": "1"}}),
        ("raw.h264", {"codec_options": {"bf": "2"}}),
        ("reordered.avi", {"codec_options": {"bf": "2"}}),
        ("packed.avi", {"codec": "mpeg4", "codec_options": {"bf": "2"}}),
        ("fragments.mp4", {"muxer_options": {"movflags": "empty_moov+frag_keyframe"}}),
    ],
)
def test_files_short_of_counts_or_time_stamps_are_read_whole(tmp_path, name, options):
    path = write_clip(tmp_path / name, [1, 2, 3], **options)
    video = decoded(path)
    assert [shot.span.end for shot in video.shots] == pytest.approx([1, 2, 3], abs=0.002)
    assert video.loss is None
    still = frame_at(path, 2.0)
    assert distance(picture(still.jpeg, still.content), scene(3)) < 10


def test_a_change_of_size_is_no_cut_and_keyframes_keep_their_shape(tmp_path):
    parts = [
        write_clip(tmp_path / "1.ts", [1], size=(160, 96)),
        write_frames(tmp_path / "2.ts", [f.repeat(2, 0).repeat(2, 1) for f in footage(1, 2)[25:]], start=1),
        write_clip(tmp_path / "3.ts", [2], size=(96, 96), start=2),
    ]
    (path := tmp_path / "all.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert starts(path) == pytest.approx([2], abs=0.002)
    first, second = keyframes(path)
    assert [first[0].shape, first[-1].shape, second[0].shape] == [(96, 160, 3), (192, 320, 3), (96, 96, 3)]


def test_a_title_that_is_not_utf8_does_no_harm(tmp_path):
    path = write_clip(tmp_path / "a.mkv", [1, 2], prepare=lambda file, _: file.metadata.update(title="cafX"))
    path.write_bytes(path.read_bytes().replace(b"cafX", b"caf\xe9"))
    assert starts(path) == [1]


def damage(path, every=100):
    with av.open(str(path)) as container:
        places = [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]
    content = bytearray(path.read_bytes())
    for position, size in places[every // 2 + 10 :: every]:
        content[position : position + size] = np.random.default_rng(size).bytes(size)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("threads", ["1", "3"])
def test_damaged_packets_are_counted_and_the_rest_is_read(tmp_path, monkeypatch, threads):
    monkeypatch.setenv("SSGDB_THREADS", threads)
    video = decoded(damage(write_clip(tmp_path / "a.mp4", range(6), 2, codec_options={"g": "25"})))
    assert [shot.span.end for shot in video.shots] == pytest.approx([2, 4, 6, 8, 10, 12])
    assert "3 of 300 video packets are damaged" in video.loss


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {}), ("a.avi", {})]
)
def test_a_truncated_file_is_read_as_far_as_it_goes_and_says_so(tmp_path, name, options):
    path = write_clip(tmp_path / name, range(6), muxer_options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    video = decoded(path)
    assert 1.5 < video.duration < 4 and "truncated" in video.loss


def test_a_stretch_that_the_reader_skips_is_reported(tmp_path):
    path = write_clip(
        tmp_path / "a.mkv", range(4), muxer_options={"cluster_time_limit": "900"}, codec_options={"g": "25"}
    )
    with av.open(str(path)) as container:
        place = [packet.pos for packet in container.demux()][35]
    content = path.read_bytes()
    path.write_bytes(content[: place - 8] + bytes(16) + content[place + 8 :])
    video = decoded(path)
    assert video.duration == pytest.approx(4) and "s of picture are lost" in video.loss


def test_sound_that_outlasts_the_picture_is_no_loss(tmp_path):
    assert decoded(write_clip(tmp_path / "a.mkv", [1], sound=np.zeros(80_000))).loss is None


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_a_single_frame_is_one_shot_of_positive_length(tmp_path, suffix):
    (shot,) = decoded(write_frames(tmp_path / f"a{suffix}", [scene(1)])).shots
    assert (shot.span.start, shot.span.end, len(shot.keyframes)) == (0, pytest.approx(0.04), 1)


@pytest.mark.parametrize("size", [(2, 2), (16, 700), (700, 2)])
def test_extreme_shapes_are_read(tmp_path, size):
    assert starts(write_frames(tmp_path / "a.mp4", [plain(RED, size)] * 9 + [plain(BLUE, size)] * 9)) == [
        0.36
    ]


def write_song(path):
    with av.open(str(path), "w", "mp4") as container:
        cover = container.add_stream("mjpeg", width=160, height=96, pix_fmt="yuvj420p")
        cover.disposition = av.stream.Disposition.attached_pic
        audio = container.add_stream("aac", 16000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 16000), np.float32), "fltp", "mono")
        silence.sample_rate, silence.pts = 16000, 0
        container.mux(cover.encode(av.VideoFrame.from_ndarray(scene(1), "rgb24")) + cover.encode())
        container.mux(audio.encode(silence) + audio.encode())


BAD_FILES = {
    "cover art": write_song,
    "empty": lambda path: path.touch(),
    "truncated": lambda path: path.write_bytes(write_clip(path, [1]).read_bytes()[:2000]),
    "text": lambda path: path.write_text("Not a film.\n" * 50),
    "known format": lambda path: path.write_bytes(bytes(5000)),
}


@pytest.mark.parametrize("cause", [*BAD_FILES, "No such file"])
def test_what_is_no_video_is_named_with_the_cause(tmp_path, cause):
    path = tmp_path / "bad.mp4"
    if cause in BAD_FILES:
        BAD_FILES[cause](path)
    with pytest.raises(InputError, match=f"bad.mp4: .*{cause}"):
        decoded(path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile other.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_is_not_followed(tmp_path, name, text):
    write_clip(tmp_path / "other.ts", [1])
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="playlist"):
        decoded(tmp_path / name)


def test_a_name_is_never_read_as_a_protocol_or_a_pattern(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert starts(write_clip(tmp_path / "concat:take %d.mp4", [1, 2]).relative_to(tmp_path)) == [1]


def test_oversized_frames_are_refused(tmp_path, monkeypatch):
    path = write_clip(tmp_path / "a.mp4", [1], 0.1)
    monkeypatch.setattr("ssgdb.media.container.MAX_FRAME_PIXELS", 1000)
    with pytest.raises(InputError, match="160x96 are over the limit"):
        decoded(path)
