"""From a touch to the lock's release, through `run --simulate` and `visit`, and what that costs."""

import json
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from pulsegate.sim.mosquitto import free_port
from pulsegate.store.home import SETTINGS, Home
from pulsegate_train.bench.assembled import Assembled, assemble, clinical_hearts, enrol
from pulsegate_train.bench.commands import pulsegate
from pulsegate_train.bench.eyes import real_size_eyes
from pulsegate_train.bench.report import table
from pulsegate_train.bench.running.homes import copy_of_home
from pulsegate_train.bench.running.process import Service
from pulsegate_train.workspace import Workspace

_READERS = ("r307", "r503", "usb")
# The generated people beside the six assembled ones, and the share of one core.
_LOADS = ((0, 1.0), (0, 0.25), (100_000, 0.25))
_ROSTERS, _SLOWED_ROSTERS = 24, 6  # on a whole core, and on a share of one
_ATTACKED_ROSTERS = 4  # one for each set of test fingers; a denial takes 8 s


@dataclass
class Visits:
    own: list[dict[str, Any]] = field(default_factory=list)
    strangers: list[dict[str, Any]] = field(default_factory=list)
    thieves: list[dict[str, Any]] = field(default_factory=list)  # of a finger and an eye
    idle_share: float = 0
    megabytes: float = 0

    def row(self) -> list[str]:
        """The visits' figures, as a row of the table.

        In the last of the owners' times, one who would need the PIN counts as the longest wait.
        """
        unlocks = [each["seconds"] for each in self.own if each["granted"]]
        everyone = unlocks + [np.inf] * (len(self.own) - len(unlocks))
        denials = [each["seconds"] for each in self.strangers]
        return [
            f"{len(unlocks)}/{len(everyone)}",
            f"{np.median(unlocks):.2f}",
            *(
                f"{np.quantile(each, 0.9, method='inverted_cdf'):.2f}"
                for each in (unlocks, everyone)
            ),
            f"{sum(not each['granted'] for each in self.strangers)}/{len(denials)}",
            f"{np.median(denials):.2f}",
            f"{sum(each['granted'] for each in self.thieves)}/{len(self.thieves)}",
            f"{self.idle_share:.1%}",
            f"{self.megabytes:.0f} MB",
        ]


def run(workspace: Workspace) -> None:
    rows = [
        [reader, f"{size + 6:,}", f"{share:g}", *measure(workspace, reader, size, share).row()]
        for (size, share), reader in product(_LOADS, _READERS)
    ]
    header = ["Reader", "People", "Cores", "Granted", "Median s", "90th percentile"]
    header += ["The same, of all owners"]
    header += ["Strangers denied", "Median s", "Thieves granted", "Idle CPU", "Peak memory"]
    table("Touch to unlock, with hearts from another day", header, rows)


def measure(workspace: Workspace, reader: str, size: int, share: float) -> Visits:
    visits = Visits()
    count = _ROSTERS if share == 1 else _SLOWED_ROSTERS
    rosters = assemble(workspace, real_size_eyes(workspace), count, clinical_hearts(workspace))
    with TemporaryDirectory() as name:
        home = copy_of_home(workspace, workspace.scaled(size), Path(name)) if size else Path(name)
        (home / SETTINGS).write_text(f"[web]\nport = {free_port()}\n[lock]\nopen_seconds = 0.1")
        with closing(Service(home, ["--simulate", "--reader", reader])) as service:
            service.wait_until_ready()
            visits.idle_share = service.idle_share()
            for number, people in enumerate(rosters):
                _visit_all(workspace, service, people, share, visits, number < _ATTACKED_ROSTERS)
            visits.megabytes = service.peak_megabytes()
    return visits


def _visit_all(
    workspace: Workspace,
    service: Service,
    people: list[Assembled],
    share: float,
    visits: Visits,
    is_attacked: bool,
) -> None:
    """Plays each person's visit to the service, and records the results.

    A thief comes first, with their finger and eye and another person's heart. Then each comes
    once, so nothing that is learned helps. Then half leave, and come as strangers.
    """
    home, rng = service.home, workspace.rng("door")
    enrolled = [person for person in people if enrol(home, person)]
    visits.own += [{"granted": False}] * (len(people) - len(enrolled))
    thieves = [
        victim.probes(rng) | {"ecg": enrolled[seat - 1].probes(rng)["ecg"]}
        for seat, victim in enumerate(enrolled)
    ]
    if is_attacked:
        visits.thieves += _play(service, share, thieves)
    visits.own += _play(service, share, [person.probes(rng) for person in enrolled])
    for person in enrolled[::2]:
        pulsegate("--home", home, "erase", person.name)
    if is_attacked:
        visits.strangers += _play(service, share, [each.probes(rng) for each in enrolled[::2]])
    for person in enrolled[1::2]:
        pulsegate("--home", home, "erase", person.name)


def _play(service: Service, share: float, visitors: list[dict[str, Path]]) -> list[dict[str, Any]]:
    """No visitor has to wait for the failures of those before."""
    results = []
    with service.held_to(share) if share < 1 else nullcontext():
        for samples in visitors:
            with closing(Home(service.home).open_store()) as store:
                store.failures.reset_all()
            files = [f"--{option}={path}" for option, path in samples.items()]
            results.append(json.loads(pulsegate("--home", service.home, "visit", "--json", *files)))
    return results
