"""The drawn scenes of the demo. Each is a function of the time since it began."""

import math
from collections.abc import Callable, Sequence
from functools import cache

import cv2
import numpy as np

from ssgdb.api import Picture

WIDTH, HEIGHT = 480, 270
Colour = tuple[int, int, int]
_WHITE, _DARK, _RED, _GLASS = (245, 245, 245), (30, 30, 36), (215, 25, 30), (170, 215, 240)


class Canvas:
    """Draws in units of `scale` pixels from the point last given to `at`."""

    def __init__(self, *bands: tuple[int, Colour]) -> None:
        self.pixels: Picture = _gradient(bands).copy()
        self.at(0, 0)

    def at(self, x: float, y: float, scale: float = 1) -> None:
        self._origin, self._scale = np.array([x, y]), scale

    def shape(self, colour: Colour, *xy: float) -> None:
        points = (self._origin + np.reshape(xy, (-1, 2)) * self._scale) * 16
        cv2.fillPoly(self.pixels, [points.astype(np.int32)], colour, cv2.LINE_AA, 4)

    def box(self, colour: Colour, x: float, y: float, width: float, height: float) -> None:
        self.shape(colour, x, y, x + width, y, x + width, y + height, x, y + height)

    def disc(self, colour: Colour, x: float, y: float, radius: float) -> None:
        centre = ((self._origin + np.array([x, y]) * self._scale) * 16).astype(int).tolist()
        cv2.circle(self.pixels, centre, round(radius * self._scale * 16), colour, -1, cv2.LINE_AA, 4)


@cache
def _gradient(bands: Sequence[tuple[int, Colour]]) -> Picture:
    rows, colours = zip(*bands, strict=True)
    column = np.stack([np.interp(np.arange(HEIGHT), rows, channel) for channel in np.transpose(colours)], 1)
    return np.repeat(column[:, None], WIDTH, axis=1).astype(np.uint8)


def _car(c: Canvas, x: float, y: float, scale: float) -> None:
    c.at(x, y, scale)
    c.shape(_RED, -62, -10, -62, -28, -44, -33, -30, -53, 14, -53, 33, -33, 58, -28, 64, -18, 64, -10)
    c.shape(_GLASS, -37, -34, -27, -49, -10, -49, -10, -34)
    c.shape(_GLASS, -6, -34, -6, -49, 12, -49, 26, -34)
    c.box((255, 235, 150), 54, -26, 7, 5)
    for wheel in (-36, 38):
        c.disc(_DARK, wheel, -10, 12)
        c.disc((195, 195, 200), wheel, -10, 6)


def _boat(c: Canvas, x: float, y: float, scale: float) -> None:
    c.at(x, y, scale)
    c.shape((120, 65, 30), -55, -14, 60, -14, 40, 8, -42, 8)
    c.box((70, 45, 25), -2, -112, 3, 98)
    c.shape(_WHITE, -5, -106, -5, -20, -52, -20)
    c.shape((250, 240, 215), 4, -100, 52, -20, 4, -20)
    c.shape((250, 200, 30), 1, -112, 18, -107, 1, -102)


def _pine(c: Canvas, x: float, y: float, scale: float, colour: Colour = (25, 100, 50)) -> None:
    c.at(x, y, scale)
    c.box((85, 55, 30), -4, -14, 8, 14)
    for tier in range(3):
        c.shape(colour, -26 + 6 * tier, -12 - 19 * tier, 26 - 6 * tier, -12 - 19 * tier, 0, -46 - 18 * tier)


def _cloud(c: Canvas, x: float, y: float) -> None:
    c.at(x, y)
    for dx, dy, radius in ((-24, 4, 12), (-8, -4, 17), (12, 0, 15), (27, 5, 10)):
        c.disc(_WHITE, dx, dy, radius)


def _house(c: Canvas, x: float, y: float, scale: float, wall: Colour) -> None:
    c.at(x, y, scale)
    c.box(wall, -40, -50, 80, 50)
    c.box((90, 60, 50), 18, -86, 9, 24)
    c.shape((105, 55, 40), -48, -50, 48, -50, 0, -86)
    c.box((80, 50, 30), -8, -30, 16, 30)
    for window in (-32, 16):
        c.box((255, 220, 110), window, -38, 16, 16)


def _road(c: Canvas, top: int, time: float) -> None:
    c.at(0, 0)
    c.box((75, 75, 82), 0, top, WIDTH, HEIGHT)
    for dash in range(8):
        c.box(_WHITE, dash * 80 - time * 30 % 80, (top + HEIGHT) / 2 + 8, 40, 4)


