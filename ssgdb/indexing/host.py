"""What a plugin's own command may ask of a collection. `ssgdb.api.Host` describes it."""

from collections.abc import Sequence
from pathlib import Path

from ssgdb.api.shots import Shots
from ssgdb.api.values import State
from ssgdb.indexing import collection_steps, settings
from ssgdb.search import examples
from ssgdb.store.database import persist
from ssgdb.store.library import Library
from ssgdb.store.steps import declare


class PluginHost:
    library: Library

    def describe(self, images: Sequence[Path]) -> Shots:
        from ssgdb.media.stills import read_image

        return examples.describe(self.library.view().reader, [read_image(Path(image)) for image in images])

    def state(self, name: str) -> State:
        return self.library.read(lambda view: view.reader.catalog.state(name))

    def save_state(self, name: str, state: State, note: str) -> None:
        settings.save_state(self.library, name, state, note)

    def train(self, name: str) -> None:
        declare(self.library.database, self.library.registry)
        persist(lambda: collection_steps.train(self.library, f"trainer:{name}"))
