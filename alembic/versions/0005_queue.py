"""The job queue: procrastinate's tables and functions in a schema of their own, and ours beside them."""

from importlib.metadata import distribution
from pathlib import Path

from alembic import op

from ssgdb.store.database import driver
from ssgdb.store.schema import run_sql_beside

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    # procrastinate is pinned, and doesn't track its own migrations. Jobs can be queued again from the record
    # of work, so a revision that moves the pin should drop this schema and make it anew.
    theirs = Path(str(distribution("procrastinate").locate_file("procrastinate/sql/schema.sql"))).read_text(
        "utf-8"
    )
    with driver(op.get_bind()).cursor() as cursor:
        ((path,),) = cursor.execute("SHOW search_path")
        cursor.execute(f"CREATE SCHEMA ssg_queue; SET LOCAL search_path = ssg_queue; {theirs}")
        cursor.execute("SELECT set_config('search_path', %s, true)", [path])
    run_sql_beside(__file__)
