"""Real homes with running doors, for histories: their commands, pages, API and card readers.

A door is the product's own store, doorway, card desk, open hours, journal and lock loop, on
simulated pins. Its loops are turned by hand. It has no sensors, so an enrolment takes no samples.
"""

import html
import io
import itertools
import json
import re
import resource
import shutil
import sys
import threading
from collections import defaultdict
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout
from functools import cache, partial
from types import SimpleNamespace

import click
import numpy as np
from argon2 import PasswordHasher

from pulsegate import cli
from pulsegate.access.state_machine import DoorMachine
from pulsegate.access.terms import parse_card
from pulsegate.access.timekeeping import Moment, TimeSource
from pulsegate.admin import operators, password
from pulsegate.admin.permissions import SCOPES
from pulsegate.admin.tokens import create_token
from pulsegate.devices.card_readers import Read
from pulsegate.devices.clock import SystemClock
from pulsegate.devices.pins import Pins
from pulsegate.door import card_desk, doorway, enrolling, journal, open_hours
from pulsegate.door.controller import Controller
from pulsegate.door.handle import DoorHandle
from pulsegate.door.health import Health
from pulsegate.door.housekeeping import Housekeeping
from pulsegate.door.jobs import JobQueue
from pulsegate.door.lock_loop import LockLoop
from pulsegate.door.panel import Panel
from pulsegate.errors import PulsegateError
from pulsegate.events import CONTROLLER
from pulsegate.links import control_client, control_socket
from pulsegate.office import zones
from pulsegate.people import pins
from pulsegate.people.changes import refuse_if_member
from pulsegate.recognition.models import Models
from pulsegate.recognition.pipeline import Pipeline
from pulsegate.recognition.traits.template import Template
from pulsegate.service import extensions_of
from pulsegate.settings import Settings
from pulsegate.sim.pi import SimulatedGpio
from pulsegate.store import single_rows
from pulsegate.store.codec import encode
from pulsegate.store.home import Home
from pulsegate.store.operators import Role
from pulsegate.store.records import Person
from pulsegate.store.templates import StoredTemplate
from pulsegate.web.app import create_app
from pulsegate.web.sessions import Sessions

SETTINGS = '[clock]\nzone = "UTC"\n'
START = 1_799_053_200  # Monday 2027-01-04 at 09:00 UTC
_NOT_CONFIRMED = "NOT confirmed"  # The station has done it, and its door waits for a file.


class Clock:
    """`now` is the true time. The machine's date, which NTP vouches for, is wrong by `error`."""

    def __init__(self):
        self.reset()

    def reset(self):
        self.now, self.error, self.booted_at = START, 0, START - 1000

    def read(self):
        uptime = self.now - self.booted_at
        return Moment(str(self.booted_at), uptime, self.now + self.error), TimeSource.NTP


class _Gpio(SimulatedGpio):
    """It keeps its level in memory, as a full disk would stop the log of its writes."""

    def output(self, pin, level):
        self.level = level


class _Once:
    """Stands in for a loop's `stopping`, so that the loop goes round once."""

    def __init__(self):
        self._answers = iter([False])

    def is_set(self, _seconds=0):
        return next(self._answers, True)

    wait = is_set


class _Enrolment:
    """It stores a template of a trait that the door does not match."""

    held, wanted = (), ()

    def __init__(self, store, application):
        self._store, self.person = store, Person.new(application.name)

    def commit(self):
        store, template = self._store, encode(Template({"made up": np.zeros(1)}, 1))
        with store.transaction():
            refuse_if_member(store.site, self.person)
            store.people.put(self.person)
            store.people.note_consent(self.person.id, "2027", None)
            store.templates.add(self.person, StoredTemplate("face", "1", "2027", template))
        return defaultdict(bool, person=self.person.name, added={"face": 1})


