"""Graphs in files, with shots by name: CSV to read and write, GraphML and scipy's `.npz` to write."""

import gzip
import html
import io
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Literal, TextIO, TypeAlias

import numpy as np

from ssgdb.api import Array, Edges, UsageError
from ssgdb.api.params import MAX_EDGES_A_SHOT
from ssgdb.formats.tables import Layout, read_table, write_csv
from ssgdb.formats.text import problem, shown

EdgeFormat: TypeAlias = Literal["csv", "graphml", "npz"]

_LAYOUT = Layout(
    "the columns src,dst,weight",
    {
        "src": ("src", "source", "from"),
        "dst": ("dst", "target", "to", "destination"),
        "weight": ("weight", "similarity", "score"),
    },
    [("src", "dst"), ("src", "dst", "weight")],
)
_CHUNK = 65536


@dataclass(frozen=True)
class NamedEdges:
    """`edges.src` and `edges.dst` are positions in `names`."""

    names: list[str]
    edges: Edges


def read_edges(path: Path, encoding: str | None = None) -> NamedEdges:
    """Edges in order of source and destination. A row that only repeats another counts once."""
    position: defaultdict[str, int] = defaultdict(count().__next__)
    parts, lines = [], [np.empty(0, np.int32)]
    for block in read_table(path, encoding, _LAYOUT):
        src, dst = (
            np.fromiter(map(position.__getitem__, block.text(end)), np.int32) for end in ("src", "dst")
        )
        weight = block.numbers_or_ones("weight").astype(np.float32)
        for row in np.flatnonzero((weight <= 0) | (weight > 1))[:1]:
            found = shown(block.cells("weight")[row])
            raise block.problem(row, f"weight {found} is not above 0 and at most 1; scale it or drop the row")
        for row in np.flatnonzero(src == dst)[:1]:
            raise block.problem(row, f"{shown(block.text('src')[row])} is linked to itself; drop the row")
        parts.append(Edges(src, dst, weight))
        lines.append(np.array(block.lines, np.int32))
    names, edges = list(position), Edges.join(parts)
    parts.clear()
    if not names:
        raise problem(path, None, f"no edges found; expected {_LAYOUT.expects}")
    edges = _without_twins(path, names, edges, np.concatenate(lines))
    degree = np.bincount(edges.src)
    if degree.max() > MAX_EDGES_A_SHOT:
        found = f"{shown(names[degree.argmax()])} has {degree.max()} edges"
        raise problem(path, None, f"{found}, over the limit of {MAX_EDGES_A_SHOT}; keep its strongest")
    return NamedEdges(names, edges)


def _without_twins(path: Path, names: Sequence[str], edges: Edges, lines: Array) -> Edges:
    order = np.argsort(edges.src.astype(np.int64) * len(names) + edges.dst, kind="stable")
    edges = edges[order]
    twin = (edges.src[1:] == edges.src[:-1]) & (edges.dst[1:] == edges.dst[:-1])
    for at in np.flatnonzero(twin & (edges.weight[1:] != edges.weight[:-1]))[:1]:
        edge = f"the edge from {shown(names[edges.src[at]])} to {shown(names[edges.dst[at]])}"
        message = f"{edge} has another weight on line {lines[order[at]]}; keep one"
        raise problem(path, int(lines[order[at + 1]]), message)
    return edges[np.append(True, ~twin)]


def edge_format(path: Path) -> EdgeFormat:
    """The format that a file's name asks for; CSV unless it says otherwise."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return "graphml" if suffix == ".graphml" else "npz" if suffix == ".npz" else "csv"


def write_edges(target: Path | TextIO, format: EdgeFormat, names: Sequence[str], edges: Edges) -> None:
    """A `.gz` path is gzipped. An `.npz` is for `scipy.sparse.load_npz`, and holds `names` too."""
    if format == "npz":
        _write_npz(target, names, edges)
    elif isinstance(target, Path):
        packed = target.suffix.lower() == ".gz"
        with gzip.open(target, "wt", 4, "utf-8") if packed else target.open("w", encoding="utf-8") as stream:
            write_edges(stream, format, names, edges)
    elif format == "graphml":
        _write_graphml(target, names, edges)
    else:
        # Each name is quoted and guarded once, not once for each of its edges.
        write_csv(quoted := io.StringIO(), ["name"], ([name] for name in names))
        rows = _named(quoted.getvalue().split("\n")[1:], edges)
        target.write("src,dst,weight\n")
        target.writelines(f"{src},{dst},{weight}\n" for src, dst, weight in rows)


def _named(names: Sequence[str], edges: Edges) -> Iterator[tuple[str, str, str]]:
    """Weights come with the fewest digits that give them back exactly."""
    for start in range(0, len(edges), _CHUNK):
        part = edges[start : start + _CHUNK]
        src, dst = (map(names.__getitem__, end.tolist()) for end in (part.src, part.dst))
        yield from zip(src, dst, map(str, part.weight.astype(np.float32)), strict=True)


def _write_graphml(stream: TextIO, names: Sequence[str], edges: Edges) -> None:
    names = [html.escape(name) for name in names]
    stream.write(
        '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        '<key id="weight" for="edge" attr.name="weight" attr.type="double"/>\n'
        '<graph edgedefault="directed">\n'
    )
    stream.writelines(f'<node id="{name}"/>\n' for name in names)
    stream.writelines(
        f'<edge source="{src}" target="{dst}"><data key="weight">{weight}</data></edge>\n'
        for src, dst, weight in _named(names, edges)
    )
    stream.write("</graph>\n</graphml>\n")


def _write_npz(target: Path | TextIO, names: Sequence[str], edges: Edges) -> None:
    from scipy.sparse import csr_array, save_npz

    if not isinstance(target, Path):
        raise UsageError("an .npz is not text; name a file to write it to")
    with target.open("wb") as file:
        save_npz(file, csr_array((edges.weight, (edges.src, edges.dst)), shape=(len(names), len(names))))
    with (
        zipfile.ZipFile(target, "a", zipfile.ZIP_DEFLATED) as archive,
        archive.open("names.npy", "w") as entry,
    ):
        np.save(entry, np.array(names, str))
