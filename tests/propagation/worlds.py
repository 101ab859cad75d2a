"""Small made-up collections as matrices, and runs on them. A shot's id is its position."""

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from ssgdb.api import Edges, Scores
from ssgdb.propagation import Adjacency, SpreadGraph, spread

seeded = settings(max_examples=60, deadline=None, derandomize=True, database=None)


def edges_of(matrix):
    src, dst = np.nonzero(matrix)
    return Edges(src, dst, matrix[src, dst].astype(np.float32))


def matrix_of(edges, count):
    matrix = np.zeros((count, count))
    matrix[edges.src, edges.dst] = edges.weight
    return matrix


def random_graph(seed, count, density, levels=None):
    """With `levels`, there are only that many distinct weights."""
    random = np.random.default_rng(seed)
    weight = 1 - random.random((count, count))
    weight = np.ceil(weight * levels) / levels if levels else weight
    return (weight * (random.random((count, count)) < density) * (1 - np.eye(count))).astype(np.float32)


def cliques(labels):
    """Links the shots that have a label in common."""
    return np.equal.outer(labels, labels) * (1 - np.eye(len(labels)))


def timeline(count):
    apart = np.abs(np.subtract.outer(range(count), range(count)))
    return np.where((apart > 0) & (apart <= 5), 1 / apart.clip(1), 0)


def split(matrix, video=None):
    """The spread graphs of the videos as one matrix, and the edges between videos as another."""
    video = np.zeros(len(matrix)) if video is None else video
    inside = np.zeros(matrix.shape)
    for each in np.unique(video):
        block = np.ix_(video == each, video == each)
        inside[block] = matrix_of(spread(edges_of(matrix[block]), block[0].size), block[0].size)
    return inside, matrix * np.not_equal.outer(video, video).astype(float)


def spread_graph(matrix, video=None):
    inside, across = map(edges_of, split(matrix, video))
    return SpreadGraph(Adjacency.of(inside), Adjacency.of(across), np.bincount(inside.dst) > 0)


def scores_of(run):
    return Scores(np.array(list(run), np.int64), np.array(list(run.values()), float))


def as_dict(scores):
    return dict(zip(scores.shot.tolist(), scores.score.tolist(), strict=True))


def ranking(propagated):
    return propagated.scores.best(len(propagated.scores)).shot.tolist()


VIDEO = np.repeat(np.arange(6), [70, 1, 40, 2, 1, 36])
COUNT = len(VIDEO)
MATRICES = {
    "dense": random_graph(1, COUNT, 0.3),
    "tied": random_graph(2, COUNT, 0.02, levels=2),
    "rare": random_graph(3, COUNT, 0.002),
    "time": (timeline(COUNT) * np.equal.outer(VIDEO, VIDEO)).astype(np.float32),
}


@st.composite
def runs(draw, negative=True):
    """Short and long, with bell-shaped, steep, tied or equal scores, on very different scales."""
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    count = draw(st.sampled_from([1, 2, 3, 12, 99, 100, 101, COUNT]))
    normal = random.normal(size=count)
    score = draw(
        st.sampled_from([normal, np.exp(150 * normal.clip(max=1)), normal.round(), normal > -1, 0 * normal])
    )
    score = (score if negative else np.abs(score)) * draw(st.sampled_from([1.0, 1e-9, 1e6]))
    return dict(zip(random.permutation(COUNT)[:count].tolist(), score.tolist(), strict=True))
