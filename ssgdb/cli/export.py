"""`ssgdb export`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from ssgdb.cli.render import count
from ssgdb.cli.session import Encoding, connect, say

app = typer.Typer()
_BY_SUFFIX = {".csv": "csv", ".edl": "edl", ".otio": "otio", ".xml": "trecvid", "": "clips"}


@app.command()
def export(
    context: typer.Context,
    video: Annotated[str | None, typer.Argument(metavar="VIDEO", help="Export this video's shots.")] = None,
    search: Annotated[str | None, typer.Option(metavar="TEXT", help="Export this search's results.")] = None,
    run: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Export a run, or what `search --format csv` printed; - is stdin."),
    ] = None,
    group: Annotated[
        str | None, typer.Option(metavar="GROUP", help="Export a group of the workspace, by label or id.")
    ] = None,
    shot: Annotated[
        list[str] | None, typer.Option(metavar="SHOT", help="Export this shot; may be repeated.")
    ] = None,
    topic: Annotated[
        str | None, typer.Option(metavar="TOPIC", help="Which of the run's topics, or an id for the list.")
    ] = None,
    top: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="How many shots. [default: all; 20 for a search]")
    ] = None,
    format: Annotated[
        Literal["csv", "edl", "otio", "trecvid", "clips"] | None,
        typer.Option(help="[default: by the output's suffix, or csv]"),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="A file, or for clips a folder. [default: stdout]"
        ),
    ] = None,
    tag: Annotated[str, typer.Option(metavar="TAG", help="The run's or the timeline's name.")] = "ssgdb",
    encoding: Encoding = None,
) -> None:
    """Write shots as CSV, EDL, OpenTimelineIO, TRECVID XML or cut clips."""
    if sum(source is not None for source in (video, search, run, group, shot or None)) != 1:
        raise typer.BadParameter("give one of VIDEO, --search, --run, --group and --shot")
    kind = format or (_BY_SUFFIX.get(output.suffix.lower()) if output else "csv")
    if kind is None:
        raise typer.BadParameter(
            "end it in .csv, .edl, .otio or .xml, or give --format", param_hint="--output"
        )
    if kind == "clips" and output is None:
        raise typer.BadParameter("clips need a folder; name it with --output")
    from ssgdb.formats.runs import ranked, read_run
    from ssgdb.search.export import cut_clips, export_text

    collection, label = connect(context), topic or "1"
    if run:
        scores = read_run(Path("/dev/stdin") if str(run) == "-" else run, encoding, label)
        if topic and topic not in scores:
            raise typer.BadParameter(f"{run} has no topic {topic}", param_hint="--topic")
        best = {each: ranked(scores[each])[:top] for each in ([topic] if topic else scores)}
        lists = {
            each: collection.clips(names, [scores[each][name] for name in names])
            for each, names in best.items()
        }
    elif search is not None:
        hits = collection.search(search, top=top or 20)
        for note in hits.notes:
            say(f"note: {note}")
        lists = {label: collection.clips([hit.shot for hit in hits], [hit.score for hit in hits])}
    elif group is not None:
        lists = {label: collection.clips(list(collection.workspace.group(group).shots)[:top])}
    else:
        names = shot or [each.name for each in collection.shots(video)]
        lists = {label: collection.clips(names[:top])}

    if output and kind == "clips":
        say(f"Cut {count(len(cut_clips(output, lists)), 'clip')} into {output}.")
    elif output:
        output.write_text(export_text(kind, lists, tag), "utf-8")
    else:
        sys.stdout.write(export_text(kind, lists, tag))
