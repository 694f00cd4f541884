"""A door whose own people match too often asks more, by every way in, until an operator acts."""

import json
import shutil
import threading
from contextlib import closing
from functools import partial

import cv2
import numpy as np
import pytest
from scipy import signal

from pulsegate.door import self_check
from pulsegate.door.self_check import keep_checked, serve_self_check
from pulsegate.evaluation.field_report import report
from pulsegate.events import CONTROLLER
from pulsegate.people.identity import add_person, erase
from pulsegate.recognition.attempt import Attempt
from pulsegate.recognition.gallery import Gallery
from pulsegate.recognition.models import SHIPPED
from pulsegate.recognition.pipeline import Pipeline, Probe
from pulsegate.recognition.references import HeldReferences, Reference
from pulsegate.recognition.self_check import MOST_COMPARISONS, MOST_PEOPLE, check_trait
from pulsegate.recognition.tightening import Tightening
from pulsegate.recognition.traits.ecg.matcher import EcgMatcher
from pulsegate.recognition.traits.ecg.signal import Recording
from pulsegate.settings import Settings
from pulsegate.sim.command_files import read_rows
from pulsegate.sim.fingers import Finger
from pulsegate.sim.hearts import Heart
from pulsegate.sim.impressions import with_residue
from pulsegate.sim.stage import open_stage
from pulsegate.store import codec
from pulsegate.store.home import Home
from pulsegate.store.templates import StoredTemplate

FINGER = "fingerprint"


