"""The command that opens the search page."""

import os
from typing import Annotated

import typer

from ssgdb.cli.session import connect, say

app = typer.Typer()


@app.command()
def serve(
    context: typer.Context,
    text: Annotated[
        str, typer.Argument(metavar="TEXT", help="A search for the printed address to open on.")
    ] = "",
    host: Annotated[str, typer.Option(metavar="HOST", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, max=65535, help="By default 8000 or, if that is taken, any free one."
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name that browsers reach it by, besides localhost and numbers."),
    ] = None,
) -> None:
    """Search, play and group shots in the browser.

    The printed address carries a token: SSGDB_TOKEN, or else a new one each time.
    """
    from ssgdb.web.guard import new_token
    from ssgdb.web.server import Server

    token = os.environ.get("SSGDB_TOKEN") or new_token()
    server = Server(connect(context), token, host, port, allow_host or ())
    say("Open this address in a browser. Ctrl-C stops the server.")
    print(server.address(text), flush=True)
    server.serve_until_stopped()
