import errno
import os
import shutil
import subprocess
import sys
import threading
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from pulsegate.access.alarms import AlarmKind
from pulsegate.admin import backup as backups
from pulsegate.admin.backup import (
    ScheduledBackups,
    back_up_if_due,
    back_up_to_folder,
    issue_recovery_key,
)
from pulsegate.admin.password import check_password, choose_password, issue_setup_code
from pulsegate.admin.tokens import create_token, find_token, revoke_token
from pulsegate.errors import InputError, PulsegateError, StoreError
from pulsegate.events import CONTROLLER
from pulsegate.files.durable import scratch_folder
from pulsegate.store import archive
from pulsegate.store import home as homes
from pulsegate.store.archive import read_archive
from pulsegate.store.home import Home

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


def test_a_lost_recovery_key_and_its_backup_do_not_open_later_backups(run, home, backup, tmp_path):
    old_file, option, old_key = backup
    found_key, _ = read_archive(old_file, old_key, tmp_path / "found")
    new_key = run("setup", "--new-recovery-key", "--json").json["recovery_key"]
    later = tmp_path / "later.backup"
    assert run("backup", later).code == 0
    for key in (found_key, (home / "key").read_bytes()):
        magic, header, body = later.read_bytes().split(b"\n", 2)
        header = header.split()[0] + b" " + archive.seal_under(old_key, key).encode()
        (forged := tmp_path / "forged.backup").write_bytes(b"\n".join([magic, header, body]))
        run("restore", forged, option, old_key, "--replace").assert_refused("damaged")
    shutil.rmtree(home)
    assert run("restore", later, option, new_key, "--json").json["people"] == ["Ada", "Ben"]
    assert run("backup", again := tmp_path / "again.backup").code == 0
    assert run("restore", again, option, new_key, "--replace").code == 0


def test_a_backup_in_the_larger_pieces_of_earlier_releases_is_read(tmp_path, monkeypatch):
    (member := tmp_path / "large").write_bytes(os.urandom(3_000_000))
    spelt, sealed = archive.new_recovery_key(key := os.urandom(32))
    with monkeypatch.context() as patch:
        patch.setattr(archive, "_PIECE_BYTES", 1 << 20)
        archive.write_archive(tmp_path / "b", archive.Sealer(key), sealed, {}, {"large": member})
    read_archive(tmp_path / "b", spelt, tmp_path / "read")
    assert (tmp_path / "read/large").read_bytes() == member.read_bytes()


def test_a_restore_that_fails_changes_nothing(run, home, backup, tmp_path):
    before, whole = files(home), backup[0].read_bytes()
    run("restore", *backup).assert_refused("--replace")
    run("restore", *backup[:2], "AAAA", "--replace").assert_refused("not its recovery key")
    flipped = whole[:5000] + bytes([whole[5000] ^ 1]) + whole[5001:]
    for spoilt in (whole[:-1], flipped, whole[:400]):
        backup[0].write_bytes(spoilt)
        run("restore", *backup, "--replace").assert_refused("damaged or cut short")
    assert files(home) == before


def test_a_damaged_database_denies_and_is_set_aside_by_a_restore(
    run, home, backup, people, tmp_path
):
    whole = (home / "pulsegate.db").read_bytes()
    (home / "pulsegate.db").write_bytes(damaged := whole[:8192] + bytes(len(whole) - 8192))
    ran = run("identify", *people[0].probe())
    assert (ran.code, "restore a backup" in ran.err) == (2, True)
    aside = Path(run("restore", *backup, "--replace", "--json").json["set_aside"])
    read_archive(aside, backup[2], tmp_path)
    assert (tmp_path / "pulsegate.db").read_bytes() == damaged
    assert len(run("people", "--json").json) == 2


def test_scheduled_backups_go_to_another_disk_and_the_oldest_make_way(home, store, clock, tmp_path):
    def door(folder):
        (home / "settings.toml").write_text(f"[backup]\nfolder = '{folder}'\nkeep = 2")
        return Home(home, clock)

    issue_recovery_key(store, CONTROLLER)
    with pytest.raises(InputError, match="not on another disk"):
        back_up_if_due(door(tmp_path), store)
    with TemporaryDirectory(dir="/dev/shm") as stick:
        Path(stick, "another door.backup").touch()
        for _ in range(6):
            back_up_if_due(door(stick), store)
            clock.advance(13 * 3600)
        kept = sorted(path.name[-24:] for path in Path(stick).iterdir())
    assert kept == ["000002-2027-01-05.backup", "000003-2027-01-06.backup", "another door.backup"]


