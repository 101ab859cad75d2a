"""MPEG-7 Homogeneous Texture: energy in 30 channels of the spectrum, five scales by six directions."""

from functools import cache

import numpy as np

from ssgdb.api import Array
from ssgdb_visual.grid import table

SIDE = 128
_PADDED = 3 * SIDE
_ANGLES = np.arange(180)
_RADII = np.arange(64)


def bounds() -> tuple[Array, Array]:
    """The values that codes 0 and 255 stand for."""
    return np.r_[0, 1.309462, table("texture_low").ravel()], np.r_[
        255, 109.47653, table("texture_high").ravel()
    ]


@cache
def _polar_taps() -> tuple[Array, Array]:
    """Where the half spectrum is read for each angle and radius, and with what weights: 4 x 180 x 64 each.

    The weights also shift the phase, as if the patch were in the middle of its padding and not in a corner.
    """
    angles = np.radians(_ANGLES)[:, None]
    y, x = 3 * _RADII * np.cos(angles), 3 * _RADII * np.sin(angles)
    rows = np.floor(y) + np.array([0, 0, 1, 1])[:, None, None]
    columns = np.floor(x) + np.array([0, 1, 0, 1])[:, None, None]
    phase = np.exp(1j * np.pi * SIDE * (rows + columns) / _PADDED)
    weights = (1 - np.abs(y - rows)) * (1 - np.abs(x - columns)) * phase * _RADII / 4
    return (rows % _PADDED * (_PADDED // 2 + 1) + columns).astype(np.intp), weights


@cache
def _channels() -> tuple[Array, Array]:
    """Each channel's weights are the product of one of five radial and one of six angular curves."""
    centres, widths = np.array([[1.5, 4.5, 10.5, 22.5, 46.5], [1, 2, 4, 8, 16]])[..., None]
    turns = (_ANGLES[:, None] + 0.5 - 30 * np.arange(6) + 90) % 180 - 90
    return 0.25 ** (((_RADII - centres) / widths) ** 2), 0.25 ** ((turns / 15) ** 2)


def homogeneous_texture(patch: Array) -> Array:
    """62 codes from 0 to 255 for 128 x 128 grey pixels: mean, deviation, 30 energies, their 30 deviations."""
    spectrum = np.fft.rfft2(patch.astype(np.float64), (_PADDED, _PADDED))
    where, weights = _polar_taps()
    power = np.abs((spectrum.take(where) * weights).sum(axis=0)).T ** 2
    radial, angular = _channels()
    energy = radial @ power @ angular / power.size
    variance = radial**2 @ power**2 @ angular**2 / power.size - energy**2
    values = np.r_[patch.mean(), patch.std(), np.log1p([energy, np.sqrt(variance.clip(0))]).ravel()]
    low, high = bounds()
    return (255 * (values - low) / (high - low)).clip(0, 255).astype(np.uint8)
