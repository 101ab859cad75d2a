"""The command that does queued work."""

import signal
import sys
from threading import Event
from typing import Annotated

import typer

from ssgdb.cli.index import Jobs
from ssgdb.cli.session import connect, say

app = typer.Typer()


@app.command()
def worker(
    context: typer.Context,
    jobs: Jobs = None,
    until_idle: Annotated[bool, typer.Option("--until-idle", help="Exit once the queue is empty.")] = False,
) -> None:
    """Do the work that `ingest --queue` queued."""
    stop = Event()

    def leave(number: int, _: object) -> None:
        # The exception breaks off a wait for the server. The event stands if some clean-up swallows it.
        stop.set()
        sys.exit(130 if number == signal.SIGINT else 0)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, leave)
    if connect(context).admin.work(jobs, until_idle=until_idle, stop=stop, say=say):
        raise typer.Exit(1)
