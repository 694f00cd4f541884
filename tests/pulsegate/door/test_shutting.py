"""A door can be shut by every way in while its disk takes no writes."""

import json
import resource
import socket
import threading
from contextlib import ExitStack, closing, contextmanager

import pytest

from pulsegate.admin.tokens import SCOPES, create_token
from pulsegate.devices.broker import Message
from pulsegate.door.handle import DoorHandle
from pulsegate.events import CONTROLLER
from pulsegate.links.control_client import short_address
from pulsegate.links.control_socket import listening
from pulsegate.links.remote_commands import RemoteCommands
from pulsegate.people.doors import change_rules
from pulsegate.people.schedules import set_schedule
from pulsegate.service import linked
from pulsegate.sim.mosquitto import Mosquitto
from pulsegate.sim.stage import open_stage
from pulsegate.site import membership
from pulsegate.site.commands import lock_down
from pulsegate.site.doors import add_door
from pulsegate.site.overview import site_overview
from pulsegate.site.service import SiteLink
from pulsegate.store.home import Home
from pulsegate.web.app import create_app

PAGE_BYTES = 4096


@contextmanager
def full_disk():
    """No file of this process grows past one page, so SQLite can commit nothing."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (PAGE_BYTES, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def stand_open(stage, until, how="hold"):
    if how == "hold":
        stage.controller.doorway.unlock(CONTROLLER, hold_seconds=7200)
    else:
        set_schedule(stage.store, "Office", "mon-fri 08:00-18:00", CONTROLLER)
        change_rules(stage.store, "here", {"open_hours": "Office"}, CONTROLLER)
    until(lambda: stage.controller.open_hours.stands_open and stage.controller.lock.released)
    # The clock stands still, so the door makes no more test writes and only an order can lock it.
    until(lambda: stage.controller.open_hours._proved_at > 0)


@pytest.fixture
def stage(clock):
    with open_stage(speed=4, clock=clock) as stage:
        controller = stage.controller
        with listening(controller.home.socket, DoorHandle(controller), stage.store):
            yield stage


@pytest.fixture
def home(request, tmp_path):
    """Commands go to the running door, in a test that has one."""
    is_running = "stage" in request.fixturenames
    return request.getfixturevalue("stage").store.folder if is_running else tmp_path / "home"


@pytest.mark.parametrize(
    ("how", "way"),
    [
        ("hold", "lock"),
        ("hours", "lock"),
        ("hold", "lockdown on"),
        ("hours", "API lockdown"),
        ("hold", "API lock"),
        ("hours", "Home Assistant"),
    ],
)
def test_it_locks_at_once_and_is_stored_when_there_is_room(stage, run, until, how, way):
    controller, store = stage.controller, stage.store
    door, token = DoorHandle(controller), create_token(store, "all", SCOPES, CONTROLLER)
    api = create_app(door, controller.home, store).test_client()
    api.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {token}"
    stand_open(stage, until, how)
    with full_disk():
        if way == "API lockdown":
            assert api.put("/api/v1/door/lockdown", json={"on": True}).status_code == 204
        elif way == "API lock":
            assert api.delete("/api/v1/door/hold").status_code == 204
        elif way == "Home Assistant":
            command = json.dumps({"action": "LOCK", "at": 0}).encode()
            RemoteCommands(store, door, may_open=True).obey(Message("command", command))
        else:
            ran = run(*way.split())
            assert (ran.code, "not stored yet" in ran.out) == (0, True)
        assert not controller.lock.door.released(controller.lock.clock())
        until(lambda: "log" in door.status()["faults"])
        status = run("status", "--json").json
        assert (status["lock"], status["lockdown"]) == ("locked", "lockdown" in way)
        assert "not stored yet" in status["warnings"][0]
    until(lambda: not store.unstored_orders.all() and not door.status()["faults"])
    controller.open_hours.turn()
    assert (controller.lock.released, store.door.read().lockdown) == (False, "lockdown" in way)


@pytest.mark.parametrize("how", ["hold", "hours"])
def test_a_door_that_cannot_log_stops_standing_open(stage, until, clock, how):
    stand_open(stage, until, how)
    with full_disk():
        clock.advance(6)
        until(lambda: not stage.controller.lock.released)
        until(lambda: DoorHandle(stage.controller).status()["faults"])


def test_with_no_service_a_lockdown_waits_in_the_home_until_it_is_ended(home, run):
    run("status")
    with full_disk():
        assert run("lockdown", "on", "--json").json == {"lockdown": True, "stored": False}
        assert run("status", "--json").json["lockdown"]
    assert run("status", "--json").json["lockdown"]
    run("lockdown", "off")
    assert (run("status", "--json").json["lockdown"], list(home.glob("unstored*"))) == (False, [])


def test_a_running_door_takes_up_a_lockdown_that_was_left_in_its_home(stage, until):
    stand_open(stage, until)
    (stage.store.folder / "unstored.lockdown").touch()
    until(lambda: stage.store.door.read().lockdown and not stage.controller.lock.released)


@pytest.mark.fleet
def test_a_station_locks_down_its_door_with_both_disks_full(stage, tmp_path, clock, until):
    with ExitStack() as stack:
        broker = stack.enter_context(closing(Mosquitto(tmp_path)))
        (tmp_path / "settings.toml").write_text(f"[mqtt]\nhost = '127.0.0.1'\nport = {broker.port}")
        home, stopping = Home(tmp_path, clock), threading.Event()
        station = stack.enter_context(closing(home.open_store()))
        membership.join(
            stage.store, add_door(home, station, "Lab", [], CONTROLLER), False, CONTROLLER
        )
        link = threading.Thread(target=SiteLink(home, station, stopping, lambda _: None).serve)
        link.start(), stack.callback(link.join), stack.callback(stopping.set)
        stack.enter_context(linked(stage.controller))
        until(lambda: clock.advance(1) or site_overview(station)[0].in_step)
        stand_open(stage, until)
        with full_disk():
            ordered = lock_down(station, True, CONTROLLER)
            assert (ordered.is_stored, list(ordered.unconfirmed)) == (False, ["Lab"])
            until(lambda: stage.store.is_locked_down() and not stage.controller.lock.released)
        until(lambda: stage.store.door.read().lockdown)
        clock.advance(1), lock_down(station, False, CONTROLLER, wait=0)
        until(lambda: clock.advance(1) or not stage.store.is_locked_down())


@pytest.mark.timeout(20)
@pytest.mark.parametrize("command", ["lock", "lockdown on"])
def test_a_hung_controller_does_not_hold_up_an_order(home, store, run, command):
    with socket.socket(socket.AF_UNIX) as hung, short_address(Home(home).socket) as address:
        hung.bind(address), hung.listen()
        ran = run(*command.split())
    assert (ran.code, "did not answer" in ran.err) == (0, True)
    assert store.passage.read().interrupted_boot


def test_an_order_for_a_home_that_does_not_open_blames_no_database(home, run):
    run("status")
    (home / "settings.toml").write_text("not = [settings")
    for command in ("lock", "lockdown on"):
        assert "not stored yet, as the home cannot be opened" in run(*command.split()).out
