"""Contact sheets: captioned keyframes in a grid, as one image."""

import io
import math
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from ssgdb.api import InputError, UsageError

MAX_TILES = 1000
_TILE = (320, 180)
_GAP, _LINE, _CAPTION_LINES, _TITLE = 8, 17, 2, 36
_PAPER, _EMPTY, _INK = "#16181d", "#2a2d35", "#e8e8e8"


def contact_sheet(tiles: Sequence[tuple[bytes | None, str]], target: Path, title: str = "") -> None:
    """Each tile is a JPEG (None leaves it empty) and a caption of up to two lines. Suffix sets the format."""
    if len(tiles) > MAX_TILES:
        raise UsageError(f"a contact sheet holds {MAX_TILES} shots at most, not {len(tiles)}; choose fewer")
    if target.suffix.lower() not in (".jpg", ".jpeg", ".png", ".webp", ".pdf"):
        raise UsageError(f"{target}: a contact sheet is an image; end the name in .jpg, .png, .webp or .pdf")
    columns = max(min(len(tiles), 5), math.ceil(math.sqrt(len(tiles) / 2)), 1)
    cell = (_TILE[0] + _GAP, _TILE[1] + _CAPTION_LINES * _LINE + _GAP + 4)
    top = _GAP + _TITLE * bool(title)
    sheet = Image.new(
        "RGB", (_GAP + columns * cell[0], top + math.ceil(len(tiles) / columns) * cell[1]), _PAPER
    )
    draw, font = ImageDraw.Draw(sheet), _font(13)
    _write(draw, (_GAP, _GAP + 2), " ".join(title.split()), _font(20), sheet.width - 2 * _GAP)
    for number, (jpeg, caption) in enumerate(tiles):
        x, y = _GAP + number % columns * cell[0], top + number // columns * cell[1]
        image = Image.open(io.BytesIO(jpeg)) if jpeg else Image.new("RGB", _TILE, _EMPTY)
        sheet.paste(ImageOps.pad(image.convert("RGB"), _TILE, color=_EMPTY), (x, y))
        for line, text in enumerate(caption.splitlines()[:_CAPTION_LINES]):
            _write(draw, (x, y + _TILE[1] + 3 + line * _LINE), text, font, _TILE[0])
    try:
        sheet.save(target, quality=88)
    except OSError as error:
        raise InputError(f"{target}: {error.strerror or error}; choose another place for the sheet") from None


def _font(size: int) -> ImageFont.FreeTypeFont:
    """DejaVu Sans as matplotlib ships it: Pillow's own font has no accents, Greek or Cyrillic."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    return ImageFont.truetype(Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", size)


def _write(
    draw: ImageDraw.ImageDraw, place: tuple[int, int], text: str, font: ImageFont.FreeTypeFont, width: int
) -> None:
    text = text[:width]
    while len(text) > 1 and font.getlength(text) > width:
        text = text[:-2] + "…"
    draw.text(place, text, _INK, font)
