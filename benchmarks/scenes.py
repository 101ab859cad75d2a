"""The scene classifier's accuracy on scene_groups: cross-validated on `train`, and then on `test`."""

import numpy as np

from benchmarks.pictures import data, one_frame_videos
from ssgdb.api import Array, Shots, State
from ssgdb.api.catalog import Catalog
from ssgdb.api.registry import installed
from ssgdb_classifier.folders import read_labelled
from ssgdb_classifier.scenes import class_scores, learn

_FOLDS = 10


def _load(half: str) -> tuple[Shots, Array, list[str]]:
    labelled = read_labelled(data("scene_groups") / half)
    return one_frame_videos(labelled.pictures, Catalog(installed())), labelled.labels, labelled.classes


def trained() -> State:
    shots, labels, classes = _load("train")
    return learn(shots, shots.middle, labels, classes)


def main() -> None:
    shots, labels, classes = _load("train")
    right = 0
    for fold in range(_FOLDS):
        held = np.arange(len(labels)) % _FOLDS == fold
        state = learn(shots, shots.middle[~held], labels[~held], classes)
        right += (class_scores(state, shots.vectors("gabor")[held]).argmax(axis=1) == labels[held]).sum()
    print(f"train, {_FOLDS}-fold: {right / len(labels):.3f}")

    state = learn(shots, shots.middle, labels, classes)
    shots, labels, _ = _load("test")
    hits = np.argsort(-class_scores(state, shots.vectors("gabor")), axis=1) == labels[:, None]
    print(f"test: {hits[:, 0].mean():.3f}; among the two best classes: {hits[:, :2].any(axis=1).mean():.3f}")
    for label, name in enumerate(classes):
        print(f"  {name:8} {hits[labels == label, 0].mean():.2f}  {', '.join(state['features'][label])}")


if __name__ == "__main__":
    main()
