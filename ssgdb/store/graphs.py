"""Adding and dropping graphs."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, delete, insert, update

from ssgdb.api.errors import UsageError
from ssgdb.api.registry import NAME, RESERVED
from ssgdb.store import work
from ssgdb.store.database import raise_revision
from ssgdb.store.ledger import Graph, Ledger
from ssgdb.store.tables import edges, graphs, spread


def check_name(kind: str, name: str) -> None:
    if not NAME.fullmatch(name) or name in RESERVED:
        raise UsageError(
            f"{name!r} can't name a {kind}: use up to 63 letters, digits, _ . and -, other than auto and none"
        )


def add(
    connection: Connection,
    ledger: Ledger,
    name: str,
    builder: str | None,
    scope: str,
    chosen: Mapping[str, Any],
) -> Graph:
    check_name("graph", name)
    if name in ledger.graphs:
        raise UsageError(
            f"there is already a graph named {name}; choose another name, or `ssgdb graph drop` it"
        )
    added = insert(graphs).values(name=name, builder=builder, scope=scope, parameters=chosen)
    return Graph(
        name, connection.execute(added.returning(graphs.c.id)).scalar_one(), builder, scope, dict(chosen), 0
    )


def set_parameters(connection: Connection, graph: Graph, chosen: Mapping[str, Any]) -> None:
    connection.execute(update(graphs).where(graphs.c.id == graph.id).values(parameters=chosen))


def drop(connection: Connection, graph: Graph) -> None:
    for column in (edges.c.graph_id, spread.c.graph_id, graphs.c.id):
        connection.execute(delete(column.table).where(column == graph.id))
    work.forget(connection, [graph.step, graph.across_step, graph.spread_step])
    raise_revision(connection)
