"""A user's own feature vectors, one for each shot."""

import re
import warnings
from pathlib import Path

import numpy as np

from ssgdb.api import Array
from ssgdb.formats.tables import SHOT_HEADINGS, Layout, read_table
from ssgdb.formats.text import problem, shown

MAX_WIDTH = 16_000
MAX_NPY_BYTES = 8 * 2**30
_HALF_MAX = 65_504
_LAYOUT = Layout(
    "a shot's name and then its numbers on each row, under no header or one that starts with 'shot'",
    {"shot": (*SHOT_HEADINGS, "name", "id")},
    [("shot", "first number")],
    more=True,
)


def read_vectors(path: Path, encoding: str | None = None) -> tuple[list[str] | None, Array]:
    """Shot names and a matrix that fits half precision.

    An `.npy`, or a table of nothing but numbers, has no names: its rows follow `ssgdb shots`.
    """
    names, vectors = (None, _npy(path)) if path.suffix.lower() == ".npy" else _table(path, encoding)
    if vectors.ndim != 2 or not vectors.size or vectors.shape[1] > MAX_WIDTH:
        found = f"holds an array of shape {vectors.shape}"
        raise problem(path, None, f"{found}; expected a row for each shot, of 1 to {MAX_WIDTH} numbers")
    low, high = (extreme(axis=1).astype(float) for extreme in (vectors.min, vectors.max))
    for row in np.flatnonzero(~((low > -_HALF_MAX) & (high < _HALF_MAX)))[:1]:
        which = shown(names[row]) if names else f"row {row + 1}"
        message = f"{which} has values from {low[row]:g} to {high[row]:g}"
        raise problem(
            path, None, f"{message}; they must be finite and below {_HALF_MAX} in size, so scale them"
        )
    return names, vectors


def _npy(path: Path) -> Array:
    """Mapped, so nothing is unpickled and a header that lies about its shape allocates nothing."""
    try:
        with warnings.catch_warnings(action="ignore"):
            vectors = np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise problem(path, None, f"can't be read: {error.strerror}; check the path") from None
    except Exception:  # numpy evaluates the header as a Python literal, which can fail in many ways
        raise problem(path, None, "not a whole .npy of plain numbers; write it with numpy.save") from None
    if vectors.dtype.kind not in "fiub":
        raise problem(path, None, f"holds {shown(str(vectors.dtype))} values; save them as float32")
    if vectors.nbytes > MAX_NPY_BYTES:
        raise problem(path, None, f"holds more than the limit of {MAX_NPY_BYTES >> 30} GB; use fewer numbers")
    return np.asarray(vectors)


def _table(path: Path, encoding: str | None) -> tuple[list[str] | None, Array]:
    lines: dict[str, int] = {}
    parts: list[Array] = []
    for block in read_table(path, encoding, _LAYOUT):
        names = block.text("shot")
        if not parts:
            named = bool(block.header) or not re.fullmatch(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?", names[0])
            columns = [
                at
                for at in range(len(block.columns))
                if not (named and at == block.positions["shot"]) and (not block.header or block.header[at])
            ]
        if not 0 < len(columns) <= MAX_WIDTH:
            raise problem(path, None, f"has {len(columns)} columns of numbers; expected 1 to {MAX_WIDTH}")
        parts.append(np.stack([block.numbers(at) for at in columns], axis=1, dtype=np.float32))
        for name, line in zip(names if named else (), block.lines, strict=False):
            if lines.setdefault(name, line) != line:
                raise problem(path, line, f"shot {shown(name)} is also on line {lines[name]}; keep one row")
    if not parts:
        raise problem(path, None, f"no vectors found; expected {_LAYOUT.expects}")
    return list(lines) or None, np.concatenate(parts)
