"""The tables of people's work in the browser."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Identity,
    Integer,
    LargeBinary,
    Table,
    Text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from ssgdb.store.tables import metadata, now, required


def _owner(name: str, target: str, **options: Any) -> Column[int]:
    return Column(name, Integer, ForeignKey(target, ondelete="CASCADE"), **options)


# `x` and `y` place it on the canvas. A deleted group stays, unseen, so that deleting can be undone.
groups = Table(
    "groups",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    required("labels", ARRAY(Text)),
    required("x", Double),
    required("y", Double),
    now("created_at"),
    Column("deleted_at", DateTime(timezone=True)),
    CheckConstraint("cardinality(labels) > 0", name="groups_have_labels"),
)

# `time_s` is the moment that was picked, so that a long shot shows the keyframe that it was picked for.
group_shots = Table(
    "group_shots",
    metadata,
    _owner("group_id", "groups.id", primary_key=True),
    _owner("shot_id", "shots.id", primary_key=True, index=True),
    required("position", Integer),
    Column("time_s", Double),
)

# `ends_at` is set to the deadline when the task starts, and brought forward if it is finished early.
tasks = Table(
    "tasks",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    required("topic", Text, unique=True),
    required("text", Text),
    required("examples", JSONB),
    Column("started_at", DateTime(timezone=True)),
    Column("ends_at", DateTime(timezone=True)),
)

judgments = Table(
    "judgments",
    metadata,
    _owner("task_id", "tasks.id", primary_key=True),
    _owner("shot_id", "shots.id", primary_key=True, index=True),
    required("relevant", Boolean),
    now("judged_at"),
)

# A record of what happened: shots in `detail` have the names that they had then.
actions = Table(
    "actions",
    metadata,
    Column("id", BigInteger, Identity(), primary_key=True),
    _owner("task_id", "tasks.id", nullable=False, index=True),
    required("kind", Text),
    required("detail", JSONB),
    now("at"),
)

# Pictures that were dropped on the page, so that an address which names one still works after a reload.
uploads = Table(
    "uploads",
    metadata,
    Column("digest", Text, primary_key=True),
    required("jpeg", LargeBinary),
    now("added_at"),
)

BY_SHOT: dict[str, Table] = {"places in groups": group_shots, "judgments": judgments}
"""Tables with a `shot_id`, by what `remove` calls their rows. Cutting a video anew carries these over."""
