"""Ranked shots with their names, files, words and reasons."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, overload

import numpy as np

from ssgdb.search.ranking import Ranking
from ssgdb.store import listing, shots
from ssgdb.store.database import Changed
from ssgdb.store.listing import ShotInfo
from ssgdb.store.reader import Reader


@dataclass(frozen=True, slots=True)
class Addition:
    """What a graph added to a hit's score, and the shots that gave most of it, each with its part."""

    graph: str
    added: float
    sources: dict[str, float]


@dataclass(frozen=True, slots=True)
class Reason:
    """A hit's score is `own` plus what each graph added, the largest first."""

    own: float
    graphs: list[Addition]


@dataclass(frozen=True, slots=True)
class Hit:
    """`time` is of the keyframe or word that matched best, and `keyframe` the number of the nearest one.

    `own_rank` is its rank before propagation, and None if only the edges found it. `path` is None where
    the video has no file. `then` is the shot that follows it, for a search with `then`.
    """

    rank: int
    shot: str
    video: str
    start: float
    end: float
    time: float
    keyframe: int | None
    score: float
    own_rank: int | None
    words: str
    path: Path | None
    then: str | None
    reason: Reason | None


@dataclass(frozen=True)
class Results(Sequence[Hit]):
    """Hits, best first. `weights` are the graphs' for this query; `notes` say what could not be searched."""

    hits: list[Hit]
    weights: dict[str, float]
    notes: list[str]

    def __len__(self) -> int:
        return len(self.hits)

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> list[Hit]: ...
    def __getitem__(self, index: Any) -> Any:
        return self.hits[index]


def present(reader: Reader, ranking: Ranking, *, explain: bool) -> Results:
    best, propagated = ranking.best, ranking.propagated
    reasons = propagated.explain(best.shot) if explain and propagated else []
    mentioned = {source for reason in reasons for part in reason.graphs for source, _ in part.sources}
    mentioned |= {ranking.followers[shot] for shot in best.shot.tolist() if ranking.followers}
    with reader.database.read() as connection:
        listed = listing.shots(connection, best.shot)
        names = shots.names_of(connection, np.array(list(mentioned))) if mentioned else {}
        paths = {
            video.name: video.path for video in listing.videos(connection, list({s.video for s in listed}))
        }
    if len(listed) < len(best) or len(names) < len(mentioned):
        raise Changed
    own_ranks = {shot: rank for rank, shot in enumerate(ranking.own.shot.tolist(), 1)}

    def reason(at: int, score: float) -> Reason:
        if not reasons:
            return Reason(score, [])
        parts = reasons[at].graphs
        return Reason(
            reasons[at].own,
            [Addition(p.graph, p.added, {names[shot]: added for shot, added in p.sources}) for p in parts],
        )

    hits = [
        Hit(
            at + 1,
            shot.name,
            shot.video,
            shot.start,
            shot.end,
            *_moment(shot, time),
            score,
            own_ranks.get(shot.id),
            shot.words,
            paths.get(shot.video),
            names.get(ranking.followers.get(shot.id, 0)),
            reason(at, score) if explain else None,
        )
        for at, (shot, score, time) in enumerate(
            zip(listed, best.score.tolist(), best.times.tolist(), strict=True)
        )
    ]
    return Results(hits, propagated.weights if propagated else {}, ranking.notes)


def _moment(shot: ShotInfo, time: float) -> tuple[float, int | None]:
    if shot.middle is None:
        return (shot.start if math.isnan(time) else time), None
    if math.isnan(time):
        return shot.keyframes[shot.middle], shot.middle
    return time, min(range(len(shot.keyframes)), key=lambda number: abs(shot.keyframes[number] - time))
