"""Attempts on the bench while a sensor breaks at a random byte or frame."""

import random
import threading
import time
from collections import Counter
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from pulsegate.access.case import Request, Way
from pulsegate.devices import camera, ecg, port, reader
from pulsegate.door import finger_watch
from pulsegate.door.controller import Hardware
from pulsegate.door.jobs import Guide
from pulsegate.errors import DeviceError
from pulsegate.events import SENSORS
from pulsegate.recognition.traits.fingerprint.strips import STRIP_ROWS
from pulsegate.service import open_door
from pulsegate.sim.bench import Bench
from pulsegate.sim.demo import enrol_generated
from pulsegate.sim.fingers import R503
from pulsegate.sim.people import GeneratedPerson
from pulsegate.sim.stage import Stage
from pulsegate.store.home import Home

SPEED = 12
DOORS = 5  # that share a long run, which mostly waits
FIRST_STRIP_BYTES = STRIP_ROWS[R503[0]][0] * R503[1] // 2
HASTE = {
    reader: {"_PACKET_SECONDS": 0.12},
    port: {"_READ_SECONDS": 0.015},
    ecg: {
        "_SILENT_SECONDS": 0.1,
        "_RETRY_SECONDS": 0.02,
        "_IDLE_BATCH_SECONDS": 0.01,
        "_SNIFF_SECONDS": 0,
    },
    camera: {"FRAME_SECONDS": -0.35, "_OPEN_SECONDS": 0.55},
    finger_watch: {"POLL_SECONDS": 0.01},
}
# What happens to the bytes from the chosen one on, and whether later writes are spoilt too.
HARMS = {
    "goes silent": (lambda rng, rest: b"", True),
    "sends garbage": (lambda rng, rest: rng.randbytes(len(rest)), True),
    "changes a byte": (lambda rng, rest: bytes([rest[0] ^ rng.randint(1, 255)]) + rest[1:], False),
    "drops a byte": (lambda rng, rest: rest[1:], False),
}
FAULTS = [
    *(("reader", harm) for harm in HARMS),
    *(("front_end", harm) for harm in list(HARMS)[:2]),
    *(("camera", harm) for harm in ("fails", "hangs", "sends garbage")),
    ("nothing", "breaks"),
]


class Saboteur:
    def __init__(self, rng, bench, frame):
        self.rng, self.bench, self.frame, self.mended = rng, bench, frame, threading.Event()

    def arm(self, device, harm):
        self.mended = threading.Event()
        if device == "camera":
            self.bench.scene.frame = lambda shot: self.spoilt_frame(harm, self.mended)
        elif device != "nothing":
            # Before the first strip of the print has come, or the gate can have heard enough.
            left = [self.rng.randrange(FIRST_STRIP_BYTES if device == "reader" else 4000)]
            spoil = lambda data: self.spoilt(data, left, *HARMS[harm])  # noqa: E731
            getattr(self.bench, device).spoil = spoil

    def spoilt(self, data, left, harm, lasts):
        if len(data) < 20 and left[0] >= 0:
            return data  # a poll's reply, which a retry would hide
        at, left[0] = left[0], left[0] - len(data)
        if at >= len(data) or (at < 0 and not lasts):
            return data
        return data[: max(at, 0)] + harm(self.rng, data[max(at, 0) :])

    def spoilt_frame(self, harm, mended):
        if harm == "sends garbage":
            shape = self.rng.choice([(480, 640, 3), (3, 50, 3), (480, 640), (0, 0, 3)])
            return np.random.default_rng(self.rng.getrandbits(32)).integers(0, 256, shape, np.uint8)
        if harm == "hangs":
            mended.wait()
        raise RuntimeError("gone")

    def mend(self):
        self.mended.set()
        self.bench.scene.frame = self.frame
        self.bench.reader.spoil = self.bench.front_end.spoil = lambda data: data


def megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


@pytest.fixture
def door(home, monkeypatch):
    for module, values in HASTE.items():
        for name, value in values.items():
            monkeypatch.setattr(module, name, value)
    home.mkdir()
    with closing(Bench(home, SPEED, R503)) as bench:
        (home / "settings.toml").write_text(bench.settings(0.1))
        with open_door(
            Home(home), Hardware(Home(home).settings, bench.gpio, bench.picamera2, 1 / SPEED)
        ) as controller:
            yield bench, controller


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(DOORS if metafunc.config.getoption("--long") else 1))


def test_no_fault_lets_anyone_in_hangs_the_door_or_leaks(door, request, until, seed):
    (bench, controller), rng = door, random.Random(seed)
    ada, thief = GeneratedPerson.from_seed(1), GeneratedPerson.from_seed(3)
    enrol_generated(Stage(bench, controller), "Ada", ada)
    controller.attempts.listeners.clear()
    own = [ada.visit() for _ in range(4)]
    stolen = [replace(thief.visit(), finger=own[0].finger), replace(thief.visit(), eye=own[0].eye)]
    saboteur, store = Saboteur(rng, bench, bench.scene.frame), controller.store
    attempts = 10_000 // DOORS if request.config.getoption("--long") else 2 * len(FAULTS)
    tally, memory, slowest = Counter(), [], 0

    def is_back():
        with suppress(DeviceError):
            return controller.sensors.recheck() and not controller.sensors.touched()

    while sum(count for (device, *_), count in tally.items() if device != "nothing") < attempts:
        device, harm = FAULTS[tally.total() % len(FAULTS)]
        is_own = rng.random() < 0.8
        bench.leave()
        until(is_back)
        store.failures.reset_all()
        saboteur.arm(device, harm)
        visit, started = rng.choice(own if is_own else stolen), time.monotonic()

        def arrive(prompt, visit=visit):
            if prompt.code == "start":
                bench.arrive(visit)

        try:
            decision = controller.attempts.on_next_touch(
                Request(Way.SENSORS, SENSORS, opens=True), Guide(arrive, patience=2)
            )
        except DeviceError:  # it broke before the touch was seen
            decision = None
        slowest = max(slowest, time.monotonic() - started)
        saboteur.mend()
        if decision and decision.granted:
            assert (is_own, device) == (True, "nothing"), f"granted, though it {harm}"
        tally[device, harm, decision.outcome.value if decision else "fault"] += 1
        memory.append(megabytes())
    controller.lock.wait_until_locked()
    grants = sum(count for (*_, outcome), count in tally.items() if outcome == "granted")
    settled = memory[len(memory) // 5 :]
    print(f"{tally.total()} attempts, slowest {slowest:.1f} s")
    print(f"{settled[0]:.0f} MB after a fifth of them, {settled[-1]:.0f} MB at the end")
    print(*sorted(tally.items()), sep="\n")
    assert [level for _, level in bench.gpio.history(17)].count(1) == grants
    assert settled[-1] - settled[0] < 30
    assert threading.active_count() < 20
