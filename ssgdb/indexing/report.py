"""What an ingest or a build tells its caller, while it runs and afterwards."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ssgdb.api.errors import SsgdbError


class Failure(NamedTuple):
    """`subject` is a video's name or a path, and empty for a step over the whole collection."""

    subject: str
    step: str
    cause: str


class Progress(NamedTuple):
    """`running` has the fraction done of each task under way, where that is known."""

    stage: str
    done: int
    total: int
    running: Mapping[str, float | None]


Listener = Callable[[Progress], None]


@dataclass
class Report:
    """`waiting` names videos whose remaining steps need a file that is not there, which is no failure."""

    added: list[str] = field(default_factory=list)
    known: list[str] = field(default_factory=list)
    shots_added: int = 0
    steps_done: int = 0
    steps_declined: int = 0
    jobs_queued: int = 0
    waiting: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.failures

    def raise_failures(self) -> None:
        if self.failures:
            raise SsgdbError("; ".join(self.failure_lines()))

    def failure_lines(self) -> list[str]:
        """One line for each distinct cause, however many videos it struck."""
        struck: dict[tuple[str, str], list[str]] = {}
        for failure in self.failures:
            struck.setdefault((failure.step, failure.cause), []).append(failure.subject)
        return [_line(step, cause, subjects) for (step, cause), subjects in struck.items()]


def _line(step: str, cause: str, subjects: list[str]) -> str:
    who = ", ".join(filter(None, subjects[:3])) + (
        f" and {len(subjects) - 3} more" if len(subjects) > 3 else ""
    )
    if ":" not in step:  # The core's own steps, whose errors name the file.
        return cause if len(subjects) == 1 and who in cause else f"{who}: {cause}"
    return f"{step.replace(':', ' ')} failed{f' on {who}' if who else ''}: {cause}"
