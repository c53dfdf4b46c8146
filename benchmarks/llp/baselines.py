"""What a competent user writes with NumPy, for bags of one size. Each scores the rows of `test`."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.svm import LinearSVC


def count_likelihood(train, share, test):
    """Logistic regression on the exact probability of each count, by a forward and a backward pass."""
    n_bags, size = len(train), train.sizes[0]
    counts = np.round(share * size).astype(int)

    def objective(model):
        p = expit(train.X @ model[:-1] + model[-1]).reshape(n_bags, size).T[:, :, None]
        forward, backward = np.zeros((size + 1, n_bags, size + 1)), np.eye(size + 1)[counts]
        forward[0, :, 0] = 1
        for i in range(size):
            forward[i + 1] = forward[i] * (1 - p[i])
            forward[i + 1, :, 1:] += forward[i, :, :-1] * p[i]
        likelihood, posterior = np.vecdot(forward[-1], backward) + 1e-300, np.empty((size, n_bags))
        for i in reversed(range(size)):
            onward = backward[:, 1:] * p[i]
            posterior[i] = np.vecdot(forward[i, :, :-1], onward) / likelihood
            backward *= 1 - p[i]
            backward[:, :-1] += onward
        slopes = (p[:, :, 0] - posterior).T.ravel()
        loss = model[:-1] @ model[:-1] / 2 - np.log(likelihood).sum()
        return loss, np.append(train.X.T @ slopes + model[:-1], slopes.sum())

    model = minimize(objective, np.zeros(train.shape[1] + 1), jac=True, method="L-BFGS-B", tol=1e-7).x
    return test.X @ model[:-1] + model[-1]


def alter_psvm(train, share, test, n_runs):
    """The mean of several runs of alter-∝SVM as a loop over liblinear, with every count held."""
    n_bags, size, rng = len(train), train.sizes[0], np.random.default_rng(0)

    def relabelled(scores):
        ranks = np.argsort(np.argsort(-scores.reshape(n_bags, size)))
        return (ranks < np.round(share * size)[:, None]).ravel()

    def annealed(labels):
        for C in np.geomspace(1e-4, 1, 24):
            for _ in range(20):
                svm = LinearSVC(C=C).fit(train.X, labels)
                labels, previous = relabelled(svm.decision_function(train.X)), labels
                if np.mean(labels != previous) < 0.001:
                    break
        return svm.decision_function(test.X)

    return np.mean([annealed(relabelled(rng.random(n_bags * size))) for _ in range(n_runs)], axis=0)
