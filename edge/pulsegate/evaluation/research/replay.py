"""Plays a file of trials, and writes it out again with each row's decision."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pulsegate.access.decision import Outcome
from pulsegate.errors import InputError
from pulsegate.evaluation.reports.provenance import record_models
from pulsegate.evaluation.research.batch import Batch
from pulsegate.evaluation.research.sample_folder import Progress
from pulsegate.files.tables import read_table, write_table

_RESULTS = ("granted", "person", "reason", "factors")
_HIDDEN = "hidden"  # It stands for a PIN, as results are shared and PINs open doors.


@dataclass(frozen=True)
class ReplayTally:
    outcomes: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)  # the cause of each


def replay_file(
    batch: Batch, trials: Path, out: Path, with_evidence: bool, progress: Progress
) -> ReplayTally:
    rows, played = read_table(trials, batch.columns), ReplayTally()
    if any(row.get("pin") == _HIDDEN for row in rows):
        raise InputError(f"{trials} is a replay's output, whose PINs are hidden; give its input")
    traits = batch.traits if with_evidence else ()
    added = [*_RESULTS, *(f"{trait}_evidence" for trait in traits)]
    kept = [column for column in rows[0] if column not in added]

    def results() -> Iterator[list[str | float | None]]:
        for row in progress(rows, "attempts", len(rows)):
            decision = batch.decide(row)
            played.outcomes[str(decision.outcome)] += 1
            if decision.outcome is Outcome.FAULT:
                played.faults.append(decision.detail)
            name = decision.person.name if decision.person else ""
            decided = (
                str(decision.granted).lower(),
                name,
                decision.reason,
                ";".join(decision.factors),
            )
            evidence = batch.evidence(row, decision) if with_evidence else {}
            shown = (row | {"pin": _HIDDEN}) if row.get("pin") else row
            yield [*(shown[column] for column in kept), *decided, *map(evidence.get, traits)]

    write_table(out, [*kept, *added], results())
    record_models(out, batch.hashes())
    return played
