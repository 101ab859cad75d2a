"""What part of a picture shows something: letterbox and pillarbox bars, and blank frames."""

import cv2
import numpy as np

from ssgdb.api import Array, Picture

Box = tuple[int, int, int, int]

_BLACKEST_BAR = 24  # black that was range-converted twice stands at 16
_NOISE = 5
_WIDEST_BAR = 0.39  # of the side: cinema footage in an upright phone frame
_BLANK_CONTRAST = 12


def content_box(picture: Picture) -> Box:
    """x, y, width and height of what lies inside the black bars; the whole picture if it has none."""
    height, width = picture.shape[:2]
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    top, bottom = _bars(grey)
    left, right = _bars(grey[top : height - bottom].T)
    return left, top, width - left - right, height - top - bottom


def _bars(grey: Array) -> tuple[int, int]:
    """The rows to drop at the top and at the bottom.

    Bars come in pairs and end in a straight edge, which a night sky or a title on black does not. One of
    the pair may hold a logo or a subtitle, or merge into a dark part of the scene.
    """
    black = max(np.sort(grey[row])[grey.shape[1] // 2] for row in (0, -1))
    if black > _BLACKEST_BAR or len(grey) < 16:
        return 0, 0
    lit = (grey[:, ::2] > black + _NOISE).mean(axis=1)
    top, bottom = _edge(lit), _edge(lit[::-1])
    if top and bottom and abs(top - bottom) <= len(grey) / 20:
        return top, bottom
    for bar, opposite in sorted([(top, lit[::-1]), (bottom, lit)], key=lambda pair: pair[0]):
        if bar and opposite[: bar - 1].mean() < 0.15:
            return bar, bar
    return 0, 0


def _edge(lit: Array) -> int:
    """How many rows lie before a straight edge, with the row that scaling blurred; 0 if there is no edge."""
    dark = int(np.argmax(lit > 0.3))
    if dark < 2 or dark > _WIDEST_BAR * len(lit):
        return 0
    # Compression smears an edge by a few rows, where an object or a pool of light widens over many.
    straight = lit[dark + 1 : dark + 4].max() - lit[max(dark - 4, 0)] > 0.45 and np.median(lit[:dark]) < 0.02
    return dark + 1 if straight else 0


def is_blank(picture: Picture) -> bool:
    """Whether it is one flat colour, give or take grain and a small logo."""
    coarse = cv2.resize(cv2.resize(picture, (160, 96)), (40, 24), interpolation=cv2.INTER_AREA)
    values = np.sort(coarse.reshape(-1, 3).T, kind="stable")
    return bool((values[:, -5] - values[:, 4]).max() < _BLANK_CONTRAST)
