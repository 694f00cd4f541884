"""Where one training run reads and writes, and how long it may take."""

import pickle
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice, repeat
from pathlib import Path
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from pulsegate.recognition.models import Models

T = TypeVar("T")


@dataclass(frozen=True)
class Workspace:
    data: Path
    out: Path  # the models folder being built
    work: Path  # checkpoints and caches; these hold biometric data
    minex: Path | None = None  # NIST's full MINEX III validation folder
    utiris: Path | None = None  # UTIRIS colour images, for benchmarks only
    mmu: Path | None = None  # MMU1 infrared images, likewise
    seed: int = 0
    effort: float = 1.0  # scales step and sample counts

    def rng(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode())])

    def draws(self, purpose: str, make: Callable[[np.random.Generator], T]) -> Iterator[T]:
        """Random examples or batches, without end."""
        return map(make, repeat(self.rng(purpose)))

    def pool(self, name: str, make: Callable[[np.random.Generator], T], count: int) -> list[T]:
        """Examples that are too slow to make afresh for every batch."""
        size = self.scaled(count)
        drawn = tqdm(islice(self.draws(name, make), size), name, size, delay=2)
        return self.cached(name, lambda: list(drawn))

    def scaled(self, count: int) -> int:
        return max(2, round(count * self.effort))

    def models(self) -> Models:
        return Models(self.out)

    def work_file(self, name: str) -> Path:
        folder = self.work / f"seed{self.seed}-effort{self.effort:g}"
        folder.mkdir(parents=True, exist_ok=True)
        return folder / name

    def cached(self, name: str, compute: Callable[[], T]) -> T:
        path = self.work_file(f"{name}.pickle")
        if path.exists():
            stored: T = pickle.loads(path.read_bytes())
            return stored
        value = compute()
        path.with_suffix(".part").write_bytes(pickle.dumps(value))
        path.with_suffix(".part").replace(path)
        return value
