"""Tables, counts and timings as the benchmarks print them."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import click
import cv2
from threadpoolctl import threadpool_limits

T = TypeVar("T")


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table."""
    click.echo(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        click.echo("| " + " | ".join(map(str, row)) + " |")


def share(flags: Iterable[object]) -> str:
    counted = [bool(flag) for flag in flags]
    return f"{100 * sum(counted) / max(len(counted), 1):.2f}% ({sum(counted)}/{len(counted)})"


def use_one_thread() -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)


def cpu_seconds(work: Callable[[T], object], inputs: Sequence[T]) -> float:
    """The mean for one input, after one untimed call."""
    work(inputs[0])
    started = time.process_time()
    for each in inputs:
        work(each)
    return (time.process_time() - started) / len(inputs)
