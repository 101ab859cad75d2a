"""Dissolves: a frame that is the sum of an earlier and a later picture, which are unrelated."""

import math
from itertools import product

import numpy as np

from ssgdb.api import Array
from ssgdb.media.strip import FLAT, Gradual, Strip, dot

_HALF_LENGTHS = (1.1, 0.75, 0.5, 0.32, 0.2, 0.12)  # seconds
_DEEP_DIP, _SHALLOWEST_DIP = 0.66, 0.9


def dissolves(strip: Strip, breaks: Array) -> list[Gradual]:
    """None reaches across one of the sorted frames in `breaks`."""
    found: list[Gradual] = []
    apart = strip.frames_in(0.3)
    colours = strip.chroma[:, ::2, :, ::2].reshape(len(strip), -1)
    # A little of the brightness follows a blend of plain cards, without every flicker looking like one.
    vectors = np.hstack([strip.coarse + strip.level[:, None] / 4, colours], dtype=np.float32)
    for half in _HALF_LENGTHS:
        for a, middle, b in _blends(strip, vectors, breaks, half):
            taken = any(other.first - apart <= b and a <= other.last + apart for other in found)
            if not taken and _is_dissolve(strip, a, middle, b):
                found.append(_extent(strip, vectors, a, middle, b))
    return found


def _blends(strip: Strip, vectors: Array, breaks: Array, half: float) -> list[list[int]]:
    """Triples of frames whose middle one lies near the mean of the other two, the likeliest first."""
    times = np.arange(strip.times[0] // half * half, strip.times[-1], half / 4)
    a, middle = strip.at(times - half), strip.at(times)
    b = np.minimum(2 * middle - a, len(strip) - 1)
    travelled = np.cumsum(strip.changes)
    usable = (b - a > 2) & (travelled[b] - travelled[a] > 0.3 * (strip.contrast[a] + strip.contrast[b]))
    usable &= np.searchsorted(breaks, a, "right") == np.searchsorted(breaks, b, "right")
    usable &= np.diff(middle, prepend=-1) > 0
    a, middle, b = a[usable], middle[usable], b[usable]
    part, whole = vectors[middle] - vectors[a], vectors[b] - vectors[a]
    length = dot(whole, whole) + 1
    share = dot(part, whole) / length
    residue = dot(part, part) / length - share**2 + (share - 0.5) ** 2
    energy = strip.contrast**2 * strip.coarse.shape[1]
    unlike = length > 0.15 * (energy[a] + energy[b]) + FLAT**2 * vectors.shape[1]
    dip = _dip(strip, a, middle, b)
    # Where both shots pan, no pixel lies between its ends; but the contrast sinks, with the detail, to half.
    sunk = np.abs([dip - 0.5, 2 * energy[middle] / (energy[a] + energy[b] + 1) - 0.5]).max(axis=0) < 0.12
    between = (residue < 0.05) | ((residue < 0.35) & (dip <= _SHALLOWEST_DIP))
    kept = np.flatnonzero(unlike & (np.abs(share - 0.5) < 0.15) & (between | sunk))
    kept = kept[np.argsort((residue + dip.clip(0.5))[kept], kind="stable")]
    return np.column_stack([a[kept], middle[kept], b[kept]]).tolist()


def _dip(strip: Strip, a: Array | int, middle: Array | int, b: Array | int) -> Array:
    """Two unrelated pictures at half strength have half the fine detail of either; motion keeps it all."""
    return 2 * strip.roughness[middle] / (strip.roughness[a] + strip.roughness[b])


def _is_dissolve(strip: Strip, a: int, middle: int, b: int) -> bool:
    steps = strip.changes[a + 1 : b + 1]
    largest_step = steps.max() / steps.sum()
    detour = steps.sum() / (strip.change(a, b) + 0.1)
    if detour < 1.4 and largest_step < 0.4 and strip.plain_change(a, b) > 0.5:
        return True
    low, high = sorted(strip.contrast[[a, b]])
    dip = float(_dip(strip, a, middle, b))
    if low < FLAT or dip > _SHALLOWEST_DIP:
        return False
    # Log odds, with weights rounded from a logistic regression. The costly terms come last.
    tone = min(max(strip.tone_change(a, b), 0.03), 0.6)
    odds = 3 * math.log(tone) + 4 * low / high + 14 * (0.7 - max(dip, 0.62))
    odds += 1.5 * math.log(strip.times[b] - strip.times[a]) - 17 * largest_step - 4.5 * math.log(detour) + 2
    hopeless = odds < -8 - 10 * (detour < 1.5) and dip > _DEEP_DIP
    if hopeless or (mismatch := strip.mismatch(a, b)) < 0.35:
        return False
    gain = _gain_of_two(strip, a, middle, b)
    plainly_two_layers = gain > 0.45 and dip <= _DEEP_DIP and mismatch > 0.45 and largest_step < 0.4
    return bool(plainly_two_layers or odds + 15 * (min(mismatch, 0.65) - 0.55) + 10 * gain > 0)


def _gain_of_two(strip: Strip, a: int, middle: int, b: int) -> float:
    """How much better both ends together explain the middle frame than either alone, as a logarithm."""
    shown = strip.detail(middle)
    before, after = (
        [strip.detail(end), strip.slid(end, middle), strip.aligned(end, middle)] for end in (a, b)
    )
    alone = min(_unexplained(shown, layer) for layer in before + after)
    together = min(_unexplained(shown, *pair) for pair in product(before, after))
    return math.log((alone + 0.05) / (together + 0.05))


def _unexplained(target: Array, *layers: Array) -> float:
    """The share of the target's energy that the best weighted sum of the layers leaves."""
    rows = np.reshape([*layers, target], (len(layers) + 1, -1))
    products = np.einsum("ik,jk->ij", rows, rows).astype(np.float64) + np.eye(len(rows))
    return float(1 / (np.linalg.inv(products)[-1, -1] * products[-1, -1]))


def _extent(strip: Strip, vectors: Array, a: int, middle: int, b: int) -> Gradual:
    """Where the blend is half done, and where it would begin and end at the pace of its middle half."""
    whole = vectors[b] - vectors[a]
    shares = dot(vectors[a : b + 1] - vectors[a], whole) / dot(whole, whole)
    if (dot(vectors[middle] - vectors[a] - whole / 2, vectors[middle] - vectors[a] - whole / 2)) > 0.25 * dot(
        whole, whole
    ):
        return Gradual(a, middle, b)  # too much motion to follow the blend
    early, middle, late = (a + int((shares < share).sum()) for share in (0.25, 0.5, 0.75))
    margin = (late - early) * 3 // 4 + 1
    return Gradual(max(early - margin, 0), middle, min(late + margin - 1, len(strip) - 1))
