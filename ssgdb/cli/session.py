"""What every command gets as `context.obj`: the collection, and ways to print and to ask."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ssgdb.cli import render

if TYPE_CHECKING:
    from ssgdb.collection import Collection

Format = Annotated[Literal["table", "json", "csv"], typer.Option("--format", help="How to print the list.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Don't ask.")]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The text file's encoding, if it is guessed wrongly.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="K=V", help="Set a parameter; K=@FILE reads a list, one item a line."),
]


class Session:
    def __init__(self) -> None:
        self._collection: Collection | None = None

    def connect(self) -> Collection:
        if self._collection is None:
            import ssgdb

            gc.disable()  # Imports make many objects and no garbage; searching them is a tenth of the time.
            try:
                self._collection = ssgdb.connect()
            finally:
                gc.enable()
        return self._collection

    def close(self) -> None:
        if self._collection is not None:
            self._collection.close()

    def show(
        self, rows: Iterable[Mapping[str, object]], format: str, columns: Sequence[str] | None = None
    ) -> None:
        """Print rows as a table, JSON or CSV. `columns` gives an empty list its header."""
        rows = list(rows)
        columns = columns or list(rows[0] if rows else ())
        render.show(columns, [[row[column] for column in columns] for row in rows], format)


def connect(context: typer.Context) -> Collection:
    session: Session = context.obj
    return session.connect()


def say(message: str) -> None:
    """Tell the user something that is not the command's data."""
    print(render.harmless(message, keep="\n"), file=sys.stderr)


def confirm(question: str, yes: bool) -> None:
    """Go on only if the user agrees."""
    try:
        if yes or typer.confirm(render.harmless(question), err=True):
            return
    except typer.Abort:
        say("")
    say("Nothing was changed. In a script, give --yes.")
    raise typer.Exit(1)


def split_names(given: Iterable[str] | None) -> list[str]:
    return [name.strip() for names in given or () for name in names.split(",") if name.strip()]


def parse_settings(given: Iterable[str] | None) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for setting in given or ():
        name, equals, value = setting.partition("=")
        if not equals:
            raise typer.BadParameter(f"expected NAME=VALUE, got {setting!r}")
        found[name] = value
        if value.startswith("@"):
            from ssgdb.formats.text import read_text

            found[name] = read_text(Path(value[1:])).splitlines()
    return found
