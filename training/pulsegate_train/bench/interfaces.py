"""Each feature through the commands, Python, the API and the pages, on homes of three sizes."""

import base64
import json
import multiprocessing
import re
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import cv2
import numpy as np

import pulsegate
from pulsegate.admin.permissions import SCOPES
from pulsegate.sim.bench import Bench
from pulsegate.sim.command_files import write_ecg
from pulsegate.sim.mosquitto import free_port
from pulsegate.sim.people import GeneratedPerson
from pulsegate.store.home import SETTINGS, Home
from pulsegate_train.bench.office import DESCRIPTION, Office, furnish
from pulsegate_train.bench.report import table
from pulsegate_train.bench.running.homes import EVENTS_A_PERSON, copy_of_home
from pulsegate_train.bench.running.process import Service
from pulsegate_train.workspace import Workspace

Timings = Iterator[tuple[str, float]]  # what was done, and its seconds

_SIZES = (100, 1000, 10_000)
_OPEN_SECONDS = 0.3
_LOCK_PIN = 17
_UNLOCKS = 10
_LOADERS = 8
_LOADERS_START_SECONDS = 5
_REPEATS = 5
_PAGES = """
    / /banner /kiosk /alarms /schedules /people /people?q=generated+5 /people?q=nobody
    /people/{person_id} /access /access/door /access/group?name=Team+0 /visitors /inside
    /rounds /rounds/{round_id} /reports/rights /reports/attendance /trials/{trial_id}
    /log /log?kind=no+match /log?text=electrodes /log?text=nothing /log?text=generated+7
    /log?since=2000-01-01&until=2999-01-01 /log?kind=backup&since=2000-01-01 /log?before=5000
    /log?text=sensors&kind=backup
"""
_ROUTES = """
    /door /people /people/{person_id}/access /events /groups /rules /cards /visitors /inside
    /rounds /rounds/{round_id} /reports/rights /reports/attendance
"""
_DOWNLOADS = """
    /rounds/{round_id}/export /reports/rights/export /reports/attendance/export
    /trials/{trial_id}/report
"""


class Client:
    """A browser that also has a token for the API."""

    def __init__(self, url: str, token: str) -> None:
        self.url, self.token = url, token
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())

    def fetch(self, path: str, data: bytes | None = None) -> str:
        request = Request(self.url + path, data, {"Authorization": f"Bearer {self.token}"})
        with self._opener.open(request) as response:
            return str(response.read().decode())

    def send_form(self, path: str, **fields: str) -> str:
        csrf_token = re.findall(r'name="csrf_token" value="(.*?)"', self.fetch("/sign-in"))[0]
        return self.fetch(path, urlencode(fields | {"csrf_token": csrf_token}).encode())


def run(workspace: Workspace) -> None:
    sizes, columns = [workspace.scaled(size) for size in _SIZES], []
    for size in sizes:
        with TemporaryDirectory() as name:
            columns.append(dict(_measure(copy_of_home(workspace, size, Path(name, "home")))))
    rows = [
        [
            what,
            *(f"{1000 * each[what]:,.1f}" for each in columns),
            f"{columns[-1][what] / first:.1f}",
        ]
        for what, first in columns[0].items()
    ]
    header = ["Feature", *(f"{size:,} people" for size in sizes), "Largest to smallest"]
    table(f"Milliseconds, with {EVENTS_A_PERSON} events a person. {DESCRIPTION}", header, rows)


def _measure(home: Path) -> Timings:
    secrets = json.loads(_command(home, "setup --json"))
    scopes = " ".join(f"--scope={scope}" for scope in SCOPES)
    token = _command(home, f"token bench {scopes}").strip()
    opened = Home(home)
    with closing(opened.open_store()) as store:
        office = furnish(store, opened.settings)
    with closing(Bench(home)) as bench:
        port = free_port()
        (home / SETTINGS).write_text(bench.settings(_OPEN_SECONDS, port))
        with closing(Service(home)) as service:
            yield "`run`, until ready, with a self-check", _seconds(service.wait_until_ready, 1)
            service.close()
            service.start()
            yield "`run`, until ready", _seconds(service.wait_until_ready, 1)
            service.idle_share()
            yield from _commands(home, secrets["recovery_key"])
            yield from _python(home)
            service.idle_share()
            client, code = Client(f"http://127.0.0.1:{port}", token), secrets["setup_code"]
            client.send_form("/set-up", code=code, new=code, again=code)
            yield from _pages_and_routes(client, office)
            yield "Relocking, late by at most", _lateness(client, bench)
            yield f"The same under {_LOADERS} busy clients", _lateness_under_load(client, bench)


def _command(home: Path, line: str) -> str:
    words = [sys.executable, "-m", "pulsegate", "--home", str(home), *line.split()]
    return subprocess.check_output(words, text=True, cwd=home.parent)


