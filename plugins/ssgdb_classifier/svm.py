"""One-against-the-rest SVMs as plain arrays. Only fitting needs scikit-learn."""

import numpy as np

from ssgdb.api import Array

_PENALTY = 3.0
_FOLDS = 3
_NEVER = -9.0
"""The score of a class with no example, below any that a hyperplane gives."""


def fit(kernel: Array, labels: Array, classes: int) -> tuple[Array, Array]:
    """Each example's coefficient in each class's hyperplane, and the intercepts."""
    from sklearn.svm import SVC

    coefficients, intercepts = np.zeros((len(labels), classes)), np.full(classes, _NEVER)
    for each in np.unique(labels):
        if (labels == each).all():
            intercepts[each] = 1
            continue
        svm = SVC(C=_PENALTY, kernel="precomputed", class_weight="balanced").fit(kernel, labels == each)
        coefficients[svm.support_, each], intercepts[each] = svm.dual_coef_[0], svm.intercept_[0]
    return coefficients, intercepts


def potentials(kernel: Array, labels: Array, classes: int) -> Array:
    """How well the kernel tells each class from the rest: its average precision on held-out examples."""
    fold = np.argsort(np.argsort(labels, kind="stable")) % _FOLDS
    scores = np.zeros((len(labels), classes))
    for held in (fold == each for each in range(_FOLDS)):
        coefficients, intercepts = fit(kernel[np.ix_(~held, ~held)], labels[~held], classes)
        scores[held] = kernel[np.ix_(held, ~held)] @ coefficients + intercepts
    hits = labels[np.argsort(-scores, axis=0, kind="stable")] == np.arange(classes)
    precision = hits.cumsum(axis=0) / np.arange(1, len(labels) + 1)[:, None]
    return (precision * hits).sum(axis=0) / hits.sum(axis=0).clip(1)