@pytest.fixture
def stick(home, store, clock):
    """Makes a scheduled backup, and gives the names of those that are kept."""
    with TemporaryDirectory(dir="/dev/shm") as folder:
        (home / "settings.toml").write_text(f"[backup]\nfolder = '{folder}'\nkeep = 2")
        issue_recovery_key(store, CONTROLLER)

        def back_up():
            clock.advance(days=1)
            with suppress(StoreError):
                back_up_if_due(Home(home, clock), store)
            return sorted(path.name.split("-", 2)[2] for path in Path(folder).iterdir())

        yield back_up


def test_a_backup_of_a_damaged_database_displaces_no_good_one(home, store, stick, sql, run):
    good = [stick(), stick()][-1]
    store.flush_deleted(), store.close()
    ((page,),) = sql("SELECT rootpage FROM sqlite_schema WHERE name = 'holidays'")
    with (home / "pulsegate.db").open("r+b") as file:
        file.seek((page - 1) * 4096), file.write(bytes(4096))
    assert stick() == stick() == good
    run("backup", home.parent / "by hand").assert_refused("did not read back")
    assert not list(home.parent.glob("*by hand*"))


def spoil_the_sealed_key(content):
    end = content.index(b"\n", 20)
    return content[: end - 8] + b"0" * 8 + content[end:]


@pytest.mark.parametrize("spoilt", [lambda content: content[:-9], spoil_the_sealed_key])
def test_a_backup_that_the_disk_spoils_does_not_count(store, stick, monkeypatch, spoilt):
    good, made_at, write = stick(), store.backups.read().made_at, backups.write_archive

    def spoil(path, *arguments):
        write(path, *arguments)
        path.write_bytes(spoilt(path.read_bytes()))

    monkeypatch.setattr(backups, "write_archive", spoil)
    assert (stick(), store.backups.read().made_at) == (good, made_at)


def test_backups_with_a_damaged_template_leave_the_last_sound_ones(stick, sql):
    good = [stick(), stick()][-1]
    sql("UPDATE templates SET sealed = zeroblob(99) WHERE id = 1")
    kept = [stick(), stick(), stick()][-1]
    assert kept == [*good, "000004-2027-01-08-flawed.backup", "000005-2027-01-09-flawed.backup"]


@pytest.mark.parametrize("moves", range(1, 6))
def test_a_restore_that_is_killed_is_all_or_nothing(run, home, backup, monkeypatch, moves):
    (home / "settings.toml").write_text("[door]\ngroups = ['vault']")
    run("erase", "Ben")
    move, made = homes.move, []

    def die(*paths):
        if len(made) + 1 == moves:
            raise RuntimeError("killed")
        made.append(move(*paths))

    with monkeypatch.context() as patch:
        patch.setattr(homes, "move", die)
        run("restore", *backup, "--replace", "--as-it-was", "--widen").assert_refused("killed")
    found = len(run("people", "--json").json), "vault" in (home / "settings.toml").read_text()
    assert found == ((1, True) if moves == 1 else (2, False))


def test_what_a_restore_replaces_is_sealed_and_can_be_restored(run, home, backup, on_disk):
    run("rename", "Ada", "Wilhelmina")
    key = (home / "key").read_bytes()
    aside = run("restore", *backup, "--replace", "--json").json["set_aside"]
    run("erase", "Ada")
    assert (b"ilhelmina" in on_disk(), on_disk().count(key)) == (False, 1)
    options = (*backup[1:], "--replace", "--as-it-was")
    run("restore", aside, *options).assert_refused("Wilhelmina is added to the roster")
    again = run("restore", aside, *options, "--widen", "--json").json
    assert (again["people"], again["revoked_since"]) == (["Ben", "Wilhelmina"], ["Wilhelmina"])


def test_a_restore_ends_no_lockdown_and_clears_no_alarm(run, backup, store):
    run("lockdown", "on"), store.alarms.sound(AlarmKind.TAMPER, None, CONTROLLER), store.close()
    assert "in lockdown" in run("restore", *backup, "--replace").out
    state = run("status", "--json").json
    assert (state["lockdown"], state["alarms"][0]["kind"]) == (True, "tamper")


