"""The one step that the core brings itself: a k-NN graph on any dense feature, such as an imported one."""

from typing import Annotated

from ssgdb.api.hooks import hookimpl
from ssgdb.api.params import Range
from ssgdb.api.steps import MEAN_FRAME, KnnBuilder, Step
from ssgdb.api.values import Array


def weight(distances: Array, *, scale: Annotated[float, Range(1e-9)] = 0.5) -> Array:
    """A half at `scale`. It never reaches 0, so vectors of any size get their neighbours."""
    return scale / (scale + distances)


@hookimpl
def ssgdb_steps() -> list[Step]:
    return [KnnBuilder("knn", weight, feature=MEAN_FRAME.name, k=10, floor=0, scope=None)]
