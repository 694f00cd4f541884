"""The station's side: takes in each door's status, and sends it what it lacks."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from pulsegate.access.alarms import AlarmKind
from pulsegate.site.protocol import lost_time
from pulsegate.site.protocol.contact import Contact
from pulsegate.site.protocol.homes import StationHome, all_news
from pulsegate.site.protocol.messages import START, Answer, Status, ToDoor, Update
from pulsegate.site.protocol.sessions import DoorSessions, Voice
from pulsegate.site.protocol.supply import Supply
from pulsegate.store.site import FROM_AN_INPUT, Membership, SiteDoor, Standing
from pulsegate.store.site_exchange import Held, Position

STUCK_SECONDS = 300  # for which a door may differ, and make no progress, before an alarm


class Station:
    def __init__(self, home: StationHome, send: Callable[[str, ToDoor], None]) -> None:
        """`send` takes a door's id. It should keep the last update for a door that is away."""
        self._home, self._send, self._supply = home, send, Supply(home)
        self._sessions: dict[str, DoorSessions] = defaultdict(DoorSessions)
        self._contacts: dict[str, Contact] = {}
        self._pushed, self._news, self._started_at = 0, START, home.now()
        self._asked_to_unlock: set[str] = set()

    def connect(self) -> None:
        """What the store says of each door may be from long ago, or from another copy of it."""
        self._pushed = 0
        doors = self._supply.refresh().doors.values()
        with self._home.transaction():
            for door in doors:
                self._disbelieve(door, self._contact(door))
        for door in doors:
            if door.standing is not Standing.FORGOTTEN:
                self._send(door.id, Answer())

    def hear(self, door_id: str, status: Status) -> None:
        door = self._learn_from(door_id, status, came_by_file=False)
        contact, sessions = self._contact(door), self._sessions[door_id]
        voice = sessions.recognise(status)
        answer = Answer(status.session, status.serial)
        with self._home.transaction():
            answer.log = self._take_events(door, contact, status)
            if voice is Voice.UNPROVED:
                answer.challenge = sessions.challenge(status.session, self._home.token())
                self._disbelieve(door, contact)
            elif voice is not Voice.LATE:
                if voice is Voice.CLONE:
                    contact.cloned_at = self._home.now()
                    self._home.raise_alarm(AlarmKind.DOOR_CLONED, door)
                self._believe(door, contact, status, answer.log, came_by_file=False)
        if voice is Voice.UNPROVED:
            self._send(door_id, answer)
        elif voice is not Voice.LATE:
            self._reply(self._supply.refresh().doors[door_id], contact, status, answer)

    def hear_another_protocol(self, door_id: str) -> None:
        """Raises the alarm for a door that was not upgraded with the station.

        While the door is online under this protocol, the message can only be a recording.
        """
        door = self._supply.refresh().doors.get(door_id)
        if not door or door.standing is Standing.FORGOTTEN:
            return
        contact = self._contact(door)
        if not contact.is_online(self._home.now()):
            with self._home.transaction():
                contact.speaks_another_protocol, contact.agreed = True, 0
                self._home.raise_alarm(AlarmKind.DOOR_OTHER_RELEASE, door)
                self._home.put_contact(door.id, contact)

    def tick(self) -> None:
        """Sends at once whatever an operator has changed."""
        edition = self._supply.refresh()
        if edition.version != self._pushed:
            self._pushed = edition.version
            for door in edition.doors.values():
                self._push(door, self._contact(door))
        news = self._home.news_after(self._news)
        if news.items:
            self._news, now = news.up_to, self._home.now()
            for door in edition.doors.values():
                if self._may_have_people(door) and self._contact(door).is_online(now):
                    self._send(door.id, news)
        for door_id, order in self._home.unlock_orders().items():
            # An order is sent only in answer to a status, so the door can tell that it is fresh.
            if order.id not in self._asked_to_unlock:
                self._asked_to_unlock.add(order.id)
                self._send(door_id, Answer())

    def watch(self, silent_seconds: float) -> None:
        """Raises the alarms for doors that are silent or stuck, and passes on cleared alarms."""
        now = self._home.now()
        for door in self._supply.edition.doors.values():
            contact = self._contact(door)
            status = contact.status
            if door.is_removed or door.is_carried or not status or contact.speaks_another_protocol:
                continue
            if contact.is_online(now):
                if self._cleared(door, status, contact.log):
                    self._send(door.id, Answer())
                if contact.differs_since and now - contact.differs_since > STUCK_SECONDS:
                    contact.differs_since = now
                    self._home.raise_alarm(AlarmKind.DOOR_OUT_OF_STEP, door)
            elif now - max(contact.heard_at, self._started_at) > silent_seconds:
                self._miss(door, contact, status)

    def take_file(self, door_id: str, status: Status) -> bool:
        """Returns whether the station now has the door's log up to the end of this status.

        A file cannot be challenged. Its status is believed if it ends in an event that is new.
        """
        door = self._learn_from(door_id, status, came_by_file=True)
        contact, last = self._contact(door), status.events[-1] if status.events else None
        with self._home.transaction():
            is_new = last is not None and not self._home.has_event(last.link)
            log = self._take_events(door, contact, status)
            is_taken = log == ((last.number, last.link) if last else status.after)
            if is_new and is_taken and log.number == status.last_event:
                self._believe(door, contact, status, log, came_by_file=True)
            elif status.holdings is not None:
                # Lost events take two more trips, and a restriction must not wait for those.
                lost_time.take_holdings(self._home, door, contact, status)
                self._home.put_contact(door.id, contact)
        return is_taken

    def make_file(self, door_id: str, held: Mapping[str, Held]) -> Iterator[ToDoor]:
        """All that the door lacks, as it can ask for nothing more. `held` is from its last file."""
        door = self._supply.refresh().doors[door_id]
        contact = self._contact(door)
        status = contact.status
        yield Answer(log=contact.log, cleared=self._cleared(door, status, contact.log))
        versions = status.versions if status else {}
        if door.is_removed:
            yield Update(is_removal=True)
        elif not self._may_have_people(door):
            yield self._supply.revocations(door, versions)
        else:
            yield from self._supply.for_a_file(door, versions, held)
            yield from all_news(self._home)

    def _contact(self, door: SiteDoor) -> Contact:
        if door.id not in self._contacts:
            self._contacts[door.id] = self._home.contact(door.id)
        return self._contacts[door.id]

    def _learn_from(self, door_id: str, status: Status, came_by_file: bool) -> SiteDoor:
        """What was once true of the site stays true, so even a recording is worth hearing."""
        home, edition = self._home, self._supply.refresh()
        lost_time.notice_lost_versions(home, edition, status)
        if door_id not in edition.doors:
            lost_time.list_unknown_door(home, door_id, status, came_by_file)
            edition = self._supply.refresh()
        if status.orders.retired != self._supply.retired:
            lost_time.notice_lost_removals(home, edition, status)
        return self._supply.refresh().doors[door_id]

    def _take_events(self, door: SiteDoor, contact: Contact, status: Status) -> Position:
        """Returns where the door is to go on from."""
        reached = status.after
        if reached.number and reached != contact.log and not self._home.has_event(reached.link):
            return contact.log  # The station has lost events that it once had.
        before = contact.log
        for event in status.events:
            reached = Position(event.number, event.link)
            if not self._home.has_event(event.link):
                if event.number <= contact.log.number:  # Another event had this number before.
                    self._home.raise_alarm(AlarmKind.DOOR_WENT_BACK, door)
                self._home.take_event(door, event)
                contact.log = reached
        if reached.number > contact.log.number:
            contact.log = reached
        if contact.log != before:
            self._home.put_contact(door.id, contact)
        return reached

    def _disbelieve(self, door: SiteDoor, contact: Contact) -> None:
        if contact.is_proved:
            contact.is_proved = False
            self._home.put_contact(door.id, contact)

    def _believe(
        self, door: SiteDoor, contact: Contact, status: Status, log: Position, came_by_file: bool
    ) -> None:
        home, now, earlier = self._home, self._home.now(), contact.status
        self._raise_alarms(door, earlier, status)
        self._amend_door(door, status, has_whole_log=log.number == status.last_event)
        lost_time.take_holdings(home, door, contact, status)
        if status.news and not door.is_removed:
            home.take_news(status.news.items)
        for order_id, refusal in status.unlocked.items():
            home.answer_unlock(door.id, order_id, refusal)
        version = self._supply.edition.version
        contact.agreed = version if self._agrees(door, status) else 0
        # An erasure that the door made in time may be among the events that are still to come.
        if log.number == status.last_event and not door.is_removed:
            home.take_over(door, status.manifest or (), contact.agreed)
        progress = (status.digest, status.lacking)
        is_moving = not earlier or (earlier.digest, earlier.lacking) != progress
        if self._supply.edition.is_doubted and status.manifest is not None:
            contact.differing = self._supply.differing(door, status.manifest)
        elif is_moving or not self._supply.edition.is_doubted:
            contact.differing = None
        if contact.agreed:
            contact.agreed_at, contact.differs_since = now, None
        elif is_moving or not contact.differs_since:
            contact.differs_since = now
        contact.status = status.bare()
        contact.heard_at, contact.heard_version, contact.was_missed = now, version, False
        contact.is_proved, contact.came_by_file = True, came_by_file
        contact.speaks_another_protocol = False
        home.put_contact(door.id, contact)

    def _raise_alarms(self, door: SiteDoor, earlier: Status | None, status: Status) -> None:
        if earlier and (status.newest < earlier.newest or status.last_event < earlier.last_event):
            self._home.raise_alarm(AlarmKind.DOOR_WENT_BACK, door)
        if door.standing is Standing.FORGOTTEN and status.membership is Membership.MEMBER:
            self._home.raise_alarm(AlarmKind.REMOVED_DOOR_HEARD, door)
        was_member = not earlier or earlier.membership is Membership.MEMBER
        if status.membership is Membership.LEFT and was_member and not door.is_removed:
            self._home.raise_alarm(AlarmKind.DOOR_LEFT, door)

    def _amend_door(self, door: SiteDoor, status: Status, has_whole_log: bool) -> None:
        def amended(door: SiteDoor) -> SiteDoor:
            door = lost_time.with_lost_orders(door, status)
            if status.own_lockdown != door.own_lockdown:
                door = replace(door, own_lockdown=status.own_lockdown)
            has_gone = status.membership is not Membership.MEMBER and has_whole_log
            if has_gone and door.standing is Standing.REMOVED:
                door = replace(door, standing=Standing.FORGOTTEN)
            return door

        if amended(door) is not door:
            # An operator may have changed the door since this edition was made.
            self._home.put_door(amended(self._home.door(door.id)))
        is_new = status.own_lockdown not in (door.own_lockdown, door.ends)
        if is_new and status.own_lockdown.startswith(FROM_AN_INPUT) and not door.is_removed:
            self._home.spread_lockdown(door)

    def _agrees(self, door: SiteDoor, status: Status) -> bool:
        return (
            self._may_have_people(door)
            and self._has_the_roster(door, status)
            and status.membership is Membership.MEMBER
            and not status.lacking
            and (status.lockdown or not door.lockdown)
        )

    def _has_the_roster(self, door: SiteDoor, status: Status) -> bool:
        return (
            list(status.versions) == [self._supply.edition.version]
            and status.digest == self._supply.digest(door)
            and status.orders == self._supply.orders(door)
        )

    def _may_have_people(self, door: SiteDoor) -> bool:
        return door.standing is Standing.LISTED and not self._supply.edition.is_doubted

    def _reply(self, door: SiteDoor, contact: Contact, status: Status, answer: Answer) -> None:
        supply, is_member = self._supply, status.membership is Membership.MEMBER
        is_served = is_member and self._may_have_people(door)
        is_current = status.newest == supply.edition.version
        differs = is_served and not self._has_the_roster(door, status)
        answer.agrees = contact.agreed == supply.edition.version
        answer.wants_manifest = differs and is_current and status.manifest is None
        answer.wants_manifest |= supply.edition.is_doubted and contact.differing is None
        answer.wants_holdings = is_member and bool(
            lost_time.unseen_versions(self._home, contact, status)
        )
        answer.cleared = self._cleared(door, status, answer.log)
        answer.is_farewell = not is_member and answer.log.number == status.last_event
        if door.standing is Standing.LISTED and not contact.is_cloned(self._home.now()):
            answer.unlock = self._home.unlock_orders().get(door.id)
        self._send(door.id, answer)
        if not is_member:
            return
        if door.is_removed:
            self._send(door.id, Update(is_removal=True))
        elif not is_served:
            self._send(door.id, supply.revocations(door, status.versions))
        elif differs and not (answer.wants_manifest or answer.wants_holdings):
            self._send(door.id, supply.update(door, status.versions, status.manifest))
        if is_served:
            self._send_templates_and_news(door, status)

    def _send_templates_and_news(self, door: SiteDoor, status: Status) -> None:
        """One batch of each. The door's next status asks for the rest."""
        if status.wants and (batch := next(self._supply.templates(door, status.wants), None)):
            self._send(door.id, batch)
        news = self._home.news_after(status.news_heard)
        if news.items:
            self._send(door.id, news)

    def _push(self, door: SiteDoor, contact: Contact) -> None:
        status, edition = contact.status, self._supply.edition
        if door.is_removed:
            if not status or status.membership is Membership.MEMBER:
                self._send(door.id, Update(is_removal=True))
        elif not status or door.is_carried or status.membership is not Membership.MEMBER:
            return
        elif self._may_have_people(door) and contact.heard_version > edition.confirmed:
            self._send(door.id, self._supply.update(door, status.versions))
        else:
            # A door that has not been heard since a restore may have been removed before it.
            self._send(door.id, self._supply.revocations(door, status.versions))

    def _cleared(self, door: SiteDoor, status: Status | None, log: Position) -> tuple[int, ...]:
        """The ids of a door's alarms that the station has cleared.

        With the whole of a door's log, an alarm that does not stand here has been cleared.
        """
        if not status or log.number != status.last_event or door.is_removed:
            return ()
        return tuple(
            each.id for each in status.alarms if not self._home.is_alarm_active(door, each)
        )

    def _miss(self, door: SiteDoor, contact: Contact, status: Status) -> None:
        if not contact.was_missed and status.membership is Membership.MEMBER:
            with self._home.transaction():
                contact.was_missed = True
                self._home.raise_alarm(AlarmKind.DOOR_SILENT, door)
                self._home.put_contact(door.id, contact)
