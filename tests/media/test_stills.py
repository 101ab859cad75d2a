import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from ssgdb.api import InputError
from ssgdb.media.bars import content_box, is_blank
from ssgdb.media.stills import picture, read_image, region
from tests.media.clips import scene
from tests.media.shown import distance, plain


def saved(image, format="PNG", **options):
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    image.save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


def shown(content):
    still = read_image(content)
    return picture(still.jpeg, still.content)


def barred(pixels, top=0, left=0, level=0):
    return np.pad(pixels, ((top, top), (left, left), (0, 0)), constant_values=level)


@pytest.mark.parametrize(
    ("mode", "format"), [("RGB", "BMP"), ("RGBA", "PNG"), ("P", "GIF"), ("CMYK", "JPEG"), ("RGB", "WEBP")]
)
def test_images_of_any_mode_keep_their_colours(mode, format):
    image = Image.fromarray(scene(1)).convert(mode, palette=Image.Palette.ADAPTIVE)
    assert distance(shown(saved(image, format)), scene(1)) < 7


def test_sixteen_bit_grey_is_scaled_and_not_clipped():
    grey = scene(1)[..., 1]
    assert distance(shown(saved(grey.astype(np.uint16) * 257)), grey[..., None]) < 3


def test_what_is_transparent_is_white():
    assert distance(shown(saved(np.zeros((20, 20, 4), np.uint8))), 255) < 1


def test_a_large_sideways_photo_comes_upright_and_shrunk():
    exif, upright = Image.Exif(), scene(1, size=(1500, 2600))
    exif[0x0112] = 6
    content = saved(np.rot90(upright), "JPEG", exif=exif)
    assert read_image(content).source_size == (1500, 2600)
    assert distance(shown(content), cv2.resize(upright, (369, 640), interpolation=cv2.INTER_AREA)) < 3


@pytest.mark.parametrize("side", [12_000, 60_000])
def test_a_huge_image_is_refused_from_its_header(side):
    content = bytearray(saved(plain(0)))
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    with pytest.raises(InputError, match="million pixels"):
        read_image(bytes(content))


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "not an image"), (saved(scene(1))[:900], "damaged")], ids="ab"
)
def test_a_bad_image_is_named_with_the_cause(tmp_path, content, cause):
    (path := tmp_path / "x.png").write_bytes(content)
    with pytest.raises(InputError, match=rf"x\.png: .*{cause}"):
        read_image(path)


@pytest.mark.parametrize(
    ("top", "left", "level"), [(20, 0, 0), (0, 170, 0), (12, 30, 0), (20, 0, 16), (0, 0, 0)]
)
def test_bars_are_found(top, left, level):
    box = content_box(barred(scene(1), top, left, level))
    assert box == pytest.approx((left, top, 160, 96), abs=2)


def test_a_subtitle_in_a_bar_does_not_hide_the_bars():
    pixels = barred(scene(1, size=(320, 180)), 40)
    cv2.putText(pixels, "What was that?", (80, 245), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255), 2)
    assert content_box(pixels) == pytest.approx((0, 40, 320, 180), abs=2)


def test_a_night_sky_and_a_lit_object_have_no_bars():
    night, moon = scene(1), plain(0)
    night[:30] = 0
    cv2.circle(moon, (80, 48), 40, (220, 220, 200), -1)
    assert content_box(night) == content_box(moon) == (0, 0, 160, 96)


def test_flat_frames_are_blank_but_dark_scenes_and_titles_are_not():
    title = plain(0, (640, 360))
    cv2.putText(title, "The End", (260, 185), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (255, 255, 255), 1)
    grain = np.random.default_rng(0).integers(10, 22, (360, 640, 3), np.uint8)
    assert all(map(is_blank, [plain(0), plain(255), grain]))
    assert not any(map(is_blank, [scene(1) // 6, title]))


@pytest.fixture(scope="module")
def letterboxed():
    return read_image(saved(barred(scene(1, size=(1280, 520)), 100), "BMP"))


def test_a_box_and_a_mask_in_source_pixels_select_the_same_part(letterboxed):
    mask = np.zeros((720, 1280), np.uint8)
    mask[200:400, 100:500] = 1
    _, top, width, height = letterboxed.content
    expected = np.zeros((height, width), bool)
    expected[100 - top : 200 - top, 50:250] = True
    assert region(letterboxed, None, None) is None
    assert (region(letterboxed, (100, 200, 400, 200), None) == expected).all()
    cutout = np.dstack([0 * mask] * 3 + [255 * mask])
    for drawn in (saved(mask), saved(mask > 0, "BMP"), saved(mask[::2, ::2] * 255), saved(cutout)):
        assert (region(letterboxed, None, drawn) == expected).all()


@pytest.mark.parametrize(
    ("box", "mask", "cause"),
    [
        ((10, 200, 0, 5), None, "no area"),
        ((float("nan"), 0, 5, 5), None, "no area"),
        ((1300, 200, 9, 9), None, "outside the 1280x720"),
        ((0, 0, 50, 50), None, "black bars"),
        (None, np.zeros((72, 128), np.uint8), "all black"),
        (None, np.ones((50, 50), np.uint8), "50x50 but the picture is 1280x720"),
    ],
)
def test_a_region_that_selects_nothing_is_refused(letterboxed, box, mask, cause):
    with pytest.raises(InputError, match=cause):
        region(letterboxed, box, None if mask is None else saved(mask))
