"""Asks the whole service to stop at random moments, from its start to an open door.

Usage: stops.py HOME COUNT SEED. It forks, so it runs apart from pytest's threads.
"""

import os
import random
import signal
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import cv2

import pulsegate.service
import pulsegate.web.server  # noqa: F401  (It is imported once, before the forks.)
from pulsegate import cli
from pulsegate.events import CONTROLLER
from pulsegate.links.control_client import Command, ask_service
from pulsegate.sim.mosquitto import free_port
from pulsegate.sim.pi import SimulatedGpio

SIGNALS = (signal.SIGTERM, signal.SIGTERM, signal.SIGINT, signal.SIGQUIT, signal.SIGHUP)
HANG_SECONDS = 60


def serve(folder):
    for number in SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)
    os.dup2(os.open(folder / "run.log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    sys.argv = ["pulsegate", "--home", str(folder), "run", "--keep-going"]
    try:
        cli.main()
    except SystemExit as exit:
        os._exit(exit.code)
    finally:
        os._exit(1)


def unlock(folder):
    with suppress(OSError):
        command = Command(action="unlock", origin=CONTROLLER)
        return ask_service(folder / "control.sock", command, print)


def stop_one(folder, rng):
    """Returns when the signal came."""
    # A signal must wait until the child has shed this script's handlers, or it would be lost.
    signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
    if not (service := os.fork()):
        serve(folder)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)
    moment, deadline = rng.choice(["starting", "open", "open"]), time.monotonic() + HANG_SECONDS
    while moment == "open" and not unlock(folder):
        if time.monotonic() > deadline:
            os.kill(service, signal.SIGKILL)
            raise AssertionError(f"it never got ready: {(folder / 'run.log').read_text()}")
        time.sleep(0.02)
    time.sleep(rng.uniform(0, 0.3))
    os.kill(service, number := rng.choice(SIGNALS))
    deadline = time.monotonic() + HANG_SECONDS
    while not (ended := os.waitpid(service, os.WNOHANG))[0]:
        if time.monotonic() > deadline:
            os.kill(service, signal.SIGKILL)
            raise AssertionError(f"it hung on {number.name} while {moment}")
        time.sleep(0.01)
    # A signal that comes before the service has claimed anything simply ends the process.
    allowed = (0, -number) if moment == "starting" else (0,)
    assert os.waitstatus_to_exitcode(ended[1]) in allowed, (folder / "run.log").read_text()
    return moment


def main(folder, count, seed):
    cv2.setNumThreads(1)  # A pool of threads would not survive the forks.
    folder.mkdir()
    ports = "".join(f"[{name}]\nport = '{folder}/none'\n" for name in ("reader", "ecg"))
    settings = f"{ports}[web]\nport = {free_port()}\n[lock]\nopen_seconds = 60\n"
    (folder / "settings.toml").write_text(settings)
    gpio, rng, tally = SimulatedGpio(folder), random.Random(seed), Counter()
    for _ in range(count):
        tally[stop_one(folder, rng)] += 1
        assert [level for _, level in gpio.history(17)][-1:] != [1], "the door stayed open"
    print(f"{count} stops:", dict(tally))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
