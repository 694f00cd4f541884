"""The API and the pages list a gain that an edit does not state, and wait for a yes."""

import re

import pytest

from pulsegate.access.door_rules import HERE
from pulsegate.events import CONTROLLER
from pulsegate.people import groups
from pulsegate.people.doors import change_rules
from pulsegate.people.pins import set_pin
from pulsegate.people.terms import amend
from pulsegate.store.templates import StoredTemplate
from pulsegate.web.api import site as site_routes


@pytest.fixture
def ada(site, furnished, monkeypatch):
    """She has no heart enrolled, and is held to her group's hours at two doors for everyone."""
    store = site.store
    for kind in ("fingerprint", "sclera"):
        store.templates.add(furnished, StoredTemplate(kind, "1", "2027", b"x"))
    set_pin(store, furnished, "407193", CONTROLLER)
    amend(store, furnished, {"groups": ["Night staff"]}, CONTROLLER)
    groups.add_group(store, "Guards", CONTROLLER)
    for door in (HERE, "Gate"):
        groups.set_level(store, "Night staff", door, "Office", CONTROLLER)
    rules = {"everyone": True, "credentials_during": {"Office": "card+biometrics"}}
    change_rules(store, HERE, rules, CONTROLLER)
    monkeypatch.setattr(
        site_routes, "confirmed", lambda _: None
    )  # The gate is not there to answer.
    monkeypatch.setattr(site_routes.commands, "await_roster", lambda *_: None)
    return furnished


@pytest.mark.parametrize("by_digest", [True, False])
@pytest.mark.parametrize(
    ("method", "path", "body", "listed"),
    [
        ("DELETE", "/people/{ada}/pin", None, "held to basic"),
        ("PATCH", "/people/{ada}", {"name": "Ida", "groups": []}, "at more hours"),
        ("POST", "/schedules", {"name": "Office", "hours": "mon 08:00-09:00"}, "biometrics alone"),
        ("PUT", "/site/doors/{gate}/groups", {"groups": ["Guards"]}, "Guards and Night staff"),
    ],
    ids=["pin", "terms", "schedule", "door"],
)
def test_a_route_with_a_side_effect_needs_confirming(
    site, api, ada, held, method, path, body, listed, by_digest
):
    path, before = path.format(ada=ada.id, gate=site.store.site.doors()[0].id), held()
    refused = api(method, path, body)
    assert (refused.status_code, listed in refused.json["widens"][0]) == (400, True)
    for wrong in ("false", "another list"):
        assert api(method, f"{path}?widen={wrong}", body).status_code == 400
    assert held() == before
    assert (
        api(
            method, f"{path}?widen={refused.json['digest'] if by_digest else 'true'}", body
        ).status_code
        < 300
    )
    assert held() != before


def test_a_gain_that_the_request_states_needs_no_confirming(site, api, ada):
    path = f"/site/doors/{site.store.site.doors()[0].id}/groups"
    for body in (
        {"groups": ["Night staff"]},
        {"groups": ["Night staff", "Guards"]},
        {"everyone": True},
    ):
        assert api("PUT", path, body).status_code < 300


def test_the_page_asks_before_it_leaves_someone_at_basic(site, admin, ada):
    page = f"/people/{ada.id}"
    form = admin.form(page, action := f"{page}/pin/remove")
    asked = admin.post(action, **form).text
    assert "held to basic" in asked and site.store.people.pin_hash(ada.id)
    admin.post(action, **form, confirmed=re.search('"confirmed" value="(.*?)"', asked)[1])
    assert not site.store.people.pin_hash(ada.id)
