"""Only an operator's act widens access, and shutting always works, through seeded histories.

With --long there are 20,000 of them. PULSEGATE_SEEDS=5000-6000 plays just those.
"""

import logging
import os
import sys
from collections import Counter
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from pulsegate.access import rights
from pulsegate.admin import restore, restrictions
from pulsegate.admin.permissions import Permission
from pulsegate.door import admission, shutting
from pulsegate.door.jobs import Guide, JobGuide
from pulsegate.door.open_hours import OpenHours
from pulsegate.office import visitors
from pulsegate.office.sheets import restrictions as sheet_restrictions
from pulsegate.office.sheets.memory import SheetMemory
from pulsegate.people import identity, passes, terms
from pulsegate.people.groups import set_door_groups
from pulsegate.site import commands, doors, merged_people
from pulsegate.site import restrictions as site_restrictions
from pulsegate.store.operators import Role
from pulsegate.store.passage import Passage
from pulsegate.store.unstored_orders import ShutKind
from pulsegate.web.pages import fleet

sys.path.append(str(Path(__file__).parent))
from access_histories import BrokenPromiseError, furnish, play, shrunk, steps_of
from access_homes import Workshop

A_SHARE = 1000  # of the histories of a long run, which the workers divide among them
IN_MEMORY = "/dev/shm" if Path("/dev/shm").is_dir() else None


@pytest.fixture(scope="module")
def start():
    """The workshop, and the facts with which each history begins."""
    with pytest.MonkeyPatch.context() as patch, TemporaryDirectory(dir=IN_MEMORY) as folder:
        # The capture of a warning would fail while the disk is full.
        patch.setattr(logging.getLogger("pulsegate"), "propagate", False)
        patch.setattr(logging, "lastResort", logging.NullHandler())
        workshop = Workshop(Path(folder), patch.setattr)
        yield workshop, furnish(workshop)


def pytest_generate_tests(metafunc):
    if "span" in metafunc.fixturenames:
        in_full = [f"{first}-{first + A_SHARE}" for first in range(0, 20_000, A_SHARE)]
        spans = in_full if metafunc.config.getoption("--long") else ["0-60"]
        metafunc.parametrize("span", os.environ.get("PULSEGATE_SEEDS", "").split() or spans)


def test_each_door_does_what_its_operators_meant(start, span):
    seeds, counts = range(*map(int, span.split("-"))), Counter()
    for seed in seeds:
        try:
            play(*start, steps_of(seed), counts)
        except BrokenPromiseError:
            pytest.fail(f"history {seed}: {shrunk(*start, steps_of(seed))}")
    print(f"{len(seeds)} histories:", dict(sorted(counts.items())))
    assert all(counts[f"done by {way}"] > counts["refused"] for way in ("command", "page", "api"))
    for outcome in ("passes", "is kept out", "open", "locked"):
        assert counts[f"{outcome}, as meant"] > 10 * counts[f"{outcome}, in doubt"]


def do_nothing(*_, **__):
    pass


def store_before_shutting(kind, patch):
    shut = shutting.shut

    def store_first(store, shut_door, order, origin):
        if order.kind is kind:
            store.prove_writable()
        return shut(store, shut_door, order, origin)

    patch(shutting, "shut", store_first)
    patch(commands, "shut", store_first)


def stand_open_unlogged(patch):
    patch(OpenHours, "_prove_the_log_works", do_nothing)


def restore_the_old(rule, patch):
    def but_for_that_rule(door, old, _):
        return door.rules.model_copy(update={rule: getattr(old, rule)})

    patch(restrictions, "stricter_rules", but_for_that_rule)
    patch(restore, "remaining_widenings", lambda *_: [])


def ignore_what_doors_know(patch):
    patch(site_restrictions, "keep_from_holdings", do_nothing)


def spread_old_rules(patch):
    restore_the_old("credentials", patch)
    ignore_what_doors_know(patch)


def let_sheets_resume(patch):
    patch(sheet_restrictions.RowMerger, "_undoes_a_limit", lambda *_: False)


def forget_erasures(patch):
    patch(SheetMemory, "was_erased", lambda *_: False)


def replace_the_main_card(patch):
    def with_card(card, held, _earlier):
        return {"card": card, "more_cards": [each for each in held.more_cards if each != card]}

    patch(sheet_restrictions, "_with_card", with_card)


