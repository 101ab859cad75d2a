"""The model runtime: pinned files, converted once into the user's cache folder and run without torch."""

from ssgdb.api.models.encoder import Encoder, once, write_encoder
from ssgdb.api.models.files import Model, converted, derived
from ssgdb.api.models.network import Layer, Network, Precision, Weights
from ssgdb.api.models.pictures import patch_embedding, patches, probe_picture

__all__ = [
    "Encoder",
    "Layer",
    "Model",
    "Network",
    "Precision",
    "Weights",
    "converted",
    "derived",
    "once",
    "patch_embedding",
    "patches",
    "probe_picture",
    "write_encoder",
]
