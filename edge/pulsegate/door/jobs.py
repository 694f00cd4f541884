"""Jobs for the thread that owns the sensors: their queue, their prompts and their cancellation."""

import logging
import queue
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from pulsegate import prompts
from pulsegate.arrays import Array
from pulsegate.door.health import cause_of
from pulsegate.errors import BusyError, CancelledError, NotFoundError, PulsegateError
from pulsegate.events import Origin
from pulsegate.prompts import Prompt

POLL_SECONDS = 0.05
PATIENCE_SECONDS = 20.0
_log = logging.getLogger(__name__)
JobKind = Literal["verification", "enrolment", "examination", "sensor test"]
SENSOR_TEST: JobKind = "sensor test"
State = Literal["running", "done", "cancelled", "timed_out", "busy", "failed"]


@dataclass
class Guide:
    prompt: Callable[[Prompt], None] = lambda prompt: None
    patience: float = PATIENCE_SECONDS  # for a person to do as they are asked
    cancelled: threading.Event = field(default_factory=threading.Event)
    stopping: threading.Event = field(default_factory=threading.Event)  # the whole controller
    taken: set[str] = field(default_factory=set)  # the traits that an attempt has a sample of
    step: str = ""  # the kind of sample that is being taken
    preview: Array | None = None  # the camera's latest frame
    latest_ecg: Callable[[int], Array] | None = None  # gives the last seconds that were heard

    def pause(self, seconds: float) -> None:
        if self.cancelled.wait(seconds) or self.stopping.is_set():
            raise CancelledError("cancelled")

    def wait_for(self, condition: Callable[[], bool], seconds: float | None = None) -> bool:
        deadline = time.monotonic() + (self.patience if seconds is None else seconds)
        while not condition():
            if time.monotonic() > deadline:
                return False
            self.pause(POLL_SECONDS)
        return True


Work = Callable[[Guide], dict[str, Any] | None]  # It gives None if nobody came.
KEPT_SECONDS = 300
_MOST_KEPT = 200
_CANCEL_SECONDS = 2


@dataclass
class JobGuide(Guide):
    """A guide that cancels its job once whoever asked for it has lost the right to."""

    is_authorised: Callable[[], bool] = lambda: True

    def pause(self, seconds: float) -> None:
        if not self.is_authorised():
            self.cancelled.set()
        super().pause(seconds)


@dataclass(frozen=True)
class JobNotice:
    """What the person at the door may be told of a verification."""

    claim: str = ""  # as it was typed or sent
    round: str = ""  # its name
    language: str = ""
    stays_locked: bool = False  # The door has a lock, which a grant will not release.


@dataclass
class Job:
    kind: JobKind
    origin: Origin
    work: Work
    guide: JobGuide = field(default_factory=JobGuide)
    notice: JobNotice = field(default_factory=JobNotice)
    name: str = ""  # of the person being enrolled
    id: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    state: State = "running"
    prompt: Prompt | None = prompts.WAITING
    result: dict[str, Any] | None = None
    error: str | None = None
    ended: threading.Event = field(default_factory=threading.Event)
    ended_at: float | None = None


class JobQueue:
    """Hands jobs to the sensors' thread.

    It holds one job at a time, as a second would have to wait for a person.
    """

    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        self._waiting: queue.Queue[Job] = queue.Queue()
        self._kept: dict[str, Job] = {}
        self._turn = threading.Lock()
        self.current: Job | None = None
        self.visitor_is_at_the_sensors = False  # in an attempt that no job asked for
        self.listeners: list[Callable[[Job], None]] = []  # of each new prompt, and of the end

    def submit(self, job: Job, behind_a_visitor: bool = False) -> Job:
        with self._turn:
            if self.current or (self.visitor_is_at_the_sensors and not behind_a_visitor):
                raise BusyError("the sensors are busy")
            recent = [each for each in self._kept.values() if not _is_stale(each)][-_MOST_KEPT:]
            self._kept = {each.id: each for each in (*recent, job)}
            self.current = job
            self._waiting.put(job)
        return job

    def find(self, kind: JobKind, origin: Origin, job_id: str) -> Job:
        job = self._kept.get(job_id)
        if not job or (job.kind, job.origin) != (kind, origin) or _is_stale(job):
            raise NotFoundError(f"no such {kind}; one is forgotten {KEPT_SECONDS} s after it ends")
        return job

    def cancel(self, job: Job) -> None:
        """Cancels a job.

        It waits a moment for the job to end. One that has ended keeps its result.
        """
        job.guide.cancelled.set()
        job.ended.wait(_CANCEL_SECONDS)

    def forget(self, job: Job) -> None:
        """Lets go of a job that nobody will look up, with any samples or PIN that it holds."""
        with self._turn:
            self._kept.pop(job.id, None)

    def take(self, seconds: float) -> Job | None:
        with suppress(queue.Empty):
            return self._waiting.get(timeout=seconds)
        return None

    @contextmanager
    def running(self, job: Job) -> Iterator[None]:
        """Marks a job as running, while the sensors' thread does the work and sets the result."""
        echo = job.guide.prompt

        def prompt(prompt: Prompt) -> None:
            job.prompt = prompt
            echo(prompt)
            self._tell_listeners(job)

        job.guide.prompt, job.guide.stopping = prompt, self._stopping
        state: State = "failed"
        try:
            yield
            state = "done" if job.result else "timed_out"
        except CancelledError:
            state = "cancelled"
        except Exception as error:
            if not isinstance(error, PulsegateError):
                _log.exception("unexpected error in a job: %s", job.kind)
            job.error = cause_of(error)
        job.guide.preview, job.prompt, job.ended_at = None, None, time.monotonic()
        try:
            self._tell_listeners(job)
        finally:
            self.current, job.state = None, state
            job.ended.set()

    def _tell_listeners(self, job: Job) -> None:
        for listener in self.listeners:
            listener(job)


def _is_stale(job: Job) -> bool:
    return job.ended_at is not None and time.monotonic() - job.ended_at > KEPT_SECONDS
