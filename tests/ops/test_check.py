import pytest

from ssgdb.store.check import RULES

INSIDE = "WHERE src = 1 AND NOT across"
DAMAGE = [
    ("UPDATE ssgdb.collection SET revision = 0", "revision"),
    ("UPDATE ssgdb.collection SET last_shot = 3", "not be given again"),
    ("UPDATE ssgdb.shots SET start_s = -1 WHERE id = 1", "finite times"),
    ("INSERT INTO ssgdb.removed SELECT digest, name FROM ssgdb.videos", "stays removed"),
    ("DELETE FROM ssgdb.keyframes WHERE shot_id = 2", "recorded as decoded"),
    ("UPDATE ssgdb.keyframes SET jpeg = ''", "JPEGs"),
    *(
        ("DELETE FROM ssgdb.videos", f"rows of {table} ")
        for table in ("keyframes", "speech", "feature_values", "edges", "spread")
    ),
    ("INSERT INTO ssgdb.repairs SELECT id, 999 FROM ssgdb.graphs", "rows of repairs"),
    ("DELETE FROM ssgdb.graphs", "graphs that exist"),
    ("DELETE FROM ssgdb.work WHERE step = 'extractor:projection'", "feature's values"),
    ("DELETE FROM ssgdb.feature_values WHERE shot_id = 2", "has values"),
    ("DELETE FROM ssgdb.work WHERE step = 'graph:3kf'", "built graph's edges"),
    *(
        (f"UPDATE ssgdb.edges SET weight[1] = {bad} {INSIDE}", "weight")
        for bad in ("0", "1.5", "'NaN'", "NULL")
    ),
    (f"UPDATE ssgdb.edges SET dst[1] = src {INSIDE}", "two different"),
    (f"UPDATE ssgdb.edges SET dst = dst || dst, weight = weight || weight {INSIDE}", "twin"),
    (f"UPDATE ssgdb.edges SET dst[1] = 999 {INSIDE}", "inside a video"),
    ("UPDATE ssgdb.edges SET dst[1] = 999 WHERE across", "across videos"),
    ("UPDATE ssgdb.shots SET blank = true WHERE id = 1", "blank"),
]


@pytest.fixture(scope="module")
def shared(rig, new_collection):
    with new_collection() as collection:
        yield collection


@pytest.mark.parametrize(("damage", "rule"), DAMAGE)
def test_damage_is_found(rig, shared, damage, rule):
    shared.admin.restore(rig.backup, overwrite=True)
    shared.sql(damage, write=True)
    assert any(rule in breach.rule for breach in shared.admin.check())


def test_every_rule_has_its_damage():
    assert all(any(words in rule for _, words in DAMAGE) for rule in RULES)


def test_the_command_names_the_rule_and_an_example(filled, cli):
    assert cli("db", "check").returncode == 0
    filled.sql(
        "UPDATE ssgdb.keyframes SET jpeg = '' FROM ssgdb.shots s WHERE s.id = shot_id AND name = 'v1:2'",
        write=True,
    )
    found = cli("db", "check", "--format", "csv")
    assert found.returncode == 1
    assert found.stdout.splitlines()[1:] == ['"a shot\'s keyframes are JPEGs, numbered from 0",1,v1:2']
