from types import SimpleNamespace
from typing import Annotated, Literal

import numpy as np
import pytest

from ssgdb import api
from ssgdb.api.catalog import checked_edges, stored_form
from ssgdb.api.params import resolve
from ssgdb.api.registry import Registry


def build(
    shots,
    *,
    k: Annotated[int, api.Range(1, 9)] = 3,
    scale: float = 1.0,
    fast: bool = True,
    mode: Literal["a", "b"] = "a",
    labels: tuple[str, ...] = (),
):
    return api.Edges.join()


BUILDER = api.Builder("typed", build)


def plugin(*steps):
    return SimpleNamespace(ssgdb_steps=api.hookimpl(lambda: steps))


def test_parameters_are_parsed_from_text_into_their_types():
    given = {"k": "5", "scale": "2", "fast": "No", "mode": "b", "labels": "cat, dog,"}
    assert resolve(BUILDER, given) == {
        "k": 5,
        "scale": 2.0,
        "fast": False,
        "mode": "b",
        "labels": ("cat", "dog"),
    }


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("k", 10, "int from 1 to 9"),
        ("k", 2.5, "int from 1 to 9"),
        ("scale", "nan", "expected float"),
        ("fast", "perhaps", "expected bool"),
        ("mode", "c", "one of a, b"),
        ("size", 1, "no parameter 'size'"),
    ],
)
def test_a_bad_parameter_is_named(name, value, message):
    with pytest.raises(api.UsageError, match=message):
        resolve(BUILDER, {name: value})


@pytest.mark.parametrize(
    ("src", "dst", "weight", "message"),
    [
        ([0], [3], [1], "outside the 3 shots"),
        ([-1], [0], [1], "outside the 3 shots"),
        ([1], [1], [1], "itself"),
        ([0], [1], [0], "weight outside"),
        ([0], [1], [1.01], "weight outside"),
        ([0], [1], [np.nan], "weight outside"),
        ([0, 1, 0], [1, 0, 1], [1, 1, 0.5], "0 -> 1 with weight 0.5 is given twice"),
        ([0.5], [1], [1], "whole numbers"),
        ([0, 1], [1], [1], "equally long"),
    ],
)
def test_edges_that_break_a_rule_are_refused(src, dst, weight, message):
    with pytest.raises(api.PluginError, match=message):
        checked_edges(api.Edges(src, dst, weight), 3)


@pytest.mark.parametrize("rows", [[[1.0]], [[np.inf], [0]], [[1e5], [0]], [1.0, 2.0]])
def test_dense_rows_that_cant_be_stored_are_refused(rows):
    with pytest.raises(api.PluginError, match="feature f"):
        stored_form(api.Feature("f"), rows, 2)


def test_a_plugin_that_clashes_adds_none_of_its_steps():
    registry = Registry()
    registry.add("first", plugin(BUILDER))
    with pytest.raises(api.PluginError, match="'typed' is taken by first"):
        registry.add("second", plugin(api.Builder("other", build), BUILDER))
    assert list(registry.builders) == ["typed"]


def test_features_that_need_each_other_are_refused():
    pair = [api.Extractor(a, lambda shots: {}, features=[api.Feature(a)], needs=[b]) for a, b in ("xy", "yx")]
    with pytest.raises(api.PluginError, match="circle"):
        Registry().add("circular", plugin(*pair))
