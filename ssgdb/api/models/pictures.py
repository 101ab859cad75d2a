"""Pictures as an image model takes them."""

import numpy as np

from ssgdb.api.values import Array, Picture


def patches(picture: Picture, rows: int, columns: int, side: int) -> Array:
    """The picture stretched over a grid of square patches: a row of RGB bytes each, in reading order."""
    from PIL import Image

    resized = Image.fromarray(picture).resize((columns * side, rows * side), Image.Resampling.BICUBIC)
    return (
        np.asarray(resized).reshape(rows, side, columns, side, 3).swapaxes(1, 2).reshape(rows * columns, -1)
    )


def patch_embedding(convolution: tuple[Array, Array], mean: Array, deviation: Array) -> tuple[Array, Array]:
    """A model's first convolution, with the scaling of its input, as a linear layer on `patches`."""
    weight = convolution[0].transpose(0, 2, 3, 1) / deviation
    bias = convolution[1] - (weight * mean).sum(axis=(1, 2, 3))
    return (weight / 255).reshape(len(weight), -1).astype(np.float32), bias.astype(np.float32)


def probe_picture() -> Picture:
    """Coloured rings and bands, to try an image model on."""
    y, x = np.mgrid[:224, :224]
    waves = np.dstack([np.hypot(x - 80, y - 120) / 9, x / 23 + y / 41, x * y / 3000])
    return (127.5 + 127 * np.sin(waves)).astype(np.uint8)
