"""The same thing seen again: DINOv2 and SIFT features, the `similar` graph and instance search."""

from typing import Annotated

from ssgdb import api
from ssgdb_instance import features, instance, sift


def similar_weight(distances: api.Array, *, scale: Annotated[float, api.Range(0.001, 2)] = 0.18) -> api.Array:
    """The cosine distance `scale` gives weight 0.5."""
    return api.halving(distances, scale)


SIMILAR = api.KnnBuilder("similar", similar_weight, feature="dino", k=10, floor=0.15, scope="collection")


@api.hookimpl
def ssgdb_steps() -> list[api.Step]:
    return [features.EXTRACTOR, SIMILAR, instance.SEARCHER, *sift.STEPS]
