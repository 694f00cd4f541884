"""Previews an HR sheet, and applies it. Nothing changes unless every row is right."""

import hashlib
import hmac
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from pulsegate.errors import InputError
from pulsegate.events import Origin
from pulsegate.files.headers import column_name
from pulsegate.files.tables import Row, Table
from pulsegate.files.text import Source
from pulsegate.office.sheets.choices import Answers, Choices, Meaning, OpenQuestionError
from pulsegate.office.sheets.columns import (
    KNOWN_HEADINGS,
    Column,
    by_key,
    keys_by_meaning,
    read_columns,
)
from pulsegate.office.sheets.entries import read_entries, status_words
from pulsegate.office.sheets.import_queue import apply_rows
from pulsegate.office.sheets.plan import Plan, abridged
from pulsegate.office.sheets.planning import make_plan
from pulsegate.people.changes import RosterEvent, refuse_if_member
from pulsegate.people.widening import read_access
from pulsegate.settings import Settings
from pulsegate.store.database import Store
from pulsegate.store.imports import ImportRow
from pulsegate.store.sealing import Sealer

MAX_IMPORT = 150_000
MAX_UPLOAD_BYTES = 10_000_000  # In base64 it must still fit the server's limit on a body.
_USUAL_SHARE_OF_LEAVERS = 0.1
_STALE = "the sheet, the choices or the roster changed since the preview; look at it again"
# These are also what a cell may say, so they are no sign of a header.
_STATUS_WORDS = {"active", "enabled", "suspended"}


@dataclass(frozen=True)
class ImportSummary:
    rows: int
    added: int
    changed: int
    suspended: int  # of those, the ones whom it suspends
    columns: dict[str, Meaning]  # those that were used, by heading
    ignored_columns: list[str]
    notes: list[str]
    widened: list[str]  # all that the new and the changed rows allow anew
    withheld: list[str]  # what was left out, as it would undo a restriction made by hand

    def sentences(self) -> list[str]:
        used = ", ".join(
            heading if column_name(heading) == meaning else f"{heading} as {meaning}"
            for heading, meaning in self.columns.items()
        )
        lines = [
            f"{self.rows} {'row' if self.rows == 1 else 'rows'}: {self.added} new,"
            f" {self.changed} changed, and of those {self.suspended} suspended.",
            f"These columns were used: {used}.",
        ]
        if self.ignored_columns:
            lines.append(f"These columns were not used: {', '.join(self.ignored_columns)}.")
        if self.widened:
            lines.append(abridged("This widens access", self.widened))
        if self.withheld:
            lines.append(abridged("Left out, so as to undo nothing done by hand", self.withheld))
        return lines + self.notes


@dataclass
class Preview:
    """What an import would do, as far as could be worked out before the first `problem`."""

    revision: int  # of the roster that it was worked out from
    overrides: bool  # It undoes restrictions that were made by hand.
    header_line: int | None = None
    rows: int = 0
    columns: list[Column] = field(default_factory=list)
    words: dict[str, bool | None] = field(default_factory=dict)  # whether each status lets in
    plan: Plan | None = None
    digest: str = ""  # It is the same only for a preview that would do the same.
    problem: InputError | None = None
    headings: list[str] = field(default_factory=list)  # by which its answers are remembered
    answers: Answers = field(default_factory=Answers)

    def summary(self) -> ImportSummary:
        plan = self.plan or Plan()
        changes = plan.changes
        added = sum(change.is_new for change in changes)
        meanings = {each.heading: each.meaning for each in self.columns if each.meaning}
        return ImportSummary(
            rows=self.rows,
            added=added,
            changed=len(changes) - added,
            suspended=sum(change.suspends for change in changes),
            columns={key: each for key, each in meanings.items() if each is not Meaning.IGNORE},
            ignored_columns=[each.key for each in self.columns if each.meaning is Meaning.IGNORE],
            notes=plan.notes,
            widened=plan.widened,
            withheld=plan.withheld,
        )


def preview_sheet(store: Store, settings: Settings, source: Source, choices: Choices) -> Preview:
    """Works out what the sheet would do, and changes nothing."""
    refuse_if_member(store.site)
    preview = Preview(store.changes.revision(), choices.override)
    try:
        _fill_in(preview, store, settings, source, choices)
    except InputError as problem:
        preview.problem = problem
    return preview


