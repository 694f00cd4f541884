import cv2
import numpy as np
import pytest

from pulsegate.sim.hearts import mains_hum
from pulsegate_train.bench.samples import write_ecg

pytestmark = pytest.mark.usefixtures("enrolled")
SAMPLES = {"fingerprint": 3, "sclera": 3, "ecg": 1}


def roster(run):
    return {person["name"]: person["samples"] for person in run("people", "--json").json}


def test_enrol_list_and_erase(run, people):
    ran = run("enroll", "李 O'Neil", "--consent", *people[2].enrolment(), "--json")
    assert ran.json == {"person": "李 O'Neil", "added": SAMPLES}
    assert run("erase", "Ada").code == 0
    assert roster(run) == {"Ben": SAMPLES, "李 O'Neil": SAMPLES}
    assert run("identify", *people[0].probe()).code == 1
    run("erase", "Ada").assert_refused("nobody named")


def test_the_other_hand_and_eye_can_be_added_later(run, people):
    assert run("enroll", "Ada", "--consent", *people[2].probe(ecg=None)).code == 0
    assert roster(run)["Ada"] == {"fingerprint": 4, "sclera": 4, "ecg": 1}
    other_side = people[0].probe(finger=people[2].finger[0], eye=people[2].eye[0])
    assert run("identify", *other_side).out == "granted: Ada\n"


def test_each_refusal_names_its_cause_and_stores_nothing(run, people, tmp_path):
    cv2.imwrite(str(blank := tmp_path / "blank.png"), np.full((288, 256), 255, np.uint8))
    hum = write_ecg(tmp_path / "hum.csv", mains_hum(np.random.default_rng(0), 20))
    whole = ["Cy", "--consent", *people[2].enrolment()]
    for arguments, cause in [
        (["Cy", *people[2].enrolment()], "--consent"),
        (["Cy", "--consent", *people[2].probe(eye=None)], "no sclera"),
        ([*whole, "--finger", blank], "blank.png is too poor to enrol: press harder"),
        ([*whole, "--eye", blank], "look at the target"),
        ([*whole, "--ecg", hum], "electrodes"),
        ([*whole, "--finger", people[0].finger[-1]], "fingerprint belongs to 'Ada'"),
        ([*whole, "--eye", people[1].eye[-1]], "sclera belongs to 'Ben'"),
        (["ada", *whole[1:]], "namesake"),
        (["Ada", "--consent", *["--finger", people[0].finger[-1]] * 18], "at most 20"),
    ]:
        run("enroll", *arguments).assert_refused(cause)
    assert roster(run) == {"Ada": SAMPLES, "Ben": SAMPLES}
