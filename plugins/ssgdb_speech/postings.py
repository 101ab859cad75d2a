"""The inverted index of one part of the collection, mapped from disk.

BM25's documents are windows: a shot's words with those of two shots either side in its video.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ssgdb.api import Array, Shots, offsets
from ssgdb_speech.terms import occurrences

REACH = 2
_STEPS = np.arange(-REACH, REACH + 1)


@dataclass(frozen=True)
class Matches:
    """The windows that hold a term or phrase, by the rising position of their middle shot.

    `time` is when that shot itself first says it, in seconds from its start; NaN if only its neighbours do.
    """

    shot: Array
    count: Array
    time: Array


def _windows(term: Array, shot: Array, time: Array, video: Array) -> tuple[Array, Matches]:
    """The term and window of each pair of them, given occurrences in order of term and time."""
    around = shot[:, None] + _STEPS
    inside = (around >= 0) & (around < len(video))
    inside &= video.take(around, mode="clip") == video[shot, None]
    keys = term[:, None].astype(np.int64) * len(video) + around
    pairs, count = np.unique(keys[inside], return_counts=True)
    own, first = np.unique(keys[:, REACH], return_index=True)
    said = np.full(len(pairs), np.nan, np.float32)
    said[np.searchsorted(pairs, own)] = time[first]
    term, shot = np.divmod(pairs, len(video))
    return term, Matches(shot.astype(np.int32), count.astype(np.float32), said)


@dataclass(frozen=True)
class Postings:
    """Term i of the sorted `vocabulary` has entries `bounds[0, i]` to `bounds[0, i + 1]` of `window_shots`
    and the columns of `windows` (count, time), and likewise by `bounds[1]` of `places`, which number the
    units spoken. `spoken` gives the shot and time at each place, `lengths` the terms in each window.
    """

    vocabulary: Array
    bounds: Array
    window_shots: Array
    windows: Array
    places: Array
    spoken: Array
    lengths: Array

    @classmethod
    def of(cls, shots: Shots) -> "Postings":
        numbers: dict[str, int] = {}
        found = []
        first = 0
        # A place is left empty between videos, so that no phrase runs from one into the next.
        opens = np.diff(shots.video, prepend=shots.video[:1]) != 0
        for shot, (words, start) in enumerate(zip(shots.words, shots.start.tolist(), strict=True)):
            first += int(opens[shot])
            place = -1
            for text, place, word in occurrences(word.text for word in words):
                found.append(
                    (numbers.setdefault(text, len(numbers)), first + place, shot, words[word].start - start)
                )
            first += place + 1
        vocabulary, renumbered = np.unique(np.array(list(numbers), str), return_inverse=True)
        table = np.array(found, [("term", "i4"), ("place", "i4"), ("shot", "i4"), ("time", "f4")])
        table["term"] = renumbered[table["term"]]
        table = table[np.argsort(table["term"], kind="stable")]
        spoken = np.zeros(first, [("shot", "i4"), ("time", "f4")])
        spoken[table["place"]] = table[["shot", "time"]]
        term, windows = _windows(table["term"], table["shot"], table["time"], shots.video)
        return cls(
            vocabulary,
            np.stack(
                [offsets(np.bincount(each, minlength=len(vocabulary))) for each in (term, table["term"])]
            ),
            windows.shot,
            np.stack([windows.count, windows.time]),
            table["place"].copy(),
            spoken,
            np.bincount(windows.shot, windows.count, len(shots)).astype(np.float32),
        )

    def _entries(self, term: str, table: int) -> slice:
        at = int(self.vocabulary.searchsorted(term))
        known = at < len(self.vocabulary) and self.vocabulary[at] == term
        return slice(*self.bounds[table, at : at + 2]) if known else slice(0)

    def term(self, term: str) -> Matches:
        entries = self._entries(term, 0)
        return Matches(self.window_shots[entries], *self.windows[:, entries])

    def phrase(self, units: Sequence[str], video: Array) -> Matches:
        """Where the units follow each other. A phrase that spans a cut counts for its middle unit's shot."""
        places = [self.places[self._entries(unit, 1)] for unit in units]
        rarest, *others = sorted(range(len(units)), key=lambda offset: len(places[offset]))
        starts = places[rarest] - rarest
        for offset in others:
            wanted = starts + offset
            starts = starts[places[offset].take(places[offset].searchsorted(wanted), mode="clip") == wanted]
        opening, shot = self.spoken[starts], self.spoken["shot"][starts + len(units) // 2]
        time = np.where(opening["shot"] == shot, opening["time"], 0)
        return _windows(np.zeros_like(shot), shot, time, video)[1]