def apply_sheet(
    store: Store, preview: Preview, origin: Origin, seen: str | None = None
) -> ImportSummary:
    """Carries out a preview. `seen` is the digest of the one that an operator agreed to."""
    if preview.problem or not (plan := preview.plan):
        raise preview.problem or InputError("there is nothing to apply")
    if preview.overrides and seen is None:
        raise InputError("an override must be previewed first; expect the preview's digest")
    if seen not in (None, preview.digest):
        raise InputError(_STALE)
    summary = preview.summary()

    def accept() -> None:
        if store.changes.revision() != preview.revision:
            raise InputError("the roster changed while the sheet was being checked; try again")
        refuse_if_member(store.site)
        store.groups.add_all(plan.new_groups)
        store.imports.settle_unknown_erasures(plan.possibly_erased)
        store.imports.remember(preview.headings, preview.answers.model_dump_json())
        store.log(RosterEvent.IMPORTED, None, origin, f"{summary.rows} rows, {summary.added} new")

    apply_rows(store, _rows_to_queue(plan), origin, accept)
    return summary


def _rows_to_queue(plan: Plan) -> Iterator[ImportRow]:
    memory = dict(plan.memory)
    for each in plan.changes:
        yield ImportRow(
            each.person, each.is_new, each.after, each.before, memory.pop(each.person, None)
        )
    for person, remembered in memory.items():
        yield ImportRow(person, is_new=False, changes={}, memory=remembered)


def _fill_in(
    preview: Preview, store: Store, settings: Settings, source: Source, choices: Choices
) -> None:
    remembered = store.imports.remembered()
    mapped_before = (key for headings, _ in remembered for key in headings)
    likely = {*KNOWN_HEADINGS, *map(column_name, choices.columns), *mapped_before} - _STATUS_WORDS
    table = Table.of(source, likely=likely, header_line=choices.header_line)
    preview.header_line, preview.headings = table.header_line, list(filter(None, table.header))
    rows = table.rows(MAX_IMPORT, unheaded=True)
    preview.rows, headings = len(rows), _headings(table, rows)

    earlier = _recall(remembered, preview.headings)
    mapped = earlier.columns | by_key(choices.columns, headings)
    preview.answers = Answers(
        columns={key: mapped[key] for key in preview.headings if key in mapped},
        words=earlier.words | choices.words,
    )
    preview.columns = read_columns(headings, rows, mapped)
    statuses = [column.key for column in preview.columns if column.meaning is Meaning.STATUS]
    preview.words = status_words(rows, statuses, preview.answers.words)

    keys = keys_by_meaning(preview.columns)
    entries = read_entries(rows, keys, preview.words, choices.date_order)
    del rows  # A large sheet's rows and its plan need not be in memory together.
    preview.plan = make_plan(store, read_access(store, settings, people=()), entries, choices)
    preview.digest = _digest(store.sealer, preview.columns, preview.plan)
    if choices.full_list:
        _check_is_whole(preview.plan, table.ends_short, choices.leavers)


def _headings(table: Table, rows: Sequence[Row]) -> dict[str, str]:
    """Each key's heading. A column with none counts if it has cells, as it may hold a limit."""
    headings = {}
    for key, heading in zip(table.keys, table.headings, strict=True):
        if heading or any(key in row for row in rows):
            headings[key] = heading or key.replace("_", " ")
    return headings


def _recall(remembered: Sequence[tuple[list[str], str]], headings: Collection[str]) -> Answers:
    """The answers that were given for an earlier sheet with these headings.

    A sheet that has gained columns keeps its answers. Another sheet gets none of them.
    """
    fitting = [each for each in remembered if set(each[0]) <= set(headings)]
    _, answers = max(fitting, key=lambda each: len(each[0]), default=([], "{}"))
    return Answers.model_validate_json(answers)


def _digest(sealer: Sealer, columns: Sequence[Column], plan: Plan) -> str:
    digest = hmac.new(sealer.derive("import preview"), digestmod=hashlib.sha256)
    digest.update(ascii([(each.key, each.meaning) for each in columns]).encode())
    for each in plan.changes:
        who = each.person.name if each.is_new else each.person.id
        digest.update(ascii((who, each.before, each.after)).encode())
    digest.update(ascii((plan.widened, plan.withheld)).encode())
    return digest.hexdigest()[:32]


def _check_is_whole(plan: Plan, ends_short: bool, confirmed: int | None) -> None:
    """Asks before suspending many, as a file that was cut off looks as if they had left."""
    leavers = plan.leavers
    is_many = leavers > max(1, _USUAL_SHARE_OF_LEAVERS * plan.listed_before)
    needs_confirming = is_many or ends_short or confirmed is not None
    if leavers and needs_confirming and leavers != confirmed:
        sign = ", and its last row is short" if ends_short else ""
        raise OpenQuestionError(
            f"{leavers} of {plan.listed_before} people are not in the sheet{sign}; if it is whole"
            f" and they have all left, confirm that there are {leavers} leavers",
            "leavers",
        )