def save_over_hours(patch):
    def change_door(store, name, groups, _may_enrol, origin):
        set_door_groups(store, name, groups, origin)

    patch(fleet, "change_door", change_door)
    patch(fleet, "refusing_to_widen", lambda *_, **__: nullcontext())


def let_doors_overrule(patch):
    end_lockdown = commands._end_lockdown
    patch(commands, "_end_lockdown", lambda *asked: end_lockdown(*asked[:-1], overrule=True))


def overwrite_at_the_merge(patch):
    patch(merged_people, "restrict", do_nothing)


def leave_the_station_to_everyone(patch):
    patch(doors, "station_admits_everyone", lambda *_: False)


def keep_wrong_dates(patch):
    patch(Passage, "redate", do_nothing)


def believe_a_jump(patch):
    outside_hours = rights._outside_hours

    def by_any_date(own, levels, time):
        return outside_hours(own, levels, replace(time, has_jumped=False))

    patch(rights, "_outside_hours", by_any_date)


def overlook_inner_zones(patch):
    patch(admission, "inner_zones", lambda *_: frozenset())


def let_passes_outlive_hosts(patch):
    patch(identity, "hold_passes", do_nothing)
    patch(visitors, "hold_passes", do_nothing)


def let_the_suspended_host(patch):
    for module in (identity, terms):
        patch(module, "fault_of_pass", do_nothing)


def let_passes_grow(patch):
    patch(passes, "MOST_HOURS", 1_000_000)


def finish_any_enrolment(patch):
    patch(JobGuide, "pause", Guide.pause)


def let_guards_reopen(patch):
    patch(Permission.MANAGE_ROUNDS, "roles", {Role.ADMINISTRATOR, Role.GUARD})


# Each fault has what takes its fix out, how it shows, and the first history that finds it.
FAULTS = {
    "full disk stops lock": (partial(store_before_shutting, ShutKind.LOCK), "stands open", 637),
    "full disk stops lockdown": (partial(store_before_shutting, ShutKind.LOCKDOWN), "passes", 456),
    "open with no log": (stand_open_unlogged, "stands open", 61),
    "restore undoes revoke": (partial(restore_the_old, "levels"), "passes", 1704),
    "restore undoes ask": (partial(restore_the_old, "credentials"), "passes", 68),
    "restore undoes two-person": (partial(restore_the_old, "two_person"), "passes", 3),
    "restore brings open hours": (partial(restore_the_old, "open_hours"), "stands open", 1148),
    "old rules spread": (spread_old_rules, "passes at Gate", 188),
    "new SD card revives a lost card": (ignore_what_doors_know, "passes", 112),
    "sheet resumes": (let_sheets_resume, "passes", 40),
    "sheet brings back the erased": (forget_erasures, "passes", 23),
    "sheet deletes a card": (replace_the_main_card, "is kept out", 428),
    "sheet leaves a card working": (replace_the_main_card, "passes", 143),
    "Save deletes hours": (save_over_hours, "passes at Gate", 598),
    "door ends station's lockdown": (let_doors_overrule, "passes at Gate", 97),
    "merge revives a lost card": (overwrite_at_the_merge, "Eve passes", 1648),
    "station admits everyone": (leave_the_station_to_everyone, "passes at here", 0),
    "first grant stays off": (keep_wrong_dates, "stands open", 6905),
    "jump passes a schedule": (believe_a_jump, "passes", 147),
    "passback from an inner zone": (overlook_inner_zones, "passes at here", 265),
    "pass outlives its host": (let_passes_outlive_hosts, "Vi passes", 39),
    "suspended host": (let_the_suspended_host, "Vi passes", 164),
    "pass grows": (let_passes_grow, "Vi passes", 63),
    "removed operator enrols": (finish_any_enrolment, "Eve passes", 2),
    "guard reopens a round": (let_guards_reopen, "is kept out", 111),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_histories_find_each_fault_whose_fix_is_taken_out(start, monkeypatch, fault):
    """A change to the acts changes the histories. The search then goes on, and prints the seed."""
    take_out, broken, known_seed = FAULTS[fault]
    for seed in (known_seed, *range(20_000)):
        with monkeypatch.context() as patch:
            take_out(patch.setattr)
            try:
                play(*start, steps_of(seed))
                continue
            except BrokenPromiseError as error:
                if broken not in str(error).splitlines()[0]:
                    continue
        play(*start, steps_of(seed))  # With the fix, the same history is sound.
        print(f"{fault}: history {seed}")
        return
    pytest.fail("no history found the fault")
