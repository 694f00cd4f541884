"""One attempt: gathers probes as they come, and decides as soon as the rules allow."""

from collections.abc import Collection, Container, Mapping, Sequence

import numpy as np

from pulsegate.arrays import Array
from pulsegate.operations.decision import Decision, Outcome
from pulsegate.operations.recogniser import Probe, Recogniser
from pulsegate.operations.roster import NOMINEES, Roster
from pulsegate.recognition.calibration import best_of
from pulsegate.recognition.fusion.fuser import Pairing, Step
from pulsegate.recognition.fusion.rules import overall_threshold
from pulsegate.recognition.liveness.gate import MAX_SECONDS, Gate, Verdict
from pulsegate.recognition.traits.ecg.signal import Recording
from pulsegate.store.records import DURESS, Person

NO_ECG = Verdict(False, "no ECG", 0)
CLEAR_MATCH = 3.0  # evidence from one trait, after allowing for the size of the roster
DURESS_MATCH = 1.5  # far looser, so that a smudged duress finger still alarms
_MISSING = {
    "fingerprint": "rest a finger on the reader",
    "sclera": "look at the target",
    "ecg": "hold both electrodes",
    "face": "look at the camera",
    "iris": "bring one eye to the infrared camera",
}


class Attempt:
    def __init__(
        self,
        recogniser: Recogniser,
        roster: Roster,
        claim: Person | None,
        barred: Container[str] = (),
    ) -> None:
        """`barred` holds the ids of people who are compared like anyone, but never granted."""
        self._recogniser, self._roster = recogniser, roster
        self._claim, self._barred = claim, barred
        self._eligible = 1 if claim else len(roster.people)
        self._probes: dict[str, list[Probe]] = {trait: [] for trait in recogniser.settings.traits}
        self._hints = dict(_MISSING)

    def offer(self, trait: str, probe: Probe) -> None:
        """Probes beyond the trait's looks are ignored: the calibration allows for no more."""
        if trait not in self._probes:
            return
        self._hints[trait] = probe.template.hint if probe.template else probe.hint
        if probe.template and len(self._probes[trait]) < self._recogniser.traits[trait].looks:
            self._probes[trait].append(probe)

    def decide(self, liveness: Verdict, awaited: Collection[str]) -> Decision | None:
        """None means go on. With nothing awaited there is always a decision."""
        if not self._roster.people:
            return Decision(Outcome.NO_MATCH, "nobody is enrolled", liveness.live)
        unproven = self._recogniser.settings.liveness_gate and not liveness.live
        if unproven and "ecg" not in awaited:
            return Decision(Outcome.TRY_AGAIN, f"{liveness.reason}; hold both electrodes")
        # The best finger's owner comes first, which spares most grants the other comparisons.
        # This also runs before the gate has passed, so that the work hides behind it.
        candidates = [each for each in self._candidates() if each.id not in self._barred]
        leader = np.argsort(-self.evidence("fingerprint", candidates), kind="stable")[:1]
        step, person = self._weigh([candidates[row] for row in leader], awaited)
        if unproven:
            return None
        if not person and len(candidates) > 1:
            step, person = self._weigh(candidates, awaited)
        if person:
            # No grant comes before the finger that may be a call for help.
            if "fingerprint" in awaited:
                return None
            return Decision(Outcome.GRANTED, live=liveness.live, person=person)
        # A trait that is still to come may put someone else forward.
        if step is Step.GO_ON or (awaited and len(candidates) < self._eligible):
            return None
        return self._denial(liveness, awaited)

    def acquired(self) -> list[str]:
        return [trait for trait, probes in self._probes.items() if probes]

    def evidence(self, trait: str, people: Sequence[Person]) -> Array:
        best = np.zeros(len(people))
        for probe in self._probes.get(trait, ()):
            new = [person for person in people if person not in probe.evidence]
            if new and probe.template:
                found = self._roster.evidence(trait, probe.template, new)
                probe.evidence.update(zip(new, found.tolist(), strict=True))
            best = np.maximum(best, [probe.evidence[person] for person in people])
        return best

    def suspects(self, decision: Decision) -> set[Person]:
        """Those whom one trait clearly matched. A grant waits only for the fingers."""
        people, suspects = self._candidates(), set[Person]()
        for trait in ["fingerprint"] if decision.granted else self.acquired():
            if self._recogniser.traits[trait].unique:
                clear = best_of(self.evidence(trait, people), self._eligible) >= CLEAR_MATCH
                suspects.update(people[row] for row in np.flatnonzero(clear))
        return suspects

    def under_duress(self, decision: Decision) -> set[Person]:
        """Those whose duress finger this is more likely to be than any of their others."""
        people = [decision.person] if decision.person else list(self.suspects(decision))
        coerced = set()
        for template in filter(None, (probe.template for probe in self._probes["fingerprint"])):
            for person in people:
                duress = self._roster.evidence(DURESS, template, [person])[0]
                if duress >= DURESS_MATCH and duress >= self._roster.ordinary(template, person):
                    coerced.add(person)
        return coerced

    def _weigh(
        self, people: Sequence[Person], awaited: Collection[str]
    ) -> tuple[Step, Person | None]:
        mode = self._recogniser.fusion
        bar = overall_threshold(self._recogniser.settings.false_grant_rate, self._eligible)
        evidence = np.zeros((len(people), len(mode.traits)))

        def pairing(row: int, trait: str) -> Pairing:
            probes = [probe.template for probe in self._probes[trait] if probe.template]
            return probes, self._roster.templates(people[row], trait)

        for stage, trait in enumerate(mode.traits):
            evidence[:, stage], later = self.evidence(trait, people), mode.traits[stage + 1 :]
            if mode.staged or not later:
                ruling = mode.rule(evidence, {*awaited, *later}, bar, pairing)
                if ruling.step is not Step.GO_ON:
                    break
        return ruling.step, None if ruling.candidate is None else people[ruling.candidate]

    def _candidates(self) -> list[Person]:
        if self._claim:
            return [self._claim]
        rankings = []
        if len(self._roster.people) > NOMINEES:
            for trait, probes in self._probes.items():
                for probe in probes:
                    if probe.ranks is None and probe.template:
                        probe.ranks = self._roster.ranks(trait, probe.template)
                    if probe.ranks is not None:
                        rankings.append(probe.ranks)
        return self._roster.nominees(rankings)

    def _denial(self, liveness: Verdict, awaited: Collection[str]) -> Decision | None:
        """Hints depend on the samples alone, so they tell nothing of what matched."""
        hints = [
            self._hints[trait]
            for trait, probes in self._probes.items()
            if trait not in awaited
            and all(each.quality < self._recogniser.traits[trait].fair_quality for each in probes)
        ]
        if hints:
            return Decision(Outcome.TRY_AGAIN, "; ".join(hints), liveness.live)
        return Decision(Outcome.NO_MATCH, live=liveness.live)


def listen(recogniser: Recogniser, recording: Recording) -> tuple[Verdict, Probe]:
    """The gate's verdict and the identity probe, both from the seconds that a door would hear."""
    heard, is_used = recording.between(0, MAX_SECONDS), "ecg" in recogniser.settings.traits
    probe = recogniser.probe("ecg", heard) if is_used else Probe(None)
    return Gate(recogniser.models).judge(heard), probe


def offer_samples(
    recogniser: Recogniser, attempt: Attempt, samples: Mapping[str, Sequence[object]]
) -> Verdict:
    liveness = NO_ECG
    for trait, several in samples.items():
        if several and isinstance(several[0], Recording):
            liveness, heartbeat = listen(recogniser, several[0])
            attempt.offer(trait, heartbeat)
        elif trait in recogniser.settings.traits:
            for probe in recogniser.best_probes(trait, several):
                attempt.offer(trait, probe)
    return liveness


def conclude(attempt: Attempt, liveness: Verdict) -> Decision:
    decision = attempt.decide(liveness, awaited=())
    assert decision is not None
    return decision
