import numpy as np
import pytest

from pulsegate_train.optimisers.base import Search
from pulsegate_train.optimisers.whale import whale_optimise

BOX = np.full(6, 5.0)
# Off centre, because whales drift to the origin whatever the function.
FUNCTIONS = {
    "sphere": lambda x: np.sum((x - 1.5) ** 2),
    "rosenbrock": lambda x: np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2),
}


def optimised(function, seed):
    return whale_optimise(Search(function, -BOX, BOX), np.random.default_rng(seed), 30, 150)


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("seed", range(3))
def test_it_beats_random_search_on_the_same_budget(name, seed):
    search, blind = optimised(FUNCTIONS[name], seed), Search(FUNCTIONS[name], -BOX, BOX)
    blind.scatter(np.random.default_rng(seed), 30 * 151)
    assert search.best_fitness < blind.best_fitness / 5
    assert search.history == sorted(search.history, reverse=True)
    assert search.history == optimised(FUNCTIONS[name], seed).history


def test_it_stays_in_the_box():
    assert np.array_equal(optimised(np.sum, 0).best, -BOX)