def test_an_erasure_sweeps_only_what_a_crash_or_an_earlier_release_left(run, home):
    (home / "snapshot-monday").write_text("the owner's")
    for name in (".pulsegate-scratch-crashed", "replaced-abcd1234"):
        (home / name).mkdir(), (home / name / "key").touch()
    with scratch_folder(home) as in_use:
        assert run("erase", "Ada").code == 0
        assert [path for path in home.iterdir() if path.is_dir()] == [in_use]
    assert (home / "snapshot-monday").exists()


def test_what_a_power_cut_leaves_on_the_stick_is_swept_away(home, stick, monkeypatch):
    pieces, left = archive._pieces, []

    def note_the_drafts(*arguments):
        left.extend(Path(Home(home).settings.backup.folder).glob(".*"))
        return pieces(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(archive, "_pieces", note_the_drafts)
        stick()
    for draft in left:
        draft.touch()
    stick()
    assert left
    assert not any(draft.exists() for draft in left)


def test_a_backup_by_hand_does_not_spoil_the_scheduled_one(home, store, stick, monkeypatch):
    write, made = backups.write_archive, []
    by_hand = threading.Thread(
        target=lambda: made.append(back_up_to_folder(Home(home), store, CONTROLLER))
    )

    def start_another(*arguments):
        write(*arguments)
        if not by_hand.ident:
            by_hand.start(), by_hand.join(0.5)

    monkeypatch.setattr(backups, "write_archive", start_another)
    made.append(back_up_to_folder(Home(home), store, CONTROLLER)), by_hand.join()
    assert len({each.path for each in made if each.path.exists()}) == 2


@pytest.mark.parametrize("is_read_only", [False, True])
def test_a_disk_that_takes_no_backup_is_tried_once_an_hour(
    home, store, stick, clock, monkeypatch, is_read_only
):
    def refuse(*_, **__):
        raise OSError(errno.EFBIG, os.strerror(errno.EFBIG))

    chore, tries = ScheduledBackups(Home(home, clock), store), []
    with monkeypatch.context() as patch:
        patch.setattr(backups, "write_archive", lambda *_: (tries.append(1), refuse()))
        if is_read_only:
            patch.setattr(Path, "unlink", refuse)
        for _ in range(70):
            with pytest.raises(PulsegateError, match=r"cannot write the backup .* File too large"):
                chore(threading.Event())
            clock.advance(60)
    clock.advance(3600), chore(threading.Event())
    assert (len(tries), bool(store.backups.read().made_at)) == (2, True)


def test_a_backup_never_fills_the_homes_disk(run, backup, tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=1_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    run("backup", tmp_path / "second").assert_refused("MB free in")


def test_a_backup_has_the_homes_languages_and_tls_files(run, home, backup, tmp_path):
    own = {"languages/cy.po": "welsh", "tls/ca.pem": "authority"}
    for name, text in own.items():
        (home / name).parent.mkdir(), (home / name).write_text(text)
    (home / "settings.toml").write_text(
        "[mqtt]\nca_file = 'tls/ca.pem'\n[web]\ncertificate = 'gone.pem'\nprivate_key = 'gone.key'"
    )
    assert run("backup", tmp_path / "second").code == 0
    shutil.rmtree(home / "tls"), (home / "languages/cy.po").write_text("spoilt")
    assert run("restore", tmp_path / "second", *backup[1:], "--replace").code == 0
    assert {name: (home / name).read_text() for name in own} == own


def test_a_restore_that_gets_sigkill_leaves_nothing_unpacked(home, backup, until):
    script = (
        "import os, sys, pathlib; from pulsegate.admin import restore as r;"
        "r.read_replaced_home = lambda _, spare_key: spare_key.stat() and os.kill(os.getpid(), 9);"
        "r.restore(*map(pathlib.Path, sys.argv[1:3]), sys.argv[3], True, None)"
    )
    ended = subprocess.run([sys.executable, "-c", script, home, backup[0], backup[2]], check=False)
    assert ended.returncode == -9
    until(lambda: not list(home.glob(".pulsegate-*")), seconds=10)


def test_what_a_power_cut_left_unpacked_goes_when_the_home_is_next_opened(home):
    (left := home / ".pulsegate-scratch-cut/home").mkdir(parents=True), (left / "key").touch()
    Home(home)
    assert not left.parent.exists()


@pytest.fixture
def days_pass(home, store, clock):
    """Does the service's chore twice a day, and gives the backups that are then in the home."""

    def days_pass(days, despite=()):
        for _ in range(2 * days):
            store.time.keep()
            with suppress(*despite):
                ScheduledBackups(Home(home, clock), store)(threading.Event())
            clock.advance(12 * 3600)
        return sorted(home.rglob("*.backup"))

    return days_pass


def test_a_few_daily_backups_stay_in_the_home_and_the_erased_age_out(
    run, home, store, clock, days_pass, tmp_path
):
    def holds_ada(path):
        read_archive(path, key, tmp_path / "read")
        return b"Ada" in (tmp_path / "read/pulsegate.db").read_bytes()

    assert days_pass(1) == []
    key = issue_recovery_key(store, CONTROLLER)
    kept = days_pass(5)
    assert [path.name.split("-")[2] for path in kept] == ["000003", "000004", "000005"]
    for _ in range(3):
        clock.reboot(), store.time.keep(), back_up_if_due(Home(home, clock), store)
    assert kept[-1].exists() and holds_ada(kept[-1])
    run("erase", "Ada")
    assert not any(map(holds_ada, days_pass(4)))
    with TemporaryDirectory(dir="/dev/shm") as stick:
        (home / "settings.toml").write_text(f"[backup]\nfolder = '{stick}'")
        assert days_pass(1) == []


@pytest.mark.parametrize("settings", ["folder = '/no/such/stick'", "every_hours = 700"])
def test_the_erased_leave_the_homes_backups_though_no_new_one_is_made(
    run, home, store, days_pass, settings
):
    issue_recovery_key(store, CONTROLLER)
    kept = days_pass(2)
    (home / "settings.toml").write_text(f"[backup]\n{settings}")
    assert days_pass(9, despite=[InputError]) == kept
    run("erase", "Ada")
    assert days_pass(6, despite=[InputError]) == kept
    later = days_pass(2, despite=[InputError])
    assert set(later).isdisjoint(kept)
    assert len(later) == (0 if "folder" in settings else 1)
    assert days_pass(8, despite=[InputError]) == later


def test_a_replaced_home_is_kept_for_two_weeks_whatever_the_date_says(
    run, home, backup, store, clock, days_pass
):
    store.close()
    aside = Path(run("restore", *backup, "--replace", "--json").json["set_aside"])
    (home / "settings.toml").write_text("[backup]\nkeep_in_home = 0")
    days_pass(1)
    clock.wall += 400 * 86_400
    assert days_pass(12) == [aside]
    assert days_pass(2) == []


def choose(store, password):
    choose_password(store, "127.0.0.1", issue_setup_code(store, CONTROLLER), password)


def signs_in(home, password):
    with closing(Home(home).open_store()) as store, suppress(InputError):
        return bool(check_password(store, "127.0.0.1", password))
    return False


@pytest.mark.parametrize(
    ("since", "before_and_after_confirming"),
    [("nothing", [True, True]), ("a new card", [False, True]), ("a new password", [False, False])],
)
def test_the_password_of_a_backup_opens_nothing_unasked(
    run, home, backup, store, tmp_path, since, before_and_after_confirming
):
    choose(store, old := "the leaver's password"), run("backup", tmp_path / "second")
    if since == "a new password":
        choose(store, "their successor's")
    store.close()
    if since == "a new card":
        shutil.rmtree(home)
    run("restore", tmp_path / "second", *backup[1:], "--replace")
    before = signs_in(home, old)
    run("confirm-roster")
    assert [before, signs_in(home, old)] == before_and_after_confirming


def test_a_restore_revives_no_revoked_token_and_names_whose_terms_go_back(
    run, backup, store, tmp_path
):
    kept, leaked = (create_token(store, name, ["verify"], CONTROLLER) for name in ("Desk", "Till"))
    run("backup", tmp_path / "second"), run("terms", "Ben", "--until", "2027-01-01")
    revoke_token(store, "Till", CONTROLLER), create_token(store, "Till", ["verify"], CONTROLLER)
    store.close()
    report = run("restore", tmp_path / "second", *backup[1:], "--replace", "--json").json
    assert (find_token(store.tokens, kept).name, find_token(store.tokens, leaked)) == ("Desk", None)
    assert (report["tokens"], report["changed_since"]) == (["Desk"], ["Ben"])


@pytest.mark.parametrize(
    "damage", ["UPDATE operators SET role = 'adminis'", "DELETE FROM door", "DROP TABLE changes"]
)
def test_a_damaged_row_neither_stops_a_restore_nor_hides_the_rest(run, backup, store, sql, damage):
    store.alarms.sound(AlarmKind.TAMPER, None, CONTROLLER), store.close()
    sql(damage)
    assert run("restore", *backup, "--replace").code == 0
    assert [each["kind"] for each in run("alarms", "--json").json] == ["tamper"]
