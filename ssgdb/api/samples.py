"""Drawn shots for trying a plugin with no database: a few ordinary videos, and the odd ones that occur."""

import numpy as np

from ssgdb.api.memory import MemoryShot
from ssgdb.api.values import Picture, Word

ORDINARY = "an ordinary video"
SECONDS = 2.0
_PAN = 6


def scene(seed: int, pan: int = 0, height: int = 144, width: int = 256) -> Picture:
    """Coloured boxes on a coloured ground. One seed is one place, seen from `pan` steps to the right."""
    random = np.random.default_rng(seed)
    ground = random.integers(30, 226, 3)
    canvas = np.full((height, 2 * width, 3), ground, np.uint8)
    for top, left, tall, wide in random.integers((0, 0, 5, 5), (height, 2 * width, 40, 40), (150, 4)):
        canvas[top : top + tall, left : left + wide] = (ground + random.integers(-90, 91, 3)).clip(0, 255)
    return np.ascontiguousarray(canvas[:, pan * _PAN : pan * _PAN + width])


def spoken(text: str, start: float = 0.0) -> list[Word]:
    """The text's words, spread evenly over a shot that begins at `start`."""
    words = text.split()
    times = np.linspace(start, start + SECONDS, len(words) + 1).tolist()
    return [Word(word, *times[at : at + 2]) for at, word in enumerate(words)]


def video(*shots: tuple[list[Picture], str]) -> list[MemoryShot]:
    """Shots of two seconds each, from their keyframes and what is said in them. Black ones are blank."""
    return [
        MemoryShot(pictures, spoken(text, number * SECONDS), SECONDS, blank=not np.any(pictures))
        for number, (pictures, text) in enumerate(shots)
    ]


def videos() -> dict[str, list[MemoryShot]]:
    """The sample videos, by what they are. The first returns to its places, and the second shares one."""
    black = np.zeros_like(scene(0))
    return {
        ORDINARY: video(
            ([scene(1), scene(1, 1), scene(1, 2)], "The red boat leaves the harbour."),
            ([scene(2)], "Who's on board?"),
            ([black], "Nobody knows."),
            ([scene(1), scene(1, 1), scene(1, 3)], "A red boat, far from the harbour!"),
            ([black, scene(3), scene(3, 1), scene(3, 1)], ""),
            ([scene(2)], "Who's on board?"),
        ),
        "a video of another size": video(
            ([scene(4, 0, 240, 136), scene(4, 1, 240, 136)], "Un café près du port"),
            ([scene(1, 0, 144, 136)], "红色的船 boat"),
        ),
        "a one-shot video": video(([scene(5)], "")),
        "a blank, silent video": video(([black], ""), ([black], "")),
        "an empty video": [],
    }
