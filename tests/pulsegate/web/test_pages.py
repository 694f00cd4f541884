import csv
import html
import io
import re
import shutil

import pytest
import turbohtml
from turbohtml import conformance

from pulsegate.access.alarms import AlarmKind
from pulsegate.access.door_rules import HERE
from pulsegate.admin.restore import restore
from pulsegate.events import CONTROLLER
from pulsegate.people.doors import change_rules
from pulsegate.people.identity import add_person, find_person, rename
from pulsegate.sim.people import GeneratedPerson

NAMES = ["<script>alert(1)</script>", "=1+1", "李 O'Neil", '"><img src=x>']


@pytest.mark.parametrize("name", NAMES)
def test_a_name_stays_text_on_every_page_and_in_the_csv(site, admin, name):
    person = admin.post("/people", name=name).request.path
    admin.post("/schedules", name=name, hours="mon 08:00-09:00")
    admin.post(f"{person}/terms", badge=name, schedule=name, groups=name)
    admin.post("/system/tokens", name=name, scope="verify")
    admin.post("/trials", name=name, kind="observing", ends="2027-02-01")
    admin.post("/trials/1/join", name=name, consent="yes")
    site.store.alarms.sound(AlarmKind.DURESS, find_person(site.store.people, name), CONTROLLER)
    pages = [
        "/",
        "/people",
        person,
        "/schedules",
        "/alarms",
        "/log",
        "/system",
        "/trials",
        "/trials/1",
    ]
    for path in [*pages, f"/enrol?person={person.split('/')[-1]}"]:
        text = admin.get(path).text
        assert name in html.unescape(text), path
        assert not re.search("<script>|<img src=x|O'Neil", text), path
    for path, field in (("/people", "q"), ("/log", "text")):
        assert person in admin.get(path, query_string={field: name}).text
    rows = list(csv.DictReader(io.StringIO(admin.post("/log/export").text)))
    assert {row["person"] for row in rows} == {"", "'=1+1" if name == "=1+1" else name}
    assert not any(cell.startswith("=") for row in rows for cell in row.values())


def test_a_refused_form_says_why_and_keeps_what_was_typed(admin):
    admin.get("/schedules")
    text = admin.post("/schedules", name="Office", hours="mon-fry 08:00-18:00").text
    assert 'value="mon-fry 08:00-18:00"' in text
    assert "is not a day" in text
    admin.get("/enrol")
    assert "needs the person&#39;s consent" in admin.post("/enrol", name="Ada").text


def test_every_action_is_in_the_log(site, admin):
    person = admin.post("/people", name="Ada").request.path
    site.store.alarms.sound(AlarmKind.TAMPER, None, CONTROLLER)
    for path, fields in [
        (f"{person}/terms", {"badge": "7"}),
        (f"{person}/suspension", {"state": "on"}),
        (f"{person}/name", {"name": "ADA"}),
        (f"{person}/pin", {"pin": "480316"}),
        (f"{person}/pin/remove", {}),
        (f"{person}/learned/drop", {}),
        (f"{person}/reset", {}),
        (f"{person}/export", {}),
        ("/schedules", {"name": "A", "hours": "mon 1:00-2:00"}),
        ("/schedules/remove", {"name": "A"}),
        ("/schedules/holidays", {"day": "2027-12-25"}),
        ("/schedules/holidays/remove", {"day": "2027-12-25"}),
        ("/alarms/1/clear", {}),
        ("/door/unlock", {}),
        ("/door/lockdown", {"state": "on"}),
        ("/log/export", {}),
        ("/system/recovery-key", {}),
        ("/system/backup", {}),
        ("/system/clock", {"confirm": "yes"}),
        ("/system/tokens", {"name": "T", "scope": "verify"}),
        ("/system/tokens/revoke", {"name": "T"}),
        ("/trials", {"name": "T", "kind": "staged", "ends": "2027-02-01"}),
        ("/trials/1/join", {"name": "Ada", "consent": "yes"}),
        ("/trials/1/label", {"presenter": "Ada"}),
        ("/trials/1/report", {}),
        ("/trials/1/withdraw", {"name": "Ada"}),
        ("/trials/1/stop", {}),
        ("/trials/1/delete", {"sure": "yes"}),
        (f"{person}/erase", {"sure": "yes"}),
    ]:
        before = next(site.store.audit.latest(1)).id
        with admin.post(path, **fields) as response:
            assert response.status_code == 200, path
        assert "pages" in [event.source for event in site.store.audit.after(before, 9)], path


def test_a_downloaded_backup_restores_with_the_key_that_was_shown_once(admin, tmp_path):
    admin.post("/people", name="Ada"), admin.get("/system")
    (key,) = re.findall(r'secret" role="status">(.*?)<', admin.post("/system/recovery-key").text)
    assert key not in admin.post("/system/recovery-key").text
    with admin.post("/system/backup") as response, (tmp_path / "b").open("wb") as file:
        shutil.copyfileobj(io.BytesIO(response.data), file)
    assert restore(tmp_path, tmp_path / "b", key, False, CONTROLLER)["people"] == ["Ada"]


