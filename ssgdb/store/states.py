"""What trainers learned, as .npz archives that hold no pickle."""

import hashlib
import io

import numpy as np
from sqlalchemy import Connection, func, select
from sqlalchemy.dialects.postgresql import insert

from ssgdb.api.errors import PluginError
from ssgdb.api.values import State
from ssgdb.store import work
from ssgdb.store.database import Changed
from ssgdb.store.ledger import Trained
from ssgdb.store.tables import states


def save(
    connection: Connection, name: str, state: State, note: str, trained_by: str | None, size: int
) -> None:
    """Replace a state. What depends on it goes stale, unless it is the same. Needs the structure lock."""
    arrays = {key: np.asarray(state[key]) for key in sorted(state)}
    if any(array.dtype.hasobject for array in arrays.values()):
        raise PluginError(f"{name}: a state may hold only arrays of numbers or strings")
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, **arrays)
    content = [
        (key, a.dtype.str, a.shape, hashlib.sha256(a.tobytes()).hexdigest()) for key, a in arrays.items()
    ]
    values = {"digest": work.digest(content), "arrays": archive.getvalue(), "note": work.printable(note)}
    values |= {"trained_by": trained_by, "collection_size": size, "trained_at": func.now()}  # type: ignore[dict-item]
    connection.execute(
        insert(states).values(name=name, **values).on_conflict_do_update(index_elements=["name"], set_=values)
    )
    work.mend(connection, f"trainer:{name}", None)
    work.want(connection, {})


def load(connection: Connection, trained: Trained) -> State:
    query = select(states.c.arrays).where(states.c.name == trained.name, states.c.digest == trained.digest)
    if (archive := connection.scalar(query)) is None:
        raise Changed
    return dict(np.load(io.BytesIO(archive), allow_pickle=False))
