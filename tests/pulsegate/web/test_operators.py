import base64
import re

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP

from pulsegate.store.audit import Search

PASSWORD = "correct horse battery"


def test_an_invited_guard_chooses_a_password_and_acts_under_their_name(site, admin, browser):
    admin.get("/operators")
    for name in ("Gus", "Gwen"):
        page = admin.post("/operators", name=name, role="guard").text
        browser().set_up(re.search(r'secret" role="status">(.*?)<', page)[1]).post("/door/unlock")
    unlocks = site.store.audit.find(Search(kind="unlocked"), 9)
    assert [(each.source, each.actor) for each in unlocks] == [("pages", "Gwen"), ("pages", "Gus")]
    assert "pages, Gus" in admin.get("/log?text=gus").text
    assert "already" in admin.post("/operators", name="GUS", role="auditor").text


def test_the_password_alone_signs_in_only_while_there_is_one_account(admin, operator, browser):
    assert browser().sign_in().request.path == "/"
    operator("guard", "Gus")
    assert browser().sign_in().status_code == 400
    for name in ("administrator", " gus"):
        assert browser().sign_in(name=name).request.path == "/"
    refusals = [browser().sign_in("wrong", name=name).text for name in ("Gus", "Nobody")]
    assert all("not the password for that name" in each for each in refusals)


def test_a_new_role_a_reset_and_a_removal_hold_at_once(admin, operator):
    gus, gwen = operator("guard", "Gus"), operator("guard", "Gwen")
    admin.post("/operators/2", name="Gus", role="auditor")
    assert gus.post("/door/unlock").status_code == 403
    admin.post("/operators/2/remove"), admin.post("/operators/3/reset")
    operator("administrator", "Gus")
    assert (gus.is_signed_in, gwen.is_signed_in) == (False, False)


def test_the_last_administrator_who_can_sign_in_stays(site, admin, operator):
    admin.post("/operators", name="Invited", role="administrator")
    for path in ("/operators/1", "/operators/1/remove"):
        assert "the last administrator" in admin.post(path, name="A", role="guard").text
    assert site.store.operators.by_id(1).name == "administrator"
    operator("administrator", "Alma").post("/operators/1/remove")
    assert not admin.is_signed_in


def test_a_guard_cannot_clear_the_count_of_guesses_by_signing_in(operator, browser):
    operator("guard", "Gus")
    statuses = []
    for _ in range(6):
        statuses.append(browser().sign_in("a guess", name="administrator").status_code)
        assert browser().sign_in(name="Gus").status_code == 200
    assert statuses == [400] * 5 + [429]


def test_one_time_codes_are_needed_sealed_and_good_once(site, admin, browser, clock, on_disk):
    key = re.search(r'id="key">(.*?)<', admin.get("/account").text)[1].replace(" ", "")
    secret = base64.b32decode(key)

    def code(seconds_off=0):
        return TOTP(secret, 6, SHA1(), 30).generate(clock.wall + seconds_off).decode()

    admin.post("/account/codes", password=PASSWORD, code="000000")
    admin.post("/account/codes", password="wrong", code=code())
    assert not site.store.operators.by_id(1).uses_codes
    admin.post("/account/codes", password=PASSWORD, code=code())
    for refused in ("", code(), code(60)):
        assert browser().sign_in(code=refused).status_code == 400
    clock.advance(60)
    assert browser().sign_in("wrong", code=code()).status_code == 400
    assert browser().sign_in(code=code()).status_code == 200
    for used_or_earlier in (code(), code(-30)):
        assert browser().sign_in(code=used_or_earlier).status_code == 400
    stored = on_disk(site.store.folder)
    assert secret not in stored
    assert key.encode() not in stored
    admin.post("/account/codes/remove", password=PASSWORD)
    assert site.store.operators.by_id(1).uses_codes
    admin.post("/account/codes/remove", password=PASSWORD, code=code(30))
    assert browser().sign_in().status_code == 200


def test_the_api_manages_operators(admin, api, browser):
    added = api("POST", "/operators", {"name": "Gus", "role": "guard"}).json
    gus = browser().set_up(added["setup_code"])
    api("PUT", f"/operators/{added['id']}/role", {"role": "auditor"})
    listed = api("GET", "/operators").json["operators"]
    assert listed[1] == {
        "id": 2,
        "name": "Gus",
        "role": "auditor",
        "state": "active",
        "uses_codes": False,
    }
    assert [api("DELETE", f"/operators/{n}").status_code for n in (2, 2, 1)] == [204, 404, 400]
    assert not gus.is_signed_in
