"""Drives copies of what earlier releases wrote, through the command line and HTTP alone."""

import json
import re
import shlex
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import cv2
import numpy as np
import pytest

from pulsegate import cli
from pulsegate.access.timekeeping import Moment, TimeSource
from pulsegate.devices.clock import SystemClock
from pulsegate.sim.people import GeneratedPerson

HERE = Path(__file__).parent
RELEASE = HERE / "0.3.0"
NOW = datetime(2027, 1, 4, 12, tzinfo=UTC)  # It is a few hours after the last frozen event.
SEEDS = {"ada": 301, "ben": 302, "cy": 303, "dee": 304, "bo": 305, "stranger": 306, "duress": 307}
TRAITS = {"finger": "fingerprint", "eye": "sclera", "ecg": "ecg", "face": "face", "iris": "iris"}
SAMPLE_NAME = re.compile(r"[\w/]+/\w+-\w+-\d\.(?:png|csv)")
RATE_HZ, MAINS_HZ = 250, 50


def stopped_clock(_):
    return Moment("after the upgrade", 1000.0, NOW.timestamp()), TimeSource.NTP


@cache
def generated_person(name):
    return GeneratedPerson.from_seed(SEEDS[name])


def write_sample(path):
    """Generates a file such as `ada-finger-0.png`, whose name alone decides what it holds."""
    name, option, number = path.stem.split("-")
    if name in ("hum", "flat"):
        seconds = np.arange(10 * RATE_HZ) / RATE_HZ
        sample = np.sin(2 * np.pi * MAINS_HZ * seconds) * (0.5 if name == "hum" else 0)
    else:
        rng = np.random.default_rng([SEEDS[name], list(TRAITS).index(option), int(number)])
        sample = replace(generated_person(name), rng=rng).sample(TRAITS[option])
        sample = sample.samples if option == "ecg" else sample
    if option == "ecg":
        rows = np.c_[np.arange(len(sample)) / RATE_HZ, sample]
        np.savetxt(path, rows, "%.5f", ",", header="time_s,mv", comments="")
    else:
        cv2.imwrite(str(path), sample)


def write_samples(text):
    """Generates each sample that the text names, unless it is there already."""
    for path in map(Path, SAMPLE_NAME.findall(text)):
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_sample(path)


@pytest.fixture(scope="session")
def _samples(tmp_path_factory):
    return tmp_path_factory.mktemp("samples")


@pytest.fixture(autouse=True)
def _among_copies(tmp_path, _samples, monkeypatch):
    """Each test works in a copy of the release's folder, at the same moment, as the same user."""
    shutil.copytree(RELEASE, tmp_path, dirs_exist_ok=True)
    (tmp_path / "samples").symlink_to(_samples)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SUDO_USER", "installer")
    monkeypatch.setattr(SystemClock, "read", stopped_clock)


@pytest.fixture
def samples_for():
    return write_samples


@pytest.fixture
def command(run):
    """Runs a command line with `--json`, after generating the samples that it names."""

    def command(line, typed=""):
        write_samples(line)
        return run("--json", *shlex.split(line), typed=typed)

    return command


@pytest.fixture
def secrets():
    return json.loads((RELEASE / "secrets.json").read_text())


class AlertReceiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        """It stays silent, as its lines would land among those of a command."""


@contextmanager
def receiving_alerts():
    with HTTPServer(("127.0.0.1", 0), AlertReceiver) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"json://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def serving(home):
    """Runs the service on simulated devices, and gives a function that sends it a request."""
    # While it is bound no other test is given the port, and the service can still listen on it.
    reserved = socket.socket()
    reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reserved.bind(("127.0.0.1", 0))
    port = reserved.getsockname()[1]

    def request(method, path, body=None, headers=()):
        connection = HTTPConnection("127.0.0.1", port, timeout=60)
        connection.request(method, path, body, dict(headers))
        response = connection.getresponse()
        return response, response.read().decode()

    line = [sys.executable, __file__, "--home", home, "run", "--simulate"]
    with reserved, receiving_alerts() as url:
        settings = Path(home, "settings.toml")
        text = settings.read_text().replace("[alerts]", f'[alerts]\nurls = ["{url}"]')
        settings.write_text(f"{text}\n[web]\nport = {port}\n")
        with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as service:
            try:
                said = ""
                while not said.endswith(" ready\n"):
                    said += (more := service.stderr.readline())
                    assert more, f"the service did not start: {said}"
                yield request
            finally:
                service.terminate()
                service.communicate()


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda home: stack.enter_context(serving(home))


if __name__ == "__main__":
    SystemClock.read = stopped_clock
    cli.main()
