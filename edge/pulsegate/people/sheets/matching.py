"""Finds who on the roster each row of a sheet is.

A wrong match gives one person's rights to another's fingers, and a missed one leaves a leaver with
theirs. So where a name and a number disagree in a way that could mean either, it asks.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date

from pulsegate.access.terms import Terms
from pulsegate.errors import InputError
from pulsegate.people.sheets.choices import Match, OpenQuestionError
from pulsegate.people.sheets.entries import Entry, on_line
from pulsegate.store.records import Person, fold, search_form

NUMBERS = ("staff_number", "badge")


def name_key(name: str) -> str:
    """It is the same for "Zhang, Wei" and "Wei Zhang", but not for "Zhang Wei"."""
    last, comma, first = name.partition(",")
    return fold(f"{first} {last}" if comma else name)


def lost_its_zeros(given: str, held: str | None) -> bool:
    """A spreadsheet turns 007 into 7."""
    return bool(held and given.isdigit() and held.lstrip("0") == given)


class Matcher:
    def __init__(
        self, roster: Mapping[Person, Terms], entries: Sequence[Entry], match: Match, today: date
    ) -> None:
        self._roster, self._entries, self._match, self._today = roster, entries, match, today
        self._holders = {
            (term, number.lower()): person
            for person, terms in roster.items()
            for term in NUMBERS
            if (number := getattr(terms, term))
        }
        self._named: dict[str, list[Person]] = defaultdict(list)
        for person, terms in roster.items():
            if not terms.is_visitor:
                self._named[name_key(person.name)].append(person)
        self._badges_given = {each.terms.get("badge", "").lower() for each in entries} - {""}
        self._lines: dict[Person, int] = {}
        self._unmatched_names = Counter[str]()

    def people_by_line(self) -> dict[int, Person]:
        """A row that is not among them is a new person. The surest ways go first."""
        for find in (self._by_number_and_name, self._by_number, self._by_name, self._by_badge):
            self._match_the_rest(find)
        return {line: person for person, line in self._lines.items()}

    def namesakes(self, entry: Entry) -> list[Person]:
        """Those of this name whom no row has matched."""
        return [
            each for each in self._named.get(name_key(entry.name), []) if each not in self._lines
        ]

    def _match_the_rest(self, find: Callable[[Entry], Person | None]) -> None:
        matched = set(self._lines.values())
        rest = [entry for entry in self._entries if entry.line not in matched]
        self._unmatched_names = Counter(name_key(entry.name) for entry in rest)
        for entry in rest:
            with on_line(entry.line):
                person = find(entry)
                if person and self._lines.setdefault(person, entry.line) != entry.line:
                    raise InputError(f"{person.name!r} is also on line {self._lines[person]}")

    def _by_number_and_name(self, entry: Entry) -> Person | None:
        holder = self._holder(entry, "staff_number") or self._badge_holder(entry)
        return holder if holder and name_key(holder.name) == name_key(entry.name) else None

    def _by_number(self, entry: Entry) -> Person | None:
        """A staff number outlasts a change of name, but a name that is all new is a mistake."""
        holder = self._holder(entry, "staff_number")
        if self._match is Match.NUMBER:
            return holder or self._free(self._badge_holder(entry))
        if self._match is Match.NAME or not holder:
            return None
        if set(_words(holder.name)).isdisjoint(_words(entry.name)):
            raise OpenQuestionError(f"that staff number belongs to {holder.name!r}", "match")
        return holder

    def _by_name(self, entry: Entry) -> Person | None:
        key = name_key(entry.name)
        has_number = any(term in entry.terms for term in NUMBERS)
        named = self.namesakes(entry) if has_number else self._named.get(key, [])
        possible = [person for person in named if self._may_be(entry, person)]
        if possible[1:]:
            raise InputError(
                f"{entry.name!r} could be {len(possible)} people; give the row and each of them"
                " a badge or a staff number"
            )
        if possible and has_number and self._unmatched_names[key] > 1:
            if not any(self._has_same_number(entry, possible[0], term) for term in NUMBERS):
                raise InputError(
                    f"several rows could be the {entry.name!r} who is on the roster;"
                    " give that person their badge or staff number first"
                )
        return next(iter(possible), None)

    def _by_badge(self, entry: Entry) -> Person | None:
        """Badges are handed on, so only a new surname is taken for the same person."""
        holder = self._free(self._badge_holder(entry))
        if self._match is Match.NAME or not holder or self._roster[holder].suspended:
            return None
        return holder if _words(holder.name)[:1] == _words(entry.name)[:1] != [] else None

    def _may_be(self, entry: Entry, person: Person) -> bool:
        """The row and the person have the same name."""
        if self._match is Match.NAME:
            return True
        if self._differs(entry, person, "staff_number"):
            return False
        if not self._differs(entry, person, "badge"):
            return True
        if self._match is Match.NUMBER:
            return False
        takes_a_badge = self._holder(entry, "badge") is not None
        gives_theirs = (self._roster[person].badge or "").lower() in self._badges_given
        if takes_a_badge and gives_theirs:  # Badges are being swapped.
            return True
        if takes_a_badge or gives_theirs or self._shuts_out(entry):
            raise OpenQuestionError(
                f"{entry.name!r} is on the roster with another badge, and this may be the same"
                " person or a namesake",
                "match",
            )
        return False

    def _shuts_out(self, entry: Entry) -> bool:
        end = entry.terms.get("valid_until")
        return bool(entry.terms.get("suspended") or (end and str(end) < str(self._today)))

    def _differs(self, entry: Entry, person: Person, term: str) -> bool:
        both_have_one = term in entry.terms and getattr(self._roster[person], term)
        return bool(both_have_one) and not self._has_same_number(entry, person, term)

    def _has_same_number(self, entry: Entry, person: Person, term: str) -> bool:
        held = getattr(self._roster[person], term)
        return self._holder(entry, term) == person or lost_its_zeros(
            entry.terms.get(term, ""), held
        )

    def _holder(self, entry: Entry, term: str) -> Person | None:
        return self._holders.get((term, entry.terms.get(term, "").lower()))

    def _badge_holder(self, entry: Entry) -> Person | None:
        holder = self._holder(entry, "badge")
        if not holder or self._roster[holder].is_visitor:
            return None
        return None if self._differs(entry, holder, "staff_number") else holder

    def _free(self, person: Person | None) -> Person | None:
        return None if person in self._lines else person


def _words(name: str) -> list[str]:
    return re.findall(r"\w+", search_form(name_key(name)))
