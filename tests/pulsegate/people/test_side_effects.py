"""An edit that lets someone in more easily than it says is listed, and needs confirming."""

import pytest

from pulsegate.events import CONTROLLER
from pulsegate.people.identity import add_person
from pulsegate.people.pins import set_pin
from pulsegate.people.widening import read_entrants
from pulsegate.store.templates import StoredTemplate, Templates

PIN = "407193"


@pytest.fixture
def ada(store):
    """She has a finger, an eye and a PIN, and no heart enrolled."""
    ada = add_person(store, "Ada", {}, CONTROLLER).person
    for kind in ("fingerprint", "sclera"):
        store.templates.add(ada, StoredTemplate(kind, "1", "2027", b"x"))
    set_pin(store, ada, PIN, CONTROLLER)
    return ada


def test_one_person_is_read_without_the_whole_roster(store, ada, monkeypatch):
    everyone = read_entrants(store)
    monkeypatch.delattr(Templates, "revisions")
    monkeypatch.delattr(Templates, "everyones_things")
    assert read_entrants(store, [ada.id]) == everyone
