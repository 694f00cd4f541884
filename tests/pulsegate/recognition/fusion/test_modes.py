"""The other modes, through the commands and the controller."""

import shutil

import cv2
import numpy as np
import pytest

from pulsegate import cli
from pulsegate.recognition.fusion.border import BorderFusion
from pulsegate.recognition.models import Models
from pulsegate.sim.command_files import read_rows
from pulsegate.sim.people import GeneratedPerson

OWN_MODELS = {
    "sequential": {"fusion_ann"},
    "parallel": {"fusion_dbn"},
    "border": {"fusion_svm", "face_locator", "face_identity", "iris_mask"},
    "fingerprint": {"finger_densenet", "finger_dnn"},
}


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    """Two faces and two irises each of the first three people."""
    folder, made = tmp_path_factory.mktemp("pictures"), []
    for seed in range(100, 103):
        person = GeneratedPerson.from_seed(seed)
        made.append({t: [folder / f"{seed}{t}{n}.png" for n in range(2)] for t in ("face", "iris")})
        for trait, paths in made[-1].items():
            for path in paths:
                cv2.imwrite(str(path), person.sample(trait))
    return made


@pytest.fixture(scope="module")
def _home_with_pictures(_enrolled_home, pictures, tmp_path_factory):
    """Ada and Ben were enrolled in the sequential mode, and add only a face and an iris."""
    folder = shutil.copytree(_enrolled_home, tmp_path_factory.mktemp("border") / "home")
    (folder / "settings.toml").write_text('mode = "border"')
    for name, own in zip(("Ada", "Ben"), pictures, strict=False):
        options = ["--face", own["face"][0], "--iris", own["iris"][0]]
        arguments = ["--home", folder, "enroll", name, "--consent", "--add", *options]
        cli.pulsegate.main(list(map(str, arguments)), standalone_mode=False)
    return folder


@pytest.fixture
def replayed(_home_with_pictures, home, run, people, pictures, tmp_path):
    """Who is granted, for trials that say whose sample each column holds."""
    shutil.copytree(_home_with_pictures, home)
    samples = [vars(files) | more for files, more in zip(people, pictures, strict=False)]
    columns = ("finger", "eye", "ecg", "face", "iris")

    def replayed(mode, *trials):
        rows = [
            [
                "",
                *("" if (n := t.get(c, t["rest"])) is None else samples[n][c][-1] for c in columns),
            ]
            for t in trials
        ]
        lines = (",".join(map(str, row)) for row in [["claim", *columns], *rows])
        (tmp_path / "trials.csv").write_text("\n".join(lines))
        ran = run("replay", tmp_path / "trials.csv", "--out", tmp_path / "out.csv", "--mode", mode)
        assert ran.code == 0
        return [row["person"] for row in read_rows(tmp_path / "out.csv")]

    return replayed


@pytest.mark.parametrize("mode", OWN_MODELS)
def test_each_mode_needs_a_known_person_and_a_pulse_and_loads_only_its_own(
    mode, replayed, monkeypatch
):
    loaded, verified = set(), Models._verified
    monkeypatch.setattr(Models, "_verified", lambda self, n: loaded.add(n) or verified(self, n))
    trials = {"rest": 0}, {"rest": 1}, {"rest": 2}, {"rest": 0, "ecg": None}
    assert replayed(mode, *trials) == ["Ada", "Ben", "", ""]
    assert loaded & set().union(*OWN_MODELS.values()) == OWN_MODELS[mode]


@pytest.mark.parametrize(
    ("mode", "columns"),
    [("parallel", ("finger", "eye", "ecg")), ("border", ("finger", "face", "iris"))],
)
def test_one_stolen_trait_is_not_enough(mode, columns, replayed):
    thefts = [{"rest": rest, "ecg": 2, column: 0} for column in columns for rest in (2, None)]
    assert replayed(mode, *thefts) == [""] * 6


def test_at_the_border_the_other_two_make_up_for_a_finger_or_a_face(replayed, run):
    run("rules", "--assurance", "basic")
    assert replayed("border", {"rest": 0, "finger": None}, {"rest": 0, "face": None}) == ["Ada"] * 2


@pytest.mark.parametrize(
    ("mode", "model"),
    [("parallel", "fusion_dbn"), ("border", "fusion_svm"), ("fingerprint", "finger_dnn")],
)
def test_no_grant_comes_without_the_modes_own_model(mode, model, replayed, monkeypatch):
    def doubting(rows):
        return np.full(len(rows), -99.0)

    real = Models.__getitem__
    monkeypatch.setattr(Models, "__getitem__", lambda m, n: doubting if n == model else real(m, n))
    assert replayed(mode, {"rest": 0}) == [""]


def test_at_the_border_a_candidates_own_textures_can_deny(replayed, monkeypatch):
    seen = []

    def refusing(mode, evidence, textures):
        seen.append(textures)
        return -1.0

    monkeypatch.setattr(BorderFusion, "margin", refusing)
    assert replayed("border", {"rest": 0}) == [""]
    assert seen[-1].mean(axis=1).min() > 0.5


@pytest.mark.parametrize("mode", ["border", "fingerprint"])
def test_the_demo_gets_each_visitor_right(run, mode):
    ran = run("demo", "--mode", mode, "--json")
    assert ran.code == 0, ran.out
    assert [each["person"] for each in ran.json["visitors"] if each["lock"]] == ["Ada", "Ben"]
