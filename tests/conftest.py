import hashlib
import importlib.util
import io
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import hypothesis
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from pulsegate import cli
from pulsegate.access.timekeeping import Moment, TimeSource
from pulsegate.files.durable import locked
from pulsegate.recognition.models import SHIPPED, Models
from pulsegate.recognition.pipeline import Pipeline
from pulsegate.settings import Settings
from pulsegate.sim.command_files import write_ecg
from pulsegate.sim.people import GeneratedPerson
from pulsegate.store.home import Home
from pulsegate_train.workspace import Workspace

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")
DATA = os.environ.get("PULSEGATE_DATA", "")
PATH = os.environ["PATH"] + ":/usr/sbin"
PROGRAMS = {
    "avr": "avr-g++",
    "browser": "chromium",
    "fleet": "mosquitto",
    "systemd": "systemd-analyze",
}
LONGEST = (
    "test_a_short_run_builds_every_model",
    "test_assembled_people_get_in_and_nobody_else_does",
    "test_every_form_sent_twice_and_from_a_stale_copy",
    "test_real_fingers_match_in_the_smallest_window_and_keep_the_calibrated_rate",
    "test_a_guide_works_as_printed",
    "test_one_report_from_folders_as_their_publishers_lay_them_out",
    "test_enrol_once_revoke_once_and_agree_after_every_upset",
)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")
    parser.addoption("--long", action="store_true", help="run the endurance tests in full")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    if config.getoption("--long"):
        config.option.timeout = 0


def pytest_collection_modifyitems(items):
    """Each worker is dealt an equal stretch of the list, and starts it with some long tests."""
    workers, count = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1)), len(items)
    longest = [item for name in LONGEST for item in items if item.originalname == name]
    items[:] = [item for item in items if item not in longest]
    for worker in range(workers):
        start = worker * count // workers
        items[start:start] = longest[worker::workers]


def pytest_runtest_setup(item):
    stop = pytest.fail if item.config.getoption("--no-skips") else pytest.skip
    if item.get_closest_marker("data") and not (DATA and Path(DATA).is_dir()):
        stop("PULSEGATE_DATA does not name the folder of real data sets")
    if item.get_closest_marker("torch") and not importlib.util.find_spec("torch"):
        stop("PyTorch is not installed; `make train-setup` adds it")
    for marker, program in PROGRAMS.items():
        if item.get_closest_marker(marker) and not shutil.which(program, path=PATH):
            stop(f"{program} is not installed")


@pytest.fixture(scope="session")
def models():
    return Models()


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    return Workspace(Path(DATA).resolve(), SHIPPED, tmp_path_factory.mktemp("work"))


@dataclass
class Files:
    """A generated person's samples. The last of each trait is kept for probing."""

    finger: list[Path]
    eye: list[Path]
    ecg: list[Path]

    def enrolment(self):
        return [
            w for name, paths in vars(self).items() for p in paths[:-1] for w in (f"--{name}", p)
        ]

    def probe(self, **instead):
        chosen = {name: paths[-1] for name, paths in vars(self).items()} | instead
        return [word for name, path in chosen.items() if path for word in (f"--{name}", path)]


def made_once(config, name, make):
    """A folder that all workers and later runs share, until the code that fills it changes."""
    package = Path(cli.__file__).parents[1]
    sources = [Path(__file__), *sorted((package / "sim").glob("*.py"))]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
    folder = config.cache.mkdir(name) / digest
    with locked(folder.parent):
        if not folder.exists():
            with TemporaryDirectory(dir=folder.parent) as scratch:
                make(draft := Path(scratch, "draft"))
                draft.rename(folder)
    return folder


@pytest.fixture(scope="session")
def people(pytestconfig):
    """Six generated people's files."""
    seeds = range(100, 106)

    def make(folder):
        for seed in seeds:
            person = GeneratedPerson.from_seed(seed)
            for option, trait in (("finger", "fingerprint"), ("eye", "sclera")):
                (folder / f"{option}/{seed}").mkdir(parents=True)
                for number in range(4):
                    cv2.imwrite(str(folder / f"{option}/{seed}/{number}.png"), person.sample(trait))
            for number in range(2):
                write_ecg(folder / f"ecg/{seed}/{number}.csv", person.heart.record(person.rng, 20))

    folder = made_once(pytestconfig, "people", make)
    return [
        Files(*(sorted(folder.glob(f"{option}/{seed}/*")) for option in ("finger", "eye", "ecg")))
        for seed in seeds
    ]


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def assert_refused(self, cause):
        assert (self.code, self.out) == (2, "")
        assert self.err.count("\n") == 1
        assert cause in self.err


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def run(home, capfd, monkeypatch):
    """Runs `pulsegate --home HOME ...`."""

    def run(*arguments, typed=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        monkeypatch.setattr(sys, "argv", ["pulsegate", "--home", *map(str, (home, *arguments))])
        capfd.readouterr()
        with pytest.raises(SystemExit) as exited:
            cli.main()
        return Ran(exited.value.code, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def _enrolled_home(people, tmp_path_factory):
    folder = tmp_path_factory.mktemp("enrolled")
    for name, files in (("Ada", people[0]), ("Ben", people[1])):
        arguments = ["--home", folder, "enroll", name, "--consent", *files.enrolment()]
        cli.pulsegate.main(list(map(str, arguments)), standalone_mode=False)
    return folder


@pytest.fixture
def enrolled(_enrolled_home, home):
    """The home, with the first two people enrolled as Ada and Ben."""
    shutil.copytree(_enrolled_home, home, dirs_exist_ok=True)


@dataclass
class FakeClock:
    """Starts on Monday 2027-01-04 at noon UTC, synchronised."""

    wall: float = datetime(2027, 1, 4, 12, tzinfo=UTC).timestamp()
    uptime: float = 1000.0
    boot: str = "first"
    source: TimeSource | None = TimeSource.NTP

    def read(self):
        return Moment(self.boot, self.uptime, self.wall), self.source

    def advance(self, seconds=0, days=0):
        self.wall += seconds + days * 86_400
        self.uptime += seconds + days * 86_400

    def reboot(self):
        self.boot, self.uptime = self.boot + "+", 1.0


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def store(home, clock):
    with closing(Home(home, clock).open_store()) as store:
        yield store


@pytest.fixture(scope="session")
def pipeline(models):
    return Pipeline(models, Settings())


@pytest.fixture
def sql(home):
    """Runs a statement behind the product's back, as damage or an intruder would."""

    def sql(statement, *values, folder=home):
        with closing(sqlite3.connect(folder / "pulsegate.db")) as database, database:
            return database.execute(statement, values).fetchall()

    return sql


@pytest.fixture
def on_disk(home):
    """The bytes of every file in a home, its write-ahead log included."""

    def on_disk(folder=home):
        # Another process reads them, as closing a file here would drop SQLite's locks on it.
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        return subprocess.check_output(["cat", *files])

    return on_disk


@pytest.fixture
def until():
    """Waits for a thread or process to bring a condition about."""

    def until(condition, seconds=30):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)

    return until


@pytest.fixture
def certificate():
    """Writes a self-signed certificate for localhost with its key, and returns the path and PEM."""

    def certificate(path):
        key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
        name = x509.Name.from_rfc4514_string("CN=localhost")
        builder = x509.CertificateBuilder(
            name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1)
        )
        builder = builder.add_extension(
            x509.SubjectAlternativeName([x509.DNSName("localhost")]), False
        )
        pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
        public = builder.sign(key, hashes.SHA256()).public_bytes(pem)
        private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
        path.write_bytes(public + private)
        return path, public.decode()

    return certificate
