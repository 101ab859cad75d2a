"""Commands that show what the collection holds."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from ssgdb.cli import render
from ssgdb.cli.render import count
from ssgdb.cli.session import Format, connect

if TYPE_CHECKING:
    from ssgdb.store.queue import QueueStatus

app = typer.Typer()
Row = tuple[str, str | None, int | None, str]


@app.command()
def status(context: typer.Context, format: Format = "table") -> None:
    """Show what is built, pending and failed."""
    found = connect(context).status()
    if format == "json":
        return render.show_json(found)
    rows = [
        *((each.kind, each.name, each.videos, each.note) for each in found.coverage),
        *(("model", name, None, note) for name, note in found.trained.items()),
        *(("pending", name, None, count(steps, "step")) for name, steps in found.pending.items()),
        *(("waiting", name, None, "needs its file") for name in found.waiting),
        *(("failed", each.video, None, f"{each.step}: {each.cause}") for each in found.failures),
        *(("plugin", name, None, f"not loaded: {cause}") for name, cause in found.broken_plugins.items()),
        *_queue_rows(found.queue),
    ]
    if format == "table":
        print(f"{count(found.videos, 'video')}, {count(found.shots, 'shot')}\n")
        rows = _shortened(rows)
    render.show(("kind", "name", "videos", "note"), rows, format)
    if format != "table":
        return None
    if found.queue.waiting and not found.queue.workers:
        print("\nStart `ssgdb worker` to do the queued jobs.")
    elif found.pending and not found.queue.workers:
        print("\nRun `ssgdb build` for what is pending.")
    elif not (found.videos or found.pending):
        print("\nAdd videos with `ssgdb ingest FOLDER`.")


def _queue_rows(queue: "QueueStatus") -> Iterator[Row]:
    if queue.waiting or queue.running or queue.workers:
        yield "queue", None, None, f"{count(queue.waiting, 'job')} waiting, {queue.running} running"
    for why, jobs in queue.declined.items():
        yield "queue", None, None, f"{count(jobs, 'job')} declined by a worker: {why}"
    for worker in queue.workers:
        doing = f"silent for {worker.silent_s:.0f} s" if worker.stalled else ", ".join(worker.doing) or "idle"
        yield "worker", worker.name, None, doing


def _shortened(
    rows: list[Row],
) -> list[Row]:
    """Many videos in the same state make one row."""
    alike: dict[tuple[str, str], list[str | None]] = {}
    for kind, name, _, note in rows:
        alike.setdefault((kind, note), []).append(name)
    kept = []
    for kind, name, videos, note in rows:
        names = alike[kind, note]
        if kind not in ("pending", "waiting", "failed") or len(names) <= (1 if kind == "failed" else 3):
            kept.append((kind, name, videos, note))
        elif name == names[0]:
            kept.append((kind, f"{name}, ...", len(names), note))
    return kept


@app.command()
def videos(context: typer.Context, format: Format = "table") -> None:
    """List the videos."""
    absent = "(no file)" if format == "table" else None
    rows = [
        (v.name, v.shots, v.duration, v.width, v.height, v.fps, v.codec, v.path or absent, v.loss)
        for v in connect(context).videos()
    ]
    render.show(
        ("name", "shots", "duration", "width", "height", "fps", "codec", "path", "loss"), rows, format
    )


@app.command()
def shots(
    context: typer.Context,
    video: Annotated[str | None, typer.Argument(metavar="VIDEO", help="[default: all videos]")] = None,
    format: Format = "table",
) -> None:
    """List shots."""
    rows = [
        (s.video, s.number, round(s.start, 6), round(s.end, 6), s.transition, s.name, s.words)
        for s in connect(context).shots(video)
    ]
    render.show(("video", "shot", "start", "end", "transition", "name", "words"), rows, format)


@app.command()
def neighbours(
    context: typer.Context,
    shot: Annotated[str, typer.Argument(metavar="SHOT", help="VIDEO:N, as `ssgdb shots` names it.")],
    graph: Annotated[str | None, typer.Option(metavar="GRAPH", help="[default: all graphs]")] = None,
    incoming: Annotated[bool, typer.Option("--incoming", help="The edges into the shot instead.")] = False,
    format: Format = "table",
) -> None:
    """List a shot's neighbours."""
    render.show(
        ("graph", "shot", "weight"), connect(context).neighbours(shot, graph, incoming=incoming), format
    )


@app.command()
def sql(
    context: typer.Context,
    query: Annotated[
        str, typer.Argument(metavar="QUERY", help="One statement; - reads it from standard input.")
    ],
    write: Annotated[bool, typer.Option("--write", help="Allow it to change the database.")] = False,
    format: Format = "table",
) -> None:
    """Run a query, read-only. Start with the views in schema ssg."""
    render.show(*connect(context).sql(sys.stdin.read() if query == "-" else query, write=write), format)
