"""The Python API. The command line and the web page do nothing that can't be done here."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TextIO

from ssgdb.api.errors import UsageError
from ssgdb.api.registry import installed
from ssgdb.api.values import Edges, Word
from ssgdb.indexing import imports, settings
from ssgdb.indexing.build import Build, silent
from ssgdb.indexing.host import PluginHost
from ssgdb.indexing.ingest import Intake, ingest
from ssgdb.indexing.plan import Plan
from ssgdb.indexing.pool import Pool
from ssgdb.indexing.report import Listener, Report
from ssgdb.indexing.status import Status, status
from ssgdb.search.examples import Example
from ssgdb.search.ranking import Request, rank
from ssgdb.search.results import Results, present
from ssgdb.store import listing, removal, shots
from ssgdb.store.database import Database, DatabaseError
from ssgdb.store.embedded import Embedded
from ssgdb.store.ledger import Ledger, read_ledger
from ssgdb.store.library import Library
from ssgdb.store.listing import GraphInfo, Neighbour, ShotInfo, Table, VideoInfo
from ssgdb.store.reader import shots_of
from ssgdb.store.steps import declare

if TYPE_CHECKING:
    from ssgdb.formats.edge_files import EdgeFormat
    from ssgdb.formats.exports import Clip
    from ssgdb.formats.runs import Run
    from ssgdb.formats.topics import Topic
    from ssgdb.indexing.admin import Admin
    from ssgdb.search.runs import Engine, Use
    from ssgdb.store.workspace import Workspace

File = str | os.PathLike[str]
Names = str | Iterable[str]


def _names(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _paths(given: File | Iterable[File]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given))


class Collection(PluginHost):
    """Videos, their shots and the graphs between them. Open one with `ssgdb.connect()`; threads may share it.

    Shots, videos and graphs are given by name. Whatever fails for a known reason raises `SsgdbError`.
    """

    def __init__(self, server: str | Embedded, home: Path) -> None:
        self.embedded = server if isinstance(server, Embedded) else None
        registry = installed()
        self.database = (
            Database(server)
            if isinstance(server, str)
            else Database(server.attach(), server.attach, "embedded")
        )
        self.library = Library(self.database, registry, home)
        try:
            if self.database.prepare():
                declare(self.database, registry)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.database.close()
        if self.embedded:
            self.embedded.detach()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def admin(self) -> Admin:
        """Backups, checks, analysts' roles and working the queue."""
        from ssgdb.indexing.admin import Admin

        return Admin(self.library)

    @cached_property
    def workspace(self) -> Workspace:
        """Groups of shots, timed tasks and the log of a searcher's actions."""
        from ssgdb.store.workspace import Workspace

        return Workspace(self.database)

    @property
    def _ledger(self) -> Ledger:
        return self.library.view(features=False).reader.ledger

    # Adding and removing

    def ingest(
        self,
        paths: File | Iterable[File],
        *,
        shots: File | None = None,
        only: Names = (),
        jobs: int | None = None,
        recut: bool = False,
        encoding: str | None = None,
        queue: bool = False,
        progress: Listener = silent,
    ) -> Report:
        """Add files and folders, then do all that is missing or stale. Failures are in the report.

        `shots` is a shot list to cut by. `only` names the graphs and methods to build; "none" stops at
        keyframes. `recut` detects known videos' shots anew. `encoding` is of subtitles and the shot list.
        With `queue`, the work is left to workers.
        """
        intake = Intake(_paths(paths), Path(shots) if shots else None, recut, encoding)
        with Pool(self.library, jobs) as pool:
            return ingest(pool, _names(only), intake, queue=queue, listen=progress)

    def watch(
        self,
        folders: File | Iterable[File],
        *,
        only: Names = (),
        jobs: int | None = None,
        encoding: str | None = None,
        queue: bool = False,
    ) -> Iterator[Report]:
        """Ingest files as they finish arriving, for ever, with a report for each batch."""
        from ssgdb.indexing.watch import watch

        with Pool(self.library, jobs) as pool:
            act = partial(ingest, pool, _names(only), queue=queue, listen=silent)
            yield from watch(Intake(_paths(folders), encoding=encoding), act)

    def build(self, names: Names = (), *, jobs: int | None = None, progress: Listener = silent) -> Report:
        """Do what is missing or stale for the named graphs and methods, or for all."""
        declare(self.database, self.library.registry)
        with Pool(self.library, jobs) as pool:
            return Build(pool, _names(names), progress).everything()

    def built_on(self, need: str) -> list[str]:
        """The graphs and methods that are made from a feature or from "words", as names for `build`."""
        return Plan(self.library.view().reader).built_on(need)

    def at_stake(self, videos: Names) -> dict[str, int]:
        """What `remove` would take: shots, and the work of people that hangs on them."""
        with self.database.snapshot() as connection:
            ledger = read_ledger(connection)
            return removal.at_stake(connection, ledger, list({ledger.video(name) for name in _names(videos)}))

    def remove(self, videos: Names, *, progress: Listener = silent) -> Report:
        """Remove videos, but not their files, and mend the graphs that pointed at them."""
        with self.database.write(structure=True) as connection:
            ledger = read_ledger(connection)
            for video in {ledger.video(name) for name in _names(videos)}:
                removal.remove(connection, ledger, video)
        with Pool(self.library) as pool:
            build = Build(pool, listen=progress)
            build.mend()
            return build.caches()

    def import_shots(
        self, file: File, *, video: str | None = None, fps: float | None = None, encoding: str | None = None
    ) -> dict[str, int]:
        """Cut videos by a shot list, with or without their files. Returns the changed ones' shot counts."""
        with self._mending():
            return imports.import_shots(self.library, Path(file), video, fps, encoding)

    def import_transcript(
        self, video: str, file: File, *, encoding: str | None = None, recording: str | None = None
    ) -> int:
        """Give a video words that outrank its subtitles. `build` then indexes them. Returns their number."""
        return imports.import_transcript(self.library, video, Path(file), encoding, recording)

    def import_features(
        self, name: str, file: File, *, distance: str = "cosine", encoding: str | None = None
    ) -> int:
        """Store a vector for each shot, from CSV by shot name or from .npy in the order of `shots()`."""
        return imports.import_features(self.library, name, Path(file), distance, encoding)

    def import_concepts(self, source: str, file: File, *, encoding: str | None = None) -> int:
        """Store a detector's annotations as the feature `concepts.SOURCE`. Returns the number of shots."""
        return imports.import_concepts(self.library, source, Path(file), encoding)

    def import_graph(self, name: str, file: File, *, encoding: str | None = None) -> int:
        """Store an edge file as a graph, ready for propagation. Returns the number of edges."""
        with self._mending():
            return imports.import_graph(self.library, name, Path(file), encoding)

    @contextmanager
    def _mending(self) -> Iterator[None]:
        try:
            yield
        finally:
            if not isinstance(sys.exception(), KeyboardInterrupt | DatabaseError):
                with Pool(self.library) as pool:
                    Build(pool).mend().raise_failures()

    # What is wanted

    def add_graph(self, name: str, builder: str, /, scope: str | None = None, **parameters: Any) -> None:
        """Define a graph, of scope "video" or "collection". `build` then fills it."""
        settings.add_graph(self.library, name, builder, scope, parameters)

    def drop_graph(self, name: str) -> None:
        settings.drop_graph(self.library, name)

    def configure(self, name: str, /, **parameters: Any) -> str:
        """Set parameters of a graph or a plugin's step; returns it as `kind:name`. `build` catches up."""
        return settings.configure(self.library, name, parameters)

    # Reading

    def status(self) -> Status:
        return status(self.library.view(features=False))

    def videos(self, names: Names | None = None) -> list[VideoInfo]:
        """All videos or the named ones, by name."""
        wanted = None if names is None else [self._ledger.video(name).name for name in _names(names)]
        with self.database.read() as connection:
            return listing.videos(connection, wanted)

    def shots(self, video: str | None = None) -> list[ShotInfo]:
        """One video's shots or all, by video name and then time."""
        videos = [self._ledger.video(video)] if video else self._ledger.by_name
        with self.database.read() as connection:
            return listing.shots(connection, shots_of(videos))

    def shots_named(self, names: Names) -> list[ShotInfo]:
        with self.database.read() as connection:
            return listing.shots(connection, shots.shot_ids(connection, _names(names)))

    def _shot_id(self, name: str) -> int:
        with self.database.read() as connection:
            return int(shots.shot_ids(connection, [name])[0])

    def keyframe(self, shot: str, number: int | None = None) -> bytes | None:
        """A shot's keyframe as JPEG, the middle one by default; None if it has no such keyframe."""
        shot_id = self._shot_id(shot)
        with self.database.read() as connection:
            found = listing.keyframe(connection, shot_id, number)
        return found and found[0]

    def words(self, video: str) -> list[Word]:
        """What is said in a video, shot by shot."""
        said = self.library.read(lambda view: view.reader.shots(view.reader.ledger.video(video).shots).words)
        return [word for words in said for word in words]

    def graphs(self) -> list[GraphInfo]:
        with self.database.read() as connection:
            return listing.graphs(connection)

    def neighbours(self, shot: str, graph: str | None = None, *, incoming: bool = False) -> list[Neighbour]:
        """The shots that a shot's edges lead to, or come from, heaviest first within each graph."""
        shot_id, graph = self._shot_id(shot), graph and self._ledger.graph(graph).name
        with self.database.read() as connection:
            return listing.neighbours(connection, shot_id, graph, incoming=incoming)

    def edges(self, graph: str) -> tuple[list[str], Edges]:
        """All shots' names in the order of `shots()`, and a graph's edges as positions among them."""
        with self.database.snapshot() as connection:
            return listing.named_edges(connection, graph)

    def export_graph(self, graph: str, target: File | TextIO, format: EdgeFormat | None = None) -> None:
        """Write a graph as csv, graphml or npz; by default as the target's suffix says."""
        from ssgdb.formats.edge_files import edge_format, write_edges

        if isinstance(target, str | os.PathLike):
            write_edges(Path(target), format or edge_format(Path(target)), *self.edges(graph))
        else:
            write_edges(target, format or "csv", *self.edges(graph))

    def clips(self, names: Names, scores: Sequence[float] | None = None) -> list[Clip]:
        """Shots in the form that the writers in `ssgdb.formats.exports` take."""
        from ssgdb.search.export import clips_of

        listed = self.shots_named(names)
        return clips_of(listed, self.videos({shot.video for shot in listed}), scores)

    def sql(
        self, query: str, parameters: Sequence[Any] | Mapping[str, Any] | None = None, *, write: bool = False
    ) -> Table:
        """Run one statement, read-only unless `write`. Parameters are written %s or %(name)s."""
        return listing.run_sql(self.database, query, parameters, write=write)

    # Searching

    def search(
        self,
        text: str = "",
        examples: Example | Iterable[Example] = (),
        *,
        method: str = "auto",
        propagate: str = "auto",
        relevant: Names = (),
        irrelevant: Names = (),
        then: str = "",
        videos: Names = (),
        top: int = 20,
        parameters: Mapping[str, Any] | None = None,
        explain: bool = False,
    ) -> Results:
        """Find shots by words, pictures or both.

        `propagate` is "auto", "none", or a graph for the paper's formula. `relevant` and `irrelevant` are
        shots already judged. `then` must follow within 30 s. `parameters` are the method's. With `explain`,
        each hit has its reason.
        """
        request = Request(
            text,
            [examples] if isinstance(examples, Example) else list(examples),
            method,
            propagate,
            _names(relevant),
            _names(irrelevant),
            then,
            _names(videos),
            top,
            parameters or {},
        )
        return self.library.read(lambda view: present(view.reader, rank(view, request), explain=explain))

    def run(
        self,
        topics: File | Iterable[Topic],
        *,
        use: Use = "both",
        method: str = "auto",
        propagate: str = "auto",
        top: int = 1000,
        parameters: Mapping[str, Any] | None = None,
        notes: list[str] | None = None,
    ) -> Run:
        """Search for each topic: topic -> shot -> score, best first. Remarks are added to `notes`."""
        from ssgdb.formats.topics import read_topics
        from ssgdb.search.runs import search_topic

        if use not in ("text", "examples", "both"):
            raise UsageError(f"use must be text, examples or both, not {use!r}")
        request = Request(method=method, propagate=propagate, top=top, parameters=parameters or {})
        notes = [] if notes is None else notes

        def search(topic: Topic) -> dict[str, float]:
            return self.library.read(lambda view: search_topic(view, topic, use, request, notes))

        listed = read_topics(Path(topics)) if isinstance(topics, str | os.PathLike) else topics
        return {topic.id: search(topic) for topic in listed}

    def propagate(
        self,
        run: File | Mapping[str, Mapping[str, float]],
        graphs: Names = (),
        *,
        gamma: float | None = None,
        omega: float | None = None,
        engine: Engine = "numpy",
        top: int = 1000,
        encoding: str | None = None,
    ) -> Run:
        """Propagate a run by the paper's formula over `graphs` or, with none, automatically over all."""
        from ssgdb.formats.runs import read_run
        from ssgdb.search.runs import propagate_run

        source, scores = (
            ("the run", run) if isinstance(run, Mapping) else (str(run), read_run(Path(run), encoding))
        )
        return self.library.read(
            lambda view: propagate_run(view, scores, source, _names(graphs), gamma, omega, engine, top),
            features=False,
        )
