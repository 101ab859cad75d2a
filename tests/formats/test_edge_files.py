import gzip
import io
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.sparse import load_npz

from ssgdb.api import Edges, InputError, UsageError
from ssgdb.formats.edge_files import edge_format, read_edges, write_edges

NAMES = ["=a:1", 'b,"<é>&:2', "c:3", "alone:1"]
EDGES = Edges(np.array([0, 1, 2]), np.array([1, 0, 0]), np.array([1, 1 / 3, 1e-7], np.float32))


def triples(names, edges):
    rows = zip(edges.src, edges.dst, edges.weight, strict=True)
    return sorted((names[src], names[dst], weight) for src, dst, weight in rows)


@pytest.mark.parametrize("name", ["graph.csv", "graph.CSV.GZ"])
def test_a_written_graph_is_read_back_exactly(tmp_path, name):
    write_edges(path := tmp_path / name, edge_format(path), NAMES, EDGES)
    read = read_edges(path)
    assert triples(read.names, read.edges) == triples(NAMES, EDGES)
    assert path.read_bytes().startswith(b"\x1f\x8b") == name.endswith("GZ")


def test_graphml_holds_every_shot_and_edge(tmp_path):
    write_edges(path := tmp_path / "graph.graphml", edge_format(path), NAMES, EDGES)
    root = ElementTree.parse(path)
    assert [node.get("id") for node in root.iterfind(".//{*}node")] == NAMES
    edges = [(e.get("source"), e.get("target"), np.float32(e[0].text)) for e in root.iterfind(".//{*}edge")]
    assert edges == triples(NAMES, EDGES)


def test_npz_opens_in_scipy_and_names_its_rows(tmp_path):
    write_edges(path := tmp_path / "graph.npz", edge_format(path), NAMES, EDGES)
    matrix = load_npz(path).tocoo()
    assert matrix.shape == (4, 4)
    assert triples(np.load(path)["names"], Edges(*matrix.coords, matrix.data)) == triples(NAMES, EDGES)
    with pytest.raises(UsageError, match="name a file"):
        write_edges(io.StringIO(), "npz", NAMES, EDGES)


def test_no_weights_mean_one_and_a_repeated_row_counts_once(saved):
    read = read_edges(saved("Source;Target\na;b\nb;a\na;b\n"))
    assert triples(read.names, read.edges) == [("a", "b", 1), ("b", "a", 1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,1\nb,a,0\n", "line 2: weight '0' is not above 0"),
        ("a,b,1.5\n", "line 1: weight '1.5'"),
        ("a,b,1\nb,b,1\n", "line 2: 'b' is linked to itself"),
        ("a,b,1\nb,a,1\na,b,0.5\n", "line 3: the edge from 'a' to 'b' has another weight on line 1"),
        ("src,dst,distance\na,b,0.5\n", "no weight column"),
        ("src,dst,weight\n", "no edges found"),
        pytest.param("".join(f"a,{n},1\n" for n in range(10_001)), "'a' has 10001 edges", id="too many"),
    ],
)
def test_bad_edges_are_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_edges(saved(text))


def test_a_real_graph_equals_a_plain_reading(data):
    path = data / "news/turn.csv.gz"
    rows = [line.split(",") for line in gzip.decompress(path.read_bytes()).decode().split()[1:]]
    read = read_edges(path)
    assert triples(read.names, read.edges) == sorted((src, dst, np.float32(w)) for src, dst, w in rows)
