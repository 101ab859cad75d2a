"""Runs the revisions on the connection that `ssgdb.store.schema` hands over, inside its transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table_schema="ssgdb")
context.run_migrations()
