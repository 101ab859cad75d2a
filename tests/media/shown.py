"""What a decode shows, in forms that are easy to assert on."""

import numpy as np

from ssgdb.media.decode import decode
from ssgdb.media.stills import picture


def decoded(path, spans=None):
    with decode(path, spans) as result:
        return result


def starts(path):
    """The times of the boundaries."""
    return [shot.span.start for shot in decoded(path).shots[1:]]


def keyframes(path, spans=None):
    """Each shot's keyframes as pictures, bars cut off."""
    with decode(path, spans) as result:
        return [[picture(key.jpeg(), key.content) for key in shot.keyframes] for shot in result.shots]


def distance(a, b):
    return np.abs(np.asarray(a, float) - b).mean()


def plain(colour, size=(160, 96)):
    return np.full((size[1], size[0], 3), colour, np.uint8)
