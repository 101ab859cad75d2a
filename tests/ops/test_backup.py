import json
import shutil
import zipfile

import pytest

import ssgdb
from ssgdb.api.errors import InputError, SsgdbError
from ssgdb.store import schema
from ssgdb.store.backup import MANIFEST, WouldOverwrite
from tests.ops.rig import ONLY, write_video


def everything(collection):
    """Every row of every table, but for the collection's id and revision."""
    tables = collection.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'ssgdb'").rows
    return {
        table: sorted(collection.sql(f"SELECT x::text FROM ssgdb.{table} x").rows)
        for (table,) in tables
        if table != "collection"
    }


def identity(collection):
    return collection.sql("SELECT id FROM ssgdb.collection").rows


def test_a_collection_moves_whole_to_an_external_server_and_back(filled, new_collection, external, tmp_path):
    (tmp_path / "edges.csv").write_text("src,dst,weight\nv0:1,v1:2,0.5\n")
    filled.import_graph("by_hand", tmp_path / "edges.csv")
    filled.workspace.create_group(["boats"], ["v0:1", "v1:2"])
    filled.remove("v2")
    filled.admin.backup(tmp_path / "out")
    with ssgdb.connect(external.database(), home=tmp_path / "home") as far, new_collection() as back:
        far.admin.restore(tmp_path / "out")
        far.admin.backup(tmp_path / "in")
        back.admin.restore(tmp_path / "in")
        assert everything(back) == everything(filled)
        assert len({identity(each)[0] for each in (filled, far, back)}) == 3


def test_ids_go_on_from_where_the_backup_left_them(filled, tmp_path):
    before = filled.sql("SELECT max(id), max(video_id) FROM ssg.shots").rows[0]
    assert filled.ingest(write_video(tmp_path, 3), only="none", jobs=1).added == ["v3"]
    first = filled.sql("SELECT id, video_id FROM ssg.shots WHERE name = 'v3:1'").rows[0]
    assert first == (before[0] + 1, before[1] + 1)


def test_restore_asks_before_it_replaces_a_collection(rig, filled, cli):
    filled.sql("UPDATE ssgdb.videos SET codec = 'changed'", write=True)
    before = everything(filled)
    refused = cli("db", "restore", rig.backup)
    assert refused.returncode == 1 and "--yes" in refused.stderr
    assert everything(filled) == before
    assert "Restored 3 videos" in cli("db", "restore", rig.backup, "--yes").stderr
    assert everything(filled) != before


@pytest.mark.parametrize("damage", ["truncated", "flipped", "text", "missing"])
def test_a_failed_restore_loses_nothing(rig, filled, tmp_path, damage):
    whole, file = rig.backup.read_bytes(), tmp_path / "backup"
    middle = len(whole) // 2
    flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
    if damage != "missing":
        file.write_bytes({"truncated": whole[:middle], "flipped": flipped, "text": b"DROP TABLE x"}[damage])
    before = everything(filled), identity(filled)
    with pytest.raises(InputError, match="nothing was changed"):
        filled.admin.restore(file, overwrite=True)
    assert (everything(filled), identity(filled)) == before


def test_a_backup_replaces_only_its_own_predecessor_unasked(rig, filled, tmp_path):
    other = shutil.copy(rig.backup, tmp_path / "other")
    with pytest.raises(WouldOverwrite):
        filled.admin.backup(other)
    for _ in range(2):
        filled.admin.backup(tmp_path / "own")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["other", "own"]
    assert (tmp_path / "own").stat().st_mode & 0o077 == 0
    with pytest.raises(SsgdbError, match="can't be written"):
        filled.admin.backup(tmp_path / "no" / "folder")


def test_a_backup_shows_one_moment_while_a_write_is_under_way(
    rig, site, collection, new_collection, tmp_path
):
    with site.gate(after=5) as reached:
        site.start("ingest", rig.videos, *ONLY, "--jobs", 1)
        reached()
        collection.admin.backup(tmp_path / "backup")
    with new_collection() as copy:
        copy.admin.restore(tmp_path / "backup")
        assert copy.sql("SELECT count(*) FROM ssgdb.work").rows == [(5,)]
        assert copy.admin.check() == []


def test_a_later_version_restores_through_its_migrations(rig, filled, tmp_path, monkeypatch):
    later = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
    (later / "versions" / "9999_later.py").write_text(
        f"from alembic import op\nrevision, down_revision = '9999', {schema.revisions()[-1]!r}\n"
        "def upgrade():\n"
        "    op.execute('ALTER TABLE ssgdb.videos ADD twice text')\n"
        "    op.execute('UPDATE ssgdb.videos SET twice = name || name')\n"
    )
    with monkeypatch.context() as patch:
        patch.setattr(schema, "MIGRATIONS", later)
        filled.database.prepare()
        filled.admin.add_analyst("later")
        filled.sql("CREATE VIEW public.mine AS SELECT name FROM ssg.videos", write=True)
        with pytest.raises(SsgdbError, match="mine"):
            filled.admin.restore(rig.backup, overwrite=True)
        filled.sql("DROP VIEW public.mine", write=True)
        filled.admin.restore(rig.backup, overwrite=True)
        assert filled.sql("SELECT min(twice) FROM ssgdb.videos").rows == [("v0v0",)]
        assert filled.sql("SELECT has_table_privilege('later', 'ssg.edges', 'SELECT')").rows == [(True,)]
        filled.admin.backup(tmp_path / "newer")
    with zipfile.ZipFile(tmp_path / "newer") as archive:
        assert json.loads(archive.read(MANIFEST))["revision"] == "9999"
    with pytest.raises(InputError, match="newer ssgdb"):
        filled.admin.restore(tmp_path / "newer", overwrite=True)
