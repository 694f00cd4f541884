import pytest

from pulsegate.errors import TamperedLogError
from pulsegate.operations.people import add_person
from pulsegate.operations.retention import expire
from pulsegate.settings import Settings

SETTINGS = Settings.model_validate({"retention": {"log_days": 10, "unused_days": 20}})


def held(store):
    expire(store, SETTINGS)
    details = [event.detail for event in store.events(99) if event.kind == "note"]
    return [entry.person.name for entry in store.directory.page()], details


def test_old_events_and_unused_people_go_and_the_chain_holds(store, clock):
    ada, _ = (add_person(store, name, {}, "").person for name in ("Ada", "Ben"))
    store.log("note", None, "", "old")
    assert held(store) == (["Ada", "Ben"], ["old"])
    clock.advance(days=15)
    store.note_use(ada.id)
    store.log("note", None, "", "new")
    clock.advance(days=6)
    assert held(store) == (["Ada"], ["new"])
    assert store.audit.chain.verify() == 2


@pytest.mark.parametrize("harm", ["untrusted", "jumped", "jumped over a restart"])
def test_nothing_goes_on_a_doubtful_clock(store, clock, harm):
    add_person(store, "Ada", {}, "")
    store.log("note", None, "", "kept")
    expire(store, SETTINGS)
    clock.wall += 99 * 86_400
    if harm == "untrusted":
        clock.witness, clock.uptime = None, clock.uptime + 99 * 86_400
    elif "restart" in harm:
        clock.reboot()
    assert held(store) == held(store) == (["Ada"], ["kept"])


def test_what_a_stale_clock_dated_is_not_taken_for_old(store, clock):
    witness, clock.witness, clock.wall = clock.witness, None, clock.wall - 999 * 86_400
    store.note_use(add_person(store, "Ada", {}, "").person.id)
    store.log("note", None, "", "kept")
    clock.witness, clock.wall = witness, clock.wall + 999 * 86_400
    assert held(store) == (["Ada"], ["kept"])


def test_backdating_an_event_does_not_get_it_deleted(store):
    store.log("note", None, "", "evidence")
    store.db.query("UPDATE events SET at = '2000'")
    with pytest.raises(TamperedLogError):
        expire(store, SETTINGS)
    assert len(store.events(9)) == 1
