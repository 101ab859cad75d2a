"""Drawn collections for the plugins that need no model, with plain stand-ins for the model's features."""

from types import ModuleType

import numpy as np

import ssgdb_classifier
import ssgdb_projection
import ssgdb_visual
from ssgdb import api
from ssgdb.api import memory
from ssgdb.api.catalog import Catalog
from ssgdb.api.params import resolve
from ssgdb.api.registry import Registry
from ssgdb.api.samples import scene, video
from ssgdb_classifier.scenes import learn

BLACK = np.zeros_like(scene(0))


def catalog_of(*steps, states=None):
    registry = Registry()
    for plugin in (ssgdb_visual, ssgdb_classifier, ssgdb_projection):
        registry.add(plugin.__name__, plugin)
    if steps:
        given = ModuleType("given")
        given.ssgdb_steps = api.hookimpl(lambda: steps)
        registry.add("given", given)
    return Catalog(registry, state=(states if states is not None else {}).__getitem__)


def videos_of(catalog, *videos):
    """Each video is a list of shots, and each shot a list of pictures."""
    return memory.videos_of([video(*((pictures, "") for pictures in shots)) for shots in videos], catalog)


def outside(catalog, picture):
    return api.Example(memory.video_of([memory.MemoryShot([picture])], catalog))


def stored(shots, position, keyframe=0):
    shot = memory.pick((shots, [position]))
    return api.Example(shot, keyframe, context=shot)


def graph(catalog, name, shots, **parameters):
    """Weights by source and destination."""
    builder = catalog.registry.builders[name]
    edges = catalog.build(builder, resolve(builder, parameters), shots)
    return dict(
        zip(zip(edges.src.tolist(), edges.dst.tolist(), strict=True), edges.weight.tolist(), strict=True)
    )


def same_view(weights):
    return {pair for pair, weight in weights.items() if weight >= 0.5}


def by_shot(scores):
    return dict(zip(scores.shot.tolist(), scores.score.tolist(), strict=True))


def ranking(scores, count=1000):
    return scores.best(count).shot.tolist()


def classified(*videos):
    """A catalog, its videos, and a state that puts the first 12 shots in four classes by turns."""
    states = {}
    catalog = catalog_of(states=states)
    made = videos_of(catalog, *videos)
    states["classifier"] = learn(made[0], made[0].middle[:12], np.arange(12) % 4, list("abcd"))
    return catalog, made, states["classifier"]
