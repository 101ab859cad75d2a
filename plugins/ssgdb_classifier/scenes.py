"""The scene classifier: an SVM on Gabor features, and the two features that suit each class best.

Its state holds `classes`, the SVM's `support`, `coefficients`, `intercepts` and `gamma`, and each class's
two `features` by name.
"""

from collections.abc import Sequence

import numpy as np

from ssgdb.api import L2, Array, Extractor, Feature, Rows, Shots, State, Trainer, progress, unit
from ssgdb_classifier import svm
from ssgdb_classifier.gabor import GABOR

STATE = "classifier"
SCENES = Feature("scenes", per="keyframe", distance=L2)
"""A score for each class, in the order of the state's `classes`."""

SAME_VIEW = {
    "colour_structure": 550.0,
    "colour_layout": 17.0,
    "edge_histogram": 6.0,
    "homogeneous_texture": 0.75,
}
"""The features to choose from, each with the distance within which two keyframes show the same view."""

PROMPTS = {
    "city": ("a photo of a city street", "a photo of tall buildings"),
    "human": ("a photo of a person", "a close-up of a face"),
    "indoor": ("a photo of a room indoors", "a photo of the interior of a building"),
    "nature": ("a photo of a forest", "a photo of mountains or the coast"),
    "night": ("a photo taken at night", "a dark scene at night"),
    "outdoor": ("a photo of an open place outdoors", "a photo of a field or a garden"),
    "vehicle": ("a photo of a car", "a photo of a vehicle"),
}
_SIGLIP = "siglip"
_SHARPNESS = 2.0
_ROWS = 2048


def _mean(distances: Array) -> float:
    return max(float(distances.sum(dtype=np.float64)) / max(distances.size, 1), 1e-6)


def _best_features(shots: Shots, keyframes: Array, labels: Array, classes: int) -> Array:
    """Ranked by an SVM on each feature. Where the examples can't tell, the order of `SAME_VIEW` stands."""
    potentials = []
    for name in SAME_VIEW:
        rows = shots.dense(name)[keyframes]
        distances = shots.feature(name).distance(rows, rows)
        potentials.append(svm.potentials(np.exp(-_SHARPNESS / _mean(distances) * distances), labels, classes))
        progress()
    return np.array(list(SAME_VIEW))[np.argsort(-np.array(potentials), axis=0, kind="stable")[:2].T]


def learn(shots: Shots, keyframes: Array, labels: Array, classes: Sequence[str]) -> State:
    """From those keyframes, and the position of each one's class in `classes`."""
    rows = shots.dense(GABOR.name)[keyframes]
    squared = L2(rows, rows) ** 2
    gamma = _SHARPNESS / _mean(squared)
    coefficients, intercepts = svm.fit(np.exp(-gamma * squared), labels, len(classes))
    support = coefficients.any(axis=1)
    return {
        "classes": np.array(classes),
        "support": rows[support],
        "coefficients": coefficients[support],
        "intercepts": intercepts,
        "gamma": np.array([gamma]),
        "features": _best_features(shots, keyframes, labels, len(classes)),
    }


def class_scores(state: State, gabor: Array) -> Array:
    """Each row's signed distance from each class's hyperplane."""
    scores = np.empty((len(gabor), len(state["classes"])))
    for start in range(0, len(gabor), _ROWS):
        kernel = np.exp(-state["gamma"] * L2(gabor[start : start + _ROWS], state["support"]) ** 2)
        scores[start : start + _ROWS] = kernel @ state["coefficients"] + state["intercepts"]
    return scores


def model_labels(shots: Shots, keyframes: Array) -> Array:
    """The class whose prompts SigLIP finds nearest to each keyframe."""
    if len(keyframes) == 0:
        return np.zeros(0, int)
    encode = shots.feature(_SIGLIP).encode_text
    assert encode is not None
    texts = unit(np.array([np.mean(np.asarray(encode(prompts)), axis=0) for prompts in PROMPTS.values()]))
    return (shots.dense(_SIGLIP)[keyframes] @ texts.T).argmax(axis=1)


def train(shots: Shots) -> State:
    # One keyframe a shot, or near-copies on both sides of a fold would flatter the features' ranking.
    keyframes = shots.middle[~shots.keyframes.blank[shots.middle]]
    return learn(shots, keyframes, model_labels(shots, keyframes), list(PROMPTS))


def extract(shots: Shots) -> dict[str, Rows]:
    return {SCENES.name: class_scores(shots.state(STATE), shots.dense(GABOR.name))}


TRAINER = Trainer(
    STATE,
    train,
    needs=[_SIGLIP, GABOR.name, *SAME_VIEW],
    note="trained on the collection's keyframes, model-labelled by SigLIP",
)
EXTRACTOR = Extractor("scenes", extract, features=[SCENES], needs=[GABOR.name, STATE])
