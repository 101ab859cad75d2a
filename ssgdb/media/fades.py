"""Fades: the picture drains away to black, white or a plain colour, or rises from it."""

from dataclasses import dataclass

import cv2
import numpy as np

from ssgdb.api import Array
from ssgdb.media.strip import FLAT, Gradual, Strip, runs

LONGEST_PAUSE = 2.0
"""Seconds of nothing that still count as part of a transition; a longer stretch is a blank shot."""
_LONGEST_RAMP = 2.2
_BLACK = 24


@dataclass(frozen=True)
class Fade:
    """Frames `first` to `last` are dimmed or empty. A cut into a frame of `soft` is only a step of the fade."""

    first: int
    last: int
    soft: list[range]
    boundaries: list[Gradual]


def fades(strip: Strip, cuts: Array) -> list[Fade]:
    found = (_fade(strip, first, last, cuts) for first, last in runs(_empty(strip)))
    return [fade for fade in found if fade]


def _empty(strip: Strip) -> Array:
    """Frames that are flat, or nearly so beside what comes before and after: a logo may stay on."""
    reach = strip.frames_in(1.2)
    window, contrast = np.ones((reach + 1, 1), np.uint8), strip.contrast[:, None]
    before, after = (cv2.dilate(contrast, window, anchor=(0, anchor))[:, 0] for anchor in (reach, 0))
    extreme = (strip.level < 3 * _BLACK) | (strip.level > 255 - 3 * _BLACK)
    return strip.contrast < np.maximum(FLAT, extreme * 0.4 * np.minimum(before, after))


def _fade(strip: Strip, first: int, last: int, cuts: Array) -> Fade | None:
    times, contrast = strip.times, strip.contrast
    a, b = _ramp(strip, first, -1, cuts), _ramp(strip, last, 1, cuts)
    black = strip.level[first : last + 1].min() < _BLACK and contrast[first : last + 1].min() < FLAT
    dims = bool(a < first - 1 and contrast[first - 1] < 0.75 * contrast[a])
    rises = bool(b > last + 1 and contrast[last + 1] < 0.75 * contrast[b])
    if not (dims or rises) or not (black or _in_place(strip, first, a) or _in_place(strip, last, b)):
        return None
    soft = [range(a + 1, first + 1)] * dims + [range(last + 1, b + 1)] * rises
    if times[last] - times[first] > LONGEST_PAUSE:
        boundaries = [Gradual(a, first, first)] * dims + [Gradual(last, last + 1, b)] * rises
    elif dims and rises:
        slow = black and times[b] - times[a] > 0.6
        middle = (first + last + 1) // 2
        boundaries = [Gradual(a, middle, b)] if slow or strip.mismatch(a, b) > 0.45 else []
        soft = [range(a + 1, b + 1)]
    else:
        boundaries = []
    return Fade(a + 1 if dims else first, b - 1 if rises else last, soft, boundaries)


def _ramp(strip: Strip, edge: int, side: int, cuts: Array) -> int:
    """The frame at which the picture is back to full strength, going outwards from an empty stretch."""
    limit = int(strip.at(strip.times[edge] + side * _LONGEST_RAMP))
    if side > 0:
        limit = min([limit, *(cuts[cuts > edge + 3][:1] - 1)])
    else:
        limit = max([limit, *cuts[cuts < edge - 2][-1:]])
    frames = np.arange(edge + side, limit + side, side)
    contrast, away = strip.contrast[frames], np.abs(strip.times[frames] - strip.times[edge])
    for position, stop in enumerate(np.searchsorted(away, away + np.minimum(away + 0.1, 0.4), "right")):
        if contrast[position] >= max(0.92 * contrast[position:stop].max(), 2 * FLAT):
            return int(frames[position])
    return int(frames[-1]) if len(frames) else edge


def _in_place(strip: Strip, edge: int, full: int) -> bool:
    """Whether the ramp shows one picture at changing strength, unlike a pan on to sky or a smear."""
    faint = edge + int((full - edge) * 0.2)
    while faint != full and strip.contrast[faint] < FLAT:
        faint += 1 if full > edge else -1
    strong = full - int((full - faint) * 0.3)
    weaker = strip.contrast[faint] < 0.75 * strip.contrast[strong]
    return bool(weaker and strip.correlations(np.array([faint]), np.array([strong])) > 0.7)
