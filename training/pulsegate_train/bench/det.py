"""DET curves as a picture file."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import norm

from pulsegate.arrays import Array
from pulsegate.trials.reports.rates import Scores

_FLOORS = np.array([1e-4, 1e-3])  # a curve with no errors runs along these edges


def plot_det(curves: Mapping[str, Scores], title: str, path: Path, most: float = 0.3) -> None:
    def deviate(rates: Array, floor: float = 1e-5) -> Array:
        return np.asarray(norm.ppf(np.clip(rates, 1.05 * floor, 0.9)))

    figure = Figure(figsize=(5.5 + 2.5 * (len(curves) > 3), 4.2), layout="constrained")
    axes = figure.subplots()
    for name, scores in curves.items():
        axes.plot(*map(deviate, scores.curve(), _FLOORS), label=name)
    for axis, percents in (
        (axes.xaxis, [0.01, 0.1, 1, 5, 20]),
        (axes.yaxis, [0.1, 0.5, 2, 5, 10, 20]),
    ):
        axis.set_ticks(deviate(np.array(percents) / 100), [f"{each:g}" for each in percents])
    axes.set(xlabel="False match rate (%)", ylabel="False non-match rate (%)", title=title)
    axes.set(xlim=norm.ppf([_FLOORS[0], most]), ylim=norm.ppf([_FLOORS[1], most]))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", fontsize="small")
    figure.savefig(path, dpi=110)
