"""Cuts, fades and dissolves put together as one list of boundaries."""

import numpy as np

from ssgdb.api import Array
from ssgdb.api.values import Transition
from ssgdb.media.cuts import cuts, flashes
from ssgdb.media.dissolves import dissolves
from ssgdb.media.fades import fades
from ssgdb.media.strip import FLAT, SHORTEST_SHOT, Strip

CONTEXT = 4.0
"""Seconds of frames that must lie on either side of a boundary for it to be judged as in the whole video."""


def boundaries(strip: Strip) -> tuple[dict[int, Transition], Array]:
    """The frames that begin a shot, in order, and a mask of those neither blank nor in a transition."""
    clear = strip.contrast >= FLAT
    if len(strip) < 2:
        return {}, clear
    bursts = flashes(strip)
    odds = cuts(strip, bursts)
    gradual = []
    breaks = list(odds)
    for fade in fades(strip, np.array(breaks, int)):
        odds = {frame: value for frame, value in odds.items() if not any(frame in ramp for ramp in fade.soft)}
        clear[fade.first : fade.last + 1] = False
        gradual += fade.boundaries
        breaks += range(fade.first, fade.last + 1)
    for first, last in bursts:
        clear[first : last + 1] = False
        breaks += [first, last + 1]
    for dissolve in dissolves(strip, np.sort(breaks)):
        clear[dissolve.first : dissolve.last + 1] = False
        gradual.append(dissolve)
    kinds: dict[int, Transition] = dict.fromkeys(sorted(odds, key=odds.__getitem__, reverse=True), "cut")
    kinds |= dict.fromkeys((transition.middle for transition in gradual), "gradual")
    kept = [0]
    for frame in kinds:
        if np.abs(strip.times[kept] - strip.times[frame]).min() >= SHORTEST_SHOT:
            kept.append(frame)
    return {frame: kinds[frame] for frame in sorted(kept[1:])}, clear
