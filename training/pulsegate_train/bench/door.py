"""From a touch to the lock's release, at true baud rates, and what the controller costs."""

import time
from collections.abc import Callable
from contextlib import closing, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from pulsegate.files.samples import SampleReader
from pulsegate.home import SETTINGS, Home
from pulsegate.recognition.liveness.gate import Gate
from pulsegate.recognition.traits.ecg.signal import Recording
from pulsegate.sim.bench import Bench
from pulsegate.sim.fingers import R307, R503
from pulsegate_train.bench.assembled import Assembled, assemble, enrol
from pulsegate_train.bench.report import table
from pulsegate_train.bench.running.homes import copy_of_home
from pulsegate_train.bench.running.process import Service, free_port, until
from pulsegate_train.bench.samples import utiris_eyes
from pulsegate_train.workspace import Workspace

# The reader, the generated people beside the six assembled ones, and the share of one core.
_CASES = [("R307", 0, 1.0), ("R503", 0, 1.0), ("R307", 1000, 1.0)]
_CASES += [(reader, 10_000, share) for share in (1.0, 0.25) for reader in ("R307", "R503")]
_WINDOWS = {"R307": R307, "R503": R503}
_VISITS = 2
_IDLE_SECONDS = 10
_PACKET_BYTES, _PACKET_FRAME = 128, 11


def run(workspace: Workspace) -> None:
    people, rows = next(assemble(workspace, utiris_eyes(workspace), 1)), []
    for size in sorted({size for _, size, _ in _CASES}):
        with TemporaryDirectory() as name:
            home = (
                copy_of_home(workspace, workspace.scaled(size), Path(name)) if size else Path(name)
            )
            enrolled = [person for person in people if enrol(home, person)]
            for reader, _, share in (case for case in _CASES if case[1] == size):
                measured = _measure(workspace, home, enrolled, reader, share)
                rows.append([reader, f"{size + len(enrolled):,}", f"{share:g}", *measured])
    header = ["Reader", "People", "Cores", "Granted", "Median s", "Median ratio", "Worst ratio"]
    table("Touch to unlock against the floor", [*header, "Idle CPU", "Peak memory"], rows)


def _measure(
    workspace: Workspace, home: Path, people: list[Assembled], reader: str, share: float
) -> list[str]:
    rng, times = workspace.rng("door"), []
    with closing(Bench(home, window=_WINDOWS[reader])) as bench:
        (home / SETTINGS).write_text(bench.settings(0.1, free_port()))
        with closing(Service(home)) as service, closing(Home(home).open_store()) as store:
            service.wait_until_ready()
            idle = _idle_share(service)
            with service.held_to(share) if share < 1 else nullcontext():
                for person in people * _VISITS:
                    store.failures.reset_all()
                    times.append(_visit(workspace, bench, person.probes(rng), store.audit.last_id))
            memory = service.peak_megabytes()
    seconds, floors = np.array([each for each in times if each]).T
    ratios = seconds / floors
    return [
        f"{len(seconds)}/{len(times)}",
        *(f"{value:.2f}" for value in (np.median(seconds), np.median(ratios), ratios.max())),
        f"{idle:.1%}",
        f"{memory:.0f} MB",
    ]


def _idle_share(service: Service) -> float:
    """Once the check of the database that follows a start is over."""
    while True:
        before = service.cpu_seconds()
        time.sleep(2)
        if service.cpu_seconds() - before < 0.2:
            break
    before = service.cpu_seconds()
    time.sleep(_IDLE_SECONDS)
    return (service.cpu_seconds() - before) / _IDLE_SECONDS


def _visit(
    workspace: Workspace, bench: Bench, files: dict[str, Path], last_event: Callable[[], int]
) -> tuple[float, float] | None:
    """The seconds to the release, and the floor. None if there was no grant."""
    read = SampleReader().read
    finger, eye, ecg = map(
        read, ("fingerprint", "sclera", "ecg"), (files[n] for n in ("finger", "eye", "ecg"))
    )
    assert isinstance(ecg, Recording) and not isinstance(finger, Recording)
    assert not isinstance(eye, Recording)
    image_bytes = np.prod(bench.reader.shape) / 2 * (1 + _PACKET_FRAME / _PACKET_BYTES)
    floor = max(
        image_bytes * 10 / bench.reader.baud,
        Gate(workspace.models()).judge(bench.front_end.digitise(ecg)).seconds,
    )
    earlier, logged = len(bench.gpio.history(17)), last_event()
    bench.scene.show(eye)
    bench.front_end.touch(ecg)
    touched = time.monotonic()
    bench.reader.press(finger)
    until(lambda: last_event() > logged, pause=0.2)
    time.sleep(0.5)
    bench.leave()
    time.sleep(1)
    moves = bench.gpio.history(17)[earlier:]
    return (moves[0][0] - touched, float(floor)) if moves else None
