"""The workspace's groups."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from ssgdb.collection import Collection
from ssgdb.store import workspace
from ssgdb.web.bodies import MOST_SHOTS, Given, Id, Names, Opened, Shot, Shown, shots_named

router = APIRouter(prefix="/groups", tags=["groups"])
Picks = Annotated[
    dict[str, float | None],
    Field(max_length=MOST_SHOTS, description="Shots' names, each with the moment picked in it, or null."),
]


class NewGroup(Given):
    labels: Names
    shots: Picks = Field(default_factory=dict)
    at: tuple[float, float] | None = None


class Change(Given):
    labels: Names | None = None
    at: tuple[float, float] | None = None
    add: Picks = Field(default_factory=dict)
    remove: Names = Field(default_factory=list)


class Member(Shown):
    shot: Shot
    time: float | None


class Group(Shown):
    id: int
    labels: list[str]
    at: tuple[float, float]
    members: list[Member]


def _shown(collection: Collection, groups: Sequence[workspace.Group]) -> list[Group]:
    shots = shots_named(collection, (name for group in groups for name in group.shots))
    return [
        Group(
            id=group.id,
            labels=group.labels,
            at=(group.x, group.y),
            members=[Member(shot=shots[name], time=time) for name, time in group.shots.items()],
        )
        for group in groups
    ]


@router.get("")
def groups(collection: Opened, deleted: bool = False) -> list[Group]:
    """The groups, or the deleted ones."""
    return _shown(collection, collection.workspace.groups(deleted=deleted))


@router.post("", status_code=201)
def create_group(collection: Opened, new: NewGroup) -> Group:
    return _shown(collection, [collection.workspace.create_group(**dict(new))])[0]


@router.patch("/{group}")
def change_group(collection: Opened, group: Id, change: Change) -> Group:
    """Relabel or move a group, or add and remove shots."""
    return _shown(collection, [collection.workspace.change_group(group, **dict(change))])[0]


@router.delete("/{group}", status_code=204)
def delete_group(collection: Opened, group: Id) -> None:
    collection.workspace.delete_group(group)


@router.post("/{group}/restore")
def restore_group(collection: Opened, group: Id) -> Group:
    """Undo a group's deletion."""
    return _shown(collection, [collection.workspace.restore_group(group)])[0]
