"""Commands that search and propagate."""

from __future__ import annotations

import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ssgdb.cli import render
from ssgdb.cli.session import Encoding, Format, Settings, connect, parse_settings, say

if TYPE_CHECKING:
    from ssgdb.formats.runs import Run
    from ssgdb.search.examples import Example
    from ssgdb.search.results import Hit, Results

app = typer.Typer()
Method = Annotated[str, typer.Option(metavar="METHOD", help="auto, or a searcher in `ssgdb plugin list`.")]
Propagation = Annotated[str, typer.Option(metavar="auto|none|GRAPH", help="GRAPH uses the paper's formula.")]
Top = Annotated[int, typer.Option(metavar="N", min=1, help="How many shots.")]
Tag = Annotated[str, typer.Option(metavar="TAG", help="The run's name, in its last column.")]
Names = list[str] | None


@app.command()
def search(
    context: typer.Context,
    text: Annotated[
        Names,
        typer.Argument(metavar="TEXT", help='What is seen or said; words "in quotes" rank first if spoken.'),
    ] = None,
    image: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="An example picture.")] = None,
    shot: Annotated[Names, typer.Option(metavar="SHOT", help="An example shot.")] = None,
    at: Annotated[
        Names, typer.Option(metavar="VIDEO@TIME", help="An example frame, such as film@1:02.5.")
    ] = None,
    box: Annotated[
        Names, typer.Option(metavar="X,Y,W,H", help="The object's box, one for each example.")
    ] = None,
    mask: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="The object's mask, one for each example.")
    ] = None,
    method: Method = "auto",
    propagate: Propagation = "auto",
    relevant: Annotated[Names, typer.Option(metavar="SHOT", help="A shot that is right.")] = None,
    irrelevant: Annotated[Names, typer.Option(metavar="SHOT", help="A shot that is wrong.")] = None,
    then: Annotated[str, typer.Option(metavar="TEXT", help="What follows within 30 s.")] = "",
    video: Annotated[Names, typer.Option(metavar="VIDEO", help="Search only this video.")] = None,
    top: Top = 20,
    settings: Settings = None,
    explain: Annotated[bool, typer.Option("--explain", help="Say why each shot is there.")] = False,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the results into this picture file.")
    ] = None,
    format: Format = "table",
) -> None:
    """Find shots by words, pictures or both. Most options may be repeated.

    Boxes and masks go with the examples in order: images, shots, then frames. Write - for one that has none.
    """
    collection, words = connect(context), " ".join(text or ())
    results = collection.search(
        words,
        _examples(image or [], shot or [], at or [], box or [], mask or []),
        method=method,
        propagate=propagate,
        relevant=relevant or (),
        irrelevant=irrelevant or (),
        then=then,
        videos=video or (),
        top=top,
        parameters=parse_settings(settings),
        explain=explain,
    )
    show_hits(results, format, explain=explain)
    if sheet and results:
        from ssgdb.media.sheet import contact_sheet

        captions = (f"{hit.rank}. {hit.shot}  {render.clock(hit.time)}\n{hit.words}" for hit in results)
        pictures = (collection.keyframe(hit.shot, hit.keyframe) for hit in results)
        contact_sheet(list(zip(pictures, captions, strict=True)), sheet, words)


def _examples(
    images: list[Path], shots: list[str], frames: list[str], boxes: list[str], masks: list[Path]
) -> list[Example]:
    if not (images or shots or frames or boxes or masks):
        return []
    from dataclasses import replace

    from ssgdb.formats.numbers import seconds
    from ssgdb.formats.topics import parse_box
    from ssgdb.search.examples import Example

    found = [*(Example(image=image) for image in images), *(Example(shot=shot) for shot in shots)]
    for frame in frames:
        video, _, time = frame.rpartition("@")
        try:
            found.append(Example(video=video, time=seconds(time if video else "")))
        except ValueError:
            raise typer.BadParameter(f"expected VIDEO@TIME, got {frame!r}", param_hint="--at") from None
    for option, regions in (("box", boxes), ("mask", masks)):
        if regions and len(regions) != len(found):
            given = f"{render.count(len(found), 'example')} and {len(regions)} of these"
            raise typer.BadParameter(f"{given}; give one for each, or - for none", param_hint=f"--{option}")
    try:
        for position, box in enumerate(boxes):
            found[position] = replace(found[position], box=None if box == "-" else parse_box(box))
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--box") from None
    for position, mask in enumerate(masks):
        found[position] = replace(found[position], mask=None if str(mask) == "-" else mask)
    return found


