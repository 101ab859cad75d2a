"""What keyframes show: SigLIP vectors, concepts and face counts, the `concepts` graph and semantic search."""

from ssgdb import api
from ssgdb_concepts import concepts, faces, features, semantic


@api.hookimpl
def ssgdb_steps() -> list[api.Step]:
    return [features.EXTRACTOR, concepts.EXTRACTOR, faces.EXTRACTOR, concepts.BUILDER, semantic.SEARCHER]
