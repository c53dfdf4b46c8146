"""MI-SVM and mi-SVM as a competent user writes them: a loop over a scikit-learn SVM."""

from itertools import pairwise

import numpy as np

from bagwise.core.blocks import stack_rows


def _best_per_bag(scores, offsets):
    return np.array([a + scores[a:b].argmax() for a, b in pairwise(offsets)])


def _split(bags, y):
    positive = bags[y == 1]
    return positive.X, positive.offsets, bags[y == 0].X


def fit_bag_loop(svm, bags, y, max_iter=50):
    positives, offsets, negatives = _split(bags, y)
    witnesses = bags[y == 1].pool()
    labels, chosen = np.r_[np.ones(witnesses.shape[0]), np.zeros(negatives.shape[0])], None
    for _ in range(max_iter):
        svm.fit(stack_rows([witnesses, negatives]), labels)
        best = _best_per_bag(svm.decision_function(positives), offsets)
        if np.array_equal(best, chosen):
            break
        witnesses, chosen = positives[best], best
    return svm


def fit_instance_loop(svm, bags, y, max_iter=50):
    positives, offsets, negatives = _split(bags, y)
    X, labels = stack_rows([positives, negatives]), np.ones(positives.shape[0])
    for _ in range(max_iter):
        scores = svm.fit(X, np.r_[labels, np.zeros(negatives.shape[0])]).decision_function(positives)
        relabelled = (scores > 0).astype(float)
        relabelled[_best_per_bag(scores, offsets)] = 1
        if np.array_equal(relabelled, labels):
            break
        labels = relabelled
    return svm


def score_loop(svm, bags):
    return np.maximum.reduceat(svm.decision_function(bags.X), bags.offsets[:-1])


def predict_loop(svm, bags):
    return (score_loop(svm, bags) > 0).astype(int)
