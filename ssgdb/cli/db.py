"""Commands for the database itself: its server, backups, analysts and checks."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ssgdb.cli.render import count
from ssgdb.cli.session import Format, Yes, confirm, connect, say

if TYPE_CHECKING:
    from ssgdb.store.embedded import Embedded

app = typer.Typer(help="Run the server, back up, restore, check, and let analysts in.", no_args_is_help=True)


def _embedded() -> Embedded:
    from ssgdb.api.errors import UsageError
    from ssgdb.store.embedded import Embedded, default_home

    if os.environ.get("SSGDB_DATABASE_URL"):
        raise UsageError("ssgdb starts and stops only the embedded server; drop --db and SSGDB_DATABASE_URL")
    return Embedded(default_home())


@app.command()
def url(context: typer.Context) -> None:
    """Print the database's URL, for psql or pandas. It never holds a password."""
    from ssgdb.store.urls import login_url

    collection = connect(context)
    print(login_url(collection.database.url))
    if collection.embedded and not collection.embedded.stays:
        say("The server stops a moment after its last connection; `ssgdb db start` keeps it up.")


@app.command()
def start(
    context: typer.Context,
    port: Annotated[
        int | None, typer.Option(metavar="N", help="Also listen on this loopback port, by password.")
    ] = None,
) -> None:
    """Keep the embedded server running until `db stop`."""
    server = _embedded()
    server.stay(port)
    connect(context)
    where = f" It listens on 127.0.0.1:{server.port}; `ssgdb db analyst NAME` makes a login."
    say(f"The server stays up until `ssgdb db stop`.{where if server.port else ''}")


@app.command()
def stop() -> None:
    """Stop the embedded server."""
    stopped = _embedded().stop()
    say("The server is stopped." if stopped else "The server stops when the commands that use it have ended.")


def _asking(replace: Callable[..., None], file: Path, yes: bool) -> None:
    from ssgdb.store.backup import WouldOverwrite

    try:
        replace(file, overwrite=yes)
    except WouldOverwrite as warning:
        confirm(f"Warning: {warning}. Replace it?", yes)
        replace(file, overwrite=True)


@app.command()
def backup(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The file to write.")],
    yes: Yes = False,
) -> None:
    """Write the whole collection to one file, while it stays in use."""
    _asking(connect(context).admin.backup, file, yes)
    say(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB).")


@app.command()
def restore(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="What `db backup` wrote.")],
    yes: Yes = False,
) -> None:
    """Load a backup. Asks before it replaces a collection."""
    collection = connect(context)
    _asking(collection.admin.restore, file, yes)
    say(f"Restored {count(len(collection.videos()), 'video')}.")


@app.command()
def analyst(
    context: typer.Context, name: Annotated[str, typer.Argument(metavar="NAME", help="The new role.")]
) -> None:
    """Make a role that can only read schema ssg, and print its URL. Run it again for a new password."""
    from ssgdb.store.urls import login_url

    collection = connect(context)
    password, server = collection.admin.add_analyst(name), collection.embedded
    loopback = {"host": "127.0.0.1"} if server and server.port else {}
    print(login_url(collection.database.url, user=name, password=password, **loopback))
    say("The password in this URL is shown only now.")
    if server and not server.port:
        say("Only you can reach that socket. For others, run `ssgdb db start --port N` and use 127.0.0.1:N.")


@app.command()
def check(context: typer.Context, format: Format = "table") -> None:
    """Verify that the stored collection keeps its rules."""
    breaches = connect(context).admin.check()
    if breaches or format != "table":
        context.obj.show((breach._asdict() for breach in breaches), format, ["rule", "cases", "example"])
    say(f"error: {count(len(breaches), 'rule')} broken" if breaches else "All rules hold.")
    if breaches:
        raise typer.Exit(1)
