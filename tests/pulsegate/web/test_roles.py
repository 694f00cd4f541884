"""Every route of the pages against every role, from the app's own route map."""

import html
import re

import pytest

from pulsegate.access.alarms import AlarmKind
from pulsegate.events import CONTROLLER
from pulsegate.store.operators import Role
from pulsegate.web.declare import declared

OWN_ACCOUNT = {"account"}
# The parts of the pages to which each role may send a form. Widening one is a decision.
MAY_SEND_TO = {
    Role.ENROLLER: {"importing", "enrol", "people", "person_access", "visitors"},
    Role.GUARD: {
        "alerts",
        "door",
        "rounds.set_state",
        "fleet.lockdown",
        "fleet.unlock",
        "log",
        "people.reset",
        "inside",
        "access.hold",
        "access.lock",
        "person_access.card_lost",
        "visitors.end",
    },
    Role.AUDITOR: {"reports", "log", "people.export", "rounds.export"},
}
ONLY_ADMINISTRATORS = {"operators", "system", "trials", "door.confirm_roster", "people.erase"}


def routes(app):
    """The endpoint, method and an address of each route that needs a sign-in."""
    with app.app_context():
        return [
            (rule.endpoint, method, re.sub(r"<[^>]*>", "1", rule.rule), declared(rule.endpoint))
            for rule in app.url_map.iter_rules()
            for method in sorted(rule.methods - {"HEAD", "OPTIONS"})
            if not re.match("/api/|/static/", rule.rule) and not declared(rule.endpoint).is_public
        ]


def is_among(endpoint, names):
    return bool({endpoint, endpoint.split(".")[0]} & names)


@pytest.mark.parametrize("role", Role)
def test_a_role_is_let_into_exactly_the_routes_that_name_it(site, operator, role):
    browser = operator(role, "Sam")
    elsewhere = {"REMOTE_ADDR": "192.0.2.7"}  # only a label, so that the kiosk needs a sign-in too
    for endpoint, method, path, route in routes(site.app):
        before, data = site.store.audit.last_id(), {"csrf_token": browser.token}
        with browser.client.open(path, method=method, data=data, environ_base=elsewhere) as answer:
            assert (answer.status_code == 403) == (role not in route.roles), endpoint
            assert answer.status_code < 500, endpoint
            assert answer.location != "/sign-in", endpoint
        logged = site.store.audit.after(before, 99)
        actions = [each for each in logged if each.kind != "sign-in failed"]
        actors = {each.actor for each in actions if each.source == "pages"}
        assert actors <= ({"Sam"} if role in route.roles else set()), endpoint
        if job := site.controller.jobs.current:
            site.controller.jobs.cancel(job)


def test_no_route_gives_a_role_more_than_its_duties(site):
    for endpoint, method, _, route in routes(site.app):
        for role in route.roles - {Role.ADMINISTRATOR}:
            assert not is_among(endpoint, ONLY_ADMINISTRATORS), (endpoint, role)
            if method != "GET":
                assert is_among(endpoint, MAY_SEND_TO[role] | OWN_ACCOUNT), (endpoint, role)


@pytest.mark.parametrize("role", Role)
def test_a_role_is_offered_only_what_it_may_do_and_looking_changes_nothing(
    site, admin, operator, held, role
):
    admin.post("/people", name="Ada")
    admin.post("/schedules", name="Office", hours="mon 08:00-18:00")
    admin.post("/trials", name="T", kind="observing", ends="2027-02-01")
    admin.post("/door/lockdown", state="on")
    site.store.alarms.sound(AlarmKind.TAMPER, None, CONTROLLER)
    browser, match = operator(role, "Sam"), site.app.url_map.bind("").match
    browser.get("/system")  # The first look at this makes the key that signs verifications.
    roles = {endpoint: route.roles for endpoint, _, _, route in routes(site.app)}
    before, waiting, seen = held(), {"/"}, set()
    while waiting:
        seen.add(path := waiting.pop())
        page = browser.get(path)
        assert page.status_code == 200, path
        for action in re.findall(r'action="(/[^"?]*)', page.text):
            assert role in roles.get(match(action, "POST")[0], Role), (path, action)
        waiting |= set(map(html.unescape, re.findall(r'<a [^>]*href="(/[^"#]*)', page.text))) - seen
    assert len(seen) > 5
    assert held() == before
