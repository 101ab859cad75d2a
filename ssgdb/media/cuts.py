"""Hard cuts: one frame unlike the last, in a way that neither motion nor a flash explains."""

import math

import cv2
import numpy as np

from ssgdb.api import Array
from ssgdb.media.strip import FLAT, SHORTEST_SHOT, Strip, runs

_NEIGHBOURHOOD = 0.17  # seconds; wide enough to see past the repeated frames of a rate conversion
_SPARSE = 0.3  # frames further apart than this say nothing of each other's motion
_LONGEST_FLASH = 0.55
_LEAST_MISMATCH = 0.22

Pair = tuple[int, int]


def flashes(strip: Strip) -> list[Pair]:
    """The first and last frames of each burst of light."""
    window = np.ones((strip.frames_in(_LONGEST_FLASH) | 1, 1), np.uint8)
    excess = cv2.morphologyEx(strip.level[:, None], cv2.MORPH_TOPHAT, window)[:, 0]
    found = []
    for first, last in runs(excess > 4):
        top = first + int(excess[first : last + 1].argmax())
        if first == 0 or last == len(strip) - 1 or excess[top] < 12 + strip.contrast[first - 1] / 4:
            continue
        lift = strip.coarse[top] + strip.level[top] - strip.coarse[[first - 1, last + 1]]
        if (lift > strip.level[[first - 1, last + 1], None] - 8).mean(axis=1).max() < 0.88:
            continue  # light adds to all of the picture, where a bright object in passing replaces part of it
        # A short, bright shot is neither washed out nor the picture before or after it.
        washed_out = strip.level[top] > 190 and strip.level[top] + strip.contrast[top] > 225
        brief = strip.times[last + 1] - strip.times[first] < SHORTEST_SHOT
        if brief or washed_out or min(strip.mismatch(top, first - 1), strip.mismatch(top, last + 1)) < 0.5:
            found.append((first, last))
    return found


def cuts(strip: Strip, flashes: list[Pair]) -> dict[int, float]:
    """The frames that begin a shot, each with its odds."""
    changes = np.append(strip.changes, 0)  # position -1 stands for no neighbour
    odds = {}
    for first, last in flashes:
        changes[first : last + 2] = 0
        a, b, gap = first - 1, last + 1, last - first + 2
        around = [(start, start + gap) for start in (a - gap, b) if start >= 0 and start + gap < len(strip)]
        odds[_switch(strip, a, b)] = _odds(strip, (a, b), around)
    index = np.arange(1, len(strip))
    before, after = (_busiest(strip, changes, side) for side in (-1, 1))
    least = np.maximum(
        0.6 + 0.04 * (strip.contrast[:-1] + strip.contrast[1:]), 0.55 * (changes[before] + changes[after])
    )
    for frame, *others in np.column_stack([index, before, after])[changes[index] > least].tolist():
        odds[frame] = _odds(strip, (frame - 1, frame), [(other - 1, other) for other in others if other > 0])
    return {frame: value for frame, value in odds.items() if value > 0}


def _switch(strip: Strip, a: int, b: int) -> int:
    """Where, under a flash, the picture stops being like a and becomes like b."""
    leaning = strip.correlations(np.arange(a, b), np.array([a, b])) @ [1, -1]
    return a + 1 + int(np.cumsum(leaning).argmax())


def _busiest(strip: Strip, changes: Array, side: int) -> Array:
    """For each frame but the first, the neighbour on that side which changes most, or -1."""
    index = np.arange(1, len(strip))
    best = np.full(len(index), -1)
    for step in range(1, min(strip.frames_in(_NEIGHBOURHOOD), 12) + 1):
        other = (index + side * step).clip(1, len(strip) - 1)
        reach = _NEIGHBOURHOOD if step > 1 else _SPARSE
        near = (other != index) & (np.abs(strip.times[other] - strip.times[index]) < reach)
        best = np.where(near & (changes[other] > changes[best]), other, best)
    return best


