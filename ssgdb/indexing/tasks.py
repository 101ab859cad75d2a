"""Doing one task, if it is still to be done, and saying how it went."""

import os
import traceback
from typing import Literal, NamedTuple

from ssgdb.api.errors import cause
from ssgdb.indexing import collection_steps, video_steps
from ssgdb.indexing.plan import CACHES, Plan, Task
from ssgdb.store import work
from ssgdb.store.database import Changed, DatabaseError, persist
from ssgdb.store.library import Library
from ssgdb.store.reader import Reader
from ssgdb.store.steps import agrees, has_recipe

Status = Literal["done", "needless", "waiting", "busy", "declined", "failed", "aborted"]


class Outcome(NamedTuple):
    """busy: another process has it. declined: the database wants another version. aborted: it is down."""

    status: Status
    cause: str = ""


def perform(library: Library, task: Task) -> Outcome:
    try:
        with library.database.claim(task.step, task.video or 0) as won:
            return Outcome(persist(lambda: _perform(library, task)) if won else "busy")
    except (video_steps.NoFile, Changed):
        return Outcome("waiting")
    except DatabaseError as error:
        return Outcome("aborted", cause(error))
    except Exception as error:
        if os.environ.get("SSGDB_DEBUG"):
            traceback.print_exc()
        return Outcome("failed", cause(error))


def _perform(library: Library, task: Task) -> Status:
    step, kind = task.step, task.step.partition(":")[0]
    if step.startswith(CACHES):
        collection_steps.refresh_caches(library, step)
        with library.database.transaction() as connection:
            work.mend(connection, step, None)
        return "needless"
    only = None if task.video is None else [task.video]
    reader = Reader.open(library.database, library.registry, only)
    ledger = reader.ledger
    if step not in ledger.steps:
        return "needless"
    if not (has_recipe(reader, step) and agrees(reader, step)):
        return "declined"
    if task.video is None:
        if kind == "trainer" and not Plan(reader).is_due_to_train(step):
            return "needless"
        collection_steps.BY_KIND[kind](library, step)
        return "done"
    video = ledger.videos.get(task.video)
    if video is None or ledger.is_current(step, video.id):
        return "needless"
    if kind == "transcriber" and (video.has_subtitles or not video.has_sound):
        return "needless"
    if not all(ledger.is_current(need, video.id) for need in ledger.steps[step].needs):
        return "waiting"
    try:
        video_steps.BY_KIND[kind](reader, step, video)
    except (Changed, DatabaseError):
        raise
    except Exception:
        # A plugin that trips over a video being removed or cut anew under it has not failed.
        now = Reader.open(library.database, library.registry, only).ledger
        if video_steps.basis(now, step, video.id) != video_steps.basis(ledger, step, video.id):
            raise Changed from None
        raise
    return "done"
