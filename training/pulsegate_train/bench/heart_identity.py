"""ECG identity on the test people of PTB-XL and ECG-ID, with today's and the earlier weights."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from pulsegate.arrays import Array
from pulsegate.evaluation.reports.rates import Scores
from pulsegate.recognition.calibration import best_of
from pulsegate.recognition.traits.ecg.matcher import EcgMatcher
from pulsegate.sim.command_files import write_ecg
from pulsegate_train.bench import commands
from pulsegate_train.bench.report import share, table
from pulsegate_train.ecg import corpus, trials
from pulsegate_train.ecg.corpus import Sitting
from pulsegate_train.workspace import Workspace

_PROBE_SECONDS = 4
ALONE = 3.46  # the evidence that the theft rule asks of a heartbeat with one other trait
_NOMINAL = (2, 3, ALONE, 4)
_LEAST_GROUP = 30
_RECORDS_EACH = 4  # so that one person with twenty records does not set a rate


def run(workspace: Workspace) -> None:
    models, patients = workspace.models(), corpus.patients(workspace.data, "test")
    matchers = {"Shipped": EcgMatcher(models)}
    for earlier in models.earlier("ecg"):
        matchers[f"Templates {EcgMatcher(earlier).version}"] = EcgMatcher(earlier)
    _other_day(matchers, corpus.by_day(patients, least_days=2))
    _nominal_rates(workspace, matchers, corpus.by_day(patients))
    _several_days(matchers, corpus.by_day(patients, least_days=3))
    _through_the_command(workspace)


def _other_day(matchers: Mapping[str, EcgMatcher], people: Sequence[Sequence[Sitting]]) -> None:
    first, later = trials.first_and_later(people)
    same, rows = trials.same_person(later, first), []
    groups = sorted({group for each in later for group in each.groups})
    for name, matcher in matchers.items():
        enrolled = trials.references(matcher, first)
        matrix = trials.score_matrix(matcher, trials.probes(matcher, later), enrolled)
        scores = Scores(matrix[same], matrix[~same])
        short = ~(matcher.calibration(scores.genuine) >= ALONE)
        members = {group: short[[group in each.groups for each in later]] for group in groups}
        large = {group: flags for group, flags in members.items() if len(flags) >= _LEAST_GROUP}
        worst = max(large, key=lambda group: large[group].mean())
        rates = (f"{rate:.1%}" for rate in (scores.equal_error_rate(), scores.miss_rate_at(0.01)))
        rows.append([name, *rates, share(short), f"{worst}, {share(large[worst])}"])
    title = f"ECG identity on another day, PTB-XL: {len(first)} people, {len(later)} probes"
    header = ["Weights", "EER", "FNMR at FMR 1%", f"Below evidence {ALONE}", "Worst group"]
    table(title, header, rows)


def _nominal_rates(
    workspace: Workspace, matchers: Mapping[str, EcgMatcher], people: Sequence[Sequence[Sitting]]
) -> None:
    patients = [days[0] for days in people]
    seated = corpus.sittings(workspace.data, "test")
    hand_held = corpus.hand_held(workspace.data, "test", "N")
    cohorts = {
        "PTB-XL, diagnosed normal": [each for each in patients if corpus.NORMAL in each.groups],
        "PTB-XL, under 40": [each for each in patients if "under 40" in each.groups],
        "PTB-XL, all": patients,
        "ECG-ID": corpus.spread_over_days(seated, _RECORDS_EACH),
        "Hand-held, normal": [Sitting(number, "", each) for number, each in enumerate(hand_held)],
    }
    rows = []
    for name, matcher in matchers.items():
        impostors = {key: trials.impostor_scores(matcher, each) for key, each in cohorts.items()}
        impostors["PTB-XL, normal, merged days"] = _against_merged(matcher, people)
        for cohort, scores in impostors.items():
            evidence = matcher.calibration(scores)
            passed = [np.sum(evidence >= nominal) for nominal in _NOMINAL]
            cells = (
                f"{count / len(evidence) * 10**nominal:.2f} ({count})"
                for count, nominal in zip(passed, _NOMINAL, strict=True)
            )
            rows.append([name, cohort, len(evidence), *cells])
    header = ["Weights", "People", "Comparisons", *(f"Evidence {each}" for each in _NOMINAL)]
    table("ECG impostors, as a multiple of the nominal rate", header, rows)


def _against_merged(matcher: EcgMatcher, people: Sequence[Sequence[Sitting]]) -> Array:
    """Impostor scores among people diagnosed normal, of whom those with several days enrol."""
    normal = [days for days in people if corpus.NORMAL in days[0].groups]
    merged = [
        matcher.merge(list(filter(None, trials.references(matcher, days))))[0]
        for days in normal
        if len(days) > 1
    ]
    strangers = trials.probes(matcher, (days[0] for days in normal if len(days) == 1))
    return trials.score_matrix(matcher, strangers, merged).ravel()


def _several_days(matchers: Mapping[str, EcgMatcher], people: Sequence[Sequence[Sitting]]) -> None:
    """Compares the ways to match a heart that was enrolled on several days.

    Each day from the third on is a probe of all the days before it.
    """
    rows = []
    for name, matcher in matchers.items():
        ways: dict[str, list[float]] = {"First day": [], "Best day": [], "Merged": []}
        for days in people:
            enrolled = trials.references(matcher, days)
            for count, probe in enumerate(trials.probes(matcher, days[2:]), start=2):
                earlier = list(filter(None, enrolled[:count]))
                scores = trials.score_matrix(matcher, [probe], [*earlier, *matcher.merge(earlier)])
                evidence = np.nan_to_num(matcher.calibration(scores[0]))
                ways["First day"].append(evidence[0])
                ways["Best day"].append(best_of(evidence[:-1], len(earlier)).max())
                ways["Merged"].append(evidence[-1])
        for way, found in ways.items():
            rows.append([name, way, *(share(np.less(found, needed)) for needed in (2, ALONE))])
    header = ["Weights", "Reference", "Below evidence 2", f"Below evidence {ALONE}"]
    table(f"ECG identity from two days or more, PTB-XL: {len(people)} people", header, rows)


def _through_the_command(workspace: Workspace) -> None:
    """Measures heart identity through `pulsegate score`.

    Each person's first record is enrolled; every 4 s of their other records is a probe.
    """
    enrolled_on: dict[str, str] = {}
    with TemporaryDirectory() as folder:
        for number, sitting in enumerate(corpus.sittings(workspace.data, "test")):
            person, recording = Path(folder, str(sitting.person)), sitting.recording
            if person.name not in enrolled_on:
                enrolled_on[person.name] = sitting.date
                write_ecg(person / "enrolled.csv", recording)
                continue
            day = "same" if sitting.date == enrolled_on[person.name] else "other"
            for start in range(0, int(recording.seconds) - _PROBE_SECONDS + 1, _PROBE_SECONDS):
                probe = recording.between(start, start + _PROBE_SECONDS)
                write_ecg(person / f"{day}-{number}-{start}.csv", probe)
        pairs = commands.score("ecg", Path(folder))
    kinds = np.array([" ".join(sorted(p.stem.split("-")[0] for p in pair)) for pair in pairs.names])
    impostor = pairs.values[~pairs.same & np.isin(kinds, ["enrolled same", "enrolled other"])]
    rows = []
    for day in ("same", "other"):
        scores = Scores(pairs.values[pairs.same & (kinds == f"enrolled {day}")], impostor)
        rates = (scores.equal_error_rate(), scores.miss_rate_at(0.01))
        rows.append([f"{day} day", len(scores.genuine), *(f"{100 * rate:.1f}%" for rate in rates)])
    title = f"ECG-ID, {len(enrolled_on)} people, {len(impostor)} impostor comparisons"
    table(title, ["4 s probe", "Genuine", "EER", "FNMR at FMR 1%"], rows)