def _odds(strip: Strip, pair: Pair, around: list[Pair]) -> float:
    """Log odds of a cut between two frames, given how such pairs differ nearby.

    The weights are rounded from a logistic regression.
    """
    if strip.contrast[list(pair)].max() < FLAT and not strip.plain_change(*pair):
        return -math.inf
    likest, likeness = _likest_across(strip, *pair)
    if likeness > 0.97 and strip.plain_change(*likest) == 0:
        return -math.inf
    mismatch = strip.mismatch(*pair)
    if mismatch < _LEAST_MISMATCH:
        return -math.inf
    across = strip.mismatch(*likest)
    if across < 0.7 * mismatch and (likeness > 0.55 or across < _LEAST_MISMATCH):
        return -math.inf  # a glitch, or a blink of darkness
    change, changes = strip.change(*pair), [strip.change(*other) for other in around]
    if change < 2 * max(changes, default=0) and _panned(strip, *pair):
        return -math.inf
    if _smeared(strip, pair, around):
        return -math.inf
    a, b = likest
    contrast = strip.contrast[list(pair)].mean() + FLAT
    difference = strip.coarse[a] - strip.coarse[b] + (strip.level[a] - strip.level[b])
    area = min((np.abs(difference) > 1 + 0.15 * contrast).mean(), 0.6)
    mismatch = min(mismatch, across, 0.7)
    if area < 0.25 and mismatch < 0.45 and not strip.plain_change(a, b):  # a caption or a logo comes on
        return -math.inf
    usual = sum(strip.mismatch(*other) for other in around) / 2
    peak = np.clip(change / (sum(changes) / 2 + 0.03 * contrast), 0.1, 12)
    tone = np.clip(min(strip.tone_change(*pair), strip.tone_change(a, b)), 0.03, 0.5)
    return float(16.5 * mismatch - 8 * usual + 2.5 * math.log(peak) + 1.5 * math.log(tone) + 2 * area - 7.3)


def _likest_across(strip: Strip, a: int, b: int) -> tuple[Pair, float]:
    """The best correlated frames from either side of a change, and their correlation."""
    first = min(int(strip.at(strip.times[b] - _LONGEST_FLASH)) + 1, a)
    last = max(int(strip.at(strip.times[a] + _LONGEST_FLASH)), b)
    step = 1 + (last - first) // 64
    before, after = np.arange(a, first - 1, -step), np.arange(b, last + 1, step)
    likeness = strip.correlations(before, after)
    # Where all is flat, what returns is the brightness. Of equals, the nearest in time win.
    unlike = np.abs(strip.level[before, None] - strip.level[after]) / 1000
    apart = (strip.times[after] - strip.times[before, None]) / 10
    row, column = np.unravel_index(np.argmax(likeness - unlike - apart), likeness.shape)
    return (int(before[row]), int(after[column])), float(likeness[row, column])


def _smeared(strip: Strip, pair: Pair, around: list[Pair]) -> bool:
    """Whether a whip pan begins or ends here: one frame is streaks on the move, in the other's colours."""
    a, b = pair
    shift = abs(strip.level[a] - strip.level[b]) + strip.colour_change(a, b)
    if shift > 2 + strip.contrast[[a, b]].max() / 2:
        return False
    streaks = []
    for frame in pair:
        across, down = (np.abs(np.diff(strip.luma[frame].astype(int), axis=axis)).mean() for axis in (1, 0))
        streaks.append(math.log((across + 0.1) / (down + 0.1)))
    side = int(abs(streaks[1]) > abs(streaks[0]))
    moving = (strip.change(*other) for other in around if (other[0] >= b) == side)
    return (
        abs(streaks[0] - streaks[1]) > 0.8 and max(moving, default=0) > 0.15 * strip.contrast[pair[side]] > 0
    )


def _panned(strip: Strip, first: int, second: int) -> bool:
    """Whether one frame is the other, shifted further than optical flow reaches and perhaps smeared."""
    pair = strip.luma[[first, second]].astype(np.float32)
    for pictures in (pair, pair.swapaxes(1, 2)):
        width = pictures.shape[2]
        smeared = [cv2.blur(picture, (width // 6 | 1, 1)) for picture in pictures]
        a, b = (picture - cv2.blur(picture, (1, 9)) for picture in smeared)
        shift = np.subtract.outer(np.arange(width), np.arange(width)) + width
        energies = np.broadcast_arrays((a * a).sum(axis=0)[:, None], (b * b).sum(axis=0))
        terms = (np.einsum("ki,kj->ij", a, b), *energies)
        product, own, other = (np.bincount(shift.ravel(), term.ravel()) for term in terms)
        distance = np.abs(np.arange(2 * width) - width)
        if (product / np.sqrt(own * other + 1))[(distance > 3) & (distance <= width // 2)].max() > 0.72:
            return True
    return False
