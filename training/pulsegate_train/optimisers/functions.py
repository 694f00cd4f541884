"""Standard test functions over a box of -5 to 5. Each has a minimum of zero.

The minima are off centre, because whales and wolves drift to the origin whatever the function.
"""

from collections.abc import Callable

import numpy as np

from pulsegate.arrays import Array
from pulsegate_train.optimisers.base import Search

_SIZE = 6
_MINIMUM = np.linspace(-1.5, 2, _SIZE)


def _sphere(x: Array) -> float:
    return float(np.sum(x**2))


def _rosenbrock(x: Array) -> float:
    return float(np.sum(100 * (x[1:] + 1 - (x[:-1] + 1) ** 2) ** 2 + x[:-1] ** 2))


def _rastrigin(x: Array) -> float:
    return float(np.sum(x**2 + 10 - 10 * np.cos(2 * np.pi * x)))


def _ackley(x: Array) -> float:
    funnel = 20 - 20 * np.exp(-0.2 * np.sqrt(np.mean(x**2)))
    return float(funnel + np.e - np.exp(np.mean(np.cos(2 * np.pi * x))))


FUNCTIONS: dict[str, Callable[[Array], float]] = {
    "Sphere": _sphere,
    "Rosenbrock": _rosenbrock,
    "Rastrigin": _rastrigin,
    "Ackley": _ackley,
}


def standard_search(name: str) -> Search:
    box = np.full(_SIZE, 5.0)
    return Search(lambda position: FUNCTIONS[name](position - _MINIMUM), -box, box)
