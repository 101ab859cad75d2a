"""What a plugin declares: transcribers, extractors, trainers, graph builders and searchers.

Each wraps one function. The function's keyword-only arguments, annotated and with defaults, are the step's
parameters. `needs` names features, trainers, `KEYFRAMES` or `WORDS`. Raise `version` when results change.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Generic, Literal, TypeAlias, TypeVar

from ssgdb.api.distances import COSINE, L1, Distance
from ssgdb.api.shots import Shots
from ssgdb.api.values import Array, Edges, Rows, Scores, State, Word

Scope: TypeAlias = Literal["video", "collection"]
T = TypeVar("T")

KEYFRAMES = "keyframes"
"""In `needs`: the step looks at pictures."""
WORDS = "words"
"""In `needs`: the step reads the spoken words."""


@dataclass(frozen=True)
class Feature:
    """A value for each shot or each keyframe.

    dense: a vector, stored at half precision (finite, below 65,504 in size, up to 16,000 numbers).
    sparse: a count or weight for each of some terms.
    blob: a matrix of any number of rows, `width` columns and the given `dtype`, stored exactly.

    `encode_text(texts, **parameters of the extractor)` gives rows that can be compared with the feature's.
    """

    name: str
    _: KW_ONLY
    kind: Literal["dense", "sparse", "blob"] = "dense"
    per: Literal["shot", "keyframe"] = "shot"
    distance: Distance = COSINE
    encode_text: Callable[..., Rows] | None = None
    dtype: str = "uint8"
    width: int = 1


MEAN_FRAME = Feature("mean_frame", distance=L1)
"""From the decode: the mean of a shot's frames, bars left out, at 12 x 9 in RGB (324 values, 0-255)."""


@dataclass(frozen=True)
class Transcriber:
    """`transcribe(sound)` gives timed words for a video that has no subtitles.

    `sound` yields consecutive pieces of 16 kHz mono float32 sound, the first starting at time 0.
    """

    name: str
    transcribe: Callable[..., Iterable[Word]]
    _: KW_ONLY
    version: str = "1"


@dataclass(frozen=True)
class Extractor:
    """`extract(shots)` gives the rows of each of `features`, by name, for one video or a query's pictures."""

    name: str
    extract: Callable[..., Mapping[str, Rows]]
    _: KW_ONLY
    features: Sequence[Feature]
    needs: Sequence[str] = (KEYFRAMES,)
    version: str = "1"


@dataclass(frozen=True)
class Trainer:
    """`train(shots)` learns a state from up to `sample` shots of the collection, chosen by content.

    It runs once a batch is in, and again when the collection has grown fourfold, unless a user saved a
    state under its name. `note` is how `status` describes the state that it trained.
    """

    name: str
    train: Callable[..., State]
    _: KW_ONLY
    needs: Sequence[str]
    sample: int = 2000
    note: str = "trained on the collection"
    version: str = "1"


@dataclass(frozen=True)
class Builder:
    """`build(shots)` gives edges between positions in `shots`: one video's, or the whole collection's.

    A graph of the builder's name is made by default with the given `scope`; None makes none.
    """

    name: str
    build: Callable[..., Edges]
    _: KW_ONLY
    needs: Sequence[str] = ()
    scope: Scope | None = "video"
    version: str = "1"


@dataclass(frozen=True)
class KnnBuilder:
    """Links each shot to its `k` nearest by a dense feature; the core does the search and the updates.

    `weight(distances)` must not rise with distance. Edges lighter than `floor` are not stored. `feature`,
    `k` and `floor` are parameters too, beside those of `weight`.
    """

    name: str
    weight: Callable[..., Array]
    _: KW_ONLY
    feature: str
    k: int = 50
    floor: float = 0.05
    scope: Scope | None = "video"
    version: str = "1"


@dataclass(frozen=True)
class Cache(Generic[T]):
    """Files that a searcher derives from one part of the collection, such as a faiss index.

    `write(shots, folder)` fills an empty folder and `read(folder)` opens it. The core decides when, and
    never hands over a stale or damaged one.
    """

    name: str
    write: Callable[[Shots, Path], None]
    read: Callable[[Path], T]
    _: KW_ONLY
    needs: Sequence[str]
    version: str = "1"


@dataclass(frozen=True)
class Searcher:
    """`search(query, index)` scores shots. `uses` says which parts of a query it can work from.

    A searcher with `auto` above 0 takes part in the default method, with that weight. One that is
    `on_request` has its features built only when `build` or `--only` names it. `caches` are refreshed
    after each ingest, so that no query waits for them.
    """

    name: str
    search: Callable[..., Scores]
    _: KW_ONLY
    uses: Sequence[Literal["text", "examples"]]
    needs: Sequence[str]
    auto: float = 0.0
    on_request: bool = False
    caches: Sequence[Cache] = ()
    version: str = "1"


Step: TypeAlias = Transcriber | Extractor | Trainer | Builder | KnnBuilder | Searcher