def _waves(c: Canvas, colour: Colour, top: int, time: float) -> None:
    c.at(0, 0)
    for x, y in np.random.default_rng(1).uniform((0, top), (WIDTH, HEIGHT), (40, 2)):
        c.box(colour, x + 6 * math.sin(2 * time + y), y, 24, 1)


def country_road(time: float) -> Picture:
    c = Canvas((0, (90, 160, 235)), (150, (200, 228, 250)), (151, (120, 185, 80)), (210, (80, 150, 60)))
    c.disc((255, 225, 80), 410, 45, 24)
    _cloud(c, 110 - 4 * time, 50)
    for tree in range(6):
        _pine(c, 30 + tree * 105 - 14 * time, 175, 0.8 + tree % 2 / 4)
    _road(c, 195, time)
    _car(c, 190 + 25 * time, 242, 1.5)
    return c.pixels


def city(time: float) -> Picture:
    c = Canvas((0, (235, 190, 150)), (200, (245, 230, 205)))
    for block, height in enumerate((130, 180, 105, 160, 190, 120, 170, 140)):
        c.at(block * 66 - 8 * time, 205)
        shade = 85 + block * 37 % 60
        c.box((shade, shade + 8, shade + 25), 0, -height, 58, height)
        for floor in range(12, height - 20, 22):
            for window in (7, 24, 41):
                c.box(_GLASS, window, floor - height, 10, 12)
    _road(c, 205, time)
    _car(c, 230 + 20 * time, 250, 1.25)
    return c.pixels


def sea(time: float) -> Picture:
    c = Canvas((0, (140, 200, 245)), (140, (225, 240, 250)), (141, (30, 120, 190)), (270, (10, 60, 130)))
    _cloud(c, 380 + 4 * time, 45)
    _cloud(c, 80 + 4 * time, 65)
    _waves(c, (170, 215, 240), 150, time)
    _boat(c, 210 + 14 * time, 200 + 3 * math.sin(2 * time), 1.45)
    return c.pixels


def sunset(time: float) -> Picture:
    c = Canvas((0, (110, 50, 120)), (100, (245, 115, 70)), (170, (255, 200, 90)))
    c.disc((255, 240, 160), 130, 145 + 3 * time, 42)
    c.box((70, 50, 105), 0, 170, WIDTH, HEIGHT)
    _waves(c, (250, 160, 90), 176, time)
    _boat(c, 340 - 10 * time, 208 + 2 * math.sin(2 * time), 1.05)
    return c.pixels


def night(time: float) -> Picture:
    c = Canvas((0, (12, 18, 60)), (215, (45, 60, 120)), (216, (22, 48, 48)))
    for x, y in np.random.default_rng(2).uniform(0, (WIDTH, 170), (60, 2)):
        c.disc(_WHITE, x, y, 1 + 0.4 * math.sin(3 * time + x))
    c.at(350 + 3 * time, 72)
    c.disc((248, 245, 215), 0, 0, 40)
    for x, y, radius in ((-12, -10, 8), (14, 6, 6), (-4, 18, 5)):
        c.disc((218, 215, 190), x, y, radius)
    for tree in (30, 240, 300, 440):
        _pine(c, tree, 232, 1.1, (14, 45, 40))
    _house(c, 135, 235, 1.1, (70, 68, 90))
    return c.pixels


def mountains(time: float) -> Picture:
    c = Canvas((0, (60, 125, 215)), (205, (185, 215, 245)), (206, (235, 240, 250)))
    for x, scale in ((90, 1.0), (400, 1.1), (245, 1.4)):
        c.at(x - 4 * time, 208, scale)
        c.shape((105, 112, 135), -120, 0, 0, -125, 120, 0)
        c.shape(_WHITE, -43, -80, 0, -125, 43, -80, 20, -90, 4, -72, -16, -90)
    for tree in (40, 95, 380, 445):
        _pine(c, tree - 9 * time, 255, 1.0)
    return c.pixels


def garden(time: float) -> Picture:
    c = Canvas((0, (170, 220, 240)), (95, (215, 240, 240)), (96, (110, 190, 70)), (270, (45, 130, 45)))
    _house(c, 350 - 4 * time, 125, 1.2, (240, 225, 190))
    for flower, petals in enumerate(((250, 120, 180), (255, 225, 60), _WHITE, (175, 110, 230)) * 2):
        c.at(30 + 60 * flower + 3 * math.sin(2 * time + flower), 175 + flower % 3 * 22, 1.3)
        c.box((25, 95, 35), -1, 0, 3, 45)
        for angle in np.arange(6) * math.pi / 3:
            c.disc(petals, 11 * math.cos(angle), 11 * math.sin(angle), 7)
        c.disc((235, 150, 30), 0, 0, 6)
    return c.pixels


Scene = Callable[[float], Picture]
