"""Checks the models, the store, the clock, the backups and the pins."""

import shutil
from collections.abc import Callable
from contextlib import closing
from functools import partial

from pulsegate.admin.backup import backup_folder
from pulsegate.admin.doctor.calibration import examine_calibration
from pulsegate.admin.doctor.finding import AdviceError, Finding, check
from pulsegate.admin.status import warnings
from pulsegate.devices.lock import gpio_module
from pulsegate.door.admission import why_closed
from pulsegate.door.warnings import access_warnings
from pulsegate.errors import InputError, StoreError
from pulsegate.people import records
from pulsegate.people.assurance import shortfalls
from pulsegate.recognition.gallery import Gallery
from pulsegate.recognition.models import Models
from pulsegate.recognition.pipeline import Pipeline
from pulsegate.store.database import Store
from pulsegate.store.home import Home

_LEAST_FREE_BYTES = 200_000_000


def examine_home(home: Home) -> list[Finding]:
    def with_store(test: Callable[[Home, Store], str]) -> str:
        with closing(home.open_store()) as store:
            return test(home, store)

    found = [check(part, partial(test, home)) for part, test in _TESTS.items()]
    for part, test in _STORE_TESTS.items():
        found.append(check(part, partial(with_store, test)))
        if part == "database" and found[-1].state == "fault":
            return found
    return found + examine_calibration(home)


def _settings(home: Home) -> str:
    if cautions := warnings(home.settings):
        raise AdviceError(" ".join(cautions))
    return f"{home.settings.mode} mode"


def _models(home: Home) -> str:
    Models().verify_all()
    return "each has the hash in the manifest"


def _disk(home: Home) -> str:
    free = shutil.disk_usage(home.folder).free
    if free < _LEAST_FREE_BYTES:
        raise StoreError(f"only {free // 10**6} MB are free, and a full disk denies; free some")
    return f"{free / 10**9:.1f} GB free"


def examine_lock(home: Home, is_simulated: bool) -> Finding:
    if is_simulated:
        return Finding("lock", "advice", "it is simulated, so no pin was checked")
    return check("lock", partial(_lock, home))


def _lock(home: Home) -> str:
    """Describes the lock's wiring. It claims no pin, as a running controller may hold them."""
    lock = home.settings.lock
    if home.settings.pins:
        gpio_module()
    if lock.kind == "none":
        return "none, as for a kiosk"
    wiring = f"a {lock.kind} on GPIO {lock.pin}, released when {lock.released_when}"
    if lock.kind == "maglock":
        raise AdviceError(f"{wiring}; test that exit button and fire alarm free it with the Pi off")
    return f"{wiring}; `pulsegate unlock` tries it"


def _database(home: Home, store: Store) -> str:
    store.check()
    gallery = Gallery(Pipeline(Models(), home.settings), store.templates)
    found = {"damaged": records.damaged(store), "outdated": records.outdated(store, gallery)}
    for state, people in found.items():
        records.raise_alarms(store.alarms, people)
        if people:
            raise StoreError(
                f"a template is {state} for {records.named(people)}, who cannot get in;"
                " enrol them again, or restore a backup"
            )
    if reason := why_closed(store, home.settings):
        raise AdviceError(f"nobody is let in: {reason}")
    return f"sound, with {store.people.count()} on the roster"


def _rules(home: Home, store: Store) -> str:
    if cautions := access_warnings(store, home.settings):
        raise AdviceError(" ".join(cautions))
    return "every door asks for biometrics"


def _pins(home: Home, store: Store) -> str:
    found, advice = shortfalls(store, home.settings), []
    if void := records.with_a_void_pin(store):
        records.raise_alarms(store.alarms, void)
        advice.append(
            f"the PIN of {records.named(void)} matches nothing; set it with `pulsegate pin NAME`"
        )
    if found.without_a_pin:
        advice.append(
            f"no PIN to fall back on for {records.named(found.without_a_pin)};"
            " set each with `pulsegate pin NAME`"
        )
    if found.held_to_basic:
        advice.append(
            f"only basic assurance for {records.named(found.held_to_basic)}, who have too little"
            " enrolled; add the traits that they lack"
        )
    if advice:
        raise AdviceError("; ".join(advice))
    return "nobody lacks what the doors ask for"


def _log(home: Home, store: Store) -> str:
    return f"{store.audit.chain.verify()} events, intact"


def _clock(home: Home, store: Store) -> str:
    now = store.time.now()
    if not now.trusted:
        raise AdviceError(
            "not trusted, so people with a schedule or a last day are denied; use NTP, fit an"
            " RTC and set clock.battery_rtc, or run `pulsegate clock set`"
        )
    if now.jumped:
        raise AdviceError(f"it jumped to {now.stamp}; if that is right, `pulsegate clock confirm`")
    return f"{now.stamp}, from {now.source}"


def _backups(home: Home, store: Store) -> str:
    if not home.settings.backup.folder:
        raise AdviceError("none outlive the SD card; set backup.folder to a folder on another disk")
    if not store.backups.read().sealed_key:
        raise InputError("there is no recovery key yet; run `pulsegate setup`")
    return f"to {backup_folder(home)}; the last was {store.backups.read().made_at or 'never'}"


_TESTS = {"settings": _settings, "models": _models, "disk": _disk}
_STORE_TESTS = {
    "database": _database,
    "rules": _rules,
    "PINs": _pins,
    "log": _log,
    "clock": _clock,
    "backups": _backups,
}
