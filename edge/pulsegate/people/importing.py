"""Reads a roster from a table's rows. Nothing changes unless every row is right."""

from collections.abc import Mapping, Sequence
from typing import Any

from pulsegate.access.terms import Terms
from pulsegate.errors import InputError
from pulsegate.events import Origin
from pulsegate.files.tables import Row
from pulsegate.people.changes import RosterEvent, refuse_if_member
from pulsegate.people.identity import look_up
from pulsegate.people.import_queue import apply_rows
from pulsegate.people.terms import from_text, known_terms
from pulsegate.store.database import Store
from pulsegate.store.imports import ImportRow
from pulsegate.store.records import Person, fold

MAX_IMPORT = 50_000
_COLUMN_NAMES = {
    **{name: name for name in Terms.model_fields},
    **dict.fromkeys(("id", "badge_id"), "badge"),
    **dict.fromkeys(("group",), "groups"),
    **dict.fromkeys(("card_number",), "card"),
    **dict.fromkeys(("from", "start", "start_date"), "valid_from"),
    **dict.fromkeys(("until", "valid_to", "end", "end_date", "expires", "expiry"), "valid_until"),
}


def import_roster(store: Store, rows: Sequence[Row], origin: Origin) -> dict[str, object]:
    """An empty cell changes nothing, so it cannot lift a limit."""
    refuse_if_member(store)
    used = {column: _COLUMN_NAMES[column] for column in rows[0] if column in _COLUMN_NAMES}
    if twice := [column for column, term in used.items() if [*used.values()].count(term) > 1]:
        raise InputError(f"the columns {' and '.join(twice)} mean the same; keep one")
    planned = _plan(store, rows, used)
    apply_rows(store, planned, origin)
    added = sum(row.is_new for row in planned)
    store.log(RosterEvent.IMPORTED, None, origin, f"{len(rows)} rows, {added} new")
    ignored = [column for column in rows[0] if column not in (*used, "name")]
    return {"rows": len(rows), "added": added, "ignored_columns": ignored}


def describe_import(result: Mapping[str, Any]) -> str:
    ignored = ", ".join(result["ignored_columns"])
    unused = f" These columns were not used: {ignored}." if ignored else ""
    return f"Imported {result['rows']} rows; {result['added']} people are new.{unused}"


def _plan(store: Store, rows: Sequence[Row], used: Mapping[str, str]) -> list[ImportRow]:
    planned, first_lines = [], dict[str, int]()
    for row in rows:
        try:
            typed = from_text({term: row[column] for column, term in used.items() if row[column]})
            planned.append(_plan_row(store, row["name"], typed))
            for key, what in _must_be_unique(planned[-1]).items():
                if first_lines.setdefault(key, row.line) != row.line:
                    raise InputError(f"{what} is also on line {first_lines[key]}")
        except InputError as error:
            raise InputError(f"line {row.line}: {error}; nothing was imported") from error
    return planned


def _plan_row(store: Store, name: str, typed: dict[str, object]) -> ImportRow:
    holder = store.people.by_badge(str(typed.get("badge", "")))
    known = holder if holder and fold(holder.name) == fold(name) else look_up(store, name)
    before = store.people.terms(known.id) if known else Terms()
    terms = known_terms(store, before.model_dump() | typed)
    for what, other in store.people.holders(terms).items():
        if other != known:
            raise InputError(f"that {what} already belongs to {other.name!r}")
    changes = terms.model_dump(mode="json", include=set(typed))
    return ImportRow(known or Person.new(name), is_new=not known, changes=changes)


def _must_be_unique(row: ImportRow) -> dict[str, str]:
    """What no other row may have, and what to call it. Namesakes need a badge each."""
    unique = {
        f"{term} {str(row.changes[term]).lower()}": f"that {term}"
        for term in ("badge", "card")
        if term in row.changes
    }
    is_told_by_name = row.is_new and "badge" not in row.changes
    person = f"name {fold(row.person.name)}" if is_told_by_name else row.person.id
    return unique | {person: repr(row.person.name)}
