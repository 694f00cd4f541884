"""A person's terms, as typed or from a spreadsheet, and the export of what is held on them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import date
from typing import Any

from pulsegate.access.terms import Terms
from pulsegate.errors import InputError
from pulsegate.files.tables import Row
from pulsegate.store.audit import Search
from pulsegate.store.database import Store
from pulsegate.store.records import Listing, Person, fold
from pulsegate.validation import validated

MAX_IMPORT = 50_000
_COLUMN_NAMES = {
    **{name: name for name in Terms.model_fields},
    **dict.fromkeys(("id", "badge_id"), "badge"),
    **dict.fromkeys(("group",), "groups"),
    **dict.fromkeys(("card_number",), "card"),
    **dict.fromkeys(("from", "start", "start_date"), "valid_from"),
    **dict.fromkeys(("until", "valid_to", "end", "end_date", "expires", "expiry"), "valid_until"),
}
_MIDNIGHT = r"(?:[ T]00:00(?::00)?)?"
_DATES = (
    re.compile(r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)" + _MIDNIGHT, re.ASCII),
    re.compile(r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})" + _MIDNIGHT, re.ASCII),
)


def parse_date(text: str) -> date:
    for fields in filter(None, (form.fullmatch(text.strip()) for form in _DATES)):
        try:
            return date(**{name: int(value) for name, value in fields.groupdict().items()})
        except ValueError as error:
            raise InputError(f"{text!r} is no date: {error}") from error
    raise InputError(f"cannot tell day, month and year in {text!r}; write it like 2027-12-31")


def parse_groups(text: str) -> tuple[str, ...]:
    return tuple(filter(None, (group.strip() for group in re.split("[,;]", text))))


def from_text(fields: Mapping[str, str]) -> dict[str, object]:
    """Terms as they are typed. An empty one is cleared."""

    def value(name: str, text: str) -> object:
        if name == "groups":
            return parse_groups(text)
        if name == "suspended":
            return text or False
        return parse_date(text) if text and name.startswith("valid_") else text or None

    return {name: value(name, text.strip()) for name, text in fields.items()}


def amend(store: Store, person: Person, changes: Mapping[str, object], source: str) -> Listing:
    with store.transaction():
        terms = store.directory.entry(person.id).terms.model_dump() | dict(changes)
        store.set_terms(person, validated(Terms, terms), source)
        return store.directory.entry(person.id)


def add_person(store: Store, name: str, terms: Mapping[str, object], source: str) -> Listing:
    """They cannot pass until they have consented and been enrolled."""
    with store.transaction():
        if store.find(name):
            raise InputError(f"{name!r} is on the roster already")
        store.set_terms(person := Person.new(name), validated(Terms, dict(terms)), source)
        return store.directory.entry(person.id)


def import_roster(store: Store, rows: Sequence[Row], source: str) -> dict[str, object]:
    """All or nothing. An empty cell changes nothing, so it cannot lift a limit."""
    if len(rows) > MAX_IMPORT:
        raise InputError(f"a roster may have at most {MAX_IMPORT:,} rows")
    used = {column: _COLUMN_NAMES[column] for column in rows[0] if column in _COLUMN_NAMES}
    if twice := [column for column, term in used.items() if [*used.values()].count(term) > 1]:
        raise InputError(f"the columns {' and '.join(twice)} mean the same; keep one")
    lines: dict[str, int] = {}
    with store.transaction():
        before = store.directory.count()
        for row in rows:
            try:
                if (first := lines.setdefault(fold(row["name"]), row.line)) != row.line:
                    raise InputError(f"{row['name']!r} is also on line {first}")
                if row is rows[-1] and fold(row["name"]) in ("total", "sum"):
                    raise InputError("this looks like a row of totals; delete it")
                terms = from_text(
                    {term: row[column] for column, term in used.items() if row[column]}
                )
                if person := store.find(row["name"]):
                    amend(store, person, terms, source)
                else:
                    add_person(store, row["name"], terms, source)
            except InputError as error:
                raise InputError(f"line {row.line}: {error}; nothing was imported") from error
        added = store.directory.count() - before
        store.log("roster imported", None, source, f"{len(rows)} rows, {added} new")
    ignored = [column for column in rows[0] if column not in (*used, "name")]
    return {"rows": len(rows), "added": added, "ignored_columns": ignored}


def describe_import(result: Mapping[str, Any]) -> str:
    ignored = ", ".join(result["ignored_columns"])
    unused = f" These columns were not used: {ignored}." if ignored else ""
    return f"Imported {result['rows']} rows; {result['added']} people are new.{unused}"


def export_person(store: Store, person: Person, source: str) -> dict[str, object]:
    """Templates are described but never leave the device unsealed."""
    store.log("exported", person, source)
    columns = ("trait", "model_version", "created_at", "bytes")
    templates = store.db.query(
        "SELECT trait, model_version, created_at, length(sealed) FROM templates WHERE person = ?",
        person.id,
    )
    return store.directory.entry(person.id).report() | {
        "templates": [dict(zip(columns, row, strict=True)) for row in templates],
        "trials": [
            {
                "trial": trial.name,
                "pseudonym": joined.pseudonym,
                "samples_kept": joined.keeps_samples,
            }
            for trial in store.trials.all()
            if (joined := store.trials.participants(trial).get(person))
        ],
        "failed_attempts": store.failures.count(person.id),
        "events": [asdict(event) for event in store.audit.find_all(Search(person=person.id))],
    }
