"""A picture's global structure, from a bank of Gabor filters (the Glasgow paper's equations 7 to 9)."""

from functools import cache

import numpy as np

from ssgdb.api import L2, Array, Extractor, Feature, Picture, Rows, Shots, parallel_map

GABOR = Feature("gabor", per="keyframe", distance=L2)

_SIDE, _MARGIN = 160, 16
_PADDED = _SIDE + 2 * _MARGIN
_MAP = 40
_DIRECTIONS = 8
_FINEST = 0.3  # cycles a pixel
_OCTAVES = 3
_BANDS = 4
# Chosen by cross-validation: energies, covariances and brightness give about 45, 45 and 10% of a distance.
_WEIGHTS = (0.89, 0.2, 0.48)


@cache
def _filters(octave: int) -> tuple[Array, Array]:
    """The frequencies that an octave's filters pass, and each filter's gain on that square of the spectrum.

    A Gabor filter is a Gaussian in frequency, so the coarser octaves need only a small inverse transform.
    """
    side, centre = _PADDED >> octave, _FINEST / 2**octave
    kept = np.fft.ifftshift(np.arange(side) - side // 2)
    angles = np.arange(_DIRECTIONS)[:, None, None] * np.pi / _DIRECTIONS
    turned = (kept + 1j * kept[:, None]) / _PADDED * np.exp(-1j * angles) / centre
    gain = np.exp(-(((turned.real - 1) / 0.33) ** 2 + (turned.imag / 0.22) ** 2) / 2)
    gain[:, 0, 0] = 0
    return kept, (gain / 4**octave).astype(np.float32)


def _energies(grey: Array) -> Array:
    """Each filter's response as a small map, after evening out local brightness and contrast."""
    import cv2
    from scipy import fft

    detail = np.sqrt(grey, dtype=np.float32) / 3
    detail -= cv2.GaussianBlur(detail, (0, 0), 8)
    detail /= 0.1 + np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 8))
    spectrum = fft.fft2(np.pad(detail, _MARGIN, "symmetric"))
    maps = []
    for octave in range(_OCTAVES):
        kept, gains = _filters(octave)
        inner = slice(_MARGIN >> octave, -_MARGIN >> octave)
        responses = np.abs(fft.ifft2(spectrum[np.ix_(kept, kept)] * gains, overwrite_x=True)[:, inner, inner])
        maps += [cv2.resize(each, (_MAP, _MAP), interpolation=cv2.INTER_AREA) for each in responses]
    return np.sqrt(maps)


def _log_covariance(maps: Array) -> Array:
    """Which filters respond together. After the matrix logarithm, covariances compare by Euclid."""
    values, vectors = np.linalg.eigh(np.cov(maps.reshape(len(maps), -1)))
    logarithm = vectors * np.log(values + 0.01 * values.mean() + 1e-6) @ vectors.T
    return logarithm[np.triu_indices(len(maps))]


def gabor(picture: Picture) -> Array:
    """Energies in four horizontal bands, their covariances, and the brightness that the filters leave out."""
    import cv2

    grey = cv2.resize(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    maps = _energies(grey)
    light = cv2.resize(grey, (_MAP, _MAP), interpolation=cv2.INTER_AREA) / 255
    parts = (
        maps.reshape(len(maps) * _BANDS, -1).mean(axis=1),
        _log_covariance(maps),
        np.r_[light.reshape(_BANDS, -1).mean(axis=1), np.quantile(light, [0.05, 0.25, 0.5, 0.75, 0.95])],
    )
    return np.concatenate([weight * part for weight, part in zip(_WEIGHTS, parts, strict=True)])


def extract(shots: Shots) -> dict[str, Rows]:
    rows = parallel_map(lambda keyframe: gabor(shots.picture(keyframe)), range(len(shots.keyframes)))
    return {GABOR.name: np.array(rows)}


EXTRACTOR = Extractor("gabor", extract, features=[GABOR])
