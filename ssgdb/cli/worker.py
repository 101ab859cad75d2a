"""The command that does queued work."""

import signal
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
    # A service manager's request to stop hands the jobs back, as Ctrl-C does.
    signal.signal(signal.SIGTERM, lambda *_: context.exit())
    if connect(context).admin.work(jobs, until_idle=until_idle, say=say):
        raise typer.Exit(1)
