"""The four MPEG-7 descriptors' time at 352 x 288 on one thread. The tests hold them to the reference."""

import time
from collections.abc import Callable
from timeit import repeat

import cv2
import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from benchmarks.pictures import data
from ssgdb_visual.edges import edge_histogram
from ssgdb_visual.features import mpeg7
from ssgdb_visual.layout import colour_layout
from ssgdb_visual.structure import colour_structure
from ssgdb_visual.texture import SIDE, homogeneous_texture


def main() -> None:
    picture = np.asarray(Image.open(data("mpeg7/images/car2_352x288.png")).convert("RGB"))
    patch = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)[:SIDE, :SIDE]
    jobs: dict[str, Callable[[], object]] = {
        "edge_histogram": lambda: edge_histogram(picture),
        "colour_layout": lambda: colour_layout(picture),
        "colour_structure": lambda: colour_structure(picture),
        "homogeneous_texture": lambda: homogeneous_texture(patch),
        "all four, as at ingest": lambda: mpeg7(picture, 64),
    }
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        for name, job in jobs.items():
            seconds = np.median(repeat(job, timer=time.process_time, repeat=50, number=1))
            print(f"{name:24}{seconds * 1000:6.2f} ms")


if __name__ == "__main__":
    main()
