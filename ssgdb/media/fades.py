"""Fades: the picture drains away to black, white or a plain colour, or rises from it."""

from dataclasses import dataclass

import cv2
import numpy as np

from ssgdb.api import Array
from ssgdb.media.strip import FLAT, Gradual, Strip, runs

LONGEST_PAUSE = 2.0
"""Seconds of nothing that still count as part of a transition; a longer stretch is a blank shot."""
_LONGEST_RAMP = 2.2
_BLACK, _WHITE = 24, 229


@dataclass(frozen=True)
class Fade:
    """Frames `first` to `last` are dimmed or empty. A cut within `soft` is only a step of the fade."""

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
    dark_or_bright = np.abs(strip.level - 128) > 56
    empty = strip.contrast < np.maximum(FLAT, dark_or_bright * 0.4 * np.minimum(before, after))
    extreme = _black_or_white(strip)
    for first, last in runs(empty):  # plain cards are flat all through a fade
        if extreme[first : last + 1].any():
            empty[first : last + 1] = extreme[first : last + 1]
    return empty


def _black_or_white(strip: Strip) -> Array:
    return ((strip.level < _BLACK) | (strip.level > _WHITE)) & (strip.contrast < FLAT)


def _fade(strip: Strip, first: int, last: int, cuts: Array) -> Fade | None:
    times = strip.times
    a, b = _ramp(strip, first, -1, cuts), _ramp(strip, last, 1, cuts)
    dims, rises = a < first, b > last
    complete = _black_or_white(strip)[first : last + 1].any()
    if not (dims or rises) or not (complete or _in_place(strip, first, a) or _in_place(strip, last, b)):
        return None
    soft = [range(a + 1, first + 1)] * dims + [range(last + 1, b + 1)] * rises
    if times[last] - times[first] > LONGEST_PAUSE:
        boundaries = [Gradual(a, first, first)] * dims + [Gradual(last, last + 1, b)] * rises
    elif dims and rises:
        # A slow fade through black marks a passing of time, even where the same view comes back.
        slow = complete and strip.level[first] < _BLACK and times[b] - times[a] > 0.6
        middle = (first + last + 1) // 2
        boundaries = [Gradual(a, middle, b)] if slow or strip.mismatch(a, b) > 0.45 else []
        soft = [range(a + 1, b + 1)]
    else:
        boundaries = []
    return Fade(a + dims, b - rises, soft, boundaries)


def _ramp(strip: Strip, edge: int, side: int, cuts: Array) -> int:
    """The frame at which the picture is back to full strength, going outwards from an empty stretch.

    It is the stretch's own edge if the picture comes back at one stroke, or never.
    """
    limit = int(strip.at(strip.times[edge] + side * _LONGEST_RAMP))
    if side > 0:
        limit = min([limit, *(cuts[cuts > edge + 3][:1] - 1)])
    else:
        limit = max([limit, *cuts[cuts < edge - 2][-1:]])
    frames = np.arange(edge + side, limit + side, side)
    strength = strip.contrast[frames] + np.abs(strip.level[frames] - strip.level[edge])
    away = np.abs(strip.times[frames] - strip.times[edge])
    for position, stop in enumerate(np.searchsorted(away, away + np.minimum(away + 0.1, 0.4), "right")):
        if strength[position] >= max(0.92 * strength[position:stop].max(), 2 * FLAT):
            return int(frames[position]) if strength[0] < 0.75 * strength[position] else edge
    return edge


def _in_place(strip: Strip, edge: int, full: int) -> bool:
    """Whether the ramp shows one picture at changing strength, unlike a pan on to sky or a smear."""
    faint = edge + int((full - edge) * 0.2)
    while faint != full and strip.contrast[faint] < FLAT:
        faint += 1 if full > edge else -1
    strong = full - int((full - faint) * 0.3)
    weaker = strip.contrast[faint] < 0.75 * strip.contrast[strong]
    return bool(weaker and strip.correlations(np.array([faint]), np.array([strong])) > 0.7)
