"""A door's side: obeys what the station sends, and reports what it really holds."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from pulsegate.site.protocol.homes import Amendment, DoorHome, MemberState
from pulsegate.site.protocol.messages import (
    HEARTBEAT_SECONDS,
    RETRY_SECONDS,
    START,
    Answer,
    News,
    Status,
    TemplateBatch,
    ToDoor,
    Update,
)
from pulsegate.store.site import Membership, Orders
from pulsegate.store.site_exchange import Position

MOST_EVENTS = 500
UNLOCK_SECONDS = 2.0  # from the status that an unlock answers; after this it is stale
_MOST_WANTED = 200
_MOST_UNLOCKS_KEPT = 4


def descends_from(update: Update, versions: Iterable[int]) -> bool:
    return all(each in update.ancestors for each in versions)


class DoorProtocol:
    def __init__(self, home: DoorHome, send: Callable[[Status], None]) -> None:
        self._home, self._send = home, send
        self._session, self._serial, self._challenge = home.token(), 0, ""
        self._sent_at, self._is_due, self._is_answered = -math.inf, True, True
        self._awaits_more = self._owes_manifest = self._owes_holdings = False
        self._reported: tuple[Any, ...] = ()
        self._news_heard = self._news_told = self._news_offered = START
        self._unlocked: dict[str, str] = {}

    def connect(self) -> None:
        self._is_due = True

    def hear(self, message: ToDoor) -> None:
        if isinstance(message, Answer):
            self._take_answer(message)
        elif (state := self._home.state()).membership is not Membership.MEMBER:
            return
        elif isinstance(message, Update):
            self._take_update(message, state)
        elif isinstance(message, TemplateBatch):
            self._home.take_templates(message.people)
        else:
            self._take_news(message)

    def tick(self) -> None:
        home = self._home
        state, silence = home.state(), home.now() - self._sent_at
        # A receipt changes `delivered`, and must not set off another status.
        condition = (state._replace(delivered=0), home.digest(), len(home.lacking()), home.health())
        news = home.news_after(self._news_told)
        has_more = home.last_event() > state.delivered or bool(news.items)
        if self._is_due or condition != self._reported or (has_more and self._is_answered):
            wait = 0.0
        elif has_more or self._awaits_more:
            wait = RETRY_SECONDS
        else:
            wait = HEARTBEAT_SECONDS
        if silence < wait:
            return
        self._serial += 1
        status = self._status(state, state.delivered, news)
        if self._owes_manifest:
            status.manifest = dict(home.person_digests())
        if self._owes_holdings:
            status.holdings = home.holdings()
        self._sent_at, self._reported, self._news_offered = home.now(), condition, news.up_to
        self._awaits_more = self._owes_manifest or self._owes_holdings or status.lacking > 0
        self._is_due = self._is_answered = self._owes_manifest = self._owes_holdings = False
        self._send(status)

    def take_file(self, messages: Iterable[ToDoor]) -> bool:
        """Returns whether the door now holds exactly the roster that the file was made from."""
        update = None
        for message in messages:
            if not isinstance(message, Answer):
                self.hear(message)
                update = message if isinstance(message, Update) else update
            elif self._take_receipt(message.log):
                self._home.clear_alarms(message.cleared)
        return (
            update is not None
            and not update.is_revocations_only
            and list(self._home.state().versions) == [update.version]
            and self._home.digest() == update.digest
        )

    def make_file(self) -> Iterator[Status]:
        """Every event that the station is not known to have. Log one first, to date the file."""
        state = self._home.state()
        number = state.delivered
        while True:
            status = self._status(state, number, News())
            if not status.events or status.events[-1].number >= status.last_event:
                status.manifest = dict(self._home.person_digests())
                status.holdings = self._home.holdings()
                yield status
                return
            yield status
            number = status.events[-1].number

    def _status(self, state: MemberState, delivered: int, news: News) -> Status:
        home = self._home
        after, lacking = home.position(delivered), home.lacking()
        # The alarms are read first, so that the event of each is within `last_event`.
        alarms = home.alarms()
        events = tuple(home.events_after(after.number, MOST_EVENTS))
        return Status(
            session=self._session,
            serial=self._serial,
            challenge=self._challenge,
            membership=state.membership,
            versions=state.versions,
            orders=state.orders,
            digest=home.digest(),
            lacking=len(lacking),
            lockdown=state.lockdown,
            own_lockdown=state.own_lockdown,
            alarms=alarms,
            health=home.health(),
            last_event=home.last_event(),
            after=after,
            events=events,
            wants=tuple(lacking[:_MOST_WANTED]),
            news=news if news.items else None,
            news_heard=self._news_heard,
            unlocked=self._unlocked,
        )

    def _take_answer(self, answer: Answer) -> None:
        if not answer.session:
            self._is_due = True
        if (answer.session, answer.serial) != (self._session, self._serial) or self._is_answered:
            return
        home, self._is_answered = self._home, True
        self._take_receipt(answer.log)
        if answer.challenge:
            # The station has started again, and may have lost what it was told.
            self._challenge, self._is_due = answer.challenge, True
            self._news_heard = self._news_told = START
            return
        self._news_told, age_seconds = self._news_offered, home.now() - self._sent_at
        if answer.wants_manifest:
            self._owes_manifest = self._is_due = True
        if answer.wants_holdings:
            self._owes_holdings = self._is_due = True
        if answer.agrees:
            home.note_proved(age_seconds)
        if answer.cleared:
            home.clear_alarms(answer.cleared)
        order = answer.unlock
        if order and order.id not in self._unlocked and age_seconds <= UNLOCK_SECONDS:
            kept = list(self._unlocked.items())[-_MOST_UNLOCKS_KEPT:]
            self._unlocked = dict(kept) | {order.id: home.unlock(order.actor)}
            self._is_due = True
        if answer.is_farewell and home.state().membership is not Membership.MEMBER:
            home.forget_site()

    def _take_receipt(self, log: Position) -> bool:
        """If it names an event that this log never held, the whole log is offered again."""
        is_ours = self._home.position(log.number) == log
        self._home.note_delivered(log.number if is_ours else 0)
        return is_ours

    def _take_news(self, news: News) -> None:
        home = self._home
        with home.transaction():
            had_nothing_to_tell = not home.news_after(self._news_told).items
            home.take_news(news.items)
            if had_nothing_to_tell:  # The station need not hear its own news back.
                self._news_told = self._news_offered = home.news_after(self._news_told).up_to
        if news.after == self._news_heard:
            self._news_heard = news.up_to

    def _take_update(self, update: Update, state: MemberState) -> None:
        if update.is_removal:
            self._home.obey_removal()
            return
        if update.version < max(state.versions, default=0):
            return
        is_whole = not update.is_revocations_only and descends_from(update, state.versions)
        orders = self._take_lockdown(update.orders, may_end=is_whole)
        if is_whole:
            self._home.amend(self._whole_amendment(update, orders))
        elif update.version not in state.versions or self._home.digest() != update.digest:
            self._home.amend(self._revocations(update, state.versions, orders))

    def _take_lockdown(self, given: Orders, may_end: bool) -> Orders:
        """Returns the door's orders, with the later of the two lockdown orders."""
        with self._home.transaction():
            state = self._home.state()
            if given.lockdown_stamp <= state.orders.lockdown_stamp:
                return state.orders
            if not (given.lockdown or may_end):
                return state.orders
            orders = replace(
                state.orders,
                lockdown=given.lockdown,
                lockdown_stamp=given.lockdown_stamp,
                ends=given.ends,
            )
            own = "" if may_end and state.own_lockdown == given.ends else state.own_lockdown
            self._home.obey_lockdown(orders, given.lockdown or bool(own), own)
        return orders

    def _whole_amendment(self, update: Update, orders: Orders) -> Amendment:
        given, digests, others = update.orders, self._home.person_digests(), self._home.others()
        if orders != given:
            retired = tuple(sorted({*orders.retired, *given.retired}))
            orders = replace(orders, name=given.name, may_enrol=given.may_enrol, retired=retired)
        erased = [person for person in update.erased if person in digests or person in others]
        if update.members is not None:
            known = {*update.members, *update.withdrawn, *erased}
            held = (
                *digests,
                *(person for person, is_enrolled_here in others.items() if not is_enrolled_here),
            )
            erased += [person for person in held if person not in known]
        return Amendment(
            versions={update.version: update.mac},
            orders=orders,
            rules=update.rules,
            erased=erased,
            withdrawn=[each for each in update.withdrawn if each in digests or others.get(each)],
            entries=[each for each in update.entries if digests.get(each.person) != each.digest],
        )

    def _revocations(
        self, update: Update, versions: Mapping[int, str], orders: Orders
    ) -> Amendment:
        """The versions that the update does not know stay, as proof that the station lost them."""
        held = self._home.person_digests().keys() | self._home.others().keys()
        lost = {each: code for each, code in versions.items() if not descends_from(update, [each])}
        suspended = (each.person for each in update.entries if each.is_suspended)
        return Amendment(
            versions=lost | {update.version: update.mac},
            orders=orders,
            rules=None,
            erased=held.intersection(update.erased),
            withdrawn=held.intersection((*update.withdrawn, *suspended)),
            entries=(),
        )
