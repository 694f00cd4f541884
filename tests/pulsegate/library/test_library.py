"""The Python API, and the examples that use it."""

import base64
import csv
import io
import json
import runpy
import shutil
import subprocess
import sys
import threading
from contextlib import nullcontext
from pathlib import Path

import cv2
import numpy as np
import pytest

import pulsegate
from pulsegate.admin.tokens import create_token
from pulsegate.door.attestation import attest, checked_claims, public_key
from pulsegate.door.handle import DoorHandle
from pulsegate.events import CONTROLLER
from pulsegate.files.ecg import read_ecg
from pulsegate.library.samples import Samples
from pulsegate.office.rounds.running import open_round
from pulsegate.people.terms import amend
from pulsegate.recognition.first_pass import FirstPass
from pulsegate.recognition.traits.catalogue import TRAITS
from pulsegate.sim.demo_visitors import person_named
from pulsegate.sim.stage import open_stage
from pulsegate.web.server import serving

EXAMPLES = Path(__file__).parents[3] / "examples"


def example(name):
    return runpy.run_path(str(EXAMPLES / name))["main"]


def as_arrays(files, number):
    recording = read_ecg(files.ecg[number])
    return {
        "finger": cv2.imread(str(files.finger[number]), cv2.IMREAD_GRAYSCALE),
        "eye": cv2.imread(str(files.eye[number]))[..., ::-1],
        "ecg": pulsegate.Ecg(recording.samples.tolist(), recording.rate),
    }


def test_importing_it_and_its_client_loads_nothing_heavy():
    script = "import sys, pulsegate; pulsegate.Kiosk; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "pydantic", "flask", "sqlite3"} & set(loaded)


def test_every_name_is_there_and_documented():
    manual = (EXAMPLES.parent / "docs/develop/python.md").read_text()
    for name in pulsegate.__all__:
        assert getattr(pulsegate, name).__name__ in manual
    assert Samples.__annotations__.keys() == {trait.option for trait in TRAITS.values()}


def test_arrays_enrol_and_verify_as_files_do(home, run, people):
    with pulsegate.Roster(home) as roster:
        with pytest.raises(pulsegate.InputError, match="consent"):
            roster.enrol("Cy", consent="no", **as_arrays(people[2], 0))
        enrolled = roster.enrol("Cy", consent=True, badge="E-3", **as_arrays(people[2], 0))
        assert enrolled.added == {"fingerprint": 1, "sclera": 1, "ecg": 1}
        result = roster.verify("E-3", **as_arrays(people[2], -1))
        assert (bool(result), result.person_id) == (True, enrolled.person_id)
        assert result.report == run("verify", "Cy", *people[2].probe(), "--json").json
        stranger = roster.identify(**probe_of(people[3]))
        assert (bool(stranger), stranger.person, stranger.reason_code) == (False, None, "no_match")


def probe_of(files):
    return {name: paths[-1] for name, paths in vars(files).items()}


@pytest.mark.usefixtures("enrolled")
def test_an_open_roster_keeps_its_indexes_and_sees_each_change(home, run, people, monkeypatch):
    for module in ("gallery", "attempt"):
        monkeypatch.setattr(f"pulsegate.recognition.{module}.SHORTLIST", 1)
    builds, build = [], FirstPass._build
    monkeypatch.setattr(FirstPass, "_build", lambda *given: builds.append(1) or build(*given))
    with pulsegate.Roster(home) as roster:
        assert roster.identify(**probe_of(people[0])).person == "Ada"
        assert builds
        roster.identify(**probe_of(people[0]))  # It takes in what the first grant learned.
        builds.clear()
        assert roster.identify(**probe_of(people[0])).person == "Ada"
        assert not builds
        run("erase", "Ada")
        assert not roster.identify(**probe_of(people[0]))


@pytest.mark.usefixtures("enrolled")
def test_an_open_roster_follows_a_restore_and_new_settings(home, run, people, tmp_path):
    key = run("setup", "--json").json["recovery_key"]
    run("backup", tmp_path / "b")
    with pulsegate.Roster(home) as roster:
        assert run("restore", tmp_path / "b", "--replace", "--recovery-key", key).code == 0
        run("confirm-roster"), run("suspend", "Ada")
        assert roster.verify("Ada", **probe_of(people[0])).reason_code == "suspended"
        (home / "settings.toml").write_text('[door]\ngroups = ["vault"]\n')
        assert "other groups" in roster.verify("Ben", **probe_of(people[1])).reason


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        ({}, "needs samples"),
        ({"finger": np.zeros((300, 300))}, "uint8"),
        ({"eye": np.zeros((300, 300, 4), np.uint8)}, "shape"),
        ({"eye": np.zeros((0, 300), np.uint8)}, "300 by 0"),
        ({"finger": np.zeros((3000, 3000), np.uint8)}, "too large"),
        ({"finger": "missing.png"}, "missing.png"),
        ({"ecg": np.zeros(1000)}, "Ecg"),
        ({"ecg": pulsegate.Ecg(["a"], 250)}, "numbers"),
        ({"ecg": pulsegate.Ecg([0.0], float("nan"))}, "Hz"),
    ],
)
def test_an_unusable_sample_is_named(home, samples, cause):
    with pulsegate.Roster(home) as roster, pytest.raises(pulsegate.InputError, match=cause):
        roster.identify(**samples)


