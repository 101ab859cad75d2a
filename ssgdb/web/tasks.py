"""Timed tasks: their topics, judgments, runs and log."""

import io
import json
import tempfile
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Response
from pydantic import Field

from ssgdb.api.errors import InputError, UsageError
from ssgdb.formats.runs import run_lines
from ssgdb.formats.tables import write_csv
from ssgdb.formats.topics import Topic, TopicExample, read_topics
from ssgdb.store.videos import listed_name
from ssgdb.web.bodies import TAKES_FILE, Content, Given, Id, Names, Opened, Shown, download
from ssgdb.web.search import Example, Text

router = APIRouter(prefix="/tasks", tags=["tasks"])
MOST_TOPICS = 1000


class Task(Shown):
    """`seconds` are those left while it is running, and those spent once it is done."""

    id: int
    topic: str
    text: str
    examples: list[Example]
    state: Literal["waiting", "running", "done"]
    seconds: float
    relevant: list[str]
    irrelevant: list[str]


class NewTask(Given):
    topic: str
    text: Text


class Imported(Shown):
    """`known` topics had a task already. `left_out` counts examples from outside the collection."""

    added: int
    known: int
    left_out: int


class Start(Given):
    seconds: float = 600


class Judgment(Given):
    """A null takes the marks off."""

    shots: Names
    relevant: bool | None


class NewAction(Given):
    kind: Annotated[str, Field(min_length=1, max_length=40)]
    detail: dict[str, Any] = Field(default_factory=dict)


class Action(Shown):
    topic: str
    at: datetime
    seconds: float
    kind: str
    detail: dict[str, Any]


@router.get("")
def tasks(collection: Opened) -> list[Task]:
    return list(map(Task.model_validate, collection.workspace.tasks.all()))


@router.post("", status_code=201)
def add_task(collection: Opened, new: NewTask) -> Task:
    if (task := collection.workspace.tasks.add(new.topic, new.text)) is None:
        raise UsageError(f"there is a topic {new.topic} already; give this one another id")
    return Task.model_validate(task)


def _topics(content: bytes) -> list[Topic]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "topics")).write_bytes(content)
        try:
            topics = read_topics(path)
        except InputError as error:
            raise InputError(str(error).replace(str(path), "the topics file")) from None
    if len(topics) > MOST_TOPICS:
        raise InputError(f"the file has {len(topics)} topics; the limit is {MOST_TOPICS}")
    return topics


def _example(given: TopicExample, videos: set[str]) -> Example | None:
    """A picture file that an uploaded topic names would be looked for on the server, so it never is."""
    if given.video and given.time is not None and (video := listed_name(given.video, videos)) in videos:
        return Example(video=video, time=given.time, box=given.box)
    return Example(shot=given.shot, box=given.box) if given.shot else None


@router.post("/import", openapi_extra=TAKES_FILE)
def import_topics(collection: Opened, content: Content) -> Imported:
    """Add a task for each topic of a file that `ssgdb run` would read."""
    videos, counts = {video.name for video in collection.videos()}, Imported(added=0, known=0, left_out=0)
    for topic in _topics(content):
        found = [each.model_dump() for given in topic.examples if (each := _example(given, videos))]
        if collection.workspace.tasks.add(topic.id, topic.text, found):
            counts.added += 1
            counts.left_out += len(topic.examples) - len(found)
        else:
            counts.known += 1
    return counts


@router.get("/run", response_class=Response)
def run(collection: Opened, task: Id | None = None) -> Response:
    """One task's relevant shots, or all tasks', as trec_eval lines."""
    lines = run_lines(collection.workspace.tasks.run(task), "interactive")
    return download("".join(f"{line}\n" for line in lines), "interactive", ".run")


@router.get("/actions")
def actions(collection: Opened, task: Id | None = None) -> list[Action]:
    """One task's log, or all tasks'."""
    return list(map(Action.model_validate, collection.workspace.tasks.actions(task)))


@router.get("/actions.csv", response_class=Response)
def actions_csv(collection: Opened, task: Id | None = None) -> Response:
    """The same for a spreadsheet."""
    rows = (
        (
            each.topic,
            each.at.isoformat(),
            each.seconds,
            each.kind,
            json.dumps(each.detail, ensure_ascii=False),
        )
        for each in collection.workspace.tasks.actions(task)
    )
    write_csv(stream := io.StringIO(), list(Action.model_fields), rows)
    return download(stream.getvalue(), "actions", ".csv")


@router.post("/{task}/start")
def start_task(collection: Opened, task: Id, start: Start) -> Task:
    return Task.model_validate(collection.workspace.tasks.start(task, start.seconds))


@router.post("/{task}/judgments")
def judge(collection: Opened, task: Id, judgment: Judgment) -> Task:
    """Mark shots, while the clock runs."""
    return Task.model_validate(collection.workspace.tasks.judge(task, judgment.shots, judgment.relevant))


@router.post("/{task}/actions", status_code=204)
def log_action(collection: Opened, task: Id, action: NewAction) -> None:
    """Log an action, while the clock runs."""
    collection.workspace.tasks.log(task, action.kind, action.detail)


@router.post("/{task}/finish")
def finish_task(collection: Opened, task: Id) -> Task:
    return Task.model_validate(collection.workspace.tasks.finish(task))


@router.delete("/{task}", status_code=204)
def delete_task(collection: Opened, task: Id) -> None:
    """For good, with its judgments and its log."""
    collection.workspace.tasks.delete(task)
