"""Commands that add, build and remove videos."""

from pathlib import Path
from typing import Annotated

import typer

from ssgdb.cli import progress
from ssgdb.cli.session import Encoding, Yes, confirm, connect, say, split_names

app = typer.Typer()
Jobs = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="Processes to run. [default: one a core, 8 at most]")
]
Only = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME,...", help="Build just these graphs or methods; none stops at keyframes."),
]


@app.command()
def ingest(
    context: typer.Context,
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH", help="Video files, and folders to search for them.")
    ],
    shots: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Cut by this shot list instead of detecting.")
    ] = None,
    only: Only = None,
    jobs: Jobs = None,
    watch: Annotated[bool, typer.Option("--watch", help="Keep taking files as they arrive.")] = False,
    queue: Annotated[bool, typer.Option("--queue", help="Leave the work to `ssgdb worker`.")] = False,
    recut: Annotated[bool, typer.Option("--recut", help="Detect known videos' shots anew.")] = False,
    encoding: Encoding = None,
) -> None:
    """Add videos, and build all that is missing."""
    collection, names = connect(context), split_names(only)
    if watch:
        if shots or recut:
            raise typer.BadParameter("can't go with --shots or --recut", param_hint="--watch")
        say(f"Watching {', '.join(map(str, paths))}; Ctrl-C stops.")
        for report in collection.watch(paths, only=names, jobs=jobs, encoding=encoding, queue=queue):
            progress.summarise(report)
    with progress.shown() as listen:
        report = collection.ingest(
            paths,
            shots=shots,
            only=names,
            jobs=jobs,
            recut=recut,
            encoding=encoding,
            queue=queue,
            progress=listen,
        )
    progress.finish(report)


@app.command()
def build(
    context: typer.Context,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="NAME", help="Graphs or methods. [default: all]")
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Build what is missing or stale."""
    build_and_report(context, split_names(names), jobs)


def build_and_report(context: typer.Context, names: list[str], jobs: int | None = None) -> None:
    collection = connect(context)
    with progress.shown() as listen:
        report = collection.build(names, jobs=jobs, progress=listen)
    progress.finish(report)


@app.command()
def remove(
    context: typer.Context,
    videos: Annotated[list[str], typer.Argument(metavar="VIDEO", help="Video names.")],
    yes: Yes = False,
) -> None:
    """Remove videos from the collection. Their files stay."""
    collection = connect(context)
    lost = ", ".join(f"{number:,} {what}" for what, number in collection.at_stake(videos).items())
    say(f"Removing {', '.join(videos)} takes away: {lost or 'nothing else'}.")
    confirm("Remove?", yes)
    with progress.shown() as listen:
        report = collection.remove(videos, progress=listen)
    say("Removed.")
    if not report.ok:
        progress.finish(report)


@app.command()
def demo(
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="Where to put the clips. [default: in the home]")
    ] = None,
    only: Only = None,
) -> None:
    """Generate a few clips, index them and search them."""
    from ssgdb.cli.search import show_hits
    from ssgdb.media.demo import DEMO_QUERY, write_demo

    collection = connect(context)
    folder = folder or collection.library.home / "demo"
    folder.mkdir(parents=True, exist_ok=True)
    clips = write_demo(folder)
    say(f"Made {len(clips)} clips in {folder}.")
    with progress.shown() as listen:
        report = collection.ingest(clips, only=split_names(only), progress=listen)
    progress.summarise(report)
    say(f"\n$ ssgdb search {DEMO_QUERY!r}")
    show_hits(collection.search(DEMO_QUERY, top=8), "table", explain=False)
    if not report.ok:
        raise typer.Exit(1)
