"""Nobody's samples join another person's record."""

from datetime import date
from functools import partial

import pytest

from pulsegate.errors import InputError
from pulsegate.evaluation.trials import running
from pulsegate.evaluation.trials.observer import TrialEnrolmentListener
from pulsegate.events import CONTROLLER
from pulsegate.files.samples import SampleReader
from pulsegate.people import enrolment as enrolment_module
from pulsegate.people.application import Application
from pulsegate.people.enrolment import Enrolment
from pulsegate.people.identity import add_person
from pulsegate.recognition.gallery import Gallery
from pulsegate.recognition.pipeline import Pipeline
from pulsegate.settings import Settings

FINGER_ONLY = Settings(mode="fingerprint")


@pytest.fixture
def start(store, models):
    galleries = partial(Gallery, Pipeline(models, FINGER_ONLY), store.templates)

    def start(name, **said):
        application = Application(name, True, CONTROLLER, **said)
        listeners = [TrialEnrolmentListener(store, FINGER_ONLY)]
        return Enrolment(store, FINGER_ONLY, galleries, application, listeners)

    return start


def test_a_namesake_with_another_badge_does_not_take_over_an_imported_person(store, start):
    wei = add_person(store, "Wei Zhang", {"badge": "1", "groups": ["vault"]}, CONTROLLER).person
    with pytest.raises(InputError, match="with the badge 1; pass --new"):
        start("wei zhang", badge="2")
    assert start("Wei Zhang", badge="2", is_new=True).person != wei
    for name, said in (("1", {}), ("Wei Zhang", {"is_vouched_for": True})):
        assert start(name, badge="2", **said).person == wei


@pytest.mark.parametrize(("days_later", "kept"), [(0, 1), (1, 0)])
def test_a_trial_keeps_no_sample_after_its_last_day(
    store, clock, start, people, sql, days_later, kept
):
    trial = running.start(store, FINGER_ONLY, "North", "observing", date(2027, 1, 4), CONTROLLER)
    running.join(store, trial, "Ada", CONTROLLER, consent=True, keeps_samples=True)
    clock.advance(days=days_later)
    enrolment = start("Ada")
    enrolment.add("fingerprint", SampleReader().read("fingerprint", people[0].finger[0]))
    enrolment.commit()
    assert sql("SELECT count(*) FROM trial_samples") == [(kept,)]


def test_of_two_enrolments_of_one_person_at_once_the_second_must_match(store, start, people):
    add_person(store, "Ada", {}, CONTROLLER)
    hers, a_strangers = start("Ada"), start("Ada")
    for enrolment, files in ((hers, people[0]), (a_strangers, people[1])):
        enrolment.add("fingerprint", SampleReader().read("fingerprint", files.finger[0]))
    hers.commit()
    with pytest.raises(InputError, match="no sample is like"):
        a_strangers.commit()


def test_a_damaged_heart_stops_its_owner_until_a_heart_is_enrolled(enrolled, run, people, sql):
    ada, add = people[0], ("enroll", "Ada", "--consent", "--add")
    sql("UPDATE templates SET sealed = x'00' WHERE trait = 'ecg'")
    assert run(*add, "--finger", ada.finger[0]).code == 0
    assert not run("verify", "Ada", *ada.probe(ecg=people[2].ecg[0]), "--json").json["granted"]
    assert run(*add, "--ecg", ada.ecg[0]).code == 0
    assert run("verify", "Ada", *ada.probe(), "--json").json["granted"]


@pytest.mark.timeout(15)
def test_an_enrolment_gives_up_on_a_gallery_that_never_catches_up(
    store, models, people, monkeypatch
):
    monkeypatch.setattr(enrolment_module, "_COMMIT_SECONDS", 0)
    stale = Gallery(Pipeline(models, FINGER_ONLY), store.templates)
    enrolment = Enrolment(store, FINGER_ONLY, lambda: stale, Application("Ada", True, CONTROLLER))
    enrolment.add("fingerprint", SampleReader().read("fingerprint", people[0].finger[0]))
    store.templates.note_change("someone else")
    with pytest.raises(InputError, match="enrol again"):
        enrolment.commit()
    assert store.people.count() == 0
