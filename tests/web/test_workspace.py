import random

import pytest

from ssgdb.api.errors import UsageError
from ssgdb.store import workspace as stored
from tests.sketches import add_shots, write_csv


@pytest.fixture
def workspace(collection, inline, tmp_path):
    add_shots(collection, tmp_path, {"a": 4, "b": 2})
    return collection.workspace


def test_any_changes_leave_groups_and_views_as_plain_lists_would_be(collection, workspace):
    chance, names = random.Random(1), [shot.name for shot in collection.shots()]
    lists = {workspace.create_group(label).id: [] for label in "xyz"}
    deleted = set()
    for _ in range(60):
        group, add, remove = chance.choice(list(lists)), chance.choices(names, k=2), chance.sample(names, 1)
        if group in deleted:
            with pytest.raises(UsageError, match="deleted"):
                workspace.change_group(group, add=add)
            deleted.remove(workspace.restore_group(group).id)
        elif chance.random() < 0.2:
            workspace.delete_group(group)
            deleted.add(group)
        else:
            workspace.change_group(group, add=add, remove=remove)
            lists[group] = list(dict.fromkeys([name for name in lists[group] if name not in remove] + add))
        wanted = {group: shots for group, shots in lists.items() if group not in deleted}
        assert {group.id: list(group.shots) for group in workspace.groups()} == wanted
    query = """SELECT g.id, ARRAY(SELECT s.name FROM ssg.group_shots m JOIN ssg.shots s ON s.id = m.shot
                                  WHERE m.group_id = g.id ORDER BY m.position) FROM ssg.groups g"""
    assert dict(collection.sql(query).rows) == wanted


def test_a_group_is_found_by_any_label_or_its_id_and_never_guessed(workspace):
    cars = workspace.create_group(["Cars", "  red   things ", "Cars", ""])
    boats = workspace.create_group(["boats", "Red things"])
    assert cars.labels == ["Cars", "red things"] and boats.x > cars.x
    assert workspace.group("CARS") == cars and workspace.group(str(boats.id)) == boats
    with pytest.raises(UsageError, match="2 groups are labelled"):
        workspace.group("red things")
    with pytest.raises(UsageError, match="boats"):
        workspace.group("planes")
    with pytest.raises(UsageError, match="at least one label"):
        workspace.change_group(cars.id, labels=[])


def test_groups_and_judgments_follow_a_new_cut_and_are_counted_before_removal(
    collection, workspace, tmp_path
):
    workspace.create_group("kept", ["a:4", "b:1"])
    task = workspace.tasks.start(workspace.tasks.add("1", "anything").id)
    workspace.tasks.judge(task.id, ["a:3"], True)
    collection.import_shots(
        write_csv(tmp_path / "new.csv", "video,shot,start,end", [("a", 1, 0, 4), ("a", 2, 4, 8)])
    )
    collection.build("timeline")
    assert list(workspace.group("kept").shots) == ["a:2", "b:1"]
    assert workspace.tasks.run() == {"1": {"a:2": 1}}
    assert collection.at_stake("a") == {"shots": 2, "places in groups": 1, "judgments": 1}
    collection.remove("a")
    assert list(workspace.group("kept").shots) == ["b:1"]


def test_a_run_ranks_shots_as_they_were_found_and_is_closed_by_the_clock(collection, workspace):
    tasks = workspace.tasks
    task = tasks.add("topic 9", "anything").id
    with pytest.raises(UsageError, match="not running"):
        tasks.judge(task, ["a:1"], True)
    tasks.start(task)
    for shots, relevant in [
        (["b:2", "a:1", "a:2"], True),
        (["a:3", "b:2"], True),
        (["a:1"], False),
        (["a:2"], None),
    ]:
        tasks.judge(task, shots, relevant)
    tasks.log(task, "search", {"text": "a\0b", "times": [float("nan")]})
    collection.sql("UPDATE ssgdb.tasks SET ends_at = now()", write=True)
    with pytest.raises(UsageError, match="not running"):
        tasks.judge(task, ["a:4"], True)
    with pytest.raises(UsageError, match="started before"):
        tasks.start(task)
    tasks.log(task, "late", {})
    assert tasks.run() == {"topic_9": {"b:2": 2, "a:3": 1}}
    assert [action.kind for action in tasks.actions(task)] == ["start", *["judge"] * 4, "search"]
    assert collection.sql("SELECT count(*) FROM ssg.judgments WHERE NOT relevant").rows == [(1,)]


def test_only_the_latest_uploads_are_kept(workspace, monkeypatch):
    monkeypatch.setattr(stored, "KEPT_UPLOADS", 2)
    first, second, _, third = (workspace.keep_upload(content) for content in (b"1", b"2", b"1", b"3"))
    assert [workspace.upload(first), workspace.upload(third)] == [b"1", b"3"]
    with pytest.raises(UsageError, match="add it again"):
        workspace.upload(second)
