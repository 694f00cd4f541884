"""What the optimisers share: the box, the best so far, and its history."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from pulsegate.arrays import Array


class Search:
    def __init__(self, fitness: Callable[[Array], float], low: Array, high: Array) -> None:
        self._fitness, self.low, self.high = fitness, low, high
        self.best, self.best_fitness = (low + high) / 2, np.inf
        self.history: list[float] = []  # the best fitness after each iteration

    def scatter(self, rng: Generator, count: int) -> Array:
        return self.visit(rng.uniform(self.low, self.high, (count, len(self.low))))

    def visit(self, positions: Array) -> Array:
        """Bring a population inside the box and score it."""
        inside: Array = np.clip(positions, self.low, self.high)
        for position in inside:
            if (fitness := self._fitness(position)) < self.best_fitness:
                self.best, self.best_fitness = position.copy(), fitness
        self.history.append(self.best_fitness)
        return inside
