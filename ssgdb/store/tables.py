"""The tables, in schema `ssgdb`. Analysts read the views in schema `ssg` instead.

A video's shots have consecutive ids, so its rows in any table are one range of the primary key. The bulk
tables (keyframes, speech, feature values, edges, spread) have no foreign keys, which would cost more than
the writes themselves: writers check under a lock, removal cleans by range, and `db check` verifies.
"""

from typing import Any

from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import (
    REAL,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Identity,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
    Uuid,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

SCHEMA = "ssgdb"
metadata = MetaData(schema=SCHEMA)


def required(name: str, *details: Any, **options: Any) -> Column[Any]:
    return Column(name, *details, nullable=False, **options)


def now(name: str) -> Column[Any]:
    return required(name, DateTime(timezone=True), server_default=func.now())


def _video(**options: Any) -> Column[Any]:
    return Column("video_id", Integer, ForeignKey("videos.id", ondelete="CASCADE"), **options)


# One row. Caches are stamped with `id`, and `revision` rises in every transaction that could outdate one.
collection = Table(
    "collection",
    metadata,
    Column("id", Uuid, primary_key=True),
    required("revision", BigInteger),
    required("last_shot", Integer),
)

# `digest` is the file's SHA-256, and null for a video known only from a shot list.
# `first_shot` is null until the video has been cut.
videos = Table(
    "videos",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    required("name", Text, unique=True),
    Column("digest", Text, unique=True),
    Column("first_shot", Integer, unique=True),
    required("shot_count", Integer, server_default="0"),
    Column("duration", Double),
    Column("width", Integer),
    Column("height", Integer),
    Column("fps", Double),
    Column("codec", Text),
    Column("has_sound", Boolean),
    Column("loss", Text),
    now("added_at"),
)

# What was last seen at each path. Paths are bytes because file names need not be valid text.
# A removed video's paths stay, so that a scan can pass over them unread.
files = Table(
    "files",
    metadata,
    Column("path", LargeBinary, primary_key=True),
    required("shown", Text),
    required("digest", Text, index=True),
    required("size", BigInteger),
    required("modified_ns", BigInteger),
    required("changed_ns", BigInteger),
    now("seen_at"),
)

removed = Table(
    "removed",
    metadata,
    Column("digest", Text, primary_key=True),
    required("name", Text, index=True),
)

# `middle` is the number of the middle keyframe, and null until the video has been decoded.
shots = Table(
    "shots",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    _video(nullable=False, index=True),
    required("number", Integer),
    required("name", Text, unique=True),
    required("start_s", Double),
    required("end_s", Double),
    required("transition", Text),
    required("blank", Boolean),
    Column("middle", Integer),
    CheckConstraint("end_s > start_s", name="shots_have_length"),
)

# `content` is x, y, width and height of the picture inside any letterbox bars.
keyframes = Table(
    "keyframes",
    metadata,
    Column("shot_id", Integer, primary_key=True),
    Column("number", Integer, primary_key=True),
    required("time_s", Double),
    required("blank", Boolean),
    required("content", ARRAY(SmallInteger)),
    required("jpeg", LargeBinary),
)

# Every transcript a video has had from each source; `speech` holds the preferred ones, cut into shots.
transcripts = Table(
    "transcripts",
    metadata,
    _video(primary_key=True),
    Column("origin", Text, primary_key=True),
    Column("source", Text, primary_key=True),
    required("language", Text),
    required("stamp", Text),
    required("words", ARRAY(Text)),
    required("starts", ARRAY(Double)),
    required("ends", ARRAY(Double)),
)

speech = Table(
    "speech",
    metadata,
    Column("shot_id", Integer, primary_key=True, autoincrement=False),
    required("words", ARRAY(Text)),
    required("starts", ARRAY(Double)),
    required("ends", ARRAY(Double)),
)

# What is wanted of each step. `own` digests its version and parameters, `settings` are those that a user
# chose, and `fingerprint` digests `own` with the fingerprints of the steps that it `needs`.
steps = Table(
    "steps",
    metadata,
    Column("name", Text, primary_key=True),
    required("own", Text),
    required("needs", ARRAY(Text)),
    required("fingerprint", Text),
    required("settings", JSONB, server_default="{}"),
)

# What is done. A row is current while its fingerprint equals the step's; rewriting an input makes it null.
# `serial` is the revision that wrote the output.
work = Table(
    "work",
    metadata,
    _video(primary_key=True),
    Column("step", Text, primary_key=True),
    Column("fingerprint", Text),
    required("serial", BigInteger),
)

# `video_id` is null for a step over the whole collection.
failures = Table(
    "failures",
    metadata,
    _video(),
    required("step", Text),
    required("cause", Text),
    required("tries", Integer, server_default="1"),
    now("failed_at"),
    UniqueConstraint("video_id", "step", name="failures_once", postgresql_nulls_not_distinct=True),
)

# `arrays` is an .npz archive. `trained_by` is the trainer's fingerprint, and null for a user's own state.
states = Table(
    "states",
    metadata,
    Column("name", Text, primary_key=True),
    required("digest", Text),
    Column("trained_by", Text),
    required("collection_size", Integer),
    required("note", Text),
    required("arrays", LargeBinary),
    now("trained_at"),
)

features = Table(
    "features",
    metadata,
    Column("id", SmallInteger, Identity(), primary_key=True),
    required("name", Text, unique=True),
    required("step", Text),
    required("kind", Text),
    required("per", Text),
    required("distance", Text),
)

# `keyframe` is 0 for a feature of the whole shot. A missing row is an empty value.
feature_values = Table(
    "feature_values",
    metadata,
    Column("feature_id", SmallInteger, primary_key=True),
    Column("shot_id", Integer, primary_key=True),
    Column("keyframe", Integer, primary_key=True),
    Column("vector", HALFVEC),
    Column("terms", ARRAY(Text)),
    Column("counts", ARRAY(REAL)),
    Column("blob", LargeBinary),
)

# `builder` is null for an imported graph. `across_serial` is the revision that last changed its edges
# between videos.
graphs = Table(
    "graphs",
    metadata,
    Column("id", SmallInteger, Identity(), primary_key=True),
    required("name", Text, unique=True),
    Column("builder", Text),
    required("scope", Text),
    required("parameters", JSONB),
    required("across_serial", BigInteger, server_default="0"),
)

_SHORT_QUEUE = {"gin_pending_list_limit": 256}  # kB; every look-up reads the whole queue

# A shot has one row for its edges inside its video and one for those `across` videos, heaviest first.
# Only a k-NN graph's rows across videos keep `distance`, for merging in a new video.
edges = Table(
    "edges",
    metadata,
    Column("graph_id", SmallInteger, primary_key=True),
    Column("src", Integer, primary_key=True),
    Column("across", Boolean, primary_key=True),
    required("dst", ARRAY(Integer)),
    required("weight", ARRAY(REAL)),
    Column("distance", ARRAY(REAL)),
    Index(
        "edges_into",
        "dst",
        postgresql_using="gin",
        postgresql_where=text("across"),
        postgresql_with=_SHORT_QUEUE,
    ),
)

# Shots whose k-NN list across videos lost a member, and must be searched again.
repairs = Table(
    "repairs",
    metadata,
    Column("graph_id", SmallInteger, ForeignKey("graphs.id", ondelete="CASCADE"), primary_key=True),
    Column("src", Integer, primary_key=True),
)

# Each graph's diffusion inside a video, for automatic propagation. `reached`: some entry leads into `src`.
spread = Table(
    "spread",
    metadata,
    Column("src", Integer, primary_key=True),
    Column("graph_id", SmallInteger, primary_key=True),
    required("dst", ARRAY(Integer)),
    required("weight", ARRAY(REAL)),
    required("reached", Boolean),
)
