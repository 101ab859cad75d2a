"""Progress bars while steps run, and the summary afterwards."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from ssgdb.cli.render import count, harmless
from ssgdb.cli.session import say

if TYPE_CHECKING:
    from ssgdb.indexing.report import Listener, Progress, Report

_LOG_SECONDS = 15


@contextmanager
def shown() -> Iterator[Listener]:
    """Bars on a terminal; in a log, a line now and then."""
    if sys.stderr.isatty():
        with _bars() as listen:
            yield listen
        return
    last = time.monotonic()

    def log(progress: Progress) -> None:
        nonlocal last
        if time.monotonic() - last > _LOG_SECONDS:
            last = time.monotonic()
            say(f"{progress.stage}: {progress.done} of {progress.total} ({', '.join(progress.running)})")

    yield log


@contextmanager
def _bars() -> Iterator[Listener]:
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description:36.36}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
    )
    with rich.Progress(
        *columns, rich.TimeElapsedColumn(), console=Console(stderr=True), transient=True
    ) as bars:
        stage = bars.add_task("", total=None)
        running: dict[str, rich.TaskID] = {}

        def listen(progress: Progress) -> None:
            label = f"{progress.stage} {progress.done}/{progress.total}"
            bars.update(stage, description=label, completed=progress.done, total=progress.total + 1e-9)
            for name in running.keys() - progress.running.keys():
                bars.remove_task(running.pop(name))
            for name, fraction in progress.running.items():
                if fraction is not None:
                    if name not in running:
                        running[name] = bars.add_task(f"  {harmless(name)}", total=1)
                    bars.update(running[name], completed=fraction)

        yield listen


def summarise(report: Report) -> None:
    """Say what was done, what waits and what failed."""
    from ssgdb.api.registry import installed

    for note in report.notes:
        say(note)
    for plugin, cause in installed().problems.items():
        say(f"warning: the plugin {plugin} was not loaded: {cause}")
    for line in report.failure_lines():
        say(f"error: {line}")
    parts = [
        report.added
        and f"added {count(len(report.added), 'video')} with {count(report.shots_added, 'shot')}",
        report.known and f"{count(len(report.known), 'video')} already known",
        report.steps_done and f"{count(report.steps_done, 'step')} done",
        report.steps_declined
        and f"{count(report.steps_declined, 'step')} left to another version of a plugin",
        report.jobs_queued and f"{count(report.jobs_queued, 'job')} queued for `ssgdb worker`",
        report.waiting and f"{count(len(report.waiting), 'video')} waiting for a file",
        report.failures and f"{len(report.failures):,} failed",
    ]
    summary = "; ".join(str(part) for part in parts if part) or (
        "nothing was added" if report.notes else "everything is up to date"
    )
    say(f"{summary[0].upper()}{summary[1:]}.")


def finish(report: Report) -> None:
    summarise(report)
    if not report.ok:
        raise typer.Exit(1)
