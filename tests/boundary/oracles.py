"""Closed forms and plain, slow computations that share no code with the solvers. Bits."""

import numpy as np
from scipy.special import entr, rel_entr, softmax


def entropy(p):
    return entr(p / p.sum()).sum() / np.log(2)


def information(joint):
    return entropy(joint.sum(axis=0)) + entropy(joint.sum(axis=1)) - entropy(joint)


def attained(joint, encoder):
    """I(X;T), I(Y;T) and H(T) of an encoder p(t|x)."""
    xt = encoder * joint.sum(axis=1, keepdims=True)
    return information(xt), information(encoder.T @ joint), entropy(xt.sum(axis=0))


def binary_entropy(p):
    return (entr(p) + entr(1 - p)) / np.log(2)


def symmetric_channel(flip):
    return np.array([[1 - flip, flip], [flip, 1 - flip]]) / 2


def symmetric_curve(flip):
    """Complexity, relevance and beta along the true curve: T is X flipped with probability a."""
    a = np.linspace(0.4999, 1e-9, 20_000)
    both = a * (1 - flip) + flip * (1 - a)
    beta = np.log((1 - a) / a) / ((1 - 2 * flip) * np.log((1 - both) / both))
    return 1 - binary_entropy(a), 1 - binary_entropy(both), beta


def shortfall(curve, complexity, relevance):
    """How far the highest of these points lies above the curve's polyline."""
    return np.max(relevance - np.interp(complexity, curve.complexity, curve.relevance))


def random_joint(n_rows, n_classes, seed=0, concentration=0.5):
    rng = np.random.default_rng(seed)
    return rng.dirichlet([concentration] * n_classes, n_rows) * rng.dirichlet([2] * n_rows)[:, None]


def textbook_update(joint, encoder, beta, alpha=1.0):
    """One self-consistent update of p(t|x), in nats as in Tishby, Pereira and Bialek."""
    clusters = encoder.T @ joint
    weight = clusters.sum(axis=1)
    posterior = joint / joint.sum(axis=1, keepdims=True)
    divergence = rel_entr(posterior[:, None], clusters / weight[:, None]).sum(axis=2)
    return softmax((np.log(weight) - beta * divergence) / alpha, axis=1)


def textbook_points(joint, betas, n_codes=6, steps=150):
    """Complexity and relevance of plain Blahut-Arimoto from a random start at each beta."""
    rng, points = np.random.default_rng(0), []
    for beta in betas:
        encoder = rng.dirichlet([0.3] * n_codes, len(joint))
        for _ in range(steps):
            encoder = textbook_update(joint, encoder, beta) + 1e-30
        points.append(attained(joint, encoder)[:2])
    return np.transpose(points)


def partitions(n):
    """Every partition of n items, as labels."""
    if n == 0:
        yield []
        return
    for labels in partitions(n - 1):
        for label in range(max(labels, default=-1) + 2):
            yield [*labels, label]
