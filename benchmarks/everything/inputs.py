"""Generated problems of awkward shapes. A scale of 10 has ten times the instances."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from bagwise import Bags

# Bags, instances a bag, features, classes or labels, tasks.
SHAPES = {
    "tiny bags": lambda scale: (600 * scale, 2, 20, 2, 1),
    "huge bags": lambda scale: (20, 100 * scale, 20, 2, 1),
    "wide sparse": lambda scale: (100 * scale, 8, 20_000, 2, 1),
    "many outputs": lambda scale: (160 * scale, 5, 20, 8, 5),
}


def make_problem(family, shape, scale, seed=0):
    """Bags, their y, and the truth. Some instances show a class or label, each on a feature of its own."""
    n_bags, size, n_features, n_outputs, n_tasks = SHAPES[shape](scale)
    rng = np.random.default_rng(seed)
    if family in ("multilabel", "transfer"):
        n_bags, size = n_bags * size, 1
    classes = np.arange(n_bags) % n_outputs
    Y = np.eye(n_outputs)[classes]
    if family in ("miml", "multilabel", "transfer"):
        Y = np.maximum(Y, rng.random(Y.shape) < 0.2)
    bag = np.repeat(np.arange(n_bags), size)
    shown = Y[bag] * ((np.arange(len(bag)) % size == 0) | (rng.random(len(bag)) < 0.3))[:, None]
    if family == "llp":
        shown = np.eye(n_outputs)[
            np.where(shown.any(axis=1), classes[bag], rng.integers(n_outputs, size=len(bag)))
        ]
    if n_features > 1000:
        noise = sparse.random_array((len(bag), n_features - n_outputs), density=30 / n_features, rng=rng)
        X = sparse.hstack([sparse.csr_array(shown * rng.random(shown.shape) * 2), noise], format="csr")
    else:
        X = rng.normal(size=(len(bag), n_features))
        X[:, :n_outputs] += 2.5 * shown
    bags = Bags.from_rows(X, bag)
    if family in ("mil", "regression"):
        bags = replace(bags, tasks=np.arange(n_bags) // n_outputs % n_tasks if n_tasks > 1 else None)
        y = classes if family == "mil" else classes + rng.normal(0, 0.1, n_bags)
        return bags, y, y
    if family == "llp":
        return bags, bags.with_features(shown).pool(), shown.argmax(axis=1)
    unlabelled = (np.arange(n_bags) % 5 == 0) & (family == "transfer")
    return bags, np.where(unlabelled[:, None], np.nan, Y), Y


def make_raw_problem(name, scale, seed=0):
    """The same for a network that takes pictures or texts: 50 bags of 8 to a unit of scale."""
    rng = np.random.default_rng(seed)
    classes = np.arange(50 * scale) % 2
    shown = (classes[:, None] * (rng.random((len(classes), 8)) < 0.7)).ravel()
    bag = np.arange(len(shown)) // 8
    if name == "TextCNN":
        words = rng.integers(5000, size=(len(shown), 40))
        words[:, :5] = 10 * shown[:, None] + rng.integers(10, size=(len(shown), 5))
        texts = [" ".join(f"w{word}" for word in row) for row in rng.permuted(words, axis=1)]
        bags = Bags.from_rows(texts, bag)
        return bags, np.bincount(bag, shown) / 8, shown
    pictures = rng.integers(0, 200, (len(shown), 16, 16, 3), dtype=np.uint8)
    pictures[shown == 1, 4:6] = 255
    if name == "MtMiCNN":
        return Bags.from_rows(pictures, bag), classes, classes
    Y = np.eye(2)[shown]
    return Bags.of_single_rows(pictures), np.where(bag[:, None] % 5 == 0, np.nan, Y), Y
