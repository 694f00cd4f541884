"""What the home that a restore replaces still knows. The restore must not undo it unseen."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from pulsegate.access.case import Round, Whereabouts
from pulsegate.access.door_rules import DoorRules
from pulsegate.access.lockouts import Failures
from pulsegate.access.schedule import Schedule
from pulsegate.access.widening import Entrant
from pulsegate.errors import InputError, StoreError
from pulsegate.people.widening import read_entrants
from pulsegate.recognition.tightening import Tightening
from pulsegate.settings import Settings
from pulsegate.store.database import Store
from pulsegate.store.home import DATABASE, KEY, SETTINGS, read_settings
from pulsegate.store.operators import AccountRow, Operator
from pulsegate.store.passage import PassageRecord
from pulsegate.store.records import Alarm
from pulsegate.store.rounds import Arrival
from pulsegate.store.sealing import Sealer
from pulsegate.store.site import Orders, SiteDoor
from pulsegate.store.templates import StoredTemplate

_DAMAGE = (StoreError, ValueError, InputError)  # A page raises the first, and a row the others.
TemplateStamp = tuple[str, str, str]


@dataclass
class ReplacedHome:
    """What a restore must remember of the home that it replaces.

    A part that cannot be read keeps its default. People go by their ids.
    """

    may_hold_people: bool = False
    identity: bytes = b""
    unread: list[str] = field(default_factory=list)  # the parts that could not be read, in words
    settings: Settings | None = None
    lockdown: bool = False
    last_remote_command: float = 0
    passage: PassageRecord | None = None
    alarms: list[Alarm] = field(default_factory=list)
    people: dict[str, Entrant] | None = None
    erased: set[str] = field(default_factory=set)  # At a door, those whom it has only lost too.
    places_of_erased: dict[str, str] = field(default_factory=dict)
    damaged_pins: set[str] = field(default_factory=set)
    suspended_by_a_sheet: set[str] = field(default_factory=set)
    templates: dict[str, set[TemplateStamp]] = field(default_factory=dict)
    door_rules: dict[str, DoorRules] | None = None
    schedules: dict[str, str] = field(default_factory=dict)
    holidays: list[date] | None = None
    failures: dict[str, Failures] = field(default_factory=dict)
    inside: list[Whereabouts] = field(default_factory=list)
    rounds: list[tuple[Round, list[Arrival]]] = field(default_factory=list)
    tightenings: dict[str, Tightening] = field(default_factory=dict)
    operators: list[Operator] = field(default_factory=list)
    account_rows: list[AccountRow] = field(default_factory=list)
    token_digests: set[bytes] | None = None
    invitation: str | None = None  # to the site that it is a door of
    orders: Orders = field(default_factory=Orders)
    doors: list[SiteDoor] = field(default_factory=list)

    def is_copy_of(self, store: Store) -> bool:
        """Whether the two are one home at different times."""
        return self.identity == _identity(store.sealer)

    @contextmanager
    def reading(self, part: str) -> Iterator[None]:
        try:
            yield
        except _DAMAGE:
            self.unread.append(part)


def read_replaced_home(folder: Path, spare_key: Path) -> ReplacedHome:
    """Each part is read by itself, as damage to one is the usual reason for a restore.

    `spare_key` is the backup's, which still opens a database whose own key is lost.
    """
    if not ((folder / DATABASE).exists() or (folder / KEY).exists()):
        return ReplacedHome()
    home = ReplacedHome(may_hold_people=True)
    with home.reading("settings"):
        home.settings = read_settings(folder / SETTINGS)
    for key in filter(Path.exists, (folder / KEY, spare_key)):
        with suppress(*_DAMAGE), closing(Store(folder / DATABASE, key)) as store:
            home.identity = _identity(store.sealer)
            _read_people(home, store)
            _read_door(home, store)
            _read_accounts_and_site(home, store)
            home.may_hold_people |= key == spare_key
            break
    return home


def stamp_of(template: StoredTemplate) -> TemplateStamp:
    """What tells one of a person's templates from the rest, even if it is damaged."""
    return template.kind, template.version, template.created_at


def _read_people(home: ReplacedHome, store: Store) -> None:
    with home.reading("roster"):
        home.people = read_entrants(store)
        home.may_hold_people = bool(home.people)
        has_pin = {each.person.id for each in store.people.page() if each.has_pin}
        home.damaged_pins = {each for each in has_pin if not home.people[each].pin_hash}
        home.erased = store.changes.everyone_ever() - home.people.keys()
    with home.reading("erasures"):
        home.places_of_erased = {each: store.site.digests.of(each).place for each in home.erased}
    with home.reading("templates"):
        for person_id in home.people or ():
            home.templates[person_id] = set(map(stamp_of, store.templates.of(person_id)))
    with home.reading("tightenings"):
        home.tightenings = store.self_checks.tightenings()
    with home.reading("imports"):
        rows = store.imports.remembered_rows()
        home.suspended_by_a_sheet = {each for each in rows if rows[each].terms.get("suspended")}
    with home.reading("lockouts"):
        home.failures = store.failures.over_the_limit()
    with home.reading("roll call"):
        home.inside = store.whereabouts.inside()
    with home.reading("rounds"):
        home.rounds = [(each, store.rounds.arrivals(each.id)) for each in store.rounds.all()[::-1]]


def _read_door(home: ReplacedHome, store: Store) -> None:
    with home.reading("lockdown"):
        door = store.door.read()
        home.lockdown, home.last_remote_command = door.lockdown, door.last_remote_command
        home.passage = store.passage.read()
    with home.reading("alarms"):
        home.alarms = store.alarms.active()
    with home.reading("door rules"):
        home.door_rules = store.door_rules.all()
    with home.reading("schedules"):
        for name, hours in store.calendar.schedules().items():
            Schedule.parse(hours)
            home.schedules[name] = hours
    with home.reading("holidays"):
        home.holidays = store.calendar.holidays()


def _read_accounts_and_site(home: ReplacedHome, store: Store) -> None:
    with home.reading("operators"):
        home.operators, home.account_rows = store.operators.all(), store.operators.rows()
    with home.reading("tokens"):
        home.token_digests = set(store.tokens.digests().values())
    with home.reading("doors"):
        home.doors = store.site.doors()
    with home.reading("place in a site"):
        if store.site.is_member():
            home.invitation = store.site.invitation(store.sealer)
            home.orders = store.site.orders()


def _identity(sealer: Sealer) -> bytes:
    return sealer.derive("site")
