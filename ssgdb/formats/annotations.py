"""Concepts that another detector, or a person, found in shots."""

from pathlib import Path

from ssgdb.formats.runs import RUN_ORDER
from ssgdb.formats.tables import SHOT_HEADINGS, Layout, read_table
from ssgdb.formats.text import problem, shown

_LAYOUT = Layout(
    "the columns shot,concept and perhaps score, or lines of 'concept Q0 shot rank score tag'",
    {
        "shot": SHOT_HEADINGS,
        "concept": ("concept", "label", "class", "topic"),
        "score": ("score", "confidence", "probability", "weight"),
    },
    [("shot", "concept"), ("shot", "concept", "score"), ("concept", *RUN_ORDER[1:])],
)


def read_concepts(path: Path, encoding: str | None = None) -> dict[str, dict[str, float]]:
    """Shot, concept, score: 1 where the file has none, and the highest where a concept is found twice.

    A score of 0 says that the concept is absent, and is left out.
    """
    shots: dict[str, dict[str, float]] = {}
    for block in read_table(path, encoding, _LAYOUT):
        scores = block.numbers_or_ones("score").tolist()
        rows = zip(block.text("shot"), block.text("concept"), scores, strict=True)
        for row, (shot, concept, score) in enumerate(rows):
            if score < 0:
                found = shown(block.cells("score")[row])
                raise block.problem(row, f"score {found} is below 0; turn margins into probabilities first")
            concepts = shots.setdefault(shot, {})
            if score > concepts.get(concept, 0):
                concepts[concept] = score
    if not shots:
        raise problem(path, None, f"no concepts found; expected {_LAYOUT.expects}")
    return shots
