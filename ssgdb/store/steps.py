"""Turning the installed plugins and the collection's settings into the steps that the database wants."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy import Connection

from ssgdb.api.catalog import needs_of
from ssgdb.api.errors import UsageError
from ssgdb.api.params import resolve, still_declared
from ssgdb.api.registry import Registry, key
from ssgdb.api.steps import KEYFRAMES, MEAN_FRAME, WORDS, Builder, Feature, KnnBuilder
from ssgdb.propagation import SPREAD_VERSION
from ssgdb.store import features, graphs, work
from ssgdb.store.database import Database
from ssgdb.store.ledger import SHOTS, Graph, read_ledger
from ssgdb.store.reader import Reader


class Recipe(NamedTuple):
    """How this installation would do a step: a digest of version and parameters, and the steps it reads."""

    own: str
    needs: list[str]


def graph_parameters(builder: Builder | KnnBuilder, graph: Graph) -> dict[str, Any]:
    return resolve(builder, still_declared(builder, graph.parameters))


class _Survey(NamedTuple):
    recipes: dict[str, Recipe]
    refusals: dict[str, str]


def recipes(reader: Reader) -> dict[str, Recipe]:
    """Every step that this installation can do."""
    return _surveyed(reader).recipes


def refusals(reader: Reader) -> dict[str, str]:
    """The installed steps and graphs whose plugin now refuses their settings, each with the reason."""
    return _surveyed(reader).refusals


_latest: tuple[object, _Survey] = (None, _Survey({}, {}))


def _surveyed(reader: Reader) -> _Survey:
    global _latest
    asked, (answered, found) = (reader.registry, reader.ledger.definitions), _latest
    if asked != answered:  # Every task asks, and the answer seldom changes.
        _latest = asked, (found := _survey(reader))
    return found


def _survey(reader: Reader) -> _Survey:
    refused = {}
    found = {step: Recipe(step, []) for step in (SHOTS, KEYFRAMES, WORDS)}
    for step in reader.registry.steps():
        try:
            own = work.digest(key(step), step.version, reader.catalog.parameters(step))
        except UsageError as error:
            refused[key(step)] = str(error)
            continue
        found[key(step)] = Recipe(own, _steps_of(reader, step.needs) if hasattr(step, "needs") else [])
    for graph in reader.ledger.graphs.values():
        found[graph.spread_step] = Recipe(work.digest("spread", SPREAD_VERSION), [graph.step])
        if graph.builder is None:
            found[graph.step] = Recipe("imported", [])
        elif builder := reader.registry.builders.get(graph.builder):
            try:
                chosen = graph_parameters(builder, graph)
            except UsageError as error:
                refused[graph.step] = str(error)
                continue
            own = work.digest(key(builder), builder.version, graph.scope, chosen)
            found[graph.step] = Recipe(own, _steps_of(reader, needs_of(builder, chosen)))
            if graph.scope == "collection" and isinstance(builder, KnnBuilder):
                found[graph.across_step] = found[graph.step]
    return _Survey(found, refused)


def _steps_of(reader: Reader, needs: Iterable[str]) -> list[str]:
    return sorted({SHOTS, *map(reader.step_of, needs)})


def has_recipe(reader: Reader, step: str) -> bool:
    """Whether this installation would do this one step as the database wants it done."""
    wanted = reader.ledger.steps.get(step)
    return wanted is not None and recipes(reader).get(step) == (wanted.own, wanted.needs)


def agrees(reader: Reader, step: str) -> bool:
    """The same, with the steps before it. An import or a trained state is the same for every reader."""
    if step.startswith(("import:", "trainer:")):
        return True
    return has_recipe(reader, step) and all(agrees(reader, need) for need in reader.ledger.steps[step].needs)


def _new_features(reader: Reader) -> list[tuple[Feature, str]]:
    stored = reader.ledger.features
    made = [(MEAN_FRAME, KEYFRAMES)]
    made += [(f, key(maker)) for maker in reader.registry.extractors.values() for f in maker.features]
    return [
        (feature, step)
        for feature, step in made
        if feature.name not in reader.catalog.imported
        and (
            feature.name not in stored
            or stored[feature.name][2:] != tuple(features.describe(feature, step).values())
        )
    ]


def _new_recipes(reader: Reader) -> dict[str, Recipe]:
    stored = {name: (step.own, step.needs) for name, step in reader.ledger.steps.items()}
    return {name: recipe for name, recipe in recipes(reader).items() if stored.get(name) != recipe}


def declare_within(connection: Connection, database: Database, registry: Registry) -> Reader:
    """Make the database want what this installation does. Needs the structure lock.

    A builder gets its default graph when it is first seen, so a graph that was dropped stays dropped.
    """

    def read() -> Reader:
        return Reader(database, registry, read_ledger(connection))

    reader = read()
    for feature, step in _new_features(reader):
        features.declare(connection, reader.ledger, feature, step)
    for builder in registry.builders.values():
        if (
            builder.scope
            and key(builder) not in reader.ledger.steps
            and builder.name not in reader.ledger.graphs
        ):
            graphs.add(connection, reader.ledger, builder.name, builder.name, builder.scope, {})
    work.want(connection, _new_recipes(read()))
    return read()


def declare(database: Database, registry: Registry) -> Reader:
    """The same in a transaction of its own, which is skipped when there is nothing new."""
    reader = Reader.open(database, registry)
    if not _new_features(reader) and not _new_recipes(reader):
        return reader
    with database.write(structure=True) as connection:
        return declare_within(connection, database, registry)
