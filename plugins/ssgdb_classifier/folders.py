"""Labelled pictures, as a folder with one subfolder for each class."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ssgdb.api import Array, InputError

MAX_PICTURES = 5000
"""The SVM's memory grows with the square of this."""
_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif", ".pgm", ".ppm")


@dataclass(frozen=True)
class Labelled:
    """`labels` are positions in `classes`."""

    pictures: list[Path]
    labels: Array
    classes: list[str]


def _hidden(path: Path) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in path.parts)


def read_labelled(folder: Path) -> Labelled:
    """Pictures may lie at any depth in their class's folder. Hidden files and other files are passed over."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; give one that holds a folder of pictures for each class")
    classes = sorted(path.name for path in folder.glob("*/") if not _hidden(path.relative_to(folder)))
    if not classes:
        raise InputError(f"{folder}: it has no subfolders; put each class's pictures in a folder of its name")
    pictures: list[Path] = []
    labels: list[int] = []
    for label, name in enumerate(classes):
        found = [
            path
            for path in sorted((folder / name).rglob("*"))
            if path.suffix.lower() in _SUFFIXES and not _hidden(path.relative_to(folder))
        ]
        if not found:
            raise InputError(f"{folder / name}: it holds no pictures; add JPEG or PNG files, or remove it")
        pictures += found
        labels += [label] * len(found)
    if len(pictures) > MAX_PICTURES:
        raise InputError(
            f"{folder}: {len(pictures):,} pictures are past the limit of {MAX_PICTURES:,}; "
            "a few hundred for each class are plenty"
        )
    return Labelled(pictures, np.array(labels), classes)
