"""Working out which steps are missing or stale, and in what order they can run."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from graphlib import TopologicalSorter
from typing import NamedTuple

from ssgdb.api.errors import UsageError
from ssgdb.api.steps import KEYFRAMES, WORDS, Searcher
from ssgdb.store import edges, videos
from ssgdb.store.ledger import SHOTS, Graph, Video, named
from ssgdb.store.reader import Reader
from ssgdb.store.steps import recipes, refusals

RETRAIN_GROWTH = 4
CACHES = "caches:"


class Task(NamedTuple):
    """One step for one video or, with no video, for the collection."""

    step: str
    video: int | None = None


Order = dict[Task, list[Task]]
"""Tasks, the most urgent first, each with those that must finish before it."""


class Plan:
    """The steps that some names stand for, held against a ledger. No names stand for all default steps."""

    def __init__(self, reader: Reader, names: Sequence[str] = ()) -> None:
        self.reader = reader
        self.ledger = reader.ledger
        self.recipes = recipes(reader)
        # A transcriber that the user installed takes the place of the built-in one, which loads first.
        self.transcriber = next(
            (f"transcriber:{name}" for name in reversed(reader.registry.transcribers)), None
        )
        self.names = names

    @cached_property
    def steps(self) -> list[str]:
        """The chosen steps with all that they need, each after its needs."""
        wanted = (
            [step for name in self.names for step in self._steps_named(name)]
            if self.names
            else self._default()
        )
        needs = {step: self._needs(step) for step in self._closure([KEYFRAMES, *wanted])}
        return [step for step in TopologicalSorter(needs).static_order() if step in self.recipes]

    def _needs(self, step: str) -> list[str]:
        if step == WORDS and self.transcriber:
            return [self.transcriber]
        if step == self.transcriber:
            return [KEYFRAMES]
        if step.startswith("trainer:") and self._is_users(step):
            return []
        return self.recipes[step].needs if step in self.recipes else []

    def _is_users(self, trainer: str) -> bool:
        state = self.ledger.states.get(trainer.partition(":")[2])
        return state is not None and state.trained_by is None

    def _closure(self, steps: Iterable[str]) -> list[str]:
        found, waiting = {}, list(steps)
        for step in waiting:
            if step not in found:
                found[step] = True
                waiting += self._needs(step)
        return list(found)

    def _default(self) -> list[str]:
        """Everything, except what only serves a method on request that nobody has asked for yet."""
        searchers = self.reader.registry.searchers.values()
        unasked = [s for s in searchers if s.on_request and not self._was_built(s)]
        steps = [step for graph in self.ledger.graphs.values() for step in _steps_of(graph)]
        steps += [f"searcher:{searcher.name}" for searcher in searchers if searcher not in unasked]
        spared = self._closure(f"searcher:{searcher.name}" for searcher in unasked)
        return steps + [step for step in self.recipes if step.startswith("extractor:") and step not in spared]

    def _was_built(self, searcher: Searcher) -> bool:
        steps = map(self.reader.step_of, searcher.needs)
        return all(step in self.ledger.written for step in steps if step.startswith("extractor:"))

    def _steps_named(self, name: str) -> list[str]:
        """A name means the graph and the search method that have it; failing those, a feature."""
        registry = self.reader.registry
        meanings: dict[str, list[str]] = {"none": []}
        meanings["auto"] = [f"searcher:{s.name}" for s in registry.searchers.values() if s.auto > 0]
        for graph in self.ledger.graphs.values():
            meanings[graph.name], meanings[graph.step] = _steps_of(graph), _steps_of(graph)
        for method in registry.searchers:
            meanings.setdefault(method, []).append(f"searcher:{method}")
            meanings[f"method:{method}"] = [f"searcher:{method}"]
        for feature, maker in registry.maker.items():
            meanings.setdefault(feature, [f"extractor:{maker.name}"])
        try:
            graph_of = self.ledger.graphs.get(name.removeprefix("graph:"))
            if graph_of and graph_of.step not in self.recipes:
                raise UsageError(
                    f"graph {graph_of.name}: its builder {graph_of.builder} is not installed,"
                    " or no longer takes its parameters"
                )
            return named("graph, method or feature", name, meanings, "ssgdb plugin list")
        except UsageError as error:
            broken = (
                f"the plugin {plugin} was not loaded: {why}" for plugin, why in registry.problems.items()
            )
            raise UsageError("; ".join([str(error), *broken])) from None

    def built_on(self, need: str) -> list[str]:
        """Names for the chosen graphs and methods that rest on a need; "none" if there are none."""
        ends = [step for step in self.steps if step.startswith(("graph:", "searcher:"))]
        using = [step for step in ends if self.reader.step_of(need) in self._closure([step])]
        return [step.replace("searcher:", "method:", 1) for step in using] or ["none"]

    def obstacles(self) -> dict[str, str]:
        """The chosen steps that can't run at all, each with the reason."""
        unmet = {
            step: f"it needs the feature {need.partition(':')[2]!r}, which no plugin or import provides"
            for step in self.steps
            for need in self._needs(step)
            if need.startswith("missing:")
        }
        refused = {
            step: why
            for step, why in refusals(self.reader).items()
            if not self.names or step in self._closure(self.steps)
        }
        return unmet | {step: f"{why}; change it with `ssgdb plugin set`" for step, why in refused.items()}

    def is_settled(self, task: Task) -> bool:
        """Whether an earlier failure, not met again in a run of this plan, no longer stands."""
        if ":" not in task.step:
            return False
        if task.step not in self.recipes:
            return not self.names  # Its plugin is gone.
        return (
            task.step in self.steps if task.video is None else self.ledger.is_current(task.step, task.video)
        )

    def is_whole(self, step: str) -> bool:
        """Whether the step runs over the collection at once rather than video by video."""
        kind, _, name = step.partition(":")
        if kind == "graph":
            graph = self.ledger.graphs[name]
            return graph.scope == "collection" and graph.across_step not in self.recipes
        return kind in ("trainer", "across", "searcher", "builder")

    def _is_imported(self, step: str) -> bool:
        return self.recipes[step].own == "imported"

    @cached_property
    def _video_steps(self) -> list[str]:
        given = (SHOTS, WORDS)
        return [s for s in self.steps if s not in given and not self.is_whole(s) and not self._is_imported(s)]

    def needs_file(self, video: Video) -> bool:
        """Whether the video is yet to be decoded or transcribed."""
        return self.ledger.serial(KEYFRAMES, video.id) is None or self._to_transcribe(video, decoding=False)

    def _to_transcribe(self, video: Video, *, decoding: bool) -> bool:
        return (
            self.transcriber in self.steps
            and (video.has_sound or decoding)
            and not video.has_subtitles
            and self.ledger.serial(self.transcriber or "", video.id) is None
        )

    def video_tasks(
        self, chosen: Iterable[Video], failed: Collection[Task] = ()
    ) -> tuple[Order, list[Video]]:
        """What can be done for these videos, the largest files first; and the videos that wait for a file."""
        chosen = list(chosen)
        needing = [video for video in chosen if self.needs_file(video)]
        with self.reader.database.read() as connection:
            files = videos.locate(connection, [video.digest for video in needing])
        order: Order = {}
        for video in sorted(chosen, key=lambda v: -files[v.digest].stamp.size if v.digest in files else 0):
            order |= self._tasks_of(video, video.digest in files, failed)
        if self.names and not any(KEYFRAMES in self.recipes[step].needs for step in self.steps):
            needing = []  # What was asked for looks at no pictures.
        return order, [video for video in needing if video.digest not in files]

    def _tasks_of(self, video: Video, has_file: bool, failed: Collection[Task]) -> Order:
        order: Order = {}
        makers: dict[str, list[Task]] = {}
        for step in self._video_steps:
            task, needs = Task(step, video.id), self._needs(step)
            after = [before for need in needs for before in makers.get(need, ())]
            done = self.ledger.is_current(step, video.id)
            if step == KEYFRAMES:
                due, gives = has_file and not done, [KEYFRAMES, WORDS, *([] if video.shot_count else [SHOTS])]
            elif step == self.transcriber:
                due, gives = has_file and self._to_transcribe(video, decoding=bool(after)), [WORDS]
            else:
                possible = all(need in makers or self.ledger.is_current(need, video.id) for need in needs)
                due, gives = possible and (bool(after) or not done), [step]
            if due and task not in failed:
                order[task] = list(dict.fromkeys(after))
                for given in gives:
                    makers.setdefault(given, []).append(task)
        return order

    def spread_tasks(self) -> list[Task]:
        """The spread graphs that are behind their edges."""
        return [
            Task(graph.spread_step, video.id)
            for graph in self.ledger.graphs.values()
            for video in self.ledger.having([graph.step])
            if not self.ledger.is_current(graph.spread_step, video.id)
        ]

    def trainer_tasks(self) -> list[Task]:
        return [
            Task(step) for step in self.steps if step.startswith("trainer:") and self.is_due_to_train(step)
        ]

    def is_due_to_train(self, step: str) -> bool:
        size = sum(video.shot_count for video in self.ledger.having(self.recipes[step].needs))
        state = self.ledger.states.get(step.partition(":")[2])
        if not size or self._is_users(step):
            return False
        outdated = state is None or state.trained_by != self.ledger.steps[step].fingerprint
        return outdated or (state is not None and size >= RETRAIN_GROWTH * state.collection_size)

    def graph_tasks(self) -> list[Task]:
        """The collection graphs that don't cover exactly the videos that they could."""
        with self.reader.database.read() as connection:
            damaged = edges.graphs_to_repair(connection)
        tasks = []
        for step in self.steps:
            kind, _, name = step.partition(":")
            if kind in ("graph", "across") and self.is_whole(step) and not self._is_imported(step):
                ready = {video.id for video in self.ledger.having(self.recipes[step].needs)}
                covered = self.ledger.current.get(step, {}).keys()
                written = self.ledger.written.get(step, {}).keys()
                if ready != covered or written != covered or self.ledger.graphs[name].id in damaged:
                    tasks.append(Task(step))
        return tasks

    def cache_tasks(self) -> list[Task]:
        """Refreshing the caches of the graphs, and of each method that has its features."""
        ready = [name for name, s in self.reader.registry.searchers.items() if self.reader.having(s.needs)]
        return [Task(CACHES + name) for name in ("graphs", *(f"method {name}" for name in ready))]


def _steps_of(graph: Graph) -> list[str]:
    return [graph.step, graph.across_step, graph.spread_step]
