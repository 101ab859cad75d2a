"""The values that pass between the core and plugins."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Array: TypeAlias = NDArray[Any]
Picture: TypeAlias = NDArray[np.uint8]
"""Height x width x 3, RGB, upright."""
State: TypeAlias = Mapping[str, Array]
"""What a trainer learned: named arrays of numbers or strings."""
Rows: TypeAlias = Array | Sequence[Mapping[str, float]] | Sequence[Array]
"""An extractor's output: a matrix (dense), term counts (sparse) or small matrices (blob), one row each."""
Transition: TypeAlias = Literal["first", "cut", "gradual"]


@dataclass(frozen=True, slots=True)
class Word:
    """A spoken word as written, punctuation attached, in seconds from the video's first frame."""

    text: str
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Span:
    """Where a shot lies in its video. `name` is set where a shot list gave the shot its own."""

    start: float
    end: float
    transition: Transition = "cut"
    number: int | None = None
    name: str | None = None


@dataclass(frozen=True)
class Edges:
    """Edge i says that `dst[i]` is a neighbour of `src[i]`, with a weight in (0, 1]."""

    src: Array
    dst: Array
    weight: Array

    @classmethod
    def join(cls, parts: Sequence[Edges] = ()) -> Edges:
        """All the parts' edges; with no parts, no edges."""
        none = np.empty(0, np.int32)
        return cls(
            np.concatenate([none, *(part.src for part in parts)]),
            np.concatenate([none, *(part.dst for part in parts)]),
            np.concatenate([np.empty(0, np.float32), *(part.weight for part in parts)]),
        )

    def __len__(self) -> int:
        return len(self.src)

    def __getitem__(self, keep: Array | slice) -> Edges:
        return Edges(self.src[keep], self.dst[keep], self.weight[keep])


@dataclass(frozen=True)
class Scores:
    """A score for each of some shots, by id, higher being better and in no particular order.

    `time` is the time of the keyframe or word that matched best, NaN where there is none.
    """

    shot: Array
    score: Array
    time: Array | None = None

    @classmethod
    def join(cls, parts: Sequence[Scores] = ()) -> Scores:
        """The parts one after another; with no parts, no scores."""
        return cls(
            np.concatenate([np.empty(0, np.int64), *(part.shot for part in parts)]),
            np.concatenate([np.empty(0), *(part.score for part in parts)]),
            np.concatenate([np.empty(0), *(part.times for part in parts)]),
        )

    @property
    def times(self) -> Array:
        return np.full(len(self), np.nan) if self.time is None else self.time

    def __len__(self) -> int:
        return len(self.shot)

    def __getitem__(self, keep: Array | slice) -> Scores:
        return Scores(self.shot[keep], self.score[keep], None if self.time is None else self.time[keep])

    def best(self, count: int) -> Scores:
        """The `count` highest, best first; of equal scores, the lower id first."""
        kept = self
        if 0 < count < len(self):
            kept = self[self.score >= np.partition(self.score, -count)[-count]]
        return kept[np.lexsort((kept.shot, -kept.score))[:count]]


@dataclass(frozen=True)
class Terms:
    """A sparse feature: `counts[row, column]` belongs to `vocabulary[column]`, which is sorted."""

    counts: csr_array
    vocabulary: Array

    @classmethod
    def of(cls, rows: Sequence[Mapping[str, float]]) -> Terms:
        from scipy.sparse import csr_array

        vocabulary = sorted({term for row in rows for term in row})
        column = {term: index for index, term in enumerate(vocabulary)}
        counts = csr_array(
            (
                np.array([count for row in rows for count in row.values()], np.float32),
                np.array([column[term] for row in rows for term in row], np.int32),
                offsets([len(row) for row in rows]),
            ),
            shape=(len(rows), len(vocabulary)),
        )
        counts.sort_indices()
        return cls(counts, np.array(vocabulary, str))

    def __len__(self) -> int:
        return int(self.counts.shape[0])

    def __getitem__(self, row: int) -> dict[str, float]:
        part = slice(*self.counts.indptr[row : row + 2])
        terms = self.vocabulary[self.counts.indices[part]]
        return dict(zip(terms.tolist(), self.counts.data[part].tolist(), strict=True))


@dataclass(frozen=True)
class Ragged:
    """A blob feature: row i is the matrix `data[offsets[i]:offsets[i + 1]]`."""

    data: Array
    offsets: Array

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Array:
        return self.data[self.offsets[row] : self.offsets[row + 1]]


def offsets(lengths: Sequence[int] | Array) -> Array:
    """Where each of several runs starts when they are laid end to end, and then where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def ranges(starts: Array, lengths: Array) -> Array:
    """`arange(start, start + length)` for each pair, end to end."""
    bounds = offsets(lengths)
    return np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], lengths)
