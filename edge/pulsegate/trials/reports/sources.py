"""Reads what `score` and `replay` wrote, and puts pseudonyms in place of names."""

import hashlib
import re
from array import array
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pulsegate.errors import InputError
from pulsegate.files.cells import number
from pulsegate.files.tables import MissingHeaderError, Row, Table
from pulsegate.files.text import Source
from pulsegate.trials.reports.comparisons import Comparisons
from pulsegate.trials.reports.intervals import Clusters, Rate
from pulsegate.trials.reports.records import Trial, TrialAttempt
from pulsegate.trials.reports.transactions import FAULT, GRANTED, NO_MATCH, OUTCOMES

MAX_BYTES = 256_000_000
MAX_PAIRS = 4_000_000
_BACKWARDS_EER = 0.65  # A matcher that only guesses has 0.5.
SCORE_COLUMNS, REPLAY_COLUMNS = ("a", "b", "score"), ("claim", "granted", "person")
PSEUDONYMS = "A pseudonym holds the line of the file on which that person first appears."
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_BONA_FIDE = ("", "-", "none", "no", "false", "0", "bona fide", "bonafide", "genuine")
_STOPPED_BY_GATE = re.compile(r"try again: (no ECG|under \S+ s of signal|no contact|no live heart)")


class Pseudonyms:
    """Whoever has the file can look a person up by line, and a reader of the report cannot."""

    def __init__(self) -> None:
        self.given: list[str] = []
        self._numbers: dict[str, int] = {}

    def number(self, name: str, line: int) -> int:
        if name not in self._numbers:
            earlier = sum(each.partition(".")[0] == f"P{line}" for each in self.given[-3:])
            self._numbers[name] = len(self.given)
            self.given.append(f"P{line}.{earlier + 1}" if earlier else f"P{line}")
        return self._numbers[name]

    def in_row(self, row: Row, column: str) -> str | None:
        name = " ".join(row.get(column, "").casefold().split())
        return self.given[self.number(name, row.line)] if name else None


@dataclass(frozen=True)
class ScoreFile:
    name: str
    comparisons: Comparisons
    pseudonyms: list[str]  # by the people's numbers in the comparisons
    refused: Rate  # the samples with no score in any pair
    pairs_digest: str  # Two files have the same one if they list the same pairs in one order.


def read_results(path: Path, distances: bool = False, by: str = "") -> ScoreFile | Trial:
    """With `distances`, lower scores are more alike. `by` is a replay's column of subgroups."""
    source = Source.of_path(path, MAX_BYTES)
    with suppress(MissingHeaderError):
        table = Table.of(source, SCORE_COLUMNS)
        if by:
            raise InputError("--by needs the output of `pulsegate replay`, not a score file")
        return _read_scores(table, path.name, distances)
    with suppress(MissingHeaderError):
        return _read_replay(Table.of(source, REPLAY_COLUMNS), path.name, by.casefold())
    raise InputError(
        f"{path} is neither a score file, with the columns {','.join(SCORE_COLUMNS)},"
        f" nor the output of `pulsegate replay`, with {','.join(REPLAY_COLUMNS)}"
    )


def _read_scores(table: Table, name: str, distances: bool) -> ScoreFile:
    pseudonyms, owners, pairs, scores = Pseudonyms(), array("i"), array("i"), array("d")
    samples: dict[str, int] = {}
    a, b, score = map(table.header.index, SCORE_COLUMNS)
    for line, cells in table.cells():
        for sample in (cells[a], cells[b]):
            if sample not in samples:
                identity = sample.replace("\\", "/").rpartition("/")[0]
                if not identity:
                    raise InputError(
                        f"{table.name}: line {line} has {sample[:40]!r}, not <identity>/<sample>"
                    )
                samples[sample] = len(samples)
                owners.append(pseudonyms.number(identity, line))
            pairs.append(samples[sample])
        if (value := number(cells[score])) is None:
            raise InputError(f"{table.name}: line {line} has the score {cells[score][:40]!r}")
        if cells[a] == cells[b]:
            raise InputError(f"{table.name}: line {line} compares a sample with itself")
        scores.append(value)
        if len(scores) > MAX_PAIRS:
            raise InputError(f"{table.name} has more than {MAX_PAIRS:,} pairs")
    owner, ends, values = np.array(owners), np.array(pairs).reshape(-1, 2), np.array(scores)
    unscored = np.bincount(ends[~np.isnan(values)].ravel(), minlength=len(samples)) == 0
    comparisons = Comparisons(
        owner[ends[:, 0]], owner[ends[:, 1]], -values if distances else values
    )
    _check_direction(comparisons, table.name, distances)
    digest = hashlib.sha256("\n".join(samples).encode() + pairs.tobytes()).hexdigest()
    return ScoreFile(name, comparisons, pseudonyms.given, Clusters(owner).rate(unscored), digest)


def _check_direction(comparisons: Comparisons, name: str, distances: bool) -> None:
    scores = comparisons.completed().both_sides()
    if scores and scores.equal_error_rate() > _BACKWARDS_EER:
        advice = "leave out --distances" if distances else "if they are distances, pass --distances"
        raise InputError(f"{name}: strangers score as more alike than one person does; {advice}")


def _read_replay(table: Table, name: str, by: str) -> Trial:
    if by and by not in table.header:
        raise InputError(f"{table.name} has no column {by!r}")
    pseudonyms, attempts = Pseudonyms(), []
    seen: set[str | None] = set()
    stated: dict[str | None, bool] = {}
    for row in table.rows():
        attempt = _attempt(table, row, pseudonyms)
        attempts.append(replace(attempt, subgroup=row[by].casefold()) if by else attempt)
        if attempt.outcome != FAULT:  # as a claim of an unknown name is
            seen |= {attempt.claim, attempt.granted}
        if row.get("enrolled"):
            stated[attempt.presenter] = _flag(table, row, "enrolled")
    presenters = {each.presenter for each in attempts if not each.attack} - {None}
    caveats = [PSEUDONYMS]
    if not presenters:
        caveats.append(
            "No row says who really presented, so FAR, FRR and BPCER cannot be computed."
            " Add a column named presenter to the trials file."
        )
    if unknown := presenters - seen - set(stated):
        caveats.append(
            f"Presenters who are never claimed or granted are taken as outsiders: {len(unknown)}"
            " here. If any is enrolled, FRR is too low; add a column named enrolled (yes or no)."
        )
    enrolled = frozenset(each for each in {*seen, *stated} if each and stated.get(each, True))
    return Trial(name, "replay", enrolled, attempts, caveats=caveats)


def _attempt(table: Table, row: Row, pseudonyms: Pseudonyms) -> TrialAttempt:
    reason, species = row.get("reason", ""), row.get("attack", "").casefold()
    denial = next((each for each in OUTCOMES[1:] if reason.startswith(each)), NO_MATCH)
    granted = _flag(table, row, "granted")
    return TrialAttempt(
        outcome=GRANTED if granted else denial,
        presenter=pseudonyms.in_row(row, "presenter"),
        claim=pseudonyms.in_row(row, "claim"),
        attack=None if species in _BONA_FIDE else species,
        victim=pseudonyms.in_row(row, "victim"),
        granted=pseudonyms.in_row(row, "person") if granted else None,
        live=not _STOPPED_BY_GATE.match(reason) if reason else None,
    )


def _flag(table: Table, row: Row, column: str) -> bool:
    if (flag := _FLAGS.get(row[column].lower())) is None:
        found = row[column][:40]
        raise InputError(f"{table.name}: line {row.line}: {column} is {found!r}, not true or false")
    return flag
