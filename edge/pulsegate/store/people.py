"""The roster: each person, their terms and their PIN."""

import json
from collections.abc import Collection, Sequence
from functools import cache

from pydantic import ValidationError

from pulsegate.access.terms import Terms, card_text
from pulsegate.errors import NotFoundError, StoreError
from pulsegate.recognition.traits.catalogue import RECENT_HEART
from pulsegate.store.connection import Connection
from pulsegate.store.records import Listing, Person, fold, search_form
from pulsegate.store.rules import Groups
from pulsegate.store.sealing import Sealer
from pulsegate.store.templates import Templates
from pulsegate.store.timekeeper import Timekeeper

# No PIN has this hash. It is well formed, so that a try takes as long as against any other.
VOID_PIN = f"$argon2id$v=19$m=8192,t=2,p=1${'A' * 22}${'A' * 43}"
_CURSOR_SEPARATOR = "\t"  # No name holds one.
_HAS_ID = "(badge = ? OR staff_number = ?)"
_IS_UNENROLLED = "templates_revision IS NULL AND host IS NULL"  # A visitor is not waited for.


class People:
    def __init__(
        self, db: Connection, sealer: Sealer, templates: Templates, time: Timekeeper
    ) -> None:
        self._db, self._sealer, self._templates, self._time = db, sealer, templates, time
        self._groups = Groups(db)

    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM people"))

    def count_unenrolled(self) -> int:
        return int(self._db.value(f"SELECT count(*) FROM people WHERE {_IS_UNENROLLED}"))

    def all(self) -> list[Person]:
        return self._people("1")

    def enrolled(self) -> list[Person]:
        """Those who have templates."""
        return self._people("templates_revision IS NOT NULL")

    def ids_with_a_pin(self, limit: int) -> list[str]:
        return self._db.column("SELECT id FROM people WHERE sealed_pin IS NOT NULL LIMIT ?", limit)

    def by_id(self, person_id: str) -> Person | None:
        return next(iter(self._people("id = ?", person_id)), None)

    def by_badge(self, badge: str) -> Person | None:
        return next(iter(self._people("badge = ?", badge.strip())), None)

    def by_staff_number(self, number: str) -> Person | None:
        return next(iter(self._people("staff_number = ?", number.strip())), None)

    def by_card(self, card: int) -> Person | None:
        """The card may be one that they have lost."""
        holder = "id = (SELECT person FROM cards WHERE number = ?)"
        return next(iter(self._people(holder, card)), None)

    def visitors(self) -> list[tuple[Person, Terms]]:
        return self._with_terms("host IS NOT NULL")

    def guests_of(self, host_id: str) -> list[tuple[Person, Terms]]:
        return self._with_terms("host = ?", host_id)

    def with_ids_holding(self, characters: str) -> list[tuple[Person, Terms]]:
        """The staff whose badge or staff number holds these characters in this order."""
        pattern = f"%{'%'.join(characters)}%"
        return self._with_terms("host IS NULL AND (badge LIKE ?1 OR staff_number LIKE ?1)", pattern)

    def any_id_starts_with(self, prefix: str) -> bool:
        """Whether the badge or the staff number of anyone but a visitor does."""
        test = "host IS NULL AND (badge LIKE ?1 OR staff_number LIKE ?1)"
        return bool(self._db.value(f"SELECT 1 FROM people WHERE {test} LIMIT 1", f"{prefix}%"))

    def enrolled_by_row(self, mac: bytes) -> str | None:
        """The id of whom the row of a sheet with this MAC has enrolled, erased or not."""
        found: str | None = self._db.value("SELECT person FROM enrolled_rows WHERE mac = ?", mac)
        return found

    def note_enrolled_by_row(self, mac: bytes, person_id: str) -> None:
        self._db.query("REPLACE INTO enrolled_rows VALUES (?, ?)", mac, person_id)

    def has_visitors(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM people WHERE host IS NOT NULL LIMIT 1"))

    def with_terms(self) -> list[tuple[Person, Terms]]:
        """Everyone, in order of name."""
        return self._with_terms("1")

    def with_terms_by_id(self, ids: Sequence[str]) -> list[tuple[Person, Terms]]:
        """Those with these ids, in order of name."""
        return self._with_terms("id IN (SELECT value FROM json_each(?))", json.dumps(ids))

    def ids_in(self, groups: Collection[str], others: Collection[str]) -> list[str]:
        """The ids of those in the groups and of these others, in order of name.

        With no groups that is everyone. It reads nobody's whole terms, so a crowd costs little.
        """
        if not groups:
            return self._db.column("SELECT id FROM people ORDER BY folded_name, id")
        is_in = cache(lambda held: _terms(f'{{"groups": {held or []}}}').is_in(groups))
        held = "iif(json_valid(terms), json_extract(terms, '$.groups'), NULL)"
        rows = self._db.query(f"SELECT id, {held} FROM people ORDER BY +folded_name, id")
        return [person for person, theirs in rows if person in others or is_in(theirs)]

    def ids_with_words(self, text: str) -> set[str]:
        """The ids of those who have each word in their name, badge or staff number."""
        numbers = "search_form(ifnull(badge, '') || ' ' || ifnull(staff_number, ''))"
        test, words = _name_test(text, f"search_name || ' ' || {numbers}")
        return set(self._db.column(f"SELECT id FROM people WHERE {test}", *words))

    def named(self, name: str) -> list[Person]:
        return self._people("folded_name = ?", fold(name))

    def holders(self, terms: Terms) -> dict[str, Person]:
        """Who has the badge, the staff number and each card of these terms."""
        found = {f"card {card_text(card)}": self.by_card(card) for card in _all_cards(terms)}
        if terms.badge:
            found["badge"] = self.by_badge(terms.badge)
        if terms.staff_number:
            found["staff number"] = self.by_staff_number(terms.staff_number)
        return {what: holder for what, holder in found.items() if holder}

    def matching(self, text: str) -> list[str]:
        """The ids of those whose name holds each word of the text, or who have it as an ID."""
        test, words = _name_test(text)
        return self._db.column(
            f"SELECT id FROM people WHERE {test} OR {_HAS_ID}", *words, *[text.strip()] * 2
        )

    def idle_since(self, elapsed: float) -> list[Person]:
        """Those whose last grant or enrolment was before the stopwatch read this."""
        return self._people("used_elapsed < ?", elapsed)

    def any_has_time_limits(self) -> bool:
        limited = "terms LIKE '%\"schedule\":%' OR terms LIKE '%\"valid_until\":%'"
        return bool(self._db.value(f"SELECT 1 FROM people WHERE {limited} LIMIT 1"))

    def terms(self, person_id: str) -> Terms:
        stored = self._db.value("SELECT terms FROM people WHERE id = ?", person_id)
        if stored is None:
            raise NotFoundError("nobody on the roster has that id")
        return _terms(stored)

    def listing(self, person_id: str) -> Listing:
        found = self._listings("id = ?", person_id)
        if not found:
            raise NotFoundError("nobody on the roster has that id")
        return found[0]

    def page(
        self, text: str = "", after: str = "", limit: int = -1, only_unenrolled: bool = False
    ) -> list[Listing]:
        """Those whom `matching` finds, in order of name. `after` is from `cursor`."""
        name, _, person_id = after.partition(_CURSOR_SEPARATOR)
        position = (fold(name), person_id or "~")  # "~" sorts after every id.
        test, words = _name_test(text)
        later, order = "(folded_name, id) > (?, ?)", "ORDER BY folded_name, id LIMIT ?"
        if only_unenrolled:
            later += f" AND {_IS_UNENROLLED}"
        by_name = f"SELECT rowid FROM people WHERE {later} AND {test} {order}"
        by_id = f"SELECT rowid FROM people WHERE {_HAS_ID} AND {later}"
        return self._listings(
            f"rowid IN (SELECT * FROM ({by_name}) UNION {by_id}) ORDER BY +folded_name, id LIMIT ?",
            *(*position, *words, limit, *[text.strip()] * 2, *position, limit),
        )

    @staticmethod
    def cursor(person: Person) -> str:
        return f"{person.name}{_CURSOR_SEPARATOR}{person.id}"

    def put(self, person: Person, terms: Terms | None = None) -> None:
        """Adds the person, or gives them this name. Without terms they keep those they have."""
        names = (person.name, fold(person.name), search_form(person.name))
        with self._db.transaction():
            known = self.by_id(person.id)
            if not known:
                columns = "id, name, folded_name, search_name, used_elapsed"
                insert = f"INSERT INTO people ({columns}) VALUES (?, ?, ?, ?, ?)"
                self._db.query(insert, person.id, *names, self._time.elapsed())
            elif known.name != person.name:
                self._templates.bind_to_new_name(known, person.name)
                update = "UPDATE people SET name = ?, folded_name = ?, search_name = ? WHERE id = ?"
                self._db.query(update, *names, person.id)
            if terms is not None:
                self._put_terms(person.id, terms)

    def note_consent(self, person_id: str, at: str, waived: str | None) -> None:
        """The date of their first consent stands."""
        update = "UPDATE people SET consented_at = coalesce(consented_at, ?), waived = ?"
        self._db.query(f"{update} WHERE id = ?", at, waived, person_id)

    def note_use(self, person_id: str) -> None:
        now = self._time.now()
        self._db.query(
            "UPDATE people SET used_at = ?, used_elapsed = ? WHERE id = ?",
            *(now.stamp if now.steady else None, self._time.elapsed(now), person_id),
        )

    def pin_hash(self, person_id: str) -> str | None:
        """The hash of a person's PIN, or VOID_PIN if it cannot be unsealed.

        A damaged PIN must not pass for none, as someone with no PIN may be asked for less.
        """
        sealed = self._db.value("SELECT sealed_pin FROM people WHERE id = ?", person_id)
        if sealed is None:
            return None
        try:
            return self._sealer.open(sealed, "PIN", "hash", person_id).decode()
        except StoreError:
            return VOID_PIN

    def working_pin_hash(self, person_id: str) -> str | None:
        """The hash of a person's PIN, or None if they have no PIN that can match."""
        hashed = self.pin_hash(person_id)
        return None if hashed == VOID_PIN else hashed

    def set_pin_hash(self, person_id: str, hashed: str | None) -> None:
        """Stores a PIN's hash, sealed, as six digits are soon guessed from a hash alone.

        The recent heartbeats that the old PIN vouched for are forgotten with it.
        """
        if hashed != self.pin_hash(person_id) and (
            recent := self._templates.of(person_id, RECENT_HEART)
        ):
            self._templates.delete(person_id, recent)
        sealed = self._sealer.seal(hashed.encode(), "PIN", "hash", person_id) if hashed else None
        self._db.query("UPDATE people SET sealed_pin = ? WHERE id = ?", sealed, person_id)

    def delete(self, person_id: str) -> bool:
        """Returns whether they were there. `Store.flush_deleted` must follow."""
        with self._db.transaction():
            self._db.query("DELETE FROM failures WHERE subject = ?", person_id)
            self._db.query("DELETE FROM import_rows WHERE person = ?", person_id)
            self._templates.note_change(person_id)
            return bool(self._db.query("DELETE FROM people WHERE id = ? RETURNING id", person_id))

    def _put_terms(self, person_id: str, terms: Terms) -> None:
        self._db.query(
            "UPDATE people SET terms = ?, badge = ?, staff_number = ?, host = ? WHERE id = ?",
            terms.model_dump_json(exclude_defaults=True),
            *(terms.badge, terms.staff_number, terms.host, person_id),
        )
        self._db.query("DELETE FROM cards WHERE person = ?", person_id)
        for card in _all_cards(terms):
            self._db.query("REPLACE INTO cards VALUES (?, ?)", card, person_id)
        self._groups.add_all(terms.groups)

    def _with_terms(self, test: str, *values: object) -> list[tuple[Person, Terms]]:
        select = f"SELECT id, name, terms FROM people WHERE {test} ORDER BY +folded_name, id"
        rows = self._db.query(select, *values)
        return [(Person(*person), _terms(terms)) for *person, terms in rows]

    def _people(self, test: str, *values: object) -> list[Person]:
        rows = self._db.query(f"SELECT id, name FROM people WHERE {test} ORDER BY +rowid", *values)
        return [Person(*row) for row in rows]

    def _listings(self, clauses: str, *values: object) -> list[Listing]:
        columns = "id, name, terms, consented_at, waived, sealed_pin IS NOT NULL, used_at"
        rows = self._db.query(f"SELECT {columns} FROM people WHERE {clauses}", *values)
        return [
            Listing(
                person=Person(person_id, name),
                terms=_terms(terms),
                consented_at=consented_at,
                samples=self._templates.counts(person_id, learned=False),
                learned=self._templates.counts(person_id, learned=True),
                waived=waived,
                has_pin=bool(has_pin),
                used_at=used_at,
            )
            for person_id, name, terms, consented_at, waived, has_pin, used_at in rows
        ]


def _terms(stored: str) -> Terms:
    """Terms that cannot be read suspend their holder, and nobody else."""
    try:
        return Terms.model_validate_json(stored)
    except ValidationError:
        return Terms(suspended=True)


def _all_cards(terms: Terms) -> tuple[int, ...]:
    return (*terms.cards, *terms.lost_cards)


def _name_test(text: str, name: str = "search_name") -> tuple[str, list[str]]:
    words = search_form(text).split() or [""]
    return f"({' AND '.join([f'instr({name}, ?)'] * len(words))})", words
