"""Choosing the searchers for a query and running them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ssgdb import api
from ssgdb.api.errors import PluginError, SsgdbError, UsageError, cause
from ssgdb.api.params import resolve
from ssgdb.api.runtime import one_blas_thread
from ssgdb.api.values import Scores
from ssgdb.search.auto import fuse
from ssgdb.store.database import Changed, DatabaseError
from ssgdb.store.ledger import named
from ssgdb.store.library import View

AUTO = "auto"


def searcher_named(view: View, method: str) -> api.Searcher:
    return named("search method", method, view.reader.registry.searchers, "ssgdb plugin list")


def _usable(searcher: api.Searcher, query: api.Query) -> bool:
    return any(getattr(query, part) for part in searcher.uses)


def _is_built(view: View, searcher: api.Searcher) -> bool:
    return bool(view.index.covered(searcher.needs))


def _run(
    view: View, searcher: api.Searcher, query: api.Query, given: Mapping[str, Any], notes: list[str]
) -> Scores:
    if not _is_built(view, searcher):
        raise SsgdbError(f"the method {searcher.name} is not built; run `ssgdb build {searcher.name}`")
    chosen = resolve(searcher, {**view.reader.catalog.parameters(searcher), **given})
    try:
        with one_blas_thread:
            scores = searcher.search(query, view.index, **chosen)
        if not (isinstance(scores, Scores) and np.isfinite(scores.score).all()):
            raise PluginError(f"the method {searcher.name} must return api.Scores, all finite")
        if not view.reader.ledger.holds(scores.shot).all():
            raise PluginError(f"the method {searcher.name} scored shots that don't exist; use `shots.id`")
    except SsgdbError:
        raise
    except Exception as error:
        raise PluginError(f"the method {searcher.name} failed: {cause(error)}") from error
    ledger = view.reader.ledger
    if (behind := len(ledger.current.get(api.KEYFRAMES, ())) - len(view.index.covered(searcher.needs))) > 0:
        notes.append(
            f"{searcher.name} does not cover {behind} of the videos yet; run `ssgdb build {searcher.name}`"
        )
    return scores


def score(view: View, query: api.Query, method: str, given: Mapping[str, Any], notes: list[str]) -> Scores:
    """The shots' own scores for a query. What the user should know of them is added to `notes`."""
    if method == AUTO:
        if given:
            raise UsageError("auto has no parameters; name the method that they are for")
        return _automatic(view, query, notes)
    searcher = searcher_named(view, method)
    if not _usable(searcher, query):
        raise UsageError(f"the method {method} needs {' or '.join(searcher.uses)}")
    return _run(view, searcher, query, given, notes)


def _automatic(view: View, query: api.Query, notes: list[str]) -> Scores:
    """Every searcher that takes part and can run. One that can't is named, and the others still answer."""
    usable = [searcher for searcher in view.reader.registry.searchers.values() if _usable(searcher, query)]
    signals, problems = [], []
    for searcher in (searcher for searcher in usable if searcher.auto > 0):
        try:
            signals.append((_run(view, searcher, query, {}, notes), searcher.auto))
        except (Changed, DatabaseError, UsageError):
            raise
        except SsgdbError as error:
            problems.append(str(error))
    # With no features to compare them by, stored examples still lead to their neighbours in the graphs.
    seeds = np.unique([example.context.id[0] for example in query.examples if example.context])
    if not signals:
        problems = problems or ["no installed method can search by this"]
        if others := [each.name for each in usable if not each.auto and _is_built(view, each)]:
            problems.append(f"meanwhile, try --method {' or '.join(others)}")
        if not len(seeds):
            raise SsgdbError("; ".join(problems))
    notes += problems
    return fuse(signals) if signals else Scores(seeds, np.ones(len(seeds)))