class Workshop:
    """What all histories share: a clock, the web application, and the homes that they copy."""

    def __init__(self, folder, patch):
        self.folder, self.clock, self.running = folder, Clock(), {}
        self._make_quick(patch)
        for name in ("empty", "furnished"):
            (folder / name).mkdir()
            (folder / name / "settings.toml").write_text(SETTINGS)
            Home(folder / name).open_store().close()
        with closing(Door(self, folder / "furnished")) as door:
            self.recovery_key = json.loads(door.output_of("setup", "--json"))["recovery_key"]
            self.token = create_token(door.store, "all", SCOPES, CONTROLLER)
            for role in (Role.GUARD, Role.ENROLLER):
                operators.add_operator(door.store, role, role, CONTROLLER)
            for operator in door.store.operators.all():
                code = password.issue_setup_code(door.store, CONTROLLER, operator)
                password.choose_password(door.store, "::1", code, "correct horse battery")
            self.app = create_app(door.handle, door.home, door.store)
        self.app.testing = True  # An unexpected error is raised in the history.
        self.browser = self.app.test_client()
        self.csrf_token = re.search(
            '"csrf_token" value="(.*?)"', self.browser.get("/sign-in").text
        )[1]

    def door(self, folder, copy_of):
        shutil.copytree(self.folder / copy_of, folder)
        return Door(self, folder)

    def _make_quick(self, patch):
        """Takes out what is slow or depends on the machine's load, and none of the rules."""
        patch(SystemClock, "read", lambda _: self.clock.read())
        self.time = SimpleNamespace(monotonic=itertools.count(step=1e-9).__next__)
        for module in (card_desk, doorway, open_hours):
            patch(module, "time", self.time)
        for module in (password, pins):
            patch(module, "_HASHER", PasswordHasher(1, memory_cost=8, parallelism=1))
        patch(single_rows, "TypeAdapter", cache(single_rows.TypeAdapter))
        patch(journal, "_PAUSE_SECONDS", 0)
        patch(enrolling, "GuidedEnrolment", lambda *_: SimpleNamespace(run=list))
        patch(enrolling, "_passes", lambda *_: True)
        patch(
            sys.modules["pulsegate.cli.site"],
            "pipeline",
            cache(lambda: Pipeline(Models(), Settings())),
        )
        patch(control_client, "ask_service", self._ask_service)

    def _ask_service(self, socket, command, _prompt):
        door = self.running.get(socket.parent)
        return door and control_socket.answer(door.handle, door.store, command, door.do_job)


