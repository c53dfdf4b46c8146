import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from bagwise import Bags
from bagwise.solvers.count_calibration import calibrate
from bagwise.solvers.counts import Counts


@pytest.mark.parametrize(("n_classes", "n_bags", "noise"), [(3, 200, 0.0), (12, 3000, 0.1)])
def test_no_other_factor_explains_the_counts_better(n_classes, n_bags, noise):
    rng = np.random.default_rng(0)
    truth = np.eye(n_classes)[rng.integers(n_classes, size=4 * n_bags)]
    logits = rng.normal(size=truth.shape) + 3 * truth
    bags = Bags.from_rows(truth, np.arange(n_bags).repeat(4))
    counts = Counts.of(bags, bags.pool()).with_noise(noise)

    factor, shift = calibrate(logits, counts)

    def loss(factor):
        return counts.loss_and_slopes(factor * logits + shift)[0]

    best = minimize_scalar(loss, bounds=(1, 8), options={"xatol": 0.01})
    assert factor == pytest.approx(best.x, rel=0.05)
