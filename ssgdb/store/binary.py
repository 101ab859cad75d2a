"""Postgres's binary formats to and from numpy, a column at a time."""

import struct
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from sqlalchemy import Connection, Table

from ssgdb.api.values import Array, offsets
from ssgdb.store.database import driver

_ELEMENT_TYPES = {"i": 23, "f": 700}  # int4 and float4
_ARRAY_HEADER = struct.Struct(">5i")


def copy(connection: Connection, table: Table, types: dict[str, str], rows: Iterable[Sequence[Any]]) -> None:
    """COPY rows into the named columns. Values already in binary form go in under the type `bytea`."""
    statement = f"COPY {table.fullname} ({', '.join(types)}) FROM STDIN (FORMAT BINARY)"
    with driver(connection).cursor() as cursor, cursor.copy(statement.encode()) as stream:
        stream.set_types(list(types.values()))
        for row in rows:
            stream.write_row(row)


def fetch(connection: Connection, query: str, *parameters: Any) -> list[Any]:
    """Rows in binary form, which spares the conversion of bytes and arrays to text and back."""
    return driver(connection).execute(query.encode(), parameters, binary=True).fetchall()


def pack_arrays(values: Array, bounds: Array) -> list[bytes]:
    """An int4[] or float4[] for each slice of `values` between consecutive bounds."""
    cells = np.empty(len(values), [("size", ">i4"), ("value", f">{values.dtype.kind}4")])
    cells["size"], cells["value"] = 4, values
    data, element = cells.tobytes(), _ELEMENT_TYPES[values.dtype.kind]
    headers = {
        8 * length: _ARRAY_HEADER.pack(1, 0, element, length, 1) for length in set(np.diff(bounds).tolist())
    }
    return [headers[stop - start] + data[start:stop] for start, stop in pairwise((8 * bounds).tolist())]


def unpack_arrays(sent: Sequence[bytes], dtype: type) -> tuple[Array, Array]:
    """The values of several `array_send` results end to end, and how many each had."""
    words = np.fromiter(map(len, sent), np.int64, len(sent)) // 4
    lengths = np.maximum(words - 5, 0) // 2  # An empty array has a shorter header.
    data = np.frombuffer(b"".join(sent), np.dtype(dtype).newbyteorder(">"))
    bounds = offsets(lengths)
    at = 2 * np.arange(bounds[-1]) + np.repeat(offsets(words)[:-1] + 6 - 2 * bounds[:-1], lengths)
    return data[at].astype(dtype), lengths


def pack_halfvecs(matrix: Array) -> list[bytes]:
    header = struct.pack(">hh", matrix.shape[1], 0)
    return [header + row.tobytes() for row in matrix.astype(">f2")]


def unpack_halfvecs(sent: Sequence[bytes]) -> Array:
    return np.frombuffer(b"".join(sent), ">f2").reshape(len(sent), -1)[:, 2:].astype(np.float16)


def runs(ids: Array) -> tuple[list[int], list[int]]:
    """The first and last id of each run of consecutive ids, for reading them as ranges of a primary key."""
    starts = np.flatnonzero(np.diff(ids, prepend=-2) != 1)
    return ids[starts].tolist(), ids[np.append(starts[1:], len(ids))[: len(starts)] - 1].tolist()


def fetch_by_shot(connection: Connection, query: str, ids: Array, *parameters: Any) -> list[Any]:
    """Run a query whose `{shots}` is a range of shot ids once for each run of `ids`, in their order."""
    lateral = query.format(shots="BETWEEN run.first AND run.last")
    whole = f"""SELECT found.* FROM unnest(%s::int[], %s::int[]) AS run(first, last),
                LATERAL ({lateral} OFFSET 0) found"""
    return fetch(connection, whole, *runs(ids), *parameters)
