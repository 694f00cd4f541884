import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from pulsegate.errors import InputError
from pulsegate.home import Home
from pulsegate.operations.backup import back_up_if_due, issue_recovery_key

pytestmark = pytest.mark.usefixtures("enrolled")


@pytest.fixture
def backup(enrolled, run, tmp_path):
    """The file, and the options that restore it."""
    run("backup", tmp_path / "door.backup").assert_refused("pulsegate setup")
    key = run("setup", "--json").json["recovery_key"]
    assert run("setup", "--json").json["recovery_key"] is None
    run("schedule", "Office", "mon-fri 08:00-18:00")
    assert run("backup", tmp_path / "door.backup").code == 0
    return tmp_path / "door.backup", "--recovery-key", key.lower().replace("-", " ")


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix != ".lock"}


def test_a_new_device_gets_everything_but_opens_only_once_confirmed(run, home, backup, people):
    before = files(home)
    assert not any(secret in backup[0].read_bytes() for secret in (b"Office", before["key"]))
    shutil.rmtree(home)
    report = run("restore", *backup, "--json").json
    assert (report["people"], report["age_days"]) == (["Ada", "Ben"], 0)
    assert files(home)["settings.toml"] == before["settings.toml"]
    assert "not confirmed" in run("identify", *people[0].probe()).out
    assert run("confirm-roster").code == 0
    assert run("identify", *people[0].probe()).out == "granted: Ada\n"
    assert run("schedule", "--json").json == {"Office": "mon-fri 08:00-18:00"}
    assert run("log", "--verify").code == 0


def test_a_restore_that_fails_changes_nothing(run, home, backup, tmp_path):
    before, whole = files(home), backup[0].read_bytes()
    run("restore", *backup).assert_refused("--replace")
    run("restore", *backup[:2], "AAAA", "--replace").assert_refused("not its recovery key")
    for spoilt in (whole[:-1], whole[:5000] + b"x" + whole[5001:], whole[:400]):
        backup[0].write_bytes(spoilt)
        run("restore", *backup, "--replace").assert_refused("damaged or cut short")
    assert files(home) == before


def test_a_damaged_database_denies_and_is_set_aside_by_a_restore(run, home, backup, people):
    whole = (home / "pulsegate.db").read_bytes()
    (home / "pulsegate.db").write_bytes(damaged := whole[:8192] + bytes(len(whole) - 8192))
    ran = run("identify", *people[0].probe())
    assert (ran.code, "restore a backup" in ran.err) == (2, True)
    aside = Path(run("restore", *backup, "--replace", "--json").json["set_aside"])
    assert (aside / "pulsegate.db").read_bytes() == damaged
    assert len(run("people", "--json").json) == 2


def test_scheduled_backups_go_to_another_disk_and_the_oldest_make_way(home, store, clock, tmp_path):
    def door(folder):
        (home / "settings.toml").write_text(f"[backup]\nfolder = '{folder}'\nkeep = 2")
        return Home(home, clock)

    issue_recovery_key(door(tmp_path), store, "")
    with pytest.raises(InputError, match="not on another disk"):
        back_up_if_due(door(tmp_path), store)
    with TemporaryDirectory(dir="/dev/shm") as stick:
        Path(stick, "another door.backup").touch()
        for _ in range(6):
            back_up_if_due(door(stick), store)
            clock.advance(13 * 3600)
        kept = sorted(path.name[-24:] for path in Path(stick).iterdir())
    assert kept == ["000002-2027-01-05.backup", "000003-2027-01-06.backup", "another door.backup"]
