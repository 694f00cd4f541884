"""Whale optimisation (Mirjalili and Lewis, 2016)."""

import numpy as np
from numpy.random import Generator

from pulsegate_train.optimisers.base import Search


def whale_optimise(search: Search, rng: Generator, whales: int, iterations: int) -> Search:
    pod = search.scatter(rng, whales)
    for iteration in range(iterations):
        reach = 2 * (1 - iteration / iterations)
        step, pull = reach * rng.uniform(-1, 1, pod.shape), 2 * rng.random(pod.shape)
        # A long step explores around a random whale; a short one closes in on the best.
        guide = np.where(np.abs(step) < 1, search.best, pod[rng.integers(whales, size=whales)])
        encircle = guide - step * np.abs(pull * guide - pod)
        turn = rng.uniform(-1, 1, (whales, 1))
        spiral = np.abs(search.best - pod) * np.exp(turn) * np.cos(2 * np.pi * turn) + search.best
        pod = search.visit(np.where(rng.random((whales, 1)) < 0.5, encircle, spiral))
    return search
