"""`ssgdb classifier train` and `ssgdb classifier test`."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import typer

from ssgdb.api import Host, InputError
from ssgdb_classifier.folders import read_labelled
from ssgdb_classifier.gabor import GABOR
from ssgdb_classifier.scenes import STATE, class_scores, learn

app = typer.Typer(help="Train or test the scene classifier.", no_args_is_help=True)

_FOLDER = typer.Argument(metavar="DIR", help="A folder with a subfolder of pictures for each class.")
Format = Annotated[Literal["table", "json", "csv"], typer.Option("--format", help="How to print the rows.")]


@app.command()
def train(
    context: typer.Context, folder: Annotated[Path | None, _FOLDER] = None, format: Format = "table"
) -> None:
    """Train on your own pictures, or without DIR on the collection's keyframes, model-labelled."""
    labelled = None if folder is None else read_labelled(folder)
    if labelled and len(labelled.classes) < 2:
        raise InputError(f"{folder}: it has one class, {labelled.classes[0]}; add a folder for another")
    host: Host = context.obj.connect()
    if labelled is None:
        host.train(STATE)
    else:
        shots = host.describe(labelled.pictures)
        state = learn(shots, shots.middle, labelled.labels, labelled.classes)
        host.save_state(STATE, state, f"trained by a user on {len(shots):,} pictures")
    state = host.state(STATE)
    rows = zip(state["classes"].tolist(), state["features"].tolist(), strict=True)
    context.obj.show(
        [{"class": name, "best": best, "second": second} for name, (best, second) in rows], format
    )
    typer.echo("Trained. Run `ssgdb build` to classify the collection anew.", err=True)


@app.command()
def test(context: typer.Context, folder: Annotated[Path, _FOLDER], format: Format = "table") -> None:
    """Measure the accuracy on pictures that it was not trained on."""
    labelled = read_labelled(folder)
    host: Host = context.obj.connect()
    state = host.state(STATE)
    known: list[str] = state["classes"].tolist()
    position = {name.casefold(): at for at, name in enumerate(known)}
    for name in labelled.classes:
        if name.casefold() not in position:
            raise InputError(f"{folder / name}: the classifier has no such class; it has {', '.join(known)}")
    truth = np.array([position[name.casefold()] for name in labelled.classes])[labelled.labels]
    right = class_scores(state, host.describe(labelled.pictures).dense(GABOR.name)).argmax(axis=1) == truth
    groups = [(known[at], right[truth == at]) for at in np.unique(truth)] + [("all", right)]
    rows = [
        {
            "class": name,
            "pictures": len(hits),
            "right": int(hits.sum()),
            "accuracy": round(float(hits.mean()), 3),
        }
        for name, hits in groups
    ]
    context.obj.show(rows, format)
