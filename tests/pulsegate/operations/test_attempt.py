import numpy as np
import pytest

from pulsegate.errors import ModelError
from pulsegate.operations.admission import admit_samples
from pulsegate.operations.attempt import Attempt
from pulsegate.operations.decision import Decision, Outcome
from pulsegate.operations.enrolment import Enrolment
from pulsegate.operations.roster import NOMINEES
from pulsegate.recognition.liveness.gate import Verdict
from pulsegate.sim.demo import enrol_generated
from pulsegate.sim.people import GeneratedPerson
from pulsegate.store.records import Person

LIVE = Verdict(True, "", 2.5)


@pytest.fixture
def ada(recogniser):
    person = GeneratedPerson.from_seed(1)
    enrol_generated(recogniser, "Ada", person)
    return person.visit()


def attempt(recogniser, visit, traits=("fingerprint", "sclera")):
    images = {"fingerprint": [visit.finger], "sclera": [visit.eye]}
    return admit_samples(
        recogniser, None, {name: images[name] for name in traits} | {"ecg": [visit.ecg]}
    )


def test_finger_and_eye_grant_as_soon_as_the_gate_passes(recogniser, ada):
    ongoing = Attempt(recogniser, recogniser.roster(), None)
    ongoing.offer("fingerprint", recogniser.probe("fingerprint", ada.finger))
    assert ongoing.decide(LIVE, ["sclera", "ecg"]) is None
    ongoing.offer("sclera", recogniser.probe("sclera", ada.eye))
    assert ongoing.decide(Verdict(False, "", 2), ["ecg"]) is None
    assert ongoing.decide(LIVE, ["ecg"]).person.name == "Ada"


def test_looks_beyond_the_calibrated_number_are_ignored(recogniser, ada):
    ongoing = Attempt(recogniser, recogniser.roster(), None)
    ongoing.offer("sclera", recogniser.probe("sclera", ada.eye))
    for finger in (GeneratedPerson.from_seed(2).visit().finger, ada.finger):
        ongoing.offer("fingerprint", recogniser.probe("fingerprint", finger))
    assert not ongoing.decide(LIVE, []).granted


@pytest.mark.parametrize("broken", ["finger_judge", "sclera_mask", "ecg_liveness", "ecg_identity"])
def test_any_failing_model_denies_and_is_logged(recogniser, ada, monkeypatch, broken):
    def fail(*inputs):
        raise ModelError("gone")

    monkeypatch.setitem(recogniser.models._networks, broken, fail)
    assert attempt(recogniser, ada) == Decision(Outcome.FAULT, "gone")
    assert recogniser.store.events(1)[0].kind == "fault"


@pytest.mark.parametrize("traits", [("fingerprint",), ("sclera",), ("fingerprint", "sclera")])
def test_any_two_traits_find_a_person_beyond_the_first_pass(recogniser, traits):
    rng, versions = np.random.default_rng(0), {n: t.version for n, t in recogniser.traits.items()}
    for number in range(4 * NOMINEES):
        other, enrolment = GeneratedPerson.from_seed(200 + number), Enrolment(recogniser, "x", "")
        enrolment.add("fingerprint", other.finger.press(rng))
        enrolment.add("ecg", other.heart.record(rng, 10))
        recogniser.store.add(Person.new(f"other {number}"), enrolment.templates, versions, "")
    person = GeneratedPerson.from_seed(1)
    enrol_generated(recogniser, "Ada", person)
    visit = person.visit()
    assert attempt(recogniser, visit, traits).person.name == "Ada"
    waiting = Attempt(recogniser, recogniser.roster(), None)
    waiting.offer("sclera", recogniser.probe("sclera", visit.eye))
    assert waiting.decide(LIVE, ["ecg"]) is None
