"""UKBench (Nister and Stewenius, 2006): four views of each object, as one-frame videos."""

from pathlib import Path

from benchmarks.pictures import data
from ssgdb.formats.runs import Qrels, read_qrels


def images() -> list[Path]:
    """For `Collection.ingest` or `one_frame_videos`. An object's views are consecutive."""
    return sorted(data("ukbench/images").glob("*.jpg"))


def shot_name(image: str) -> str:
    return f"{image}:1"


def qrels() -> Qrels:
    """Each image's stem is a topic. Its relevant shots, by name, include its own."""
    return {
        topic: {shot_name(image): grade for image, grade in grades.items()}
        for topic, grades in read_qrels(data("ukbench/qrels.txt")).items()
    }
