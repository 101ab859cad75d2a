"""`ssgdb plugin`."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ssgdb.cli import render
from ssgdb.cli.session import Format, connect, parse_settings, say

if TYPE_CHECKING:
    from ssgdb.collection import Collection

app = typer.Typer(help="List, configure, write and check plugins.", no_args_is_help=True)
_COLUMNS = ("plugin", "kind", "name", "version", "needs", "features", "parameters", "problem")
_SHOWN_LENGTH = 24


def _steps(collection: Collection) -> Iterator[dict[str, Any]]:
    """A builder's parameters are shown as its own graph has them."""
    from ssgdb.api.params import parameters
    from ssgdb.api.registry import KINDS, key

    catalog = collection.library.view(features=False).reader.catalog
    graphs = {
        f"builder:{graph.name}": graph.parameters
        for graph in collection.graphs()
        if graph.name == graph.builder
    }
    settings = {**catalog.settings, **graphs}
    for plugin, steps in catalog.registry.plugins.items():
        for step in steps:
            chosen = settings.get(key(step), {})
            yield {
                "plugin": plugin,
                "kind": KINDS[type(step)],
                "name": step.name,
                "version": step.version,
                "needs": list(getattr(step, "needs", ())),
                "features": {f.name: f"{f.kind} per {f.per}" for f in getattr(step, "features", ())},
                "parameters": {
                    name: {
                        "type": each.expects,
                        "default": each.default,
                        "value": chosen.get(name, each.default),
                    }
                    for name, each in parameters(step).items()
                },
            }


def _lines(step: dict[str, Any]) -> Iterator[list[str]]:
    """A step as lines of a table: one for each of its parameters or features."""
    head = [step["plugin"], f"{step['kind']}:{step['name']}", step["version"]]
    features = [f"{name} ({form})" for name, form in step["features"].items()] or [""]
    settings = []
    for name, each in step["parameters"].items():
        value = ",".join(each["value"]) if isinstance(each["value"], list | tuple) else str(each["value"])
        more = "..." if len(value) > _SHOWN_LENGTH else ""
        settings.append(f"{name}={value[:_SHOWN_LENGTH]}{more} ({each['type']})")
    for cells in zip_longest(settings, features, fillvalue=""):
        yield [*head, *cells]
        head = [""] * len(head)


@app.command("list")
def list_plugins(context: typer.Context, format: Format = "table") -> None:
    """List the plugins' steps with their parameters, and any plugin that can't be loaded."""
    collection = connect(context)
    steps, problems = list(_steps(collection)), collection.library.registry.problems
    if format == "table":
        lines = [line for step in steps for line in _lines(step)]
        render.show(("plugin", "step", "version", "parameters", "features"), lines, format)
        for plugin, problem in problems.items():
            print(render.harmless(f"{plugin} is not loaded: {problem}"))
    else:
        rows = steps + [{"plugin": plugin, "problem": problem} for plugin, problem in problems.items()]
        render.show(_COLUMNS, [[row.get(column) for column in _COLUMNS] for row in rows], format)


@app.command("set")
def set_parameters(
    context: typer.Context,
    step: Annotated[str, typer.Argument(metavar="STEP", help="A graph, or a step in `ssgdb plugin list`.")],
    settings: Annotated[list[str], typer.Argument(metavar="K=V", help="K=@FILE reads one item a line.")],
) -> None:
    """Set parameters for this collection."""
    changed = connect(context).configure(step, **parse_settings(settings))
    then = "" if changed.startswith("searcher:") else " `ssgdb build` redoes what depends on it."
    say(f"Set {changed}.{then}")


@app.command()
def new(
    name: Annotated[Path, typer.Argument(metavar="NAME", help="The plugin's name, and the folder to make.")],
) -> None:
    """Write an installable package with a working graph builder and its test."""
    from ssgdb.api.scaffold import scaffold

    scaffold(name)
    folder = name.resolve()
    install = shlex.join([sys.executable, "-m", "pip", "install", "-e", str(folder)])
    say(
        f"Wrote {folder}. Next:\n  {install}\n  ssgdb plugin check {folder.name}\n  ssgdb build {folder.name}"
    )


@app.command()
def check(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="An installed plugin, a module, or a plugin's folder.")
    ],
    format: Format = "table",
) -> None:
    """Run a plugin's steps on sample shots, with no database, and hold them to the contract."""
    from ssgdb.api.check import findings, module_in

    found = list(findings(module_in(Path(name)) if Path(name, "pyproject.toml").is_file() else name))
    rows = [(each.step, "ok" if each.passed else "FAILED", each.detail) for each in found]
    render.show(("step", "result", "detail"), rows, format)
    if not all(each.passed for each in found):
        raise typer.Exit(1)
