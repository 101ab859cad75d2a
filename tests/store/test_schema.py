import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import ssgdb
from ssgdb.store import tables, workspace_tables  # noqa: F401


def test_the_migrations_make_the_declared_tables(collection):
    options = {
        "include_schemas": True,
        "include_name": lambda name, kind, _: kind != "schema" or name == tables.SCHEMA,
        "version_table_schema": tables.SCHEMA,
    }
    with collection.database.read() as connection:
        connection.exec_driver_sql("SET search_path = public")
        connection.dialect.default_schema_name = "public"
        assert compare_metadata(MigrationContext.configure(connection, opts=options), tables.metadata) == []


def test_every_view_column_and_function_of_ssg_has_a_comment(collection):
    bare = collection.sql("""
        SELECT relname FROM pg_class WHERE relnamespace = 'ssg'::regnamespace AND obj_description(oid) IS NULL
        UNION ALL SELECT relname || '.' || attname FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
        WHERE relnamespace = 'ssg'::regnamespace AND attnum > 0 AND col_description(c.oid, attnum) IS NULL
        UNION ALL SELECT proname FROM pg_proc
        WHERE pronamespace = 'ssg'::regnamespace AND obj_description(oid) IS NULL
    """)
    assert bare.rows == []


def test_a_newer_database_is_refused(collection):
    collection.sql("UPDATE ssgdb.alembic_version SET version_num = '9999'", write=True)
    with pytest.raises(ssgdb.SsgdbError, match=r"format 9999, newer than.*upgrade ssgdb"):
        ssgdb.connect(collection.database.url, home=collection.library.home)


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM ssgdb.collection",
        "COMMIT; DELETE FROM ssgdb.collection",
        "SET TRANSACTION READ WRITE; DELETE FROM ssgdb.collection",
        "WITH gone AS (DELETE FROM ssgdb.collection RETURNING 1) SELECT * FROM gone",
    ],
)
def test_sql_is_read_only_unless_told_otherwise(collection, statement):
    with pytest.raises(ssgdb.SsgdbError):
        collection.sql(statement)
    assert collection.sql("SELECT count(*), '100%' FROM ssgdb.collection").rows == [(1, "100%")]


def test_a_malformed_url_is_not_repeated_in_the_error(tmp_path):
    with pytest.raises(ssgdb.SsgdbError) as caught:
        ssgdb.connect("postgres:/ann:hunter2@localhost", home=tmp_path)
    assert "hunter2" not in str(caught.value)
