"""`pulsegate run` as a process of its own, and what it costs."""

import multiprocessing
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pulsegate.errors import PulsegateError

_SLICE_SECONDS, _IDLE_SECONDS = 0.02, 4


def until(condition: Callable[[], object], seconds: float = 120, pause: float = 0.02) -> float:
    """Waits until the condition holds, and returns the seconds that it took."""
    started = time.monotonic()
    while not condition():
        if time.monotonic() - started > seconds:
            raise PulsegateError(f"gave up after {seconds} s")
        time.sleep(pause)
    return time.monotonic() - started


class Service:
    def __init__(self, home: Path, options: Sequence[str] = ("--keep-going",)) -> None:
        self.home, self._options, self._log = home, options, home / "run.log"
        self.start()

    def start(self) -> None:
        command = [sys.executable, "-m", str(__package__), str(self.home), "run", *self._options]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(command, stderr=log)

    def wait_until_ready(self) -> None:
        until(lambda: " ready\n" in self._log.read_text() or self.process.poll() is not None, 300)
        if self.process.returncode is not None:
            raise PulsegateError(self._log.read_text())

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()

    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.process.pid}/stat").read_text().split()[13:15]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def idle_share(self) -> float:
        """Waits until its checks of itself have ended, and gives its share of a core then."""
        while True:
            before = self.cpu_seconds()
            time.sleep(_IDLE_SECONDS)
            share = (self.cpu_seconds() - before) / _IDLE_SECONDS
            if share < 0.1:
                return share

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024

    @contextmanager
    def held_to(self, share: float) -> Iterator[None]:
        """Holds the service to a share of one core, for the length of the block.

        It is stopped every 5 ms for as long as its use of that core calls for.
        """
        pid = self.process.pid
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(ProcessLookupError):  # The thread of a request may have just ended.
                os.sched_setaffinity(int(thread.name), {max(os.sched_getaffinity(0))})
        brake = multiprocessing.get_context("spawn").Process(target=_brake, args=(pid, share))
        brake.start()
        try:
            time.sleep(2)
            yield
        finally:
            brake.kill()
            brake.join()
            os.kill(pid, signal.SIGCONT)


def _brake(pid: int, share: float) -> None:
    clock = ~pid << 3 | 2  # Linux's id of that process's CPU clock
    while True:
        started, before = time.monotonic(), time.clock_gettime(clock)
        time.sleep(_SLICE_SECONDS * share)
        due = started + (time.clock_gettime(clock) - before) / share
        if due > time.monotonic():
            os.kill(pid, signal.SIGSTOP)
            time.sleep(max(due - time.monotonic(), 0))
            os.kill(pid, signal.SIGCONT)
