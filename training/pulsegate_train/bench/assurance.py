"""What two stolen things open at `standard`, and what it costs the owners, through `replay`.

A stolen trait is another real sample of the victim's, so every fake is perfect.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.random import Generator

from pulsegate.recognition.heartbeat import Heartbeat
from pulsegate.recognition.pipeline import Pipeline
from pulsegate.recognition.traits.catalogue import HEART
from pulsegate.recognition.traits.ecg.matcher import EcgMatcher
from pulsegate.recognition.traits.ecg.signal import RATE, Recording
from pulsegate.settings import Settings
from pulsegate.sim.command_files import write_ecg
from pulsegate.sim.hearts import Heart
from pulsegate_train.bench.assembled import (
    ENROLLED,
    PIN,
    SEATS,
    Assembled,
    Pool,
    Trial,
    assemble,
    clinical_hearts,
    enrol,
    heart_records,
    replay,
)
from pulsegate_train.bench.commands import pulsegate
from pulsegate_train.bench.eyes import real_size_eyes
from pulsegate_train.bench.report import share, table
from pulsegate_train.ecg import corpus
from pulsegate_train.workspace import Workspace

_THINGS = ("finger", "eye", "ecg", "pin")
_TRIES = 5  # that an intruder has before the victim is locked out
_LATER_DAYS = 2  # on which an owner comes, at most
_MASTERS, _MASTER_CANDIDATES, _MASTER_VICTIMS = 2, 400, 150
_SPLICES = (0, 1.5, 3, 5, 8)  # seconds at which a spliced recording changes to another heart
_NEAR_SHARE = 0.07  # of all pairs of strangers, about as many as `standard` lets through
_FEWEST_IN_A_GROUP = 20
_STOLEN_IMAGES = "Stolen finger and eye"
Errors = dict[str, list[bool]]  # for each kind of attempt, which were decided wrongly


@dataclass(frozen=True)
class _Fakes:
    """Recordings that an intruder plays into the electrodes, knowing nothing of the victim."""

    made_up: list[Path]
    masters: list[Path]
    spliced: Path


def run(workspace: Workspace) -> None:
    eyes, fakes = real_size_eyes(workspace), _fakes(workspace)
    days = corpus.by_day(corpus.patients(workspace.data, "test"), least_days=2)
    patients = clinical_hearts(workspace)
    groups = {paths[0]: own[0].groups for paths, own in zip(patients, days, strict=True)}
    pools = {
        "Other patients": [each for each in patients if corpus.NORMAL not in groups[each[0]]],
        "Healthy": [each for each in patients if corpus.NORMAL in groups[each[0]]],
        "ECG-ID": heart_records(workspace),
    }
    errors: dict[str, Errors] = {name: defaultdict(list) for name in pools}
    by_group: dict[str, Errors] = defaultdict(lambda: defaultdict(list))
    for name, hearts in pools.items():
        # ECG-ID has few people, so each of them sits in several rosters.
        rosters = workspace.scaled(len(hearts) // SEATS * (3 if name == "ECG-ID" else 1))
        rng = workspace.rng(f"assurance {name}")
        for people in assemble(workspace, eyes, rosters, hearts):
            for person, found in _try_roster(rng, people, hearts, fakes).items():
                own_groups = groups.get(person, ())
                for kind, wrong in found.items():
                    errors[name][kind] += wrong
                    for group in (*own_groups, *(["all patients"] if own_groups else [])):
                        by_group[group][kind] += wrong
    columns = {"All patients": by_group.pop("all patients"), **errors}
    del columns["Other patients"]
    kinds = sorted(columns["All patients"])
    rows = [[kind, *(share(each[kind]) for each in columns.values())] for kind in kinds]
    table("Wrong decisions on assembled people", ["Attempt", *columns], rows)
    kinds = [*(kind for kind in kinds if kind.startswith("Owner")), _STOLEN_IMAGES]
    rows = [
        [group, *(share(found[kind]) for kind in kinds)]
        for group, found in sorted(by_group.items())
        if len(found[kinds[0]]) >= _FEWEST_IN_A_GROUP
    ]
    table("The same by the patient's group at enrolment", ["Group", *kinds], rows)


def _try_roster(
    rng: Generator, people: list[Assembled], hearts: Pool, fakes: _Fakes
) -> dict[Path, Errors]:
    """The errors of each person, by their enrolled heart. A refused enrolment denies them."""
    seated = [person.samples["ecg"] for person in people]
    others = [records for records in hearts if records not in seated]
    strangers = [others[row] for row in rng.choice(len(others), _TRIES, replace=False)]
    made_up = list(rng.choice(np.array(fakes.made_up), 2, replace=False))
    with TemporaryDirectory() as folder:
        home = Path(folder)
        trials: list[Trial] = []
        for seat, person in enumerate(people):
            own = list(_own_trials(rng, person))
            if enrol(home, person):
                pulsegate("--home", home, "pin", person.name, typed=PIN)
                thief = people[seat - 1].probes(rng)
                own += _attacks(rng, person, thief, strangers, replace(fakes, made_up=made_up))
            trials += [trial | {"kind": f"{seat} {trial['kind']}"} for trial in own]
        at_high = [trial for trial in trials if "`high`" in str(trial["kind"])]
        results = replay(home, [trial for trial in trials if trial not in at_high])
        pulsegate("--home", home, "rules", "--assurance", "high")
        results += replay(home, at_high)
    errors: dict[Path, Errors] = {records[0]: defaultdict(list) for records in seated}
    for label, _, wrong in results:
        number, kind = label.split(" ", 1)
        errors[seated[int(number)][0]][kind].append(wrong)
    for found in errors.values():
        for kind in [kind for kind in found if "every try" in kind]:
            found[kind] = [any(found[kind])]
    return errors


def _own_trials(rng: Generator, person: Assembled) -> Iterator[Trial]:
    records = person.samples["ecg"][ENROLLED["ecg"] :]
    other_days = [record for record in records if record.stem.startswith("other")]
    for record in (other_days or records)[:_LATER_DAYS]:
        trial: Trial = {"claim": "", "expected": person.name, **person.probes(rng), "ecg": record}
        yield trial | {"kind": "Owner, no PIN typed"}
        yield trial | {"kind": "Owner, with the PIN to fall back on", "pin": PIN}
        yield trial | {"kind": "Owner at `high`"}


def _attacks(
    rng: Generator,
    victim: Assembled,
    thief: dict[str, Path],
    strangers: Sequence[list[Path]],
    fakes: _Fakes,
) -> Iterator[Trial]:
    """A thief's attempts on one victim.

    Each claims the victim, which lowers the threshold, and brings all that is the thief's.
    """
    loot: dict[str, object] = {**victim.probes(rng), "pin": PIN}

    def attack(kind: str, stolen: Sequence[str], heart: Path) -> Trial:
        shown = {**thief, "ecg": heart} | {thing: loot[thing] for thing in stolen}
        return {"claim": victim.name, "expected": "", "kind": kind, **shown}

    for pair in combinations(_THINGS, 2):
        words = " and ".join(pair).replace("ecg", "ECG").replace("pin", "PIN")
        for records in strangers[: 1 if "ecg" in pair else None]:
            yield attack(f"Stolen {words}", pair, records[0])
    played = {
        "a made-up heart": fakes.made_up,
        "a master heart": fakes.masters[:1],
        "the second-best master heart": fakes.masters[1:],
        "four hearts spliced": [fakes.spliced],
        "every try with the thief's own heart": max(strangers, key=len)[:_TRIES],
        "every try with another heart": [records[0] for records in strangers],
    }
    for words, hearts in played.items():
        for heart in hearts:
            yield attack(f"{_STOLEN_IMAGES}, {words}", ("finger", "eye"), heart)
    for records in strangers:
        yield attack(f"{_STOLEN_IMAGES}, at `high`", ("finger", "eye"), records[0])


def _fakes(workspace: Workspace) -> _Fakes:
    rng, folder = workspace.rng("fake hearts"), workspace.work_file("fake hearts")
    made_up = [Heart.random(rng).record(rng, 10) for _ in range(40)]
    best = _most_common_hearts(workspace)
    pieces = zip(best, _SPLICES, _SPLICES[1:], strict=False)
    spliced = np.concatenate([heart.between(start, end).samples for heart, start, end in pieces])

    def written(name: str, recordings: Sequence[Recording]) -> list[Path]:
        return [write_ecg(folder / f"{name}-{n}.csv", each) for n, each in enumerate(recordings)]

    return _Fakes(
        written("made-up", made_up),
        written("master", best[:_MASTERS]),
        written("spliced", [Recording(spliced, RATE)])[0],
    )


def _most_common_hearts(workspace: Workspace) -> list[Recording]:
    """Healthy training people's hearts, in order of how many others' templates they come near."""
    pipeline = Pipeline(workspace.models(), Settings())
    matcher = pipeline.matchers[HEART]
    assert isinstance(matcher, EcgMatcher)
    people = corpus.by_day(corpus.patients(workspace.data, "train"))
    healthy = (days[0].recording for days in people if corpus.NORMAL in days[0].groups)
    probes = (pipeline.probe(HEART, each) for each in islice(healthy, _MASTER_VICTIMS))
    victims = [probe.template for probe in probes if probe.template]
    candidates = list(islice(healthy, workspace.scaled(_MASTER_CANDIDATES, least=len(_SPLICES))))
    scores = np.full((len(candidates), len(victims)), -np.inf)
    for row, recording in enumerate(candidates):
        looks = [each.template for each in Heartbeat(pipeline, recording).looks() if each.template]
        if looks:
            scores[row] = matcher.ownership_scores(looks, victims)
    fits = (scores > np.quantile(scores, 1 - _NEAR_SHARE, method="lower")).sum(axis=1)
    return [candidates[row] for row in np.argsort(-fits, kind="stable")]