def test_a_comparison_is_the_commands_score(people, run, tmp_path, capfd):
    first, second, other = *people[0].finger[:2], people[1].finger[0]
    (tmp_path / "prints/a").mkdir(parents=True)
    for path in (first, second):
        shutil.copy(path, tmp_path / "prints/a")
    run("score", "fingerprint", tmp_path / "prints", "--out", tmp_path / "scores.csv")
    (row,) = csv.DictReader((tmp_path / "scores.csv").read_text().splitlines())
    compared = pulsegate.compare("finger", first, cv2.imread(str(second)))
    assert compared.score == pytest.approx(float(row["score"]), abs=1e-4)
    with pytest.raises(pulsegate.PoorSampleError):
        pulsegate.compare("finger", first, np.full((288, 256), 255, np.uint8))
    main = example("compare_prints.py")
    assert [main(first, second), main(first, other), main(first, "none.png")] == [0, 1, 2]
    assert capfd.readouterr().out.startswith("the same finger")


def test_an_altered_result_is_refused(store):
    header, _, signature = (signed := attest(store.sealer, {"granted": False})).split(".")
    assert checked_claims(signed, public_key(store.sealer)) == {"granted": False}
    altered = base64.urlsafe_b64encode(json.dumps({"granted": True}).encode()).decode()
    with pytest.raises(pulsegate.DeviceError, match="not signed"):
        checked_claims(f"{header}.{altered}.{signature}", public_key(store.sealer))


@pytest.mark.parametrize(
    "altered", [{}, {"nonce": "older"}, {"claim": None}, {"context": [8]}, {"round_id": None}]
)
def test_a_result_must_answer_all_that_was_asked(store, monkeypatch, altered):
    """The device signs what it was asked, which something on the way may have changed."""

    def answer(method, path, asked):
        grant = {"granted": True, "person": "Ben", "person_id": "2", "round_id": "1"}
        claims = asked | grant | {"reason": "", "reason_code": "granted", "simulated": False}
        claims |= altered
        return {"id": "1", "state": "done", "result": {"signed": attest(store.sealer, claims)}}

    kiosk = pulsegate.Kiosk("http://localhost", "token", public_key=public_key(store.sealer))
    monkeypatch.setattr(kiosk, "_call", answer)
    refused = pytest.raises(pulsegate.DeviceError, match="another request")
    with refused if altered else nullcontext():
        assert kiosk.verify("E-2001", round="Chemistry", context=(7,))


def test_a_simulated_grant_is_refused_unless_it_is_asked_for(store, monkeypatch):
    def answer(kiosk, method, path, asked):
        grant = {"granted": True, "person": "Ben", "person_id": "2", "simulated": True}
        claims = asked | grant | {"reason": "", "reason_code": "granted"}
        return {"id": "1", "state": "done", "result": {"signed": attest(store.sealer, claims)}}

    monkeypatch.setattr(pulsegate.Kiosk, "_call", answer)
    key = public_key(store.sealer)
    with pytest.raises(pulsegate.DeviceError, match="simulated"):
        pulsegate.Kiosk("http://localhost", "token", public_key=key).verify()
    assert pulsegate.Kiosk("http://localhost", "token", public_key=key, rehearsal=True).verify()


def test_what_cannot_be_sent_is_an_input_error(tmp_path):
    with pytest.raises(pulsegate.InputError, match=r"none\.crt"):
        pulsegate.Kiosk("https://localhost", "token", ca_file=tmp_path / "none.crt")
    with pytest.raises(pulsegate.InputError, match="token"):
        pulsegate.Kiosk("http://localhost", "two\nlines")
    with pytest.raises(pulsegate.InputError, match="JSON"):
        pulsegate.Kiosk("http://localhost", "token", public_key="-").verify(context={1})


def test_a_token_is_not_sent_over_a_network_in_the_clear():
    with pytest.raises(pulsegate.InputError, match="https"):
        pulsegate.Kiosk("http://kiosk.invalid:8080", "token")


def test_the_desk_checks_a_candidate_in_once(monkeypatch, capsys):
    ada = person_named("Ada")
    with (
        open_stage(speed=4) as stage,
        serving(
            DoorHandle(stage.controller), stage.controller.home, stage.controller.store, 0, ()
        ) as url,
    ):
        store, controller = stage.store, stage.controller
        stage.enrol("Ada", ada.visit("sequential"), ada.visit("sequential"))
        amend(store, store.people.named("Ada")[0], {"badge": "E-2001"}, CONTROLLER)
        open_round(store, "Chemistry", CONTROLLER, doors=[])
        token = create_token(store, "desk", ["verify"], CONTROLLER)

        kiosk = pulsegate.Kiosk(url, token)
        with pytest.raises(TimeoutError):
            kiosk.verify(timeout_seconds=0.1)
        with pytest.raises(ZeroDivisionError):
            kiosk.verify(on_prompt=lambda prompt: 1 / 0)
        assert controller.jobs.current is None
        with pytest.raises(pulsegate.InputError, match="no round named"):
            kiosk.verify(round="Physics")

        def come_when_called(job):
            if job.prompt and job.prompt.code == "start":
                controller.sensors.touched()  # The last visitor's leaving is seen.
                threading.Timer(0.3, stage.bench.arrive, [ada.visit("sequential")]).start()
            elif not job.prompt:
                stage.bench.leave()

        controller.jobs.listeners.append(come_when_called)
        monkeypatch.setenv("PULSEGATE_TOKEN", token)
        monkeypatch.setattr(sys, "stdin", io.StringIO("E-2001\n"))
        example("desk.py")(url, "Chemistry", rehearsal=True)
        assert capsys.readouterr().out == "E-2001: admit Ada\n"
        stage.leave()
        again = kiosk.verify("E-2001", round="chemistry", context={"seat": 7})
        claims = checked_claims(again.report["signed"], public_key(store.sealer))
        assert (claims["round"], claims["context"]) == ("Chemistry", {"seat": 7})
        assert (claims["granted"], claims["reason_code"]) == (False, "already_came")
        assert len(stage.bench.gpio.history(17)) == 1
