import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from pulsegate.errors import InputError, StoreError
from pulsegate.recognition.traits.template import Template
from pulsegate.store.database import Store
from pulsegate.store.records import Person

SECRET = b"ridge-and-valley" * 4
TEMPLATE = Template({"code": np.frombuffer(SECRET, np.int8).reshape(8, 8), "x": np.ones(3)}, 0.5)


def opened(folder):
    return closing(Store(folder / "db", folder / "key"))


def add(store, name):
    person = Person.new(name)
    store.add(person, {"ecg": [TEMPLATE]}, {"ecg": "v1"}, "files")
    return person


def tamper(folder, statement):
    with closing(sqlite3.connect(folder / "db")) as database, database:
        return database.execute(statement).fetchall()


def everything(folder):
    return b"".join(path.read_bytes() for path in sorted(folder.iterdir()))


@pytest.fixture
def store(tmp_path):
    with opened(tmp_path) as store:
        yield store


def test_a_template_comes_back_whole_and_is_never_on_disk_in_the_clear(store, tmp_path):
    person = add(store, "李 O'Neil")
    with opened(tmp_path) as again:
        (template,) = again.templates(again.person("李 o'neil"), "ecg", "v1")
        assert again.people() == [person]
    assert template.quality == 0.5
    np.testing.assert_equal(dict(template.parts), TEMPLATE.parts)
    assert SECRET[:16] not in everything(tmp_path)
    assert (tmp_path / "key").read_bytes() not in (tmp_path / "db").read_bytes()
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}


@pytest.mark.parametrize(
    ("statement", "trait"),
    [
        ("UPDATE templates SET person = (SELECT id FROM people WHERE name = 'Ada')", "ecg"),
        ("UPDATE templates SET trait = 'sclera'", "sclera"),
        ("UPDATE templates SET sealed = substr(sealed, 2)", "ecg"),
        ("UPDATE people SET name = 'Eve'", "ecg"),
    ],
    ids=["moved to another person", "to another trait", "cut", "renamed"],
)
def test_a_seal_is_bound_to_its_person_and_trait(store, tmp_path, statement, trait):
    add(store, "Ada"), add(store, "Ben")
    tamper(tmp_path, statement)
    with pytest.raises(StoreError, match="unseal"):
        store.templates(store.person("Ada"), trait, "v1")


def test_a_template_from_other_weights_is_not_matched(store):
    with pytest.raises(StoreError, match="v1"):
        store.templates(add(store, "Ada"), "ecg", "v2")


def test_a_failed_enrolment_leaves_nothing(store):
    with pytest.raises(KeyError):
        store.add(Person.new("Ada"), {"ecg": [TEMPLATE], "sclera": [TEMPLATE]}, {"ecg": "v1"}, "")
    assert (store.people(), store.events(9), store.roster_revision()) == ([], [], 0)


def test_erasing_leaves_neither_name_nor_template_in_the_files(store, tmp_path):
    person = add(store, "Wilhelmina")
    ((sealed,),) = tamper(tmp_path, "SELECT sealed FROM templates")
    store.log("granted", person, "sensors", "")
    assert store.events(1)[0].person == "Wilhelmina"
    store.erase(person)
    assert b"ilhelmina" not in everything(tmp_path)
    assert sealed[20:40] not in everything(tmp_path)
    assert [(event.kind, event.person) for event in store.events(2)] == [
        ("granted", None),
        ("erased", None),
    ]


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda folder: (folder / "key").write_bytes(bytes(32)), "wrong key"),
        (lambda folder: (folder / "key").unlink(), "cannot read the key"),
        (lambda folder: tamper(folder, "PRAGMA user_version = 99"), "format 99"),
        (lambda folder: (folder / "db").write_bytes(b"not a database" * 99), "not a database"),
        (lambda folder: (folder / "db").write_bytes(b""), "is empty"),
    ],
    ids=["wrong key", "no key", "newer format", "damaged", "emptied"],
)
def test_a_store_that_cannot_be_used_is_left_untouched(tmp_path, harm, cause):
    with opened(tmp_path) as store:
        add(store, "Ada")
    harm(tmp_path)
    before = everything(tmp_path)
    with pytest.raises(StoreError, match=cause):
        opened(tmp_path)
    assert everything(tmp_path) == before


@pytest.mark.parametrize("name", ["", "  ", "two\nlines", "\x1b[2J", "x" * 101])
def test_an_unusable_name_is_refused(name):
    with pytest.raises(InputError, match="a name needs"):
        Person.new(name)


def test_spacing_case_and_accent_coding_do_not_make_another_name(store):
    person = add(store, "Zo\u00eb Ada")
    assert store.person(" zoe\u0308\u00a0 ADA ") == person


def test_an_erasure_that_waits_for_a_reader_holds_up_no_writer(store, tmp_path, until):
    ada = add(store, "Wilhelmina")
    with opened(tmp_path) as reader, opened(tmp_path) as door, ThreadPoolExecutor() as pool:
        with reader.transaction("DEFERRED"):
            assert reader.people() == [ada]
            erasure = pool.submit(store.erase, ada)
            until(lambda: not door.people())
            door.log("granted", None, "")
            assert not erasure.done()
        erasure.result()
        assert b"ilhelmina" not in everything(tmp_path)
