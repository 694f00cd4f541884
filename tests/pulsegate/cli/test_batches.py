import json
import shutil

import pytest

from pulsegate.sim.command_files import read_rows


def test_replay(run, enrolled, people, tmp_path):
    def row(claim, person, eye=None):
        eye = person.eye[-1] if eye is None else eye
        return f"{claim},{person.finger[-1]},{eye},{person.ecg[-1]},note\n"

    shutil.copy(people[0].eye[-1], tmp_path / "beside.png")
    trials = [
        row("Ada", people[0], "beside.png"),
        row("", people[1]),
        row("Ben", people[0]),
        row("", people[2], ""),
        row("Zed", people[0]),
        row("Ada", people[0], "absent.png"),
    ]
    (tmp_path / "t.csv").write_text("claim,finger,eye,ecg,remark\n" + "".join(trials))
    ran = run("replay", tmp_path / "t.csv", "--out", tmp_path / "o.csv", "--mode", "sequential")
    rows = read_rows(tmp_path / "o.csv")
    assert list(rows[0]) == [
        "claim",
        "finger",
        "eye",
        "ecg",
        "remark",
        "granted",
        "person",
        "reason",
        "factors",
    ]
    assert [(r["granted"], r["person"], r["reason"].split(":")[0]) for r in rows] == [
        ("true", "Ada", "granted"),
        ("true", "Ben", "granted"),
        ("false", "", "no match"),
        ("false", "", "try again"),
        ("false", "", "fault"),
        ("false", "", "fault"),
    ]
    assert ran.code == 0
    assert "2 of 6 trials were unusable" in ran.err


def test_replay_writes_no_pin(run, enrolled, people, tmp_path):
    trials, out = tmp_path / "t.csv", tmp_path / "o.csv"
    finger = people[0].finger[-1]
    trials.write_text(f"claim,finger,eye,ecg,PIN\nAda,{finger},,,804719\nAda,{finger},,,\n")
    assert run("replay", trials, "--out", out).code == 0
    assert [row["pin"] for row in read_rows(out)] == ["hidden", ""]
    assert "804719" not in out.read_text()
    run("replay", out, "--out", tmp_path / "again.csv").assert_refused("PINs are hidden")


@pytest.mark.parametrize(
    ("trait", "kind"), [("fingerprint", "finger"), ("sclera", "eye"), ("ecg", "ecg")]
)
def test_score(run, people, tmp_path, trait, kind):
    suffix = getattr(people[0], kind)[0].suffix
    for name, person in zip("ab", people, strict=False):
        (tmp_path / "set" / name).mkdir(parents=True)
        for path in getattr(person, kind)[:2]:
            shutil.copy(path, tmp_path / "set" / name)
    (tmp_path / f"set/b/empty{suffix}").touch()
    assert run("score", trait, tmp_path / "set", "--out", tmp_path / "o.csv").code == 0
    scores = {(row["a"], row["b"]): row["score"] for row in read_rows(tmp_path / "o.csv")}
    assert len(scores) == 10
    assert [pair for pair, score in scores.items() if not score] == [
        p for p in scores if "empty" in p[1]
    ]
    best = sorted((pair for pair in scores if scores[pair]), key=lambda pair: -float(scores[pair]))
    assert set(best[:2]) == {(f"{name}/0{suffix}", f"{name}/1{suffix}") for name in "ab"}


def test_score_of_an_empty_folder(run, tmp_path):
    run("score", "ecg", tmp_path, "--out", tmp_path / "o.csv").assert_refused("two or more")


def test_ecg_gives_a_line_a_file(run, people, tmp_path):
    (tmp_path / "flat.txt").write_text("512\n" * 2000)
    ran = run(
        "ecg", people[0].ecg[0], tmp_path / "absent", tmp_path / "flat.txt", "--rate", 250, "--json"
    )
    heart, flat = map(json.loads, ran.out.splitlines())
    assert (heart["file"], heart["live"]) == (str(people[0].ecg[0]), True)
    assert 17 < len(heart["beats"]) < 35
    assert 18 < heart["beats"][-1] < 20
    assert (flat["live"], flat["beats"], flat["reason"]) == (
        False,
        [],
        "no contact with the electrodes",
    )
    assert (ran.code, ran.err.count("\n")) == (2, 1)


@pytest.mark.parametrize("command", ["log", "rights", "attendance", "replay t.csv", "score ecg ."])
def test_csv_is_not_written_under_a_workbooks_name(run, tmp_path, command):
    run(*command.split(), "--out", tmp_path / "a.xlsx").assert_refused("a.csv")
    assert not (tmp_path / "a.xlsx").exists()