@pytest.fixture(scope="module")
def prints(pipeline, tmp_path_factory):
    """Seven people's prints from clean glass, and their light touches on one old print."""
    rng = np.random.default_rng(0)
    residue, *clean = (Finger.random(rng).press(rng) for _ in range(8))
    on_residue = []
    for image in clean:
        touch = image.copy()
        touch[len(touch) // 3 :] = 255
        on_residue.append(with_residue(touch, residue, 0.3))
    cv2.imwrite(str(stranger := tmp_path_factory.mktemp("prints") / "a.png"), on_residue.pop())
    extract = pipeline.matchers[FINGER].extract
    return {
        "clean": list(map(extract, clean)),
        "residue": list(map(extract, on_residue)),
        "stranger": stranger,
    }


def put(store, pipeline, templates, trait=FINGER, learned=False):
    """Adds people past the check for duplicates, as a site's station or an old home does."""
    people = []
    for template in templates:
        people.append(add_person(store, f"P{store.people.count()}", {}, CONTROLLER).person)
        version, now = pipeline.matchers[trait].version, store.time.now().stamp
        stored = StoredTemplate(trait, version, now, codec.encode(template), learned)
        store.templates.add(people[-1], stored)
    return people


def check(store, pipeline):
    keep_checked(store, Gallery(pipeline, store.templates))
    return store.self_checks.tightenings()


def times_tightened(store):
    return [each.kind for each in store.audit.latest(500)].count("calibration tightened")


@pytest.fixture
def finger_door(home, store):
    (home / "settings.toml").write_text('mode = "fingerprint"\nliveness_gate = false\n')


@pytest.mark.parametrize("command", ["verify", "identify", "replay"])
def test_the_first_command_on_files_is_already_tightened(
    command, finger_door, store, pipeline, prints, run, tmp_path
):
    def is_granted():
        if command != "replay":
            claim = ["P0"] if command == "verify" else []
            return run(command, *claim, "--finger", prints["stranger"], "--json").json["granted"]
        (trials := tmp_path / "trials.csv").write_text(f"claim,finger\nP0,{prints['stranger']}\n")
        assert run("replay", trials, "--out", tmp_path / "out.csv").code == 0
        return read_rows(tmp_path / "out.csv")[0]["granted"] == "true"

    put(store, pipeline, prints["residue"][:2])
    assert is_granted()  # Two people cannot show a fault.
    put(store, pipeline, prints["residue"][2:])
    assert not is_granted()
    assert not is_granted()
    assert times_tightened(store) == 1
    assert "asks more of fingerprint" in str(run("status", "--json").json["warnings"])


def test_a_replay_with_other_models_is_tightened_and_the_door_is_not(
    finger_door, store, pipeline, prints, run, tmp_path
):
    other = shutil.copytree(SHIPPED, tmp_path / "other")
    (trials := tmp_path / "trials.csv").write_text(f"claim,finger\nP0,{prints['stranger']}\n")
    put(store, pipeline, prints["residue"])
    assert run("replay", trials, "--models", other, "--out", tmp_path / "out.csv").code == 0
    assert read_rows(tmp_path / "out.csv")[0]["granted"] == "false"
    assert (store.self_checks.tightenings(), store.self_checks.measurements()) == ({}, {})


def test_a_narrow_front_end_tightens_both_scales_of_the_heart(store, pipeline, monkeypatch):
    """The matcher's own discount for such a front end is taken out."""
    monkeypatch.setattr(EcgMatcher, "inflation", lambda _, rows: np.zeros((len(rows), 2)))
    rng, matcher = np.random.default_rng(1), pipeline.matchers["ecg"]
    heard = [Heart.random(rng).record(rng, 10) for _ in range(25)]
    band = signal.butter(2, (12, 18), "bandpass", fs=heard[0].rate, output="sos")
    narrow = [Recording(signal.sosfilt(band, each.samples), each.rate) for each in heard]
    put(store, pipeline, map(matcher.extract, heard), "ecg")
    assert check(store, pipeline) == {}
    probe, *others = (pipeline.probe("ecg", each) for each in narrow)
    owner, *_ = put(store, pipeline, [each.template for each in (probe, *others)], "ecg")
    gallery = Gallery(pipeline, store.templates)

    def evidence():
        identity = gallery.evidence("ecg", probe, [owner.id])[0]
        return np.array([identity, gallery.heart_ownership([probe], owner.id, with_recent=False)])

    before = evidence()
    assert check(store, pipeline).keys() == {"ecg", "ecg_ownership"}
    assert (evidence() < before - 1).all()


def test_a_sound_door_with_a_duplicate_is_left_alone(store, pipeline, prints):
    put(store, pipeline, [*prints["clean"], prints["clean"][0]])
    put(store, pipeline, prints["residue"], learned=True)
    assert check(store, pipeline) == {}
    found = store.self_checks.measurements()[FINGER]
    assert (found.people, found.pairs, found.matches[4]) == (8, 28, 1)


def test_only_an_operator_ends_a_tightening_and_only_once_its_cause_is_gone(
    store, pipeline, prints, run
):
    def doctor(*options):
        found = run("doctor", "--json", *options).json["findings"]
        return next(each for each in found if each["part"] == "fingerprint self-check")

    smudged = put(store, pipeline, prints["residue"])
    assert "of 15 pairs among 6 people, 15 reached evidence 1 (nominal 1.5)" in doctor()["text"]
    held = store.self_checks.tightenings()
    assert doctor("--forget-tightening")["state"] == "advice"
    put(store, pipeline, prints["clean"])
    for person in smudged:
        erase(store, person, CONTROLLER)
    assert check(store, pipeline) == held != {}
    assert doctor("--forget-tightening")["state"] == "ok"
    assert store.self_checks.tightenings() == {}
    assert "tightening forgotten" in store.audit.kinds()


def test_the_field_report_has_measured_against_nominal(store, pipeline, prints, run, monkeypatch):
    monkeypatch.setattr(report, "stage_timings", lambda *_: {})
    monkeypatch.setattr(report.tuning, "before_threads", lambda: None)
    put(store, pipeline, prints["residue"])
    out = store.folder.parent / "report.json"
    assert run("field-report", "--out", out).code == 0
    found = json.loads(out.read_text())["self_check"]
    assert found[FINGER]["matches"]["at_evidence_1"] == {"measured": 15, "nominal": 1.5}
    assert "evidence 4 counts as" in found[FINGER]["tightened"]
    assert found["ecg"]["tightened"] is None


def test_a_backup_holds_it_and_an_older_backup_does_not_undo_it(home, pipeline, prints, run):
    def held():
        with closing(Home(home).open_store()) as store:
            return store.self_checks.tightenings()

    key = run("setup", "--json").json["recovery_key"]
    before, after = home.parent / "before.backup", home.parent / "after.backup"
    run("backup", before)
    with closing(Home(home).open_store()) as store:
        put(store, pipeline, prints["residue"])
        tightened = check(store, pipeline)
    run("backup", after)
    restore = partial(run, "restore", "--recovery-key", key, "--replace")
    assert restore(before).code == 0
    assert held() == tightened != {}
    restore(before, "--as-it-was").assert_refused("fingerprint calibration is less strict")
    assert restore(before, "--as-it-was", "--widen").code == 0
    assert held() == {}
    assert restore(after, "--as-it-was", "--widen").code == 0
    assert held() == tightened


def test_a_running_door_notices_by_itself(pipeline, prints, until, monkeypatch):
    monkeypatch.setattr(self_check, "_WATCH_SECONDS", 0.02)
    with open_stage(speed=8, mode="fingerprint") as stage:
        put(stage.store, pipeline, prints["residue"])
        until(lambda: times_tightened(stage.store))


def test_the_check_stands_still_while_an_attempt_lasts(store, pipeline, prints, until, monkeypatch):
    monkeypatch.setattr(self_check, "_WATCH_SECONDS", 0.001)
    monkeypatch.setattr(self_check, "_GIVE_WAY_SECONDS", 0.001)
    put(store, pipeline, prints["residue"])
    asked, stopping = [], threading.Event()

    def is_busy():
        """An attempt begins when the check is under way, and never ends."""
        asked.append(True)
        return len(asked) > 10

    galleries = partial(Gallery, pipeline, store.templates)
    thread = threading.Thread(target=serve_self_check, args=(store, galleries, is_busy, stopping))
    thread.start()
    until(lambda: len(asked) > 200)
    stopping.set()
    thread.join()
    assert store.self_checks.measurements() == {}


def test_the_work_is_bounded_and_is_not_done_twice(models, store, prints):
    pipeline, held, compared = Pipeline(models, Settings()), HeldReferences(), []
    matcher = pipeline.matchers[FINGER]
    matcher.compare = lambda probe, others: compared.extend(others) or np.full(len(others), -9.0)
    for number in range(30_000):
        held.add(str(number // 3), FINGER, Reference(prints["clean"][0], matcher.version))
    found = check_trait(Gallery(pipeline, held), FINGER)[FINGER].measurement
    assert (found.people, len(compared)) == (MOST_PEOPLE, MOST_COMPARISONS)
    put(store, pipeline, prints["clean"])
    check(store, pipeline)
    compared.clear()
    check(store, pipeline)
    assert compared == []


def test_a_tightening_does_not_mute_a_duress_finger(pipeline, prints):
    held, finger = HeldReferences(), prints["clean"][0]
    held.add("Ada", FINGER, Reference(finger, pipeline.matchers[FINGER].version, is_duress=True))
    held.tightenings[FINGER] = Tightening((0,) * 41)
    gallery = Gallery(pipeline, held)
    assert gallery.evidence(FINGER, Probe(finger), ["Ada"]) == 0
    attempt = Attempt(gallery)
    attempt.offer(FINGER, Probe(finger))
    assert attempt.under_duress(known=()) == {"Ada"}
