"""People assembled from a test finger, a test heart and an eye, put through the commands."""

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import permutations
from pathlib import Path
from tempfile import TemporaryDirectory

from numpy.random import Generator

from pulsegate.errors import InputError
from pulsegate.sim.hearts import flat_line, mains_hum
from pulsegate_train.bench.commands import pulsegate, read_rows
from pulsegate_train.bench.samples import TEST_SETS, view_folder, write_ecg
from pulsegate_train.ecg import corpus
from pulsegate_train.workshop import Workshop

ENROLLED = {"finger": 3, "eye": 2, "ecg": 1}
Trial = dict[str, object]


@dataclass(frozen=True)
class Assembled:
    name: str
    samples: dict[str, list[Path]]  # by column; the first few are enrolled

    def probes(self, rng: Generator) -> dict[str, Path]:
        return {
            column: paths[rng.integers(ENROLLED[column], len(paths))]
            for column, paths in self.samples.items()
        }


@dataclass
class Tally:
    """For each kind of trial, with and without a claim: which attempts went wrong."""

    errors: dict[tuple[str, bool], list[bool]] = field(default_factory=lambda: defaultdict(list))
    finger_pairs: set[frozenset[Path]] = field(default_factory=set)
    heart_pairs: set[frozenset[Path]] = field(default_factory=set)
    refused_enrolments: int = 0


def assemble(shop: Workshop, eyes: Sequence[list[Path]], rosters: int) -> Iterator[list[Assembled]]:
    """Rosters of one person an eye, rotating through every finger and heart."""
    hearts = _hearts(shop)
    for number in range(rosters):
        fingers = sorted(view_folder(shop, TEST_SETS[number % len(TEST_SETS)], "R307").iterdir())
        # Each pass over the hearts takes another stride, so that new pairs meet.
        places = range(number * len(eyes), (number + 1) * len(eyes))
        stride = 1 + places[0] // len(hearts)
        first_finger = number // len(TEST_SETS) * len(eyes)
        yield [
            Assembled(
                f"person {seat}",
                {
                    "finger": sorted(fingers[(first_finger + seat) % len(fingers)].glob("*.png")),
                    "eye": list(eyes[seat]),
                    "ecg": hearts[place * stride % len(hearts)],
                },
            )
            for seat, place in enumerate(places)
        ]


def enrol(home: Path, person: Assembled) -> bool:
    options = [
        word
        for column, paths in person.samples.items()
        for path in paths[: ENROLLED[column]]
        for word in (f"--{column}", path)
    ]
    with suppress(InputError):
        return bool(pulsegate("--home", home, "enroll", person.name, "--consent", *options))
    return False


def try_rosters(shop: Workshop, eyes: Sequence[list[Path]], rosters: int, repeats: int) -> Tally:
    """`repeats` is the impostor attempts for each ordered pair of people in a roster."""
    rng, tally = shop.rng("assembled"), Tally()
    dead = {
        "flat ECG": write_ecg(shop.work_file("flat.csv"), flat_line(rng, 8)),
        "humming ECG": write_ecg(shop.work_file("hum.csv"), mains_hum(rng, 8)),
    }
    for people in assemble(shop, eyes, rosters):
        with TemporaryDirectory() as folder:
            home = Path(folder)
            enrolled = [person for person in people if enrol(home, person)]
            tally.refused_enrolments += len(people) - len(enrolled)
            trials = [trial for person in people for trial in _own_trials(rng, person, dead)]
            for thief, victim in permutations(people, 2):
                if victim in enrolled:
                    trials += _attacks(rng, thief, victim, victim.name, repeats)
                    tally.finger_pairs.add(_pair(thief, victim, "finger"))
                    tally.heart_pairs.add(_pair(thief, victim, "ecg"))
            _replay(home, trials, tally)
            # With no claim an impostor must be a stranger, so half of the roster leaves.
            thieves, victims = enrolled[::2], enrolled[1::2]
            for thief in thieves:
                pulsegate("--home", home, "erase", thief.name)
            trials = [
                t for a in thieves for b in victims for t in _attacks(rng, a, b, "", 2 * repeats)
            ]
            _replay(home, trials, tally)
    return tally


def _hearts(shop: Workshop) -> list[list[Path]]:
    """The records of each test person who has several, named for whether the day is the first."""
    hearts: dict[int, list[Path]] = defaultdict(list)
    first_day: dict[int, str] = {}
    for number, sitting in enumerate(corpus.sittings(shop.data, "test")):
        day = (
            "same"
            if first_day.setdefault(sitting.person, sitting.date) == sitting.date
            else "other"
        )
        path = shop.work_file("hearts") / str(sitting.person) / f"{day}-{number}.csv"
        hearts[sitting.person].append(write_ecg(path, sitting.recording))
    return [records for records in hearts.values() if len(records) > 1]


def _pair(first: Assembled, second: Assembled, column: str) -> frozenset[Path]:
    return frozenset(person.samples[column][0].parent for person in (first, second))


def _own_trials(rng: Generator, person: Assembled, dead: dict[str, Path]) -> Iterator[Trial]:
    """Each finger impression and each ECG record that was not enrolled, at least once."""
    fingers, records = (person.samples[column][ENROLLED[column] :] for column in ("finger", "ecg"))
    for number in range(max(len(fingers), len(records))):
        record = records[number % len(records)]
        own = person.probes(rng) | {"finger": fingers[number % len(fingers)], "ecg": record}
        day = f"{record.stem.split('-')[0]}-day ECG"
        for claim in (person.name, ""):
            trial: Trial = {"claim": claim, "expected": person.name, **own}
            yield trial | {"kind": "All three traits"}
            for column in ("finger", "eye"):
                yield trial | {"kind": f"No {column}, {day}", column: ""}
            for name, path in dead.items():
                yield trial | {
                    "kind": f"Finger and eye stolen, {name}",
                    "ecg": path,
                    "expected": "",
                }


def _attacks(
    rng: Generator, thief: Assembled, victim: Assembled, claim: str, repeats: int
) -> list[Trial]:
    def trial(kind: str, stolen: str = "", withheld: str = "") -> Trial:
        samples: Trial = {**thief.probes(rng)}
        if stolen:
            samples[stolen] = victim.probes(rng)[stolen]
        if withheld:
            samples[withheld] = ""
        return {"claim": claim, "expected": "", "kind": kind, **samples}

    trials = [trial("Stranger") for _ in range(repeats)]
    for _ in range(max(repeats // 20, 1)):
        for stolen in ENROLLED:
            trials.append(trial(f"Stolen {stolen}, the rest the thief's", stolen))
            for withheld in sorted({"finger", "eye"} - {stolen}):
                trials.append(trial(f"Stolen {stolen}, {withheld} withheld", stolen, withheld))
    return trials


def _replay(home: Path, trials: list[Trial], tally: Tally) -> None:
    with (home / "trials.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, ["claim", *ENROLLED, "kind", "expected"])
        writer.writeheader()
        writer.writerows(trials)
    pulsegate("--home", home, "replay", home / "trials.csv", "--out", home / "out.csv")
    for row in read_rows(home / "out.csv"):
        tally.errors[row["kind"], bool(row["claim"])].append(row["person"] != row["expected"])
