"""Each feature through the commands, the API and the pages, on homes of three sizes."""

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
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import cv2
import numpy as np

from pulsegate.admin.tokens import SCOPES
from pulsegate.home import SETTINGS
from pulsegate.sim.bench import Bench
from pulsegate.sim.people import GeneratedPerson
from pulsegate_train.bench.report import table
from pulsegate_train.bench.running.homes import EVENTS_A_PERSON, copy_of_home
from pulsegate_train.bench.running.process import Service, free_port
from pulsegate_train.bench.samples import write_ecg
from pulsegate_train.workspace import Workspace

_SIZES = (100, 1000, 10_000)
_OPEN_SECONDS = 0.3
_LOADERS = 8
_LISTS = (
    *("/", "/people", "/people?q=generated+5", "/people?q=nobody", "/alarms", "/schedules", "/log"),
    *("/log?kind=no+match", "/log?text=electrodes", "/log?text=nothing", "/log?text=generated+7"),
    *("/log?since=2000-01-01&until=2999-01-01", "/log?kind=backup&since=2000-01-01"),
    *(
        "/log?before=5000",
        "/log?text=sensors&kind=backup",
        "/api/v1/people",
        "/api/v1/events",
        "/api/v1/door",
    ),
)


class Client:
    def __init__(self, url: str, token: str) -> None:
        self.url, self._headers = url, {"Authorization": f"Bearer {token}"}
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())

    def __call__(self, path: str, data: bytes | None = None) -> str:
        with self._opener.open(Request(self.url + path, data, self._headers)) as response:
            return str(response.read().decode())

    def choose_password(self, code: str) -> None:
        token = re.findall(r'name="csrf_token" value="(.*?)"', self("/set-up"))[0]
        fields = {"csrf_token": token, "code": code, "new": code, "again": code}
        self("/set-up", urlencode(fields).encode())


def run(workspace: Workspace) -> None:
    columns = []
    for size in map(workspace.scaled, _SIZES):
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
    header = [
        "Feature",
        *(f"{workspace.scaled(size):,} people" for size in _SIZES),
        "Largest to smallest",
    ]
    table(f"Milliseconds, with {EVENTS_A_PERSON} events a person", header, rows)


def _measure(home: Path) -> Iterator[tuple[str, float]]:
    def command(*arguments: object) -> str:
        words = [sys.executable, "-m", "pulsegate", "--home", home, *arguments]
        return subprocess.check_output(list(map(str, words)), text=True, cwd=home.parent)

    secrets = json.loads(command("setup", "--json"))
    token = command("token", "bench", *(f"--scope={scope}" for scope in SCOPES)).strip()
    with closing(Bench(home)) as bench:
        (home / SETTINGS).write_text(bench.settings(_OPEN_SECONDS, port := free_port()))
        started = time.monotonic()
        with closing(Service(home)) as service:
            service.wait_until_ready()
            yield "`run`, until ready", time.monotonic() - started
            for words in _commands(home.parent, secrets["recovery_key"]):
                yield f"`{words[0]}`", _seconds(partial(command, *words[1:]), 1)
            (client := Client(f"http://127.0.0.1:{port}", token)).choose_password(
                secrets["setup_code"]
            )
            for path in _LISTS:
                yield f"GET {path}", _seconds(partial(client, path), 15)
            yield "Relocking, late by at most", _lateness(client, bench)
            yield f"The same under {_LOADERS} busy clients", _loaded(client, token, bench)


def _commands(folder: Path, recovery_key: str) -> list[list[str]]:
    """A label, then the arguments."""
    person, files = GeneratedPerson.from_seed(77), []
    for number in range(2):
        visit = person.visit()
        assert visit.finger is not None and visit.eye is not None and visit.ecg
        cv2.imwrite(str(folder / f"f{number}.png"), visit.finger)
        cv2.imwrite(str(folder / f"e{number}.png"), visit.eye)
        write_ecg(folder / f"h{number}.csv", visit.ecg)
        files.append(f"--finger f{number}.png --eye e{number}.png --ecg h{number}.csv")
    (folder / "roster.csv").write_text(
        "name,badge\n" + "".join(f"New {n},{n}\n" for n in range(100))
    )
    plain = ["--help", "status", "people", "log", "log --search electrodes", "log --verify"]
    lines = {
        **{line: line for line in plain},
        "log --out": "log --out log.csv",
        "enroll": f"enroll Ada --consent {files[0]}",
        "verify": f"verify Ada {files[1]}",
        "identify": f"identify {files[1]}",
        **{word: f"{word} Ada" for word in ("suspend", "export", "erase")},
        "import, 100 rows": "import roster.csv",
        "backup": "backup door.backup",
        "restore": f"--home new restore door.backup --recovery-key {recovery_key}",
    }
    return [[label, *line.split()] for label, line in lines.items()]


def _seconds(work: Callable[[], object], repeats: int) -> float:
    return float(np.median(timeit.repeat(work, number=1, repeat=repeats)))


def _lateness(client: Client, bench: Bench) -> float:
    earlier = len(bench.gpio.history(17))
    for _ in range(10):
        client("/api/v1/door/unlock", b"")
        time.sleep(2 * _OPEN_SECONDS)
    times = [at for at, _ in bench.gpio.history(17)[earlier:]]
    return float(np.diff(times)[::2].max() - _OPEN_SECONDS)


def _loaded(client: Client, token: str, bench: Bench) -> float:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply_async(_hammer, (client.url, token))
        time.sleep(5)
        return _lateness(client, bench)


def _hammer(url: str, token: str) -> None:
    def ask(path: str) -> None:
        while Client(url, token)(path):
            pass

    with ThreadPoolExecutor(_LOADERS) as threads:
        threads.map(
            ask, ["/api/v1/people?limit=1000", "/api/v1/events?limit=1000"] * (_LOADERS // 2)
        )
