"""Keyframes and query images, which take one path: upright, 640 px at most, JPEG, bars recorded."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from ssgdb.api import Array, InputError, Picture
from ssgdb.media.bars import Box, content_box, is_blank

LONG_SIDE = 640
MAX_PIXELS = 120_000_000
_QUALITY = 88
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "PPM")
_ORIENTATION = 0x0112


@dataclass(frozen=True)
class Still:
    """`content` is x, y, w, h inside the bars, in the JPEG's pixels; `source_size` is upright."""

    jpeg: bytes
    content: Box
    blank: bool
    source_size: tuple[int, int]


def fitted(width: int, height: int, long_side: int = LONG_SIDE) -> tuple[int, int]:
    """The size shrunk, never enlarged, to fit `long_side`."""
    scale = min(1.0, long_side / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def still(rgb: Picture, source_size: tuple[int, int]) -> Still:
    """From an upright picture that already has the `fitted` size."""
    x, y, width, height = content = content_box(rgb)
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1]
    return Still(jpeg.tobytes(), content, is_blank(rgb[y : y + height, x : x + width]), source_size)


def picture(jpeg: bytes, content: Box) -> Picture:
    """A stored JPEG in RGB, with its bars cut off."""
    rgb = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)
    if rgb is None:
        raise InputError("a stored keyframe is not a JPEG; cut its video into shots again")
    x, y, width, height = content
    return np.ascontiguousarray(rgb[y : y + height, x : x + width], np.uint8)


def read_image(source: Path | bytes) -> Still:
    """An image file, or its bytes, as a viewer shows it. What is transparent becomes white."""
    with _opened(source, "the image") as image:
        sideways = image.getexif().get(_ORIENTATION) in (5, 6, 7, 8)
        size = (image.height, image.width) if sideways else image.size
        image.draft(None, fitted(*image.size, 2 * LONG_SIDE))
        rgb = _flattened(image, "white").resize(fitted(*size), Image.Resampling.BICUBIC)
    return still(np.asarray(rgb), size)


def region(
    still: Still, box: tuple[float, float, float, float] | None, mask: Path | bytes | None
) -> Array | None:
    """Which pixels of `picture()` a box, a mask or both select; None if neither is given.

    Both are in upright source pixels. A mask of the same shape at another resolution is scaled.
    """
    if box is None and mask is None:
        return None
    width, height = fitted(*still.source_size)
    chosen = np.ones((height, width), bool)
    if box is not None:
        chosen &= _boxed(box, still.source_size)
    if mask is not None:
        chosen &= _masked(mask, still.source_size)
    x, y, width, height = still.content
    chosen = chosen[y : y + height, x : x + width]
    if not chosen.any():
        where = "in the picture's black bars" if box is None or mask is None else "where box and mask differ"
        raise InputError(f"the region is empty, since it lies {where}; mark the object itself")
    return chosen


def _boxed(box: tuple[float, float, float, float], size: tuple[int, int]) -> Array:
    x, y, w, h = box
    name = "box " + ",".join(f"{value:g}" for value in box)
    if not all(map(math.isfinite, (*box, x + w, y + h))) or w <= 0 or h <= 0:
        raise InputError(f"{name}: it has no area; give X,Y,W,H with a width and a height above 0")
    if x >= size[0] or y >= size[1] or x + w <= 0 or y + h <= 0:
        raise InputError(f"{name}: it lies outside the {size[0]}x{size[1]} picture; give X,Y,W,H in pixels")
    width, height = fitted(*size)
    rows, columns = np.arange(height) * size[1] / height, np.arange(width) * size[0] / width
    return np.outer(
        (rows + size[1] / height > y) & (rows < y + h), (columns + size[0] / width > x) & (columns < x + w)
    )


def _masked(mask: Path | bytes, size: tuple[int, int]) -> Array:
    name = mask if isinstance(mask, Path) else "the mask"
    with _opened(mask, "the mask") as image:
        alpha_only = image.mode in ("RGBA", "LA") and not image.convert("L").getbbox()
        shown = _flattened(image.getchannel("A") if alpha_only else image, "black")
    if abs(shown.width * size[1] / (shown.height * size[0]) - 1) > 0.02:
        raise InputError(
            f"{name}: it is {shown.width}x{shown.height} but the picture is {size[0]}x{size[1]}; "
            "draw the mask over the same picture"
        )
    levels = np.asarray(shown).max(axis=2)
    # Half of the brightest value suits 0/1 labels, 0/255 masks and a JPEG's ringing alike.
    marked = (levels > levels.max() // 2).astype(np.float32)
    if not marked.any():
        raise InputError(f"{name}: it is all black; paint the object white")
    share = cv2.resize(marked, fitted(*size), interpolation=cv2.INTER_AREA)
    return share >= share.max() / 2


@contextmanager
def _opened(source: Path | bytes, unnamed: str) -> Iterator[Image.Image]:
    name = source if isinstance(source, Path) else unnamed
    too_large = InputError(f"{name}: it has over {MAX_PIXELS // 10**6} million pixels; shrink it first")
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(source if isinstance(source, Path) else io.BytesIO(source), formats=_FORMATS)
        with image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            yield image
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise InputError(f"{name}: not an image that can be read; save it as JPEG or PNG") from None
    except (OSError, SyntaxError, ValueError) as error:
        reason = getattr(error, "strerror", None) or f"the image is damaged ({error})"
        raise InputError(f"{name}: {reason}; check the file") from None


def _flattened(image: Image.Image, background: str) -> Image.Image:
    """Upright, 8-bit RGB."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I") or image.mode == "F":  # Pillow would clip these, not scale them
        values = np.asarray(image, np.float32)
        white = 1 if values.max() <= 1 else 255 if values.max() <= 255 else 65535
        image = Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, background), image.convert("RGBA"))
    return image.convert("RGB")
