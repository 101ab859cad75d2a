"""Simple things drawn on plain grounds, which the real models can tell apart, and the models' references.

references.json has the first 48 numbers of unit vectors from transformers 5.27.1 on torch 2.13.0, in fp32 at
the pinned commits: SigLIP's pooled outputs for `probe_picture()` and for CAPTION, padded to 64 tokens, and
DINOv2's tokens 0 and 38 for that picture's top 140 rows.
"""

import json
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ssgdb import api
from ssgdb.api import memory
from ssgdb.api.catalog import Catalog
from ssgdb.api.registry import installed

CAPTION = "A café, by the Sea!"
CATALOG = Catalog(installed())
SKY, GRASS, SAND = (150, 200, 240), (70, 140, 60), (220, 200, 150)
_SIZE = 70


def error(vector, name):
    """The largest difference from the original model's output."""
    reference = json.loads(Path(__file__).with_name("references.json").read_bytes())[name]
    return np.abs(vector[: len(reference)] - reference).max()


def drawing(ground, **things):
    """`ball`, `board` and `stop` give the top left corner of a red ball, a chessboard and a sign."""
    image = Image.new("RGB", (320, 180), ground)
    draw = ImageDraw.Draw(image)
    for thing, (x, y) in things.items():
        square = (x, y, x + _SIZE, y + _SIZE)
        draw.ellipse(square, "red") if thing == "ball" else draw.rectangle(square, "white")
        if thing == "stop":
            draw.text((x + 2, y + 20), "STOP", "black", ImageFont.load_default(26))
        for row, column in np.ndindex(7, 7) if thing == "board" else ():
            left, top = x + 10 * column, y + 10 * row
            draw.rectangle((left, top, left + 9, top + 9), "black" if (row + column) % 2 else "white")
    return np.asarray(image)


def around(x, y):
    mask = np.zeros((180, 320), bool)
    mask[y : y + _SIZE, x : x + _SIZE] = True
    return mask


def best(scores):
    return scores.best(len(scores)).shot.tolist()


def index_of(*parts, catalog=CATALOG) -> api.Index:
    return memory.MemoryIndex(parts, catalog)
