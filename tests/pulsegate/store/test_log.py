import shutil
from contextlib import closing
from dataclasses import replace
from datetime import UTC
from pathlib import Path

import pytest

from pulsegate.errors import StoreError, TamperedLogError
from pulsegate.home import Home
from pulsegate.operations.admission import admit_samples
from pulsegate.operations.events import search_for
from pulsegate.operations.people import add_person
from pulsegate.operations.recogniser import Recogniser
from pulsegate.sim.people import GeneratedPerson
from pulsegate.store.audit import Search


@pytest.fixture
def week(store, clock):
    """An event a day from 4 January, after the one that adds Zoë."""
    zoe = add_person(store, "Zoë Müller", {}, "").person
    for day in range(7):
        store.log(
            "granted" if day % 2 else "fault", zoe if day > 3 else None, "sensors", f"n{day} a"
        )
        clock.advance(days=1)
    return zoe


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE events SET kind = 'denied' WHERE id = 3",
        "UPDATE events SET person = NULL WHERE id = 8",
        "UPDATE events SET at = '2020' WHERE id = 1",
        "DELETE FROM events WHERE id = 1",
        "DELETE FROM events WHERE id = 4",
        "DELETE FROM events WHERE id > 6",
        "DELETE FROM events",
        "INSERT INTO events SELECT 0, at, kind, person, source, detail, door, dated, link"
        " FROM events LIMIT 1",
        "UPDATE facts SET value = json_set(value, '$[0]', 3) WHERE name = 'log tail'",
    ],
)
def test_any_tampering_shows_and_later_events_do_not_hide_it(store, week, statement):
    assert store.audit.chain.verify() == 8
    store.db.query(statement)
    for _ in range(2):
        with pytest.raises(TamperedLogError):
            store.audit.chain.verify()
        store.log("later", None, "")


def test_a_forged_log_cannot_pass_as_one_from_before_the_chain(store, home):
    store.db.query("PRAGMA user_version = 1")
    with pytest.raises(StoreError, match="unseal"):
        Home(home).open_store()


def test_searches_and_their_pages(store, week):
    def found(**asked):
        search = search_for(UTC, **asked)
        paged, before = [], None
        while page := store.audit.find(replace(search, before=before), 2):
            paged, before = paged + page, page[-1].id
        assert paged == list(store.audit.find_all(search))
        return [event.detail[1] for event in paged if event.detail]

    assert found(kind="granted") == ["5", "3", "1"]
    assert found(text="ZOË m") == found(person=week.id) == ["6", "5", "4"]
    assert found(person=week.id, kind="fault") == ["6", "4"]
    assert found(since="2027-01-05", until="2027-01-07") == ["3", "2", "1"]
    assert found(text="fault, A", since="2027-01-07") == ["6", "4"]
    assert found(kind="granted", since="2027-01-06") == ["5", "3"]
    assert found(text="zoë", kind="fault") == found(text="fault", person=week.id) == ["6", "4"]
    assert found(text='" OR * NEAR(') == found(text="%") == []
    assert store.audit.kinds() == ["fault", "granted", "person added"]


def test_a_home_of_format_1_opens_whole_and_its_person_gets_in(tmp_path, models):
    """The folder was written by release 0.1.0, for generated people."""
    home = Home(shutil.copytree(Path(__file__).with_name("format1"), tmp_path / "old"))
    with closing(home.open_store()) as store:
        (entry,) = store.directory.page()
        assert entry.samples == {"fingerprint": 1, "sclera": 1, "ecg": 1}
        assert entry.consented_at.startswith("2027-01-02")
        assert store.audit.chain.verify() == 6
        assert [each.person for each in store.audit.find(Search("granted"), 9)] == ["李 O'Neil"]
        (person := GeneratedPerson.from_seed(1)).visit()
        visit = person.visit()
        samples = {"fingerprint": [visit.finger], "sclera": [visit.eye], "ecg": [visit.ecg]}
        assert admit_samples(Recogniser(models, home.settings, store), None, samples).granted
