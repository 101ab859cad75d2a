"""`ssgdb import`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ssgdb.cli.index import build_and_report
from ssgdb.cli.render import count
from ssgdb.cli.session import Encoding, connect, say

app = typer.Typer(help="Import your own shots, transcripts, features or concepts.", no_args_is_help=True)


@app.command()
def shots(
    context: typer.Context,
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="A CSV of video,shot,start,end, or a PySceneDetect or TRECVID list."
        ),
    ],
    video: Annotated[
        str | None, typer.Option(metavar="VIDEO", help="The video, for a list of one video's shots.")
    ] = None,
    fps: Annotated[
        float | None, typer.Option(metavar="F", min=0.001, help="For a list that counts frames.")
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Cut videos by a shot list. Their files are not needed."""
    changed = connect(context).import_shots(file, video=video, fps=fps, encoding=encoding)
    amount = f"{count(sum(changed.values()), 'shot')} of {count(len(changed), 'video')}"
    say(f"Imported {amount}. Next: `ssgdb build`." if changed else "The collection has these shots already.")


@app.command()
def transcript(
    context: typer.Context,
    video: Annotated[str, typer.Argument(metavar="VIDEO", help="As `ssgdb videos` names it.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Subtitles, CTM or Whisper JSON.")],
    recording: Annotated[
        str | None, typer.Option(metavar="RECORDING", help="Which recording of a CTM file.")
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Give a video its words, in place of any subtitles, and index them."""
    collection = connect(context)
    words = collection.import_transcript(video, file, encoding=encoding, recording=recording)
    say(f"Imported {count(words, 'word')}.")
    build_and_report(context, collection.built_on("words"))


@app.command()
def features(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="A name for the feature.")],
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="CSV with shot names first, or .npy in the order of `ssgdb shots`."
        ),
    ],
    distance: Annotated[Literal["cosine", "l1", "l2"], typer.Option(help="How to compare them.")] = "cosine",
    encoding: Encoding = None,
) -> None:
    """Store your own vector for each shot."""
    rows = connect(context).import_features(name, file, distance=distance, encoding=encoding)
    command = f"ssgdb graph add {name} --builder knn --scope collection --set feature={name}"
    say(f"Imported {count(rows, 'vector')}. For a graph on them: `{command}`.")


@app.command()
def concepts(
    context: typer.Context,
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A name for the detector.")],
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="shot,concept[,score], or a TREC run with concepts as topics."),
    ],
    encoding: Encoding = None,
) -> None:
    """Store another detector's annotations."""
    shots = connect(context).import_concepts(source, file, encoding=encoding)
    say(f"Imported concepts of {count(shots, 'shot')}.")
