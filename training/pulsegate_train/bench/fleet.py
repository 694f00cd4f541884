"""Twenty doors around one broker: how soon a revocation holds, what breaks, and a new door."""

import time
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from pulsegate.links.broker import CONNECTED, Broker
from pulsegate.people.identity import erase
from pulsegate.people.terms import amend
from pulsegate.settings import MqttSettings
from pulsegate.sim.stage import BENCH
from pulsegate.site import replica
from pulsegate_train.bench.report import table
from pulsegate_train.bench.running.homes import copy_of_home
from pulsegate_train.bench.running.process import until
from pulsegate_train.bench.running.site import Fleet, Node
from pulsegate_train.workspace import Workspace

_DOORS, _REVOCATIONS = 20, 20


def run(workspace: Workspace) -> None:
    with TemporaryDirectory() as name:
        copy_of_home(workspace, workspace.scaled(100), Path(name, "station"))
        with closing(Fleet(Path(name))) as fleet:
            for number in range(_DOORS):
                fleet.join(door := fleet.add_door(cuttable=number < 5))
                door.service.wait_until_ready()
            until(fleet.agrees, pause=0.5)
            _revocations(fleet)
            table(
                "Seconds until all agree again",
                ["In the middle of a sync", "Seconds"],
                upsets(fleet),
            )
    rows = []
    for people in map(workspace.scaled, (1000, 10_000)):
        with TemporaryDirectory() as name:
            copy_of_home(workspace, people, Path(name, "station"))
            with closing(Fleet(Path(name))) as fleet:
                seconds = _first_sync(fleet)
        rows.append([f"{people:,}", f"{seconds:.1f}", f"{1000 * seconds / people:.1f}"])
    table("A new door takes in the roster", ["People", "Seconds", "ms a person"], rows)


def upsets(fleet: Fleet) -> list[list[str]]:
    """Each upset comes as everyone's terms and templates are on their way again."""

    def kill_doors() -> None:
        for door in fleet.doors[-5:]:
            door.service.kill()
            door.service.start()

    def cut_cables() -> None:
        for is_cut in (True, False):
            for cable in fleet.cables:
                cable.is_cut = is_cut
            fleet.station.command("erase", fleet.station.store.people.enrolled()[0].name)
            time.sleep(1)

    def kill_station() -> None:
        fleet.station.service.kill()
        fleet.station.service.start()

    harms = {
        "The broker restarts": fleet.broker.restart,
        "The broker is wiped": lambda: fleet.broker.restart(wiped=True),
        "Doors are killed": kill_doors,
        "Doors are cut off": cut_cables,
        "The station is killed": kill_station,
    }
    rows, store = [], fleet.station.store
    for name, harm in harms.items():
        with store.transaction():
            for person in store.people.enrolled():
                amend(store, person, {"groups": [name]}, BENCH)
        until(
            lambda: replica.cursors(fleet.doors[0].store).terms == store.changes.revision(),
            pause=0.005,
        )
        harm()
        rows.append([name, f"{until(lambda: _in_step(fleet) and fleet.agrees(), pause=0.2):.1f}"])
    return rows


def _in_step(fleet: Fleet) -> bool:
    return all(_has_all(fleet, door) for door in fleet.doors)


def _has_all(fleet: Fleet, door: Node) -> bool:
    return replica.cursors(door.store).templates == fleet.station.store.changes.revision()


def _revocations(fleet: Fleet) -> None:
    store, times = fleet.station.store, []
    for person in store.people.enrolled()[:_REVOCATIONS]:
        started = time.monotonic()
        erase(store, person, BENCH)
        for door in fleet.doors:
            until(partial(_lacks, door, person.id), pause=0.005)
        times.append(time.monotonic() - started)
        until(fleet.agrees, pause=0.5)
    bare = _round_trip(fleet)
    row = [f"{1000 * value:.1f}" for value in (bare, np.median(times), max(times))]
    table(f"A revocation at {_DOORS} doors, in ms", ["Bare round trip", "Median", "Worst"], [row])


def _lacks(door: Node, person_id: str) -> bool:
    return door.store.people.by_id(person_id) is None


def _round_trip(fleet: Fleet) -> float:
    settings, times = MqttSettings(host="127.0.0.1", port=fleet.broker.port), []
    with closing(Broker(settings, "", ["echo"])) as client:
        assert next(client.receive(10)).topic == CONNECTED
        for _ in range(50):
            started = time.monotonic()
            client.publish("echo", b"x")
            next(client.receive(10))
            times.append(time.monotonic() - started)
    return float(np.median(times))


def _first_sync(fleet: Fleet) -> float:
    door = fleet.add_door()
    for node in (fleet.station, door):
        node.service.wait_until_ready()
    fleet.join(door)
    until(lambda: replica.cursors(door.store).terms)
    return until(lambda: _has_all(fleet, door), 1800, pause=0.1)
