"""Passing troubles, met by the whole controller. It stays up, and its door stays locked."""

import errno
import http.client
import socket
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest

from pulsegate import service
from pulsegate.admin.doctor import sensors as doctor
from pulsegate.devices.wiegand import Frame
from pulsegate.door import galleries, shutting, supervisor
from pulsegate.door.handle import DoorHandle
from pulsegate.door.jobs import Job
from pulsegate.errors import InputError, StoreError
from pulsegate.events import CONTROLLER
from pulsegate.links import control_socket
from pulsegate.links.control_client import Command, ask_service, short_address
from pulsegate.links.control_socket import listening
from pulsegate.sim.stage import open_stage


@pytest.fixture
def stage(monkeypatch):
    monkeypatch.setattr(supervisor, "_RETRY_SECONDS", 0.01)
    monkeypatch.setattr(supervisor, "_RECOVERED_SECONDS", 0.1)
    monkeypatch.setattr(galleries, "_RETRY_SECONDS", 0.01)
    wiring = "[card_reader]\nd0 = 20\nd1 = 21\n[exit_reader]\nd0 = 12\nd1 = 16\n"
    with open_stage(speed=8, open_seconds=0.1, amend=lambda text: text + wiring) as stage:
        yield stage


def kinds(stage):
    return [event.kind for event in stage.store.audit.latest(99)]


def levels(stage):
    return [level for _, level in stage.bench.gpio.history(17)]


def fail_once(owner, name, error):
    """Only on the controller's threads."""
    original = getattr(owner, name)

    def fail(*arguments):
        if threading.current_thread() is threading.main_thread():
            return original(*arguments)
        setattr(owner, name, original)
        raise error

    setattr(owner, name, fail)


def test_an_unexpected_error_in_any_thread_is_logged_and_passes(stage, until):
    controller, store = stage.controller, stage.store
    places = [
        (store.alarms, "active"),
        (store.templates, "revision"),
        (controller.open_hours, "turn"),
        (controller.sensors, "newly_touched"),
        (stage.bench.card_reader, "wait_edge_events"),
    ]
    for place in places:
        fail_once(*place, MemoryError())
    until(lambda: kinds(stage).count("recovered") == len(places), 10)
    assert (controller.stopping.is_set(), controller.health.faults, levels(stage)) == (
        False,
        {},
        [0],
    )
    stage.bench.switch("release", True)
    until(lambda: levels(stage) == [0, 1, 0])


def test_the_roster_is_in_order_again_after_one_failed_read(stage, until):
    fail_once(stage.store.templates, "revision", StoreError("database is locked"))
    until(lambda: kinds(stage) == ["fault", "recovered"], 10)
    until(lambda: not stage.controller.lock.out_of_order)


def test_the_lockdown_input_locks_even_while_it_cannot_be_stored(stage, until, monkeypatch):
    def refuse(*arguments):
        raise StoreError("database or disk is full")

    controller = stage.controller
    stage.store.time.confirm()
    controller.doorway.unlock(CONTROLLER, hold_seconds=3600)
    until(lambda: controller.open_hours.stands_open and levels(stage) == [0, 1])
    with monkeypatch.context() as patch:
        patch.setattr(shutting, "set_lockdown", refuse)
        stage.bench.switch("lockdown", True)
        until(lambda: levels(stage) == [0, 1, 0], 5)
        stage.bench.switch("lockdown", False)
        controller.open_hours.turn()
        with pytest.raises(StoreError):
            controller.doorway.unlock(CONTROLLER)
        assert (stage.store.folder / "unstored.lockdown").exists()
        assert not controller.lock.door.released(controller.lock.clock())
        stage.bench.switch("exit", True)
        until(lambda: levels(stage) == [0, 1, 0, 1, 0])
    until(lambda: stage.store.door.read().lockdown and "exit" in kinds(stage))
    assert kinds(stage).count("lockdown") == 1


def test_a_command_that_fails_is_told_why_and_not_that_the_service_stopped(stage):
    errors = [OSError(errno.ENOSPC, "No space left on device"), KeyError("Ada")]

    def visitor(command):
        raise errors.pop()

    path, command = stage.controller.home.socket, Command(action="visit", origin=CONTROLLER)
    with listening(path, DoorHandle(stage.controller), stage.store, visitor):
        for cause in ("^unexpected KeyError$", "No space left"):
            with pytest.raises(InputError, match=cause):
                ask_service(path, command, print)


def test_nothing_is_kept_of_a_capture_whose_client_went_away(stage, until, monkeypatch):
    job = Job("sensor test", CONTROLLER, lambda guide: guide.cancelled.wait(30) and {"ecg": "0.1"})
    monkeypatch.setattr(control_socket, "capture_job", lambda *_: job)
    path, jobs = stage.controller.home.socket, stage.controller.jobs
    with listening(path, DoorHandle(stage.controller), stage.store):
        with socket.socket(socket.AF_UNIX) as client, short_address(path) as address:
            client.connect(address)
            client.sendall(Command(action="capture", origin=CONTROLLER).model_dump_json().encode())
            client.sendall(b"\n")
            until(lambda: jobs.current and not jobs._waiting.qsize())
        until(lambda: job.ended.is_set() and not jobs._kept, seconds=10)


def examine(controller):
    command = Command(action="examine", origin=CONTROLLER)
    found = ask_service(controller.home.socket, command, print)["findings"]
    return {each["part"]: f"{each['state']}: {each['text']}" for each in found}


def test_doctor_hears_from_the_service_of_its_card_readers_and_its_faults(
    stage, until, monkeypatch
):
    monkeypatch.setattr(doctor, "_LISTEN_SECONDS", 0.1)
    controller = stage.controller
    stage.bench.card_reader.show(7)
    stage.bench.exit_reader.send(Frame(0, 37))
    states = controller.cards.reader_states
    until(lambda: [state.last_was_legible for state in states.values()].count(None) == 0)
    with listening(controller.home.socket, DoorHandle(controller), controller.store):
        assert examine(controller)["service"].startswith("advice: its devices are simulated")
        controller.health.report("door", "database is locked")
        assert examine(controller)["service"] == "advice: at the last attempt: database is locked"
        controller.health.report("door", "")
        controller.health.report("pages", "the port is taken")
        told = examine(controller)
    assert (
        told["card reader"] == "ok: listening for Wiegand on GPIO 20 and 21; its last read was good"
    )
    assert told["exit reader"].startswith("advice") and "it had 37 bits" in told["exit reader"]
    assert told["service"] == "fault: the port is taken"


def test_nothing_is_served_while_an_update_can_still_be_undone(tmp_path, monkeypatch, until):
    def get(url):
        with closing(http.client.HTTPConnection(url.removeprefix("http://"))) as connection:
            connection.request("GET", "/kiosk")
            return connection.getresponse().status

    (undo := tmp_path / "undo").touch()
    monkeypatch.setenv("PULSEGATE_UNDO_FILE", str(undo))
    monkeypatch.setattr(service, "notify", (notified := []).append)
    with (
        ThreadPoolExecutor() as pool,
        open_stage(speed=8, open_seconds=0.1, for_a_service=True) as stage,
        service.open_service(stage.controller, 0) as url,
    ):
        page = pool.submit(get, url)
        stage.bench.switch("exit", True)
        until(lambda: levels(stage) == [0, 1, 0])
        assert (wait([page], 0.5).done, notified, kinds(stage)) == (set(), ["READY=1"], ["started"])
        undo.unlink()
        assert page.result(30) == 200
        until(lambda: "exit" in kinds(stage))
        assert [thread.name for thread in threading.enumerate()].count("open hours") == 1
