"""`ssgdb eval`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ssgdb.cli import render
from ssgdb.cli.session import Encoding, Format, say

if TYPE_CHECKING:
    from ssgdb.search.evaluation import Comparison, Evaluation

app = typer.Typer()


@app.command("eval")
def evaluate_runs(
    qrels: Annotated[Path, typer.Argument(metavar="QRELS", help="Judgments, in four or five columns.")],
    runs: Annotated[
        list[Path],
        typer.Argument(metavar="RUN", help="trec_eval or TRECVID XML runs; the first is the baseline."),
    ],
    judged: Annotated[
        Path | None, typer.Option(metavar="FILE", help="First drop all shots that this file does not list.")
    ] = None,
    by_topic: Annotated[bool, typer.Option("--by-topic", "-q", help="Show each topic too.")] = False,
    chart: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the change by topic into this file.")
    ] = None,
    format: Format = "table",
    encoding: Encoding = None,
) -> None:
    """Score runs as trec_eval does, and compare them with the first."""
    from ssgdb.formats.runs import read_judged, read_qrels, read_run
    from ssgdb.search.evaluation import MEASURES, compare, draw_changes, evaluate

    if chart and len(runs) < 2:
        raise typer.BadParameter(
            "it shows the change from the first run; give two or more", param_hint="--chart"
        )
    judgments, kept = read_qrels(qrels, encoding), read_judged(judged, encoding) if judged else None
    scored = [evaluate(judgments, read_run(run, encoding), kept) for run in runs]
    comparisons = [compare(scored[0], other) for other in scored[1:]]
    distinct = len({run.name for run in runs}) == len(runs)
    names = [run.name if distinct else str(run) for run in runs]
    rows = []
    for name, evaluation, comparison in zip(names, scored, [None, *comparisons], strict=True):
        _remark(name, evaluation)
        rows += _rows(name, evaluation, comparison, by_topic)
    columns = ["run", "topic", *MEASURES, *(("difference", "helped", "hurt", "p") if comparisons else ())]
    cell = _printed if format == "table" else lambda column, value: value
    render.show(columns, [[cell(column, row.get(column)) for column in columns] for row in rows], format)
    if chart:
        draw_changes(chart, names[0], dict(zip(names[1:], comparisons, strict=True)))


def _rows(
    name: str, evaluation: Evaluation, comparison: Comparison | None, by_topic: bool
) -> list[dict[str, Any]]:
    changes = comparison.changes if comparison else {}
    rows = [
        {"run": name, "topic": topic, **measures, "difference": changes.get(topic)}
        for topic, measures in evaluation.by_topic.items()
        if by_topic
    ]
    return [
        *rows,
        {"run": name, "topic": "all", **evaluation.mean, **(vars(comparison) if comparison else {})},
    ]


def _printed(column: str, value: Any) -> Any:
    """Four decimals, as trec_eval and the papers give them."""
    return (
        format(value, {"difference": "+.4f", "p": ".2g"}.get(column, ".4f"))
        if isinstance(value, float)
        else value
    )


def _remark(name: str, evaluation: Evaluation) -> None:
    for topics, remark in (
        (evaluation.unanswered, "of the qrels without results, scored 0"),
        (evaluation.unjudged, "not in the qrels, left out"),
    ):
        if topics:
            some = ", ".join(topics[:5]) + (", ..." if topics[5:] else "")
            say(f"note: {name}: {render.count(len(topics), 'topic')} {remark}: {some}")
    if not evaluation.mean["recall"]:
        say(
            f"note: {name} finds no relevant shot; do its topics and shots have the names that the qrels use?"
        )
