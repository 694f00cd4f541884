"""One attempt: gathers probes as they come, and decides as soon as the rules allow."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from pulsegate.arrays import Array
from pulsegate.errors import PulsegateError
from pulsegate.fusion.rules import TRAITS, overall_bar
from pulsegate.fusion.sequential import Step
from pulsegate.liveness.gate import MAX_SECONDS, Gate, Verdict
from pulsegate.operations.decision import Decision, Outcome, record
from pulsegate.operations.recogniser import Probe, Recogniser
from pulsegate.operations.roster import NOMINEES, Roster
from pulsegate.store.records import Person
from pulsegate.traits.ecg.signal import Recording

NO_ECG = Verdict(False, "no ECG", 0)
_MISSING = {
    "fingerprint": "rest a finger on the reader",
    "sclera": "look at the target",
    "ecg": "hold both electrodes",
}


class Attempt:
    def __init__(self, recogniser: Recogniser, roster: Roster, claim: Person | None) -> None:
        self._recogniser, self._roster, self._claim = recogniser, roster, claim
        self._probes: dict[str, list[Probe]] = {trait: [] for trait in TRAITS}
        self._hints = dict(_MISSING)

    def offer(self, trait: str, probe: Probe) -> None:
        """Probes beyond the trait's looks are ignored: the calibration allows for no more."""
        self._hints[trait] = probe.template.hint if probe.template else probe.hint
        if probe.template and len(self._probes[trait]) < self._recogniser.traits[trait].looks:
            self._probes[trait].append(probe)

    def decide(self, liveness: Verdict, awaited: Collection[str]) -> Decision | None:
        """None means go on. With nothing awaited there is always a decision."""
        if not self._roster.people:
            return Decision(Outcome.NO_MATCH, "nobody is enrolled", liveness.live)
        if not liveness.live:
            if "ecg" in awaited:
                return None
            return Decision(Outcome.TRY_AGAIN, f"{liveness.reason}; hold both electrodes")
        candidates = [self._claim] if self._claim else self._candidates()
        eligible = 1 if self._claim else len(self._roster.people)
        bar = overall_bar(self._recogniser.settings.false_grant_rate, eligible)
        evidence = np.zeros((len(candidates), len(TRAITS)))
        for stage, trait in enumerate(TRAITS):
            evidence[:, stage] = self._evidence(trait, candidates)
            ruling = self._recogniser.fusion.rule(evidence, {*awaited, *TRAITS[stage + 1 :]}, bar)
            if ruling.candidate is not None:
                return Decision(Outcome.GRANTED, live=True, person=candidates[ruling.candidate])
            if ruling.step is Step.DENY:
                # A trait that is still to come may put someone else forward.
                return None if awaited and len(candidates) < eligible else self._denial(awaited)
        return None

    def _candidates(self) -> list[Person]:
        rankings = []
        if len(self._roster.people) > NOMINEES:
            for trait, probes in self._probes.items():
                for probe in probes:
                    if probe.ranks is None and probe.template:
                        probe.ranks = self._roster.ranks(trait, probe.template)
                    if probe.ranks is not None:
                        rankings.append(probe.ranks)
        return self._roster.nominees(rankings)

    def _evidence(self, trait: str, people: Sequence[Person]) -> Array:
        best = np.zeros(len(people))
        for probe in self._probes[trait]:
            new = [person for person in people if person not in probe.evidence]
            if new and probe.template:
                found = self._roster.evidence(trait, probe.template, new)
                probe.evidence.update(zip(new, found.tolist(), strict=True))
            best = np.maximum(best, [probe.evidence[person] for person in people])
        return best

    def _denial(self, awaited: Collection[str]) -> Decision:
        """Hints depend on the samples alone, so they tell nothing of what matched."""
        hints = [
            self._hints[trait]
            for trait, probes in self._probes.items()
            if trait not in awaited
            and all(each.quality < self._recogniser.traits[trait].fair_quality for each in probes)
        ]
        if hints:
            return Decision(Outcome.TRY_AGAIN, "; ".join(hints), live=True)
        return Decision(Outcome.NO_MATCH, live=True)


def listen(recogniser: Recogniser, recording: Recording) -> tuple[Verdict, Probe]:
    """The gate's verdict and the identity probe, both from the seconds that a door would hear."""
    heard = recording.between(0, MAX_SECONDS)
    return Gate(recogniser.models).judge(heard), recogniser.probe("ecg", heard)


def conclude(attempt: Attempt, liveness: Verdict) -> Decision:
    decision = attempt.decide(liveness, awaited=())
    assert decision is not None
    return decision


def attempt_on_samples(
    recogniser: Recogniser,
    claim: Person | None,
    images: Mapping[str, Sequence[object]],
    recording: Recording | None,
) -> Decision:
    """A logged attempt on samples that are already at hand."""
    try:
        attempt, liveness = Attempt(recogniser, recogniser.roster(), claim), NO_ECG
        for trait, samples in images.items():
            for probe in recogniser.best_probes(trait, samples):
                attempt.offer(trait, probe)
        if recording:
            liveness, heartbeat = listen(recogniser, recording)
            attempt.offer("ecg", heartbeat)
        decision = conclude(attempt, liveness)
    except PulsegateError as error:
        decision = Decision(Outcome.FAULT, str(error))
    return record(recogniser.store, decision, claim, "files")
