"""A report's parts, and their rendering as one HTML file that loads nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import numpy as np

from pulsegate.trials.reports.intervals import FEW_ERRORS, FEW_PEOPLE, Rate

Cell = str | int | Rate
MOST_LISTED = 10  # people, in a table of who fails most


@dataclass(frozen=True)
class Grid:
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    grids: Sequence[Grid] = ()  # one with no rows is left out
    charts: Mapping[str, str] = field(default_factory=dict)  # addresses, by caption


@dataclass(frozen=True)
class Report:
    title: str
    facts: Mapping[str, str]
    headline: Mapping[str, Rate]
    caveats: Sequence[str]
    sections: Sequence[Section]

    def html(self) -> str:
        pages = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
        )
        pages.filters["percent"] = percent
        pages.tests["rate"] = lambda cell: isinstance(cell, Rate)
        return pages.get_template("page.html").render(
            report=self, shortfalls=self.shortfalls(), few_people=FEW_PEOPLE, few_errors=FEW_ERRORS
        )

    def headline_lines(self) -> list[str]:
        return [
            f"{name}: {percent(rate.value)} ({percent(rate.low)} to {percent(rate.high)}),"
            f" {rate.count:,} of {rate.total:,}" + f"; {rate.shortfall}" * bool(rate.shortfall)
            if rate.total
            else f"{name}: no data"
            for name, rate in self.headline.items()
        ]

    def shortfalls(self) -> list[str]:
        """A sentence for each headline rate that is no basis for a claim."""
        return [
            f"{name}: {rate.shortfall}. With {counted(rate.count, 'error')} in {rate.total:,} from"
            f" {counted(rate.people, 'person', 'people')}, it may be anything from"
            f" {percent(rate.low)} to {percent(rate.high)}."
            if rate.total
            else f"{name}: no data."
            for name, rate in self.headline.items()
            if rate.shortfall
        ]


def percent(share: float) -> str:
    digits = 3 if share >= 0.01 else 2
    return np.format_float_positional(100 * share, digits, fractional=False, trim="-") + "%"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
