"""The thread that owns the sensors. It waits for a touch, and does the jobs that others queue."""

import threading
import time

from pulsegate.access.case import Request, Way
from pulsegate.devices.sensors import Sensors
from pulsegate.door.attempts import Attempts
from pulsegate.door.doorway import Doorway
from pulsegate.door.galleries import ROSTER
from pulsegate.door.health import DATABASE, LOG, Health
from pulsegate.door.jobs import Guide, Job, JobQueue
from pulsegate.door.lock_loop import LockLoop
from pulsegate.door.panel import Panel
from pulsegate.door.supervisor import Supervisor
from pulsegate.events import SENSORS

_POLL_SECONDS = 0.03
_CHECK_SECONDS = 0.5
_ACCESS_PANEL = "access panel"
_BLOCKING_PARTS = {_ACCESS_PANEL, ROSTER, "lock", LOG, DATABASE}


class SensorLoop:
    def __init__(
        self, attempts: Attempts, jobs: JobQueue, lock: LockLoop, supervisor: Supervisor
    ) -> None:
        self._attempts, self._jobs, self._lock = attempts, jobs, lock
        self._supervisor = supervisor
        self._sensors: Sensors = attempts.sensors
        self._panel: Panel = attempts.panel
        self._health: Health = attempts.health
        self._doorway: Doorway = attempts.doorway
        attempts.listeners.append(self._visitor_is_answered)

    def serve(self, stopping: threading.Event) -> None:
        """Serves visitors and jobs until the door stops. A fault is logged once, and it goes on."""
        check_due = 0.0
        while not stopping.is_set():
            if job := self._jobs.take(_POLL_SECONDS):
                self.do(job)
            elif self._sensors.newly_touched():
                self._serve_visitor(Guide(stopping=stopping))
            else:
                self._attempts.serve_pin_offer()
            if time.monotonic() >= check_due:
                self.check_parts()
                check_due = time.monotonic() + _CHECK_SECONDS
        self._attempts.end_pin_offer()

    def do(self, job: Job) -> None:
        self._attempts.end_pin_offer()
        with self._jobs.running(job), self._panel.serving(job.guide, job):
            try:
                job.guide.pause(0)  # It may have been cancelled in the queue.
                job.result = job.work(job.guide)
            finally:
                self._sensors.note_decision()
                self._sensors.settle()

    def check_parts(self) -> None:
        self._supervisor.report_recoveries()
        self._sensors.test_cameras()
        for part, fault in self._sensors.faults.items():
            self._health.report(part, fault)
        if self._doorway.access_panel:
            self._health.report(_ACCESS_PANEL, self._doorway.access_panel.fault)
        blocking = _BLOCKING_PARTS | self._sensors.faults.keys()
        self._lock.out_of_order = not blocking.isdisjoint(dict(self._health.faults))

    def _serve_visitor(self, guide: Guide) -> None:
        self._jobs.visitor_is_at_the_sensors = True
        try:
            with self._panel.serving(guide):
                self._attempts.run(Request(Way.SENSORS, SENSORS, opens=True), guide)
        finally:
            self._jobs.visitor_is_at_the_sensors = False

    def _visitor_is_answered(self, decision: object) -> None:
        self._jobs.visitor_is_at_the_sensors = False
