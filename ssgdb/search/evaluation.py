"""Scoring runs with trec_eval's own code, and comparing them topic by topic. Needs no database."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ssgdb.api import Array, UsageError
from ssgdb.formats.runs import Qrels, Run

MEASURES = {"map": "map", "P_10": "P_10", "Rprec": "Rprec", "recall": "set_recall"}
"""Our name for each measure, and trec_eval's."""
_SAME = 1e-9
_EXACT_TOPICS = 16
_DRAWS = 2**_EXACT_TOPICS
_DRAWS_AT_ONCE = 1024
_LABELLED_TOPICS = 60


@dataclass(frozen=True)
class Evaluation:
    """Each measure for every topic of the qrels; a topic in `unanswered` has no results and scores 0.

    `unjudged` are the run's topics that the qrels lack, which count for nothing.
    """

    by_topic: dict[str, dict[str, float]]
    unanswered: list[str]
    unjudged: list[str]

    @property
    def mean(self) -> dict[str, float]:
        return {name: float(np.mean([each[name] for each in self.by_topic.values()])) for name in MEASURES}


@dataclass(frozen=True)
class Comparison:
    """A run against a baseline, by average precision. `p` is two-sided."""

    changes: dict[str, float]
    difference: float
    helped: int
    hurt: int
    p: float


def evaluate(qrels: Qrels, run: Run, judged: Collection[str] | None = None) -> Evaluation:
    """As `trec_eval -c` does. With `judged`, all other shots are first dropped from the run and the qrels."""
    import pytrec_eval

    if not qrels:
        raise UsageError("the qrels have no topics to average over")
    kept = None if judged is None else set(judged)
    # TRECVID's topic files say 0221 where its qrels say 221.
    unpadded = {_unpadded(topic): topic for topic in qrels if topic not in run}
    results = {
        unpadded.pop(_unpadded(topic), topic) if topic not in qrels else topic: {
            shot: float(score) for shot, score in scores.items() if kept is None or shot in kept
        }
        for topic, scores in run.items()
    }
    relevant = {
        topic: {shot: 1 for shot, grade in grades.items() if grade > 0 and (kept is None or shot in kept)}
        for topic, grades in qrels.items()
    }
    scorable = {topic: scores for topic, scores in results.items() if scores and relevant.get(topic)}
    found = {}
    if scorable:
        found = pytrec_eval.RelevanceEvaluator(relevant, set(MEASURES.values())).evaluate(scorable)
    return Evaluation(
        {
            topic: {
                ours: found[topic][theirs] if topic in found else 0.0 for ours, theirs in MEASURES.items()
            }
            for topic in qrels
        },
        unanswered=[topic for topic in qrels if not results.get(topic)],
        unjudged=[topic for topic in results if topic not in qrels],
    )


def _unpadded(topic: str) -> str:
    return re.sub(r"^0+(?=\d+$)", "", topic)


def compare(baseline: Evaluation, other: Evaluation) -> Comparison:
    if baseline.by_topic.keys() != other.by_topic.keys():
        raise UsageError("the two runs were scored on different topics; evaluate both with the same qrels")
    changes = {topic: other.by_topic[topic]["map"] - each["map"] for topic, each in baseline.by_topic.items()}
    values = np.array(list(changes.values()))
    helped, hurt = int((values > _SAME).sum()), int((values < -_SAME).sum())
    return Comparison(changes, float(values.mean()), helped, hurt, randomisation_test(values))


def randomisation_test(differences: Array) -> float:
    """Fisher's paired test: how often random signs give a sum at least as far from 0 as the one observed.

    Exact for up to 16 topics that changed; beyond that, 65,536 seeded draws, with the observed signs counted
    as one more so that p is never 0.
    """
    changed = np.sort(differences[np.abs(differences) > _SAME])
    observed = abs(changed.sum()) - _SAME

    def as_extreme(flips: Array) -> int:
        return int((np.abs(changed.sum() - 2 * (flips @ changed)) >= observed).sum())

    if len(changed) <= _EXACT_TOPICS:
        every = np.arange(2 ** len(changed))[:, None] >> np.arange(len(changed)) & 1
        return as_extreme(every) / len(every)
    random = np.random.default_rng(0)
    draws = (
        random.integers(2, size=(_DRAWS_AT_ONCE, len(changed)), dtype=bool)
        for _ in range(0, _DRAWS, _DRAWS_AT_ONCE)
    )
    return (1 + sum(map(as_extreme, draws))) / (1 + _DRAWS)


def draw_changes(path: Path, baseline: str, comparisons: Mapping[str, Comparison]) -> None:
    """A panel for each run, with a bar for each topic's change in average precision, largest gain first."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3.5 * len(comparisons)), layout="constrained")
    if path.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".jpeg"):
        raise UsageError(f"{path}: can't draw a chart of this kind; end the name in .png, .svg or .pdf")
    panels = figure.subplots(len(comparisons), squeeze=False, sharey=True)[:, 0]
    for axes, (name, comparison) in zip(panels, comparisons.items(), strict=True):
        topics = sorted(comparison.changes, key=comparison.changes.__getitem__, reverse=True)
        changes = np.array([comparison.changes[topic] for topic in topics])
        bounds = np.arange(len(topics) + 1) - 0.5
        for part, colour in ((changes.clip(min=0), "tab:blue"), (changes.clip(max=0), "tab:orange")):
            axes.stairs(part, bounds, fill=True, color=colour)
        if len(topics) <= _LABELLED_TOPICS:
            axes.set_xticks(range(len(topics)), topics, rotation=90, parse_math=False)
            for bound in bounds:
                axes.axvline(bound, color="white", linewidth=2)
        axes.axhline(0, color="black", linewidth=0.8)
        axes.set(xlabel="topics", ylabel="change in average precision", xlim=(bounds[0], bounds[-1]))
        summary = f"{comparison.helped} helped, {comparison.hurt} hurt, p = {comparison.p:.2g}"
        axes.set_title(
            f"{name} against {baseline}: MAP {comparison.difference:+.4f}, {summary}", parse_math=False
        )
    figure.savefig(path, dpi=120)
