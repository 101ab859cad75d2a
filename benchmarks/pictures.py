"""Picture files as one-frame videos in memory, described just as an ingest would describe them."""

import os
from collections.abc import Sequence
from pathlib import Path

from ssgdb.api import Shots, memory
from ssgdb.api.catalog import Catalog
from ssgdb.media.stills import picture, read_image


def data(name: str) -> Path:
    return Path(os.environ["SSGDB_TEST_DATA"], name)


def one_frame_videos(paths: Sequence[Path], catalog: Catalog) -> Shots:
    """Ids count from 1, in the order of the paths."""
    stills = map(read_image, paths)
    videos = [[memory.MemoryShot([picture(each.jpeg, each.content)], blank=each.blank)] for each in stills]
    return memory.join(memory.videos_of(videos, catalog))
