"""The five PhysioNet sets, each cut into its training and test parts."""

import csv
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
import wfdb

from pulsegate.arrays import Array
from pulsegate.files.ecg import read_ecg
from pulsegate.recognition.traits.ecg.signal import RATE, Recording, resample

Split = Literal["train", "validate", "test"]
NOISE_RATE = 360
_BEAT_SYMBOLS = list("NLRBAaJSVrFejnE/fQ?")
# Record 201 is left out: it is the same person as the test record 202.
_SHARED_PERSON = "201"
_PACED = {"train": ("102", "104"), "test": ("107", "217")}
NORMAL = "diagnosed normal"
_CLINICAL_RATE = 100
_GROUP_STATEMENTS = {
    "atrial fibrillation or flutter": {"AFIB", "AFLT"},
    "left bundle branch block": {"CLBBB", "ILBBB"},
    "right bundle branch block": {"CRBBB", "IRBBB"},
    "slow": {"SBRAD"},
    "fast": {"STACH", "SVTAC", "PSVT"},
}


@dataclass(frozen=True)
class Annotated:
    recording: Recording
    beats: Array  # seconds
    doubtful: Array  # seconds near which beats are unknown, as in ventricular flutter


@dataclass(frozen=True)
class Sitting:
    person: int
    date: str
    recording: Recording
    groups: frozenset[str] = frozenset()  # by age, sex and diagnosis; only PTB-XL has them


def _index(folder: Path) -> list[dict[str, str]]:
    with (folder / "index.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def _annotated(data: Path, name: str) -> Annotated:
    path = data / "ecg/mitdb" / name
    recording = read_ecg(path)
    notes = wfdb.rdann(str(path), "atr")
    times, symbols = notes.sample / recording.rate, np.array(notes.symbol)
    return Annotated(recording, times[np.isin(symbols, _BEAT_SYMBOLS)], times[symbols == "!"])


def arrhythmia(data: Path, split: Split) -> list[Annotated]:
    """MIT-BIH DS1 or DS2."""
    group = {"train": "DS1", "test": "DS2"}[split]
    names = [row["record"] for row in _index(data / "ecg/mitdb") if row["split"] == group]
    return [_annotated(data, name) for name in names if name != _SHARED_PERSON]


def paced(data: Path, split: Split) -> list[Annotated]:
    return [_annotated(data, name) for name in _PACED[split]]


def hand_held(data: Path, split: Split, labels: str = "NAO") -> list[Recording]:
    """CinC 2017. N is normal, A atrial fibrillation, O another rhythm."""
    folder = data / "ecg/cinc2017"
    millivolts = _hand_held_millivolts(folder)
    splits = {"0": "test", "1": "validate"}
    return [
        Recording(millivolts[int(row["offset"]) :][: int(row["length"])], 300)
        for row in _index(folder)
        if row["label"] in labels and splits.get(row["record"][-1], "train") == split
    ]


@cache
def _hand_held_millivolts(folder: Path) -> Array:
    steps = np.cumsum(np.load(folder / "signals.npz")["delta"], dtype=np.int16)
    return np.asarray(steps * np.float32(0.005))


def noises(data: Path, split: Split) -> dict[str, Array]:
    """NSTDB's baseline wander, electrode motion and muscle noise, as channels x time."""
    part = slice(0, 900 * NOISE_RATE) if split == "train" else slice(900 * NOISE_RATE, None)
    return {
        kind: np.fromfile(data / f"ecg/nstdb/{kind}.dat", "<i2").reshape(-1, 2)[part].T / 200
        for kind in ("bw", "em", "ma")
    }


def sittings(data: Path, split: Split) -> list[Sitting]:
    """ECG-ID, from each record's first valid sample."""
    folder, found = data / "ecg/ecgid", []
    for row in _index(folder):
        if (int(row["person"]) <= 44) == (split == "train"):
            whole = read_ecg(folder / row["path"])
            valid = Recording(whole.samples[int(row["first_valid_sample"]) :], whole.rate)
            found.append(Sitting(int(row["person"]), row["date"], valid))
    return found


@cache
def patients(data: Path, split: Split) -> Sequence[Sitting]:
    """PTB-XL: 10 s of lead I for each record, in millivolts at RATE."""
    folder = data / "ecg/ptbxl"
    microvolts = np.load(folder / "signals.npz")["uv"]
    found = []
    for row, samples in zip(_index(folder), microvolts, strict=True):
        if row["split"] == split:
            millivolts = resample(samples / 1000, _CLINICAL_RATE, RATE).astype(np.float32)
            recording = Recording(millivolts, RATE)
            found.append(Sitting(int(row["person"]), row["date"], recording, _groups(row)))
    return tuple(found)


def _groups(row: dict[str, str]) -> frozenset[str]:
    statements = set(row["statements"].split("+"))
    groups = {group for group, codes in _GROUP_STATEMENTS.items() if codes & statements}
    groups.add("men" if row["sex"] == "M" else "women")
    if row["age"]:
        age = int(row["age"])
        groups.add("under 40" if age < 40 else "40 to 70" if age <= 70 else "over 70")
    if row["paced"] == "1":
        groups.add("paced")
    if row["diagnosis"] == "NORM":
        groups.add(NORMAL)
    return frozenset(groups)


def by_day(records: Iterable[Sitting], least_days: int = 1) -> list[list[Sitting]]:
    """For each person seen on enough days, the first record of each day, in order of date."""
    days: dict[int, dict[str, Sitting]] = defaultdict(dict)
    for record in records:
        days[record.person].setdefault(record.date, record)
    return [
        [dates[date] for date in sorted(dates)]
        for dates in days.values()
        if len(dates) >= least_days
    ]


def spread_over_days(records: Iterable[Sitting], most: int) -> list[Sitting]:
    """At most so many records of each person, evenly spaced among theirs."""
    people = defaultdict(list)
    for record in records:
        people[record.person].append(record)
    return [each for own in people.values() for each in own[:: math.ceil(len(own) / most)]]


def random_window(rng: np.random.Generator, recording: Recording, seconds: float) -> Recording:
    start = rng.uniform(0, max(recording.seconds - seconds, 0))
    return recording.between(start, start + seconds)