def test_every_page_is_valid_html(site, admin, operator, browser, furnished, until):
    site.store.door.update(lockdown=True)
    pages = [*admin.crawl().items(), *operator("guard").crawl().items()]
    pages += [(path, browser().get(path).text) for path in ("/sign-in", "/kiosk")]
    pages += [(path, admin.get(path).text) for path in ("/nothing", "/reports/rights?person=i")]
    sheet = io.BytesIO(b"name,badge\nIda,8\n")
    pages.append(("preview", admin.post("/import", sheet=(sheet, "a.csv")).text))
    pages.append(("enrolling", admin.post("/enrol", name="Cy", consent="yes").text))
    site.controller.jobs.cancel(site.controller.jobs.current)
    admin.button("/sensors", "Start a test")()
    until(lambda: site.controller.jobs.current.prompt.code == "start")
    site.stage.bench.arrive(GeneratedPerson.from_seed(100).visit())
    until(lambda: admin.get("/sensors").text.count("<dl") == 3)
    pages.append(("testing", admin.button("/sensors", "Yes, show the pictures")().text))
    faults = []
    for path, text in pages:
        document = turbohtml.parse(text)
        faults += [(path, each) for each in (*document.errors, *conformance.check(document).errors)]
    assert faults == []


def test_a_guard_exports_the_days_log_with_badges(site, operator, furnished, clock):
    clock.advance(86_400)
    guard = operator("guard")
    guard.post(f"/people/{furnished.id}/reset")
    today = html.unescape(re.search(r'href="([^"]*)">Today', guard.get("/log").text)[1])
    export = guard.post("/log/export", **guard.form(today, "/log"))
    rows = [row for row in csv.DictReader(io.StringIO(export.text)) if row["person"]]
    assert [(row["kind"], row["badge"]) for row in rows] == [("failures reset", "7")]


def test_namesakes_are_told_apart_by_their_staff_numbers(site, admin):
    for number in ("E1003", "E2004"):
        wei = add_person(site.store, number, {"staff_number": number}, CONTROLLER)
        rename(site.store, wei.person, "Wei Li", CONTROLLER)
    admin.post("/rounds", name="Lunch")
    admin.get("/enrol")
    refused = admin.post("/enrol", name="Wei Li", consent="yes")
    for page in (refused, *map(admin.get, ("/people", "/rounds/Lunch"))):
        assert all(f"staff number {each}" in page.text for each in ("E1003", "E2004"))
    assert "E1003" not in admin.get("/rounds/Lunch?q=e2004").text
    assert "E2004" in admin.get(f"/enrol?person={wei.person.id}").text
    assert "E2004" in admin.post("/enrol", person=wei.person.id, consent="yes").text
    site.controller.jobs.cancel(site.controller.jobs.current)


@pytest.mark.parametrize("path", ["/reports/rights", "/reports/attendance"])
def test_a_report_takes_part_of_a_name(admin, path):
    for name in ("Ada King", "Ada Lovelace"):
        admin.post("/people", name=name)
    assert "Which of these?" not in (one := admin.get(f"{path}?person=love")).text
    assert (one.status_code, "Ada King" in one.text) == (200, False)
    choices = re.findall(r'<li><a href="(.*?)"', admin.get(f"{path}?person=ada").text)
    assert [admin.get(html.unescape(each)).status_code for each in choices] == [200, 200]
    assert "Nobody on the roster" in admin.get(f"{path}?person=zed").text
    assert "choose one" in admin.post(f"{path}/export", person="ada").text


def test_a_pass_that_is_lost_or_over_says_so(admin, api, furnished, clock):
    def tags():
        return re.findall(r'<span class="tag[^>]*>(.*?)<', admin.get("/visitors").text)

    assert tags() == ["visitor"]
    api("PATCH", "/cards/42:16180", {"is_lost": True})
    assert (tags(), "<td>a code" in admin.get("/visitors").text) == (["card lost"], False)
    clock.advance(9 * 3600)
    admin.sign_in()
    assert tags() == ["expired"]


def test_advice_names_a_page_where_there_is_one(site, admin, furnished, clock):
    person = f"/people/{furnished.id}"
    site.store.people.note_consent(furnished.id, site.store.time.now().stamp, "sclera")
    change_rules(site.store, HERE, {"to_zone": ""}, CONTROLLER)
    answers = {
        "on their page": admin.get(person),
        "adds it on the Access page": admin.post(f"{person}/terms", groups="Cooks"),
        "its rules on the Access page": admin.post("/visitors", name="Vo", host="Ada", hours="1"),
        "issue it on the System page": admin.post("/system/backup"),
        "rules on the Access page": admin.get("/inside"),
    }
    clock.source = None
    clock.reboot()
    admin.sign_in(), admin.get("/visitors")
    answers["the System page"] = admin.post("/visitors", name="Vu", host="Ada", hours="1")
    for advice, answer in answers.items():
        assert (advice in answer.text, "`pulsegate" in answer.text) == (True, False), advice
