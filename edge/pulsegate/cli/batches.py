"""Commands that work through many files."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from pulsegate.cli.common import (
    FILE,
    UNUSABLE,
    chosen_models,
    ecg_options,
    json_option,
    mode_option,
    models_option,
    origin,
    pipeline,
    progress,
    reader_options,
    say,
    store,
    tell,
)
from pulsegate.errors import InputError
from pulsegate.events import FILES
from pulsegate.recognition.traits.catalogue import TRAITS

_out_option = click.option("--out", type=click.Path(dir_okay=False, path_type=Path), required=True)
_RESULTS = ("granted", "person", "reason")


@click.command()
@click.argument("trials", type=FILE)
@_out_option
@click.option("--evidence", is_flag=True, help="Add each trait's evidence for the person.")
@mode_option
@models_option
@reader_options
@json_option
def replay(
    trials: Path, out: Path, evidence: bool, mode: str | None, models: Path | None, **reading: Any
) -> None:
    """Decide each row of TRIALS, a CSV with the columns claim,finger,eye,ecg (or face,iris).

    A column pin may give the claimed person's PIN.
    """
    from pulsegate.access.decision import Outcome
    from pulsegate.files.samples import SampleReader
    from pulsegate.files.tables import read_table, write_table
    from pulsegate.trials.batch import Batch, BatchEvent

    chosen = pipeline(mode, models)
    player = Batch(store(), chosen, SampleReader(**reading), trials.parent)
    rows = read_table(trials, player.columns)
    traits = chosen.traits if evidence else ()
    added = [*_RESULTS, *(f"{trait}_evidence" for trait in traits)]
    kept = [column for column in rows[0] if column not in added]
    outcomes: Counter[str] = Counter()
    faults: list[str] = []

    def results() -> Iterator[list[str | float | None]]:
        for row in progress(rows, "attempts"):
            decision = player.decide(row)
            outcomes[str(decision.outcome)] += 1
            if decision.outcome is Outcome.FAULT:
                faults.append(decision.detail)
            name = decision.person.name if decision.person else ""
            found = player.evidence(row, decision) if evidence else {}
            decided = (str(decision.granted).lower(), name, decision.reason)
            yield [*(row[column] for column in kept), *decided, *map(found.get, traits)]

    write_table(out, [*kept, *added], results())
    summary = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items())
    store().log(BatchEvent.REPLAY, None, origin(FILES.source), summary)
    _report_unusable(faults, len(rows), "trials")
    facts = {"attempts": len(rows), "outcomes": outcomes, "out": str(out)}
    say(facts | {"models": chosen.models.hashes()}, summary)


@click.command()
@click.argument("trait", type=click.Choice(list(TRAITS)))
@click.argument(
    "folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@_out_option
@models_option
@reader_options
@json_option
def score(trait: str, folder: Path, out: Path, models: Path | None, **reading: Any) -> None:
    """Score every pair of samples under DIR/<identity>/."""
    from pulsegate.files.samples import SampleReader, samples_under
    from pulsegate.files.tables import write_table
    from pulsegate.recognition.scoring import pair_scores, template_or_none
    from pulsegate.recognition.traits.matcher import all_matchers

    chosen = chosen_models(models)
    matcher, reader = all_matchers(chosen)[trait], SampleReader(**reading)
    paths = samples_under(folder, trait)
    templates, unreadable = [], []
    for path in progress(paths, "samples"):
        try:
            templates.append(template_or_none(matcher, reader.read(trait, path)))
        except InputError as error:
            templates.append(None)
            unreadable.append(str(error))
    _report_unusable(unreadable, len(paths), "files")
    names = [path.relative_to(folder).as_posix() for path in paths]
    pairs, refused = len(paths) * (len(paths) - 1) // 2, sum(each is None for each in templates)
    rows = (
        (names[first], names[second], None if value is None else round(value, 5))
        for first, second, value in progress(pair_scores(matcher, templates), "pairs", pairs)
    )
    write_table(out, ("a", "b", "score"), rows)
    facts = {"samples": len(paths), "refused": refused, "pairs": pairs, "out": str(out)}
    say(
        facts | {"models": chosen.hashes()},
        f"{pairs} pairs of {len(paths)} samples, {refused} refused",
    )


@click.command()
@click.argument("files", nargs=-1, required=True)
@ecg_options
@json_option
def ecg(files: tuple[str, ...], rate: float | None, column: str | None) -> None:
    """Find the beats in each ECG file, and say whether its first 8 s show a live heart."""
    from pulsegate.files.ecg import read_ecg
    from pulsegate.recognition.liveness.beats import beat_times
    from pulsegate.recognition.liveness.gate import Gate
    from pulsegate.recognition.models import Models

    models, failed = Models(), False
    for file in progress(files, "files"):
        try:
            recording = read_ecg(Path(file), rate, column)
        except InputError as error:
            tell(f"pulsegate: {error}")
            failed = True
            continue
        verdict = Gate(models).judge(recording)
        beats = beat_times(models, recording).round(3).tolist()
        report = {"file": file, "live": verdict.live, "reason": verdict.reason, "beats": beats}
        text = f"{file}: {verdict.reason}, {len(beats)} beats in {recording.seconds:.1f} s"
        say(report | {"seconds_needed": verdict.seconds if verdict.live else None}, text)
    if failed:
        click.get_current_context().exit(UNUSABLE)


def _report_unusable(causes: list[str], total: int, what: str) -> None:
    """Some unusable items are worth a line; nothing but unusable items is an error."""
    if len(causes) == total:
        raise InputError(causes[0])
    if causes:
        tell(f"pulsegate: {len(causes)} of {total} {what} were unusable; the first: {causes[0]}")
