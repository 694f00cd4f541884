"""The guest with its simulated devices, as its owner and its visitors meet it."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
from disk import LOCK_PIN, OPEN_SECONDS
from guest import CheckError, Guest

from pulsegate.sim.front_end import SimulatedFrontEnd
from pulsegate.sim.people import GeneratedPerson
from pulsegate.sim.reader import SimulatedReader

SEEDS = {"Ada": 1, "Ben": 2, "a stranger": 3}
HOME = "/var/lib/pulsegate"
VISIT_SECONDS = 15
START_SECONDS = 180


def expect(what: str, found: object, expected: object = True) -> None:
    if found != expected:
        raise CheckError(f"{what}: found {found!r}, not {expected!r}")
    print(f"ok: {what}", flush=True)


class Door:
    def __init__(self, guest: Guest) -> None:
        self.guest, self.run = guest, guest.run
        self.reader, self.front_end = SimulatedReader(), SimulatedFrontEnd()
        self._rng = np.random.default_rng(0)  # so that no visit repeats an enrolment sample

    def power_on(self) -> None:
        self.guest.power_on(self.reader.port, self.front_end.port)

    def close(self) -> None:
        self.guest.power_off()
        self.reader.close()
        self.front_end.close()

    @property
    def is_released(self) -> bool:
        return self.guest.pin(LOCK_PIN) == 1

    def ask(self, command: str) -> Any:
        return json.loads(self.run(f"pulsegate {command} --json"))

    def unit(self, name: str) -> str:
        return self.run(f"systemctl show pulsegate --value --property={name}")

    def wait_until_ready(self) -> None:
        poll = "systemctl --quiet is-active pulsegate && exit; sleep 1"
        self.run(f"for _ in $(seq {START_SECONDS}); do {poll}; done; exit 1")

    def place(self, release: str) -> str:
        """Puts what pip built where the installer would build it, and returns that folder."""
        self.run("mkdir -p /opt/pulsegate/releases")
        self.run(f"cp --archive --link /srv/{release}/built/* /opt/pulsegate/releases")
        return "/opt/pulsegate/releases/" + self.run(f"ls /srv/{release}/built")

    def expect_serving(self, release: str, people: list[str]) -> None:
        self.wait_until_ready()
        command = self.run(f"tr '\\0' ' ' </proc/{self.unit('MainPID')}/cmdline")
        name = self.run(f"ls /srv/{release}/built")
        expect(f"{name} is running", f"/releases/{name}/" in command)
        listed = [line.split()[0] for line in self.run("pulsegate people").splitlines()]
        expect(f"it knows {people}", [name for name in SEEDS if name in listed], people)
        expect("one database is left", self.run(f"find {HOME} -name '*.db' | wc -l"), "1")

    def visit(self, name: str) -> bool:
        """Whether the lock opened. The camera shows a test pattern, so the eye is missing."""
        person = replace(GeneratedPerson.from_seed(SEEDS[name]), rng=self._rng)
        finger, ecg = person.sample("fingerprint"), person.sample("ecg")
        self.run("sleep 6")  # for the sensors to be found after a start
        self.guest.wait_for("a locked door", lambda: not self.is_released, OPEN_SECONDS + 1)
        self.front_end.touch(ecg)
        self.reader.press(finger)
        end = self.guest.seconds() + VISIT_SECONDS
        self.guest.wait_for(
            "a decision", lambda: self.is_released or self.guest.seconds() > end, 2 * VISIT_SECONDS
        )
        self.reader.lift()
        self.front_end.let_go()
        return self.is_released
