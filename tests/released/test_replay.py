"""Attempts of generated people get the decisions that release 0.3.0 gave them."""

import csv
import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent
DECISION = ("granted", "person", "reason")


def read_rows(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def frozen_attempts(mode):
    return [row for row in read_rows(HERE / "0.3.0/decisions.csv") if row["mode"] == mode]


@pytest.fixture
def replay(command, samples_for):
    """Gives the frozen rows back with today's decisions in them, at `basic`."""

    def replay(rows, mode):
        with Path("trials.csv").open("w", newline="") as file:
            asked = [column for column in rows[0] if column not in DECISION]
            writer = csv.DictWriter(file, asked, extrasaction="ignore")
            writer.writeheader()
            writer.writerows(rows)
        samples_for(Path("trials.csv").read_text())
        assert command("rules --assurance basic").code == 0
        ran = command(f"replay trials.csv --mode {mode} --out replayed.csv")
        assert ran.code == 0, ran.err
        played = zip(rows, read_rows("replayed.csv"), strict=True)
        return [row | {column: now[column] for column in DECISION} for row, now in played]

    return replay


@pytest.mark.parametrize("mode", ["sequential", "parallel", "border", "fingerprint"])
def test_each_attempt_is_decided_as_it_was(mode, replay):
    frozen = frozen_attempts(mode)
    assert {row["granted"] for row in frozen} == {"true", "false"}
    assert replay(frozen, mode) == frozen


@pytest.mark.parametrize("source", ["backup", "format 3"])
def test_a_pin_still_makes_the_difference(source, replay, command, home, secrets):
    shutil.rmtree(home)
    if source == "backup":
        assert command(f"restore home.backup --recovery-key {secrets['recovery_key']}").code == 0
        assert command("confirm-roster").code == 0
    else:
        shutil.copytree(HERE / "format3/home", home)
    kinds = ("stolen finger", "stolen PIN and finger")
    frozen = [row for row in frozen_attempts("sequential") if row["what"] in kinds and row["claim"]]
    assert [row["granted"] for row in frozen] == ["false", "true"]
    assert replay(frozen, "sequential") == frozen