class Door:
    """A home with its door running. Each way in returns whether the product said it was done."""

    def __init__(self, workshop, folder):
        self._shop, self.folder, self.is_full = workshop, folder, False
        self._gpio = _Gpio(folder)
        self.start()

    def start(self):
        self.home = home = Home(self.folder)
        self.store = store = home.open_store()
        settings, clock = home.settings, self._shop.clock
        machine = DoorMachine(settings.lock.open_seconds)
        self._lock = lock = LockLoop(Pins(settings, self._gpio), machine, lambda: clock.now)
        health, panel, extensions = Health(store), Panel(lock), extensions_of(home, store)
        way = doorway.Doorway(store, settings, lock, extensions.decisions)
        self._cards = card_desk.CardDesk(store, settings, way, panel, lock, health)
        self._decisions, self.jobs = [], JobQueue(threading.Event())
        self._cards.listeners.append(self._decisions.append)
        self._open_hours = open_hours.OpenHours(store, settings, way, health)
        self._journal = journal.Journal(store, lock, way, health, drives_lock=True)
        passes = [chore for chore in extensions.chores if chore.part == "passes"]
        self._housekeeping = Housekeeping(home, store, health, passes)
        self._housekeeping._check_database = lambda: None  # It reads every page.
        attempts = SimpleNamespace(store=store, settings=settings, sensors=None, pace=1)
        attempts.enrolment = partial(_Enrolment, store)
        attempts.galleries = lambda: SimpleNamespace(pipeline=None)
        sensors = SimpleNamespace(reader=SimpleNamespace(description="", is_slow=False), faults={})
        parts = {"cards": self._cards, "open_hours": self._open_hours, "jobs": self.jobs}
        parts |= {"store": store, "settings": settings, "lock": lock, "doorway": way}
        parts |= {"health": health, "attempts": attempts, "sensors": sensors}
        controller = Controller(**dict.fromkeys(Controller.__annotations__) | parts)
        self.handle, self._sessions = DoorHandle(controller), Sessions(clock)
        self._shop.running[self.folder] = self

    def close(self):
        if self._shop.running.pop(self.folder, None):
            self._lock.close()
            self.store.close()

    @contextmanager
    def disk(self):
        """While it is full, the kernel fails every write to a file."""
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0 if self.is_full else limits[0], limits[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    def turn(self):
        with self.disk():
            self._journal.serve(_Once())
            self._open_hours.serve(_Once())

    def keep_house(self):
        with self.disk():
            self._housekeeping.do_round(threading.Event())

    def is_released(self):
        with self._lock._changed:
            self._lock._turn(self._shop.clock.now)
            return self._gpio.level == self._gpio.HIGH

    def show(self, card, pin=None, is_exit=False):
        """Shows a card, and types the PIN if the door asks for more. Returns the decision."""
        at = self._shop.time.monotonic()
        with self.disk():
            self._cards.handle(Read(is_exit, at, parse_card(card)))
            if pin and self._decisions[-1].cause.accepts_card:
                self._cards.handle(Read(False, at, keys=f"{pin}#"))
        return self._decisions[-1]

    def tell_whereabouts(self, station):
        """No file carries them, so they are handed over as a broker would."""
        zones.take_in(station.store, [each for _, each in self.store.whereabouts.after(0, 100)])

    def do_job(self, job):
        with self.disk(), self.jobs.running(job):
            job.result = job.work(job.guide)

    def id_of(self, name):
        return next((each.id for each in self.store.people.named(name)), "0" * 32)

    def free_operators(self):
        for operator in self.store.operators.all():
            if operator.is_on_hold:
                operators.confirm_operator(self.store, operator.id, CONTROLLER)

    def output_of(self, *words, typed=""):
        said, stdin = io.StringIO(), sys.stdin
        try:
            sys.stdin = io.StringIO(typed)
            with self.disk(), redirect_stdout(said), redirect_stderr(io.StringIO()):
                cli.pulsegate.main(
                    list(map(str, ("--home", self.folder, *words))), standalone_mode=False
                )
        finally:
            sys.stdin = stdin
        return said.getvalue()

    def command(self, *words, typed=""):
        try:
            self.output_of(*words, typed=typed)
        except (PulsegateError, OSError, click.Abort) as refusal:
            return _NOT_CONFIRMED in str(refusal)
        return True

    def api(self, method, path, body=None):
        token = {"Authorization": f"Bearer {self._shop.token}"}
        answer = self._request(method, f"/api/v1{path}", json=body, headers=token)
        assert answer.status_code != 405, path
        return answer.status_code < 300 or _NOT_CONFIRMED in answer.text

    def get(self, path, role=Role.ADMINISTRATOR):
        self._sign_in(role)
        return self._request("GET", path).text

    def send(self, path, role=Role.ADMINISTRATOR, **fields):
        """Gives the answer to a form. A field that is None is a box that is not ticked."""
        self._sign_in(role)
        data = {name: value for name, value in fields.items() if value is not None}
        return self._request("POST", path, data=data | {"csrf_token": self._shop.csrf_token})

    def post(self, path, role=Role.ADMINISTRATOR, **fields):
        answer = self.send(path, role, **fields)
        is_done = answer.status_code == 303 and "/sign-in" not in answer.location
        return is_done or _NOT_CONFIRMED in answer.text

    def form(self, page, action):
        """The fields of the first form on a page for that action, as a browser would send them."""
        form = re.search(f'(?s)<form [^>]*action="{action}".*?</form>', self.get(page))
        text = form[0] if form else ""
        inputs = re.findall(r'<input type="(.*?)" name="(.*?)" value="(.*?)"( checked)?', text)
        fields = {name: value for kind, name, value, on in inputs if on or kind != "checkbox"}
        for name, options in re.findall(r'(?s)<select name="(.*?)"(.*?)</select>', text):
            chosen = re.search('value="([^"]*)" selected', options)
            fields[name] = (chosen or re.search('value="(.*?)"', options))[1]
        fields |= re.findall('<button [^>]*name="(digest)" value="(.*?)"', text)
        fields.pop("page", None)  # Each sending is meant, and none is a double click.
        return {html.unescape(name): html.unescape(value) for name, value in fields.items()}

    def submit(self, page, action, **changes):
        drawn = self.form(page, action)
        return bool(drawn) and self.post(action, **drawn | changes)

    def press(self, page, label):
        for tag, text in re.findall(r'<button form="act"([^>]*)>(.*?)<', self.get(page)):
            if text == label or f'aria-label="{label}"' in tag:
                drawn = {
                    name: html.unescape(value) for name, value in re.findall(r'(\w+)="(.*?)"', tag)
                }
                fields = {drawn["name"]: drawn["value"]} if "name" in drawn else {}
                return self.post(drawn["formaction"], **fields)
        return False

    def _sign_in(self, role):
        operator = next((each for each in self.store.operators.all() if each.role == role), None)
        with self._shop.browser.session_transaction() as session:
            session["id"] = self._sessions.start(operator) if operator else ""

    def _request(self, method, path, **parts):
        extensions = self._shop.app.extensions
        extensions.update(
            door=self.handle, home=self.home, store=self.store, sessions=self._sessions
        )
        with self.disk():
            return self._shop.browser.open(path, method=method, **parts)
