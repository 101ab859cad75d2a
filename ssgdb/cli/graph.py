"""`ssgdb graph`."""

import sys
import unicodedata
from pathlib import Path
from typing import Annotated, Literal

import typer

from ssgdb.cli import render
from ssgdb.cli.index import build_and_report
from ssgdb.cli.session import Encoding, Format, Settings, Yes, confirm, connect, parse_settings, say

app = typer.Typer(help="List, add, drop, import and export graphs.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The name of the graph.")]


@app.command("list")
def list_graphs(context: typer.Context, format: Format = "table") -> None:
    """List the graphs, each with the parameters that are not its builder's defaults."""
    rows = [(g.name, g.builder, g.scope, g.edges, g.parameters) for g in connect(context).graphs()]
    render.show(("name", "builder", "scope", "edges", "parameters"), rows, format)


@app.command()
def add(
    context: typer.Context,
    name: Name,
    builder: Annotated[
        str, typer.Option(metavar="BUILDER", help="One of the builders in `ssgdb plugin list`.")
    ],
    scope: Annotated[
        Literal["video", "collection"] | None, typer.Option(help="[default: the builder's]")
    ] = None,
    settings: Settings = None,
) -> None:
    """Add a graph and build it."""
    connect(context).add_graph(name, builder, **{"scope": scope, **parse_settings(settings)})
    build_and_report(context, [f"graph:{name}"])


@app.command()
def drop(context: typer.Context, name: Name, yes: Yes = False) -> None:
    """Drop a graph with its edges."""
    collection = connect(context)
    for graph in collection.graphs():
        if graph.name == unicodedata.normalize("NFC", name):
            fate = "" if graph.builder else " They were imported, and can't be built again."
            confirm(f"{name} has {render.count(graph.edges, 'edge')}.{fate} Drop it?", yes)
    collection.drop_graph(name)
    say(f"Dropped {name}.")


@app.command("import")
def import_graph(
    context: typer.Context,
    name: Name,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="src,dst,weight by shot name, plain or gzipped.")
    ],
    encoding: Encoding = None,
) -> None:
    """Import a graph from an edge file."""
    edges = connect(context).import_graph(name, file, encoding=encoding)
    say(f"Imported {render.count(edges, 'edge')} as {name}.")


@app.command()
def export(
    context: typer.Context,
    name: Name,
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="[default: standard output]")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="The same as FILE.")
    ] = None,
    format: Annotated[
        Literal["csv", "graphml", "npz"] | None, typer.Option(help="[default: by the file's suffix, or csv]")
    ] = None,
) -> None:
    """Write a graph as CSV, GraphML or a scipy .npz."""
    connect(context).export_graph(name, file or output or sys.stdout, format)
    if file or output:
        say(f"Wrote {file or output}.")
