"""Decoded frames to the RGB that an ordinary screen shows, HDR included."""

from functools import cache

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from ssgdb.api import Array, Picture

# Code points of ITU-T H.273.
BT709, _UNSPECIFIED, _BT601, _BT2020 = 1, 2, 6, 9
_MATRICES = {BT709, 4, 5, _BT601, 7, _BT2020}
_PQ, _HLG = 16, 18

_PAPER_WHITE = 203.0  # cd/m2 at which HDR shows a white sheet (ITU-R BT.2408)
_KNEE = 0.5
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)
_BT2020_LUMINANCE = np.array([[0.2627, 0.6780, 0.0593]], np.float32)


def settle_matrix(frame: av.VideoFrame) -> None:
    """Where the file names no YUV matrix, assume what players do: BT.709 for HD, else BT.601."""
    if frame.colorspace not in _MATRICES and not frame.format.is_rgb:
        frame.colorspace = BT709 if frame.width >= 1280 or frame.height > 576 else _BT601


def is_wide(frame: av.VideoFrame) -> bool:
    """Whether it has more light or more colours than an ordinary screen."""
    return frame.color_trc in (_PQ, _HLG) or frame.color_primaries == _BT2020


def to_rgb(frame: av.VideoFrame, reformatter: VideoReformatter) -> Picture:
    deep = is_wide(frame)
    rgb = reformatter.reformat(frame, format="gbrp16le" if deep else "rgb24", threads=1)
    values: Array = rgb.to_ndarray()
    return _for_screen(values, frame.color_trc, frame.color_primaries) if deep else values


def _for_screen(signal: Array, transfer: int, primaries: int) -> Picture:
    light = _light(transfer)[signal]
    if transfer == _HLG:  # scene light to that of a 1,000 cd/m2 display
        light *= (cv2.transform(light, _BT2020_LUMINANCE) ** 0.2 * (1000 / _PAPER_WHITE))[..., None]
    if primaries in (_BT2020, _UNSPECIFIED):
        light = np.maximum(cv2.transform(light, _BT2020_TO_BT709), 0)
    if transfer in (_PQ, _HLG):
        # Highlights roll off above the knee. All channels are scaled alike, which keeps the hue.
        peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), np.maximum(light[..., 2], _KNEE))
        light *= ((1 - (1 - _KNEE) ** 2 / (peak + 1 - 2 * _KNEE)) / peak)[..., None]
    return np.rint(255 * np.minimum(light, 1) ** (1 / 2.2)).astype(np.uint8)


@cache
def _light(transfer: int) -> Array:
    """Linear light for each 16-bit signal value, by the curves of ITU-R BT.2100."""
    signal = np.linspace(0, 1, 65536)
    if transfer == _PQ:
        power = signal ** (1 / 78.84375)
        ratio = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        light = ratio ** (1 / 0.1593017578125) * 10_000 / _PAPER_WHITE
    elif transfer == _HLG:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(signal <= 0.5, signal**2 / 3, upper)
    else:
        light = signal**2.2
    return np.asarray(light, np.float32)
