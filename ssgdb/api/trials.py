"""What `check` puts each kind of step through."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from ssgdb.api import memory, samples
from ssgdb.api.catalog import Catalog, knn_weights, needs_of
from ssgdb.api.errors import PluginError
from ssgdb.api.query import Example, Query
from ssgdb.api.registry import Registry
from ssgdb.api.shots import Shots, Source, Values
from ssgdb.api.steps import (
    KEYFRAMES,
    WORDS,
    Builder,
    Extractor,
    Feature,
    KnnBuilder,
    Searcher,
    Step,
    Trainer,
    Transcriber,
)
from ssgdb.api.values import Array, Picture, Ragged, Scores, State, Terms, Word

_ALL = "the videos together"
_RATE = 16_000


@dataclass(frozen=True)
class Result:
    summary: str
    arrays: Sequence[Array]

    def matches(self, other: "Result") -> bool:
        return len(self.arrays) == len(other.arrays) and all(
            np.array_equal(mine, theirs, equal_nan=mine.dtype.kind == "f")
            for mine, theirs in zip(self.arrays, other.arrays, strict=True)
        )


@dataclass(frozen=True)
class Trial:
    """`run(renumbered)` runs a step on one case, and raises if the output breaks a rule."""

    case: str
    run: Callable[[bool], Result]


@dataclass(frozen=True)
class _Declared:
    """A source that gives only what a step says it needs; nothing else is sure to be built or current."""

    source: Source
    needs: frozenset[str]

    def _require(self, need: str) -> None:
        if need not in self.needs:
            raise PluginError(f"it reads {need!r}, so add that to its needs")

    def feature(self, name: str) -> Feature:
        return self.source.feature(name)

    def values(self, name: str) -> Values:
        self._require(name)
        return self.source.values(name)

    def picture(self, keyframe: int) -> Picture:
        self._require(KEYFRAMES)
        return self.source.picture(keyframe)

    def words(self) -> Sequence[Sequence[Word]]:
        self._require(WORDS)
        return self.source.words()

    def state(self, name: str) -> State:
        self._require(name)
        return self.source.state(name)


def _numbered(shots: Shots, renumbered: bool) -> Shots:
    """Other ids in the same order, with gaps, as after removals."""
    return replace(shots, id=shots.id * 7 + 100_003, video=shots.video * 3 + 41) if renumbered else shots


def _arrays(values: Values) -> list[Array]:
    if isinstance(values, Terms):
        return [values.counts.toarray(), values.vocabulary]
    return [values.data, values.offsets] if isinstance(values, Ragged) else [values]


def _checked_state(state: State) -> State:
    for name, value in state.items():
        if np.asarray(value).dtype.kind not in "biufU":
            raise PluginError(f"the state's {name!r} must be an array of numbers or strings")
    return {name: np.asarray(value) for name, value in state.items()}


class Bench:
    """The sample videos. Features and states are made when first read, by whichever plugin owns them."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self.catalog = Catalog(registry, state=cache(self._trained))
        given = samples.videos()
        self._videos = dict(zip(given, memory.videos_of(list(given.values()), self.catalog), strict=True))
        self._filled = {case: shots for case, shots in self._videos.items() if len(shots)}
        self._together = memory.join(list(self._filled.values()))

    def _trained(self, name: str) -> State:
        trainer = self._registry.trainers[name]
        return _checked_state(trainer.train(self._together, **self.catalog.parameters(trainer)))

    def _reach(self, needs: Sequence[str]) -> frozenset[str]:
        """These needs, and all that they need in turn."""
        reached = set(needs)
        for need in needs:
            if maker := self._registry.maker.get(need) or self._registry.trainers.get(need):
                reached |= self._reach(maker.needs)
            elif need not in (KEYFRAMES, WORDS):
                self.catalog.feature(need)
        return frozenset(reached)

    def trials(self, step: Step) -> Iterator[Trial]:
        """The first trial is the ordinary one."""
        chosen = self.catalog.parameters(step)
        if isinstance(step, Transcriber):
            tone = np.sin(np.arange(3 * _RATE, dtype=np.float32) * 0.2) * 0.3
            for case, sound in {"a tone": tone, "silence": tone * 0, "no sound": tone[:0]}.items():
                yield Trial(case, partial(self._transcribe, step, sound))
            return
        needs = self._reach(needs_of(step, chosen) if isinstance(step, KnnBuilder) else step.needs)
        if isinstance(step, Searcher):
            yield from self._searches(step)
            return
        cases = self._videos | {_ALL: self._together}
        if isinstance(step, Extractor):
            run, cases = partial(self._extract, step, {}), self._videos
        elif isinstance(step, Trainer):
            run, cases = partial(self._train, step), {_ALL: self._together} | self._filled
        else:
            run = partial(self._build, step)

        def on(shots: Shots, renumbered: bool) -> Result:
            return run(replace(_numbered(shots, renumbered), source=_Declared(shots.source, needs)))

        yield from (Trial(case, partial(on, shots)) for case, shots in cases.items())

    def _transcribe(self, step: Transcriber, sound: Array, _renumbered: bool) -> Result:
        pieces = (sound[start : start + _RATE] for start in range(0, len(sound), _RATE))
        words = list(step.transcribe(pieces, **self.catalog.parameters(step)))
        for word in words:
            if not (isinstance(word, Word) and 0 <= word.start <= word.end <= len(sound) / _RATE):
                raise PluginError(f"{word!r} is not an api.Word that starts and ends within the sound")
        return Result(f"{len(words)} words", [np.array([repr(word) for word in words])])

    def _extract(self, step: Extractor, widths: dict[str, int], shots: Shots) -> Result:
        made = self.catalog.extract(step, shots)
        for name, rows in made.items():
            width = rows.shape[1] if isinstance(rows, np.ndarray) and len(rows) else 0
            if width and width != widths.setdefault(name, width):
                raise PluginError(f"feature {name} has {width} columns here, and {widths[name]} elsewhere")
        return Result(", ".join(made), [array for values in made.values() for array in _arrays(values)])

    def _train(self, step: Trainer, shots: Shots) -> Result:
        state = _checked_state(step.train(shots, **self.catalog.parameters(step)))
        return Result(f"{len(state)} arrays", [state[name] for name in sorted(state)])

    def _build(self, step: Builder | KnnBuilder, shots: Shots) -> Result:
        chosen = self.catalog.parameters(step)
        if isinstance(step, KnnBuilder):
            distances = np.append(0, np.geomspace(1e-4, 1e6, 500)).astype(np.float32)
            if (np.diff(knn_weights(step, chosen, distances)) > 0).any():
                raise PluginError("its weight rises with distance; nearer shots must not weigh less")
        edges = self.catalog.build(step, chosen, shots)
        edges = edges[np.lexsort((edges.dst, edges.src))]
        weights = f" weighing {edges.weight.min():.2f} to {edges.weight.max():.2f}" if len(edges) else ""
        return Result(f"{len(edges)} edges{weights}", [edges.src, edges.dst, edges.weight])

    def _searches(self, step: Searcher) -> Iterator[Trial]:
        ordinary, *others = self._filled.values()
        stored = memory.pick((ordinary, [0]))
        outside, black = (
            memory.video_of(samples.video(([picture], "")), self.catalog)
            for picture in (samples.scene(1, 2), samples.scene(0) * 0)
        )
        region = np.zeros(outside.picture(0).shape[:2], bool)
        region[30:110, 60:180] = True
        queries: dict[str, Query] = {}
        if "text" in step.uses:
            queries |= {"the text 'red boat'": Query("red boat"), "nonsense": Query('qzx "未知" \'%')}
        if "examples" in step.uses:
            queries |= {
                "a stored shot": Query(examples=[Example(stored, 1, context=stored)]),
                "a region of a picture": Query(examples=[Example(outside, mask=region)]),
                "a black picture": Query(examples=[Example(black)]),
            }
        if not queries:
            raise PluginError("its uses must name 'text', 'examples' or both")

        def indexes(*parts: Shots) -> list[memory.MemoryIndex]:
            return [
                memory.MemoryIndex([_numbered(part, renumbered) for part in parts], self.catalog)
                for renumbered in (False, True)
            ]

        whole = indexes(ordinary, memory.join(others))
        for case, query in queries.items():
            yield Trial(f"a search by {case}", partial(self._search, step, query, whole))
        usual = next(iter(queries.values()))
        for case, shots in list(self._filled.items())[1:]:
            yield Trial(f"a collection of {case}", partial(self._search, step, usual, indexes(shots)))

    def _search(
        self, step: Searcher, query: Query, indexes: Sequence[memory.MemoryIndex], renumbered: bool
    ) -> Result:
        index = indexes[renumbered]
        examples = [
            replace(each, shots=(shots := _numbered(each.shots, renumbered)), context=shots)
            if each.context
            else each
            for each in query.examples
        ]
        scores = step.search(replace(query, examples=examples), index, **self.catalog.parameters(step))
        if not isinstance(scores, Scores):
            raise PluginError(f"a searcher must return api.Scores, not {type(scores).__name__}")
        ids = np.concatenate([part.id for part in index.parts()])
        if not np.shape(scores.shot) == np.shape(scores.score) == np.shape(scores.times) == (len(scores),):
            raise PluginError("its shots, scores and times must be flat and equally long")
        if not np.isin(scores.shot, ids).all() or len(np.unique(scores.shot)) < len(scores):
            raise PluginError("it must name each shot once, by its value in shots.id")
        if not np.isfinite(scores.score).all():
            raise PluginError("a score is not finite")
        scores = scores[np.argsort(scores.shot)]
        return Result(f"{len(scores)} shots", [np.searchsorted(ids, scores.shot), scores.score, scores.times])