def _commands(home: Path, recovery_key: str) -> Timings:
    first, second = (
        " ".join(f"--{option} {path.name}" for option, path in files.items())
        for files in _two_visits(77, home.parent)
    )
    new_rows = [f"New {number},B{9_000_000 + number}\n" for number in range(100)]
    (home.parent / "roster.csv").write_text("".join(["name,badge\n", *new_rows]))
    plain = ["--help", "status", "people", "log", "log --search electrodes", "log --verify"]
    lines = {
        **{line: line for line in plain},
        "log --out": "log --out log.csv",
        "enroll": f"enroll Ada --consent {first}",
        "verify, with a self-check": f"verify Ada {second}",
        "verify": f"verify Ada {second}",
        "identify": f"identify {second}",
        **{word: f"{word} Ada" for word in ("suspend", "export", "erase")},
        "import, 100 rows": "import roster.csv",
        "backup": "backup door.backup",
        "restore": f"--home new restore door.backup --recovery-key {recovery_key}",
    }
    for label, line in lines.items():
        yield f"`{label}`", _seconds(partial(_command, home, line), repeats=1)


def _python(home: Path) -> Timings:
    """Times the calls of the Python library.

    A roster's first search builds the indexes, so it is timed apart from the later ones.
    """
    ben, ben_again = _two_visits(78, home.parent)
    cy, _ = _two_visits(79, home.parent)

    def granted(attempt: Callable[..., pulsegate.Result], *name: str) -> None:
        if not (result := attempt(*name, **ben_again)):
            raise pulsegate.PulsegateError(f"a generated person was denied: {result.reason}")

    yield "`Roster()`", _seconds(lambda: pulsegate.Roster(home).close())
    with pulsegate.Roster(home) as roster:
        yield "`enrol()`, first", _seconds(lambda: roster.enrol("Ben", consent=True, **ben), 1)
        yield "`enrol()`, next", _seconds(lambda: roster.enrol("Cy", consent=True, **cy), 1)
        yield "`verify()`", _seconds(partial(granted, roster.verify, "Ben"))
        yield "`identify()`", _seconds(partial(granted, roster.identify))
    for option in ben:
        compare = partial(pulsegate.compare, option, ben[option], ben_again[option])
        yield f"`compare()`, {option}", _seconds(compare)


def _two_visits(seed: int, folder: Path) -> Iterator[dict[str, Any]]:
    """Writes a generated person's samples, and gives the paths of each visit by their options."""
    person = GeneratedPerson.from_seed(seed)
    for name in (f"{seed}a", f"{seed}b"):
        visit = person.visit()
        assert visit.finger is not None and visit.eye is not None and visit.ecg
        finger, eye, ecg = folder / f"f{name}.png", folder / f"e{name}.png", folder / f"h{name}.csv"
        cv2.imwrite(str(finger), visit.finger)
        cv2.imwrite(str(eye), visit.eye)
        write_ecg(ecg, visit.ecg)
        yield {"finger": finger, "eye": eye, "ecg": ecg}


def _pages_and_routes(client: Client, office: Office) -> Timings:
    for path in [*_PAGES.split(), *(f"/api/v1{route}" for route in _ROUTES.split())]:
        yield f"GET {path}", _seconds(partial(client.fetch, path.format_map(vars(office))))
    for path in _DOWNLOADS.split():
        yield f"POST {path}", _seconds(partial(client.send_form, path.format_map(vars(office))), 1)
    body = json.dumps({"file": base64.b64encode(office.sheet).decode()}).encode()
    for path in ("/api/v1/imports/preview", "/api/v1/imports"):
        yield f"POST {path}, everyone", _seconds(partial(client.fetch, path, body), 1)


def _seconds(work: Callable[[], object], repeats: int = _REPEATS) -> float:
    return float(np.median(timeit.repeat(work, number=1, repeat=repeats)))


def _lateness(client: Client, bench: Bench) -> float:
    earlier = len(bench.gpio.history(_LOCK_PIN))
    for _ in range(_UNLOCKS):
        client.fetch("/api/v1/door/unlock", b"")
        time.sleep(2 * _OPEN_SECONDS)
    times = [at for at, _ in bench.gpio.history(_LOCK_PIN)[earlier:]]
    released_seconds = np.diff(times)[::2]
    return float(released_seconds.max() - _OPEN_SECONDS)


def _lateness_under_load(client: Client, bench: Bench) -> float:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply_async(_keep_busy, (client.url, client.token))
        time.sleep(_LOADERS_START_SECONDS)
        return _lateness(client, bench)


def _keep_busy(url: str, token: str) -> None:
    def ask(path: str) -> None:
        while Client(url, token).fetch(path):
            pass

    paths = ["/api/v1/people?limit=1000", "/api/v1/events?limit=1000"]
    with ThreadPoolExecutor(_LOADERS) as threads:
        threads.map(ask, paths * (_LOADERS // len(paths)))
