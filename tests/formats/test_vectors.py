import io

import numpy as np
import pytest

from ssgdb.api import InputError
from ssgdb.formats.vectors import read_vectors


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("content", "name", "shots"),
    [
        ("shot,0,1\na:1,0.5,-2\nb:1,3,4\n", "v.csv", ["a:1", "b:1"]),
        ("a:1;0,5;-2\nb:1;3;4\n", "v.csv", ["a:1", "b:1"]),
        (",x,y,Shot\n0,0.5,-2,a:1\n1,3,4,b:1\n", "v.csv", ["a:1", "b:1"]),
        ("5.0e-01 -2\n3 4\n", "v.txt", None),
        (npy(np.asfortranarray([[0.5, -2], [3, 4]], ">f8")), "v.NPY", None),
    ],
)
def test_vectors_with_and_without_names(saved, content, name, shots):
    names, vectors = read_vectors(saved(content, name))
    assert (names, vectors.tolist()) == (shots, [[0.5, -2], [3, 4]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,1,2\nb,1\n", "line 2: column 3 is missing"),
        ("a 1 2\nb 1 2 3\n", "line 2: .* has more than 3 cells"),
        ("a,1\na,2\n", "line 2: shot 'a' is also on line 1"),
        ("a,1\nb,1e5\n", "'b' has values from 100000"),
        ("shot\na\n", "has 0 columns of numbers"),
        (npy(np.array([[1], [np.nan]])), "row 2 has values from nan"),
        (npy(np.ones(3)), r"shape \(3,\)"),
        (npy(np.array([["a"]])), "save them as float32"),
        (npy(np.array([[{}]], object)), "not a whole .npy of plain numbers"),
        (npy(np.ones((9, 9)))[:-8], "not a whole .npy"),
    ],
    ids=lambda value: value if isinstance(value, str) else "npy",
)
def test_bad_vectors_are_refused(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_vectors(saved(content, "v.csv" if isinstance(content, str) else "v.npy"))