def show_hits(results: Results, format: str, *, explain: bool) -> None:
    for note in results.notes:
        say(f"note: {note}")
    if not results:
        say("Nothing was found.")
    then = ["then"] if any(hit.then for hit in results) else []
    if format == "table":
        return _show_table(results, then, explain=explain) if results else None
    columns = ["rank", "shot", "video", "start", "end", "time", "score", "own_rank", "path", "words", *then]
    rows = [[getattr(hit, column) for column in columns] for hit in results]
    if explain:
        columns += ["reason", "weights"]
        rows = [[*row, hit.reason, results.weights] for row, hit in zip(rows, results, strict=True)]
    render.show(columns, rows, format)


def _show_table(results: Results, then: list[str], *, explain: bool) -> None:
    rows = [
        [
            hit.rank,
            hit.shot,
            render.clock(hit.time),
            hit.score,
            *(hit.then for _ in then),
            hit.path.name if hit.path else "(no file)",
            textwrap.shorten(hit.words, 60, placeholder="...") if " " in hit.words[:57] else hit.words[:60],
        ]
        for hit in results
    ]
    header, *lines = render.table_lines(["rank", "shot", "time", "score", *then, "file", "words"], rows)
    if explain and results.weights:
        heaviest = sorted(results.weights.items(), key=lambda each: -each[1])
        print("Graph weights:", ", ".join(f"{graph} {weight:.2f}" for graph, weight in heaviest), end="\n\n")
    print(header)
    for line, hit in zip(lines, results, strict=True):
        print(line, *map(render.harmless, _reason_lines(hit)), sep="\n        ")


def _reason_lines(hit: Hit) -> list[str]:
    if hit.reason is None:
        return []
    before = f"rank {hit.own_rank} before propagation" if hit.own_rank else "found by the graphs alone"
    return [
        f"{hit.reason.own:+.3f} own ({before})",
        *(
            f"{part.added:+.3f} {part.graph}, from {', '.join(list(part.sources)[:3])}"
            for part in hit.reason.graphs
            if part.added >= 0.0005
        ),
    ]


def _print_run(run: Run, tag: str) -> None:
    from ssgdb.formats.runs import run_lines

    sys.stdout.writelines(f"{line}\n" for line in run_lines(run, tag))


@app.command()
def run(
    context: typer.Context,
    topics: Annotated[Path, typer.Argument(metavar="TOPICS", help="JSON, TRECVID XML, or a plain list.")],
    use: Annotated[Literal["text", "examples", "both"], typer.Option(help="What to search by.")] = "both",
    method: Method = "auto",
    propagate: Propagation = "auto",
    images: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The example pictures' folder. [default: the file's]")
    ] = None,
    top: Top = 1000,
    settings: Settings = None,
    tag: Tag = "ssgdb",
    encoding: Encoding = None,
) -> None:
    """Search for each topic, and print a TREC run."""
    collection, notes = connect(context), list[str]()
    from ssgdb.formats.topics import read_topics

    listed, parameters = read_topics(topics, images, encoding), parse_settings(settings)
    found = collection.run(
        listed, use=use, method=method, propagate=propagate, top=top, parameters=parameters, notes=notes
    )
    for note in dict.fromkeys(notes):
        say(f"note: {note}")
    _print_run(found, tag)


@app.command()
def propagate(
    context: typer.Context,
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A trec_eval or TRECVID XML run.")],
    graph: Annotated[
        Names, typer.Option(metavar="GRAPH", help="Use the paper's formula, on this graph; may be repeated.")
    ] = None,
    gamma: Annotated[
        float | None, typer.Option(metavar="F", help="How much flows along an edge. [default: 0.5]")
    ] = None,
    omega: Annotated[
        float | None, typer.Option(metavar="F", help="The lightest edge that counts. [default: 0.5]")
    ] = None,
    engine: Annotated[Literal["numpy", "sql"], typer.Option(help="Where to compute it.")] = "numpy",
    top: Top = 1000,
    tag: Tag = "ssgdb",
    encoding: Encoding = None,
) -> None:
    """Spread a run's scores along the edges, and print the new run."""
    found = connect(context).propagate(
        run, graph or (), gamma=gamma, omega=omega, engine=engine, top=top, encoding=encoding
    )
    _print_run(found, tag)
