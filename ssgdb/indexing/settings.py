"""Changing what is wanted: graphs, parameters and states. `build` then does what that made stale."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection

from ssgdb.api.catalog import needs_of
from ssgdb.api.errors import UsageError
from ssgdb.api.params import parameters, resolve, still_declared
from ssgdb.api.registry import key
from ssgdb.api.steps import Builder, KnnBuilder, Step
from ssgdb.api.values import State
from ssgdb.store import graphs, states, work
from ssgdb.store.ledger import Graph, named
from ssgdb.store.library import Library
from ssgdb.store.reader import Reader
from ssgdb.store.steps import declare_within


@contextmanager
def _changing(library: Library) -> Iterator[tuple[Connection, Reader]]:
    with library.database.write(structure=True) as connection:
        yield connection, declare_within(connection, library.database, library.registry)
        declare_within(connection, library.database, library.registry)


def _checked(
    reader: Reader, step: Step, before: Mapping[str, Any], given: Mapping[str, Any]
) -> dict[str, Any]:
    """The settings to store: those made before, with the given ones in their own types."""
    settings = still_declared(step, before) | dict(given)
    chosen = resolve(step, settings)
    if isinstance(step, KnnBuilder):
        known = {**reader.registry.features, **reader.catalog.imported}
        if named("feature", needs_of(step, chosen)[0], known, "ssgdb plugin list").kind != "dense":
            raise UsageError(
                f"{step.name} compares dense vectors, and the feature {chosen['feature']} is not one"
            )
    return {name: chosen[name] for name in settings}


def add_graph(library: Library, name: str, builder: str, scope: str | None, given: Mapping[str, Any]) -> None:
    if scope not in ("video", "collection", None):
        raise UsageError(f"scope must be video or collection, not {scope!r}")
    with _changing(library) as (connection, reader):
        step = named("builder", builder, reader.registry.builders, "ssgdb plugin list")
        graphs.add(
            connection,
            reader.ledger,
            name,
            builder,
            scope or step.scope or "video",
            _checked(reader, step, {}, given),
        )


def drop_graph(library: Library, name: str) -> None:
    with _changing(library) as (connection, reader):
        graphs.drop(connection, reader.ledger.graph(name))


def configure(library: Library, name: str, given: Mapping[str, Any]) -> str:
    """Set parameters of the graph or step of that name which has them. Returns it as `kind:name`.

    Where several have both the name and the parameters, the name must come with its kind.
    """
    with _changing(library) as (connection, reader):
        builders = reader.registry.builders
        steps: dict[str, tuple[Step, Graph | None]] = {
            key(step): (step, None)
            for step in reader.registry.steps()
            if not isinstance(step, Builder | KnnBuilder)
        }
        steps |= {
            g.step: (builders[g.builder], g) for g in reader.ledger.graphs.values() if g.builder in builders
        }
        meanings = {full: [full] for full in steps}
        for full in steps:
            meanings.setdefault(full.partition(":")[2], []).append(full)
        meant = named("graph or step", name, meanings, "ssgdb plugin list")
        fitting = [full for full in meant if given.keys() <= parameters(steps[full][0]).keys()] or meant[:1]
        if len(fitting) > 1:
            raise UsageError(f"{name} could mean {' or '.join(fitting)}; write the one that you mean")
        step, graph = steps[fitting[0]]
        if graph:
            graphs.set_parameters(connection, graph, _checked(reader, step, graph.parameters, given))
        else:
            before = reader.catalog.settings.get(key(step), {})
            work.set_settings(connection, key(step), _checked(reader, step, before, given))
    return fitting[0]


def save_state(library: Library, name: str, state: State, note: str) -> None:
    with _changing(library) as (connection, reader):
        named("trainer", name, reader.registry.trainers, "ssgdb plugin list")
        states.save(connection, name, state, note, None, reader.ledger.shot_count)
