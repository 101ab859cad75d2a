from unittest import mock

import numpy as np
import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssgdb.propagation import propagate, propagate_auto
from tests import sketches
from tests.conftest import InlinePool
from tests.propagation.worlds import COUNT, MATRICES, VIDEO, as_dict, edges_of, runs, scores_of, seeded

NAMES = [f"v{video}:{shot - np.searchsorted(VIDEO, video) + 1}" for shot, video in enumerate(VIDEO)]
FORMULA = "SELECT * FROM ssg.propagate(%s::bigint[], %s::float8[], %s, %s::float8, %s::float8)"
AUTOMATIC = "SELECT * FROM ssg.propagate_auto(%s::bigint[], %s::float8[])"


@pytest.fixture(scope="module")
def world(new_collection, tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    with new_collection() as collection, mock.patch("ssgdb.collection.Pool", InlinePool):
        sketches.add_shots(collection, folder, {f"v{v}": count for v, count in enumerate(np.bincount(VIDEO))})
        for name, edges in zip(MATRICES, map(edges_of, MATRICES.values()), strict=True):
            rows = zip(edges.src, edges.dst, edges.weight, strict=True)
            sketches.add_graph(
                collection, folder, name, [(NAMES[i], NAMES[j], weight) for i, j, weight in rows]
            )
        yield collection


@pytest.fixture(scope="module")
def ask(world):
    """Runs a query as an analyst would: read-only, and with no rights on the tables."""
    world.admin.add_analyst("propagator")
    with psycopg.connect(world.database.url, autocommit=True) as connection:
        connection.execute("SET default_transaction_read_only = on; SET ROLE propagator")

        def scores(query, *arguments):
            rows = connection.execute(query, arguments).fetchall()
            assert len(dict(rows)) == len(rows)
            return dict(rows)

        yield scores


@pytest.fixture(scope="module")
def ids(ask):
    return list(map(ask("SELECT name, id FROM ssg.shots").get, NAMES))


@seeded
@given(
    runs(False),
    st.sampled_from(list(MATRICES)),
    st.sampled_from([0, 0.5, 2]),
    st.sampled_from([0, 0.2, 0.5, 1]),
)
def test_the_formula_equals_numpys(world, ask, ids, run, graph, gamma, omega):
    run = {ids[shot]: score for shot, score in run.items()}
    expected = propagate(scores_of(run), {graph: world.library.view().graphs.adjacency(graph)}, gamma, omega)
    found = ask(FORMULA, list(run), list(run.values()), graph, gamma, omega)
    assert found == pytest.approx(as_dict(expected.scores), rel=1e-9, abs=0)


@seeded
@given(runs())
def test_the_automatic_method_equals_numpys(world, ask, ids, run):
    run = {ids[shot]: score for shot, score in run.items()}
    expected = propagate_auto(scores_of(run), world.library.view().graphs.spread, COUNT)
    assert ask(AUTOMATIC, list(run), list(run.values())) == pytest.approx(as_dict(expected.scores), abs=1e-6)


@pytest.mark.parametrize(("query", "rest"), [(FORMULA, ("time", 0.5, 0.5)), (AUTOMATIC, ())])
class TestEitherFunction:
    def test_no_candidates_give_no_rows(self, ask, query, rest):
        assert ask(query, [], [], *rest) == ask(query, None, None, *rest) == {}

    def test_a_shot_listed_twice_counts_once_with_its_best_score(self, ask, ids, query, rest):
        twice = ask(query, [ids[3], ids[9], ids[3]], [1, 2, 3], *rest)
        assert twice == pytest.approx(ask(query, [ids[3], ids[9]], [3, 2], *rest))

    @pytest.mark.parametrize(
        ("shots", "scores", "message"),
        [
            ([1, 2], [1], "2 shots and 1 scores"),
            ([1], None, "1 shots and 0 scores"),
            ([1, None], [1, 1], "no shot has the id null"),
            ([1, 2**40], [1, 1], f"no shot has the id {2**40}"),
            ([1, 2], [1, None], "a score of null"),
            ([1], [np.nan], "a score of NaN"),
            ([1], [np.inf], "a score of Infinity"),
        ],
    )
    def test_a_bad_run_is_refused_with_its_cause(self, ask, query, rest, shots, scores, message):
        with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
            ask(query, shots, scores, *rest)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1], "tiem", 0.5, 0.5), "no graph is named 'tiem'"),
        (([1], None, 0.5, 0.5), "no graph is named"),
        (([-1], "time", 0.5, 0.5), "scores of 0 or more"),
        (([1], "time", np.nan, 0.5), "gamma is NaN"),
        (([1], "time", 0.5, None), "omega is null"),
    ],
)
def test_what_the_formula_cannot_take_is_refused(ask, ids, arguments, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        ask(FORMULA, ids[:1], *arguments)


def test_gamma_and_omega_are_a_half_by_default(ask, ids):
    found = ask("SELECT * FROM ssg.propagate(ARRAY[%s], ARRAY[1], 'time')", ids[0])
    assert found == {ids[0]: 1, ids[1]: 0.5, ids[2]: 0.25}
