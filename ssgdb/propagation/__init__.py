"""Spreading scores along edges: the paper's formula and the automatic method, as pure functions on arrays."""

from ssgdb.propagation.adjacency import Adjacency
from ssgdb.propagation.automatic import propagate_auto
from ssgdb.propagation.diffusion import SPREAD_VERSION, spread
from ssgdb.propagation.flows import SpreadGraph
from ssgdb.propagation.formula import GAMMA, OMEGA, propagate
from ssgdb.propagation.reasons import Contribution, Propagated, Reason

__all__ = [
    "GAMMA",
    "OMEGA",
    "SPREAD_VERSION",
    "Adjacency",
    "Contribution",
    "Propagated",
    "Reason",
    "SpreadGraph",
    "propagate",
    "propagate_auto",
    "spread",
]
