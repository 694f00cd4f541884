"""The showroom in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from pulsegate.sim.showroom import open_showroom

pytestmark = pytest.mark.browser
NAME = "李 O'Neil <script>"
expect.set_options(timeout=45_000)


@pytest.fixture
def screens():
    """The manager's phone, signed in by keyboard, and the kiosk."""
    with open_showroom(0, speed=4) as showroom, sync_playwright() as playwright:
        browser, errors = playwright.chromium.launch(executable_path=shutil.which("chromium")), []
        phone, kiosk = (
            browser.new_page(viewport={"width": width, "height": height}, base_url=showroom.url)
            for width, height in ((390, 844), (800, 480))
        )
        for page in (phone, kiosk):
            page.on("pageerror", lambda error: errors.append(error))
            page.on(
                "console", lambda message: message.type == "error" and errors.append(message.text)
            )
            page.on(
                "request",
                lambda r: r.url.startswith((showroom.url, "data:")) or errors.append(r.url),
            )
        phone.goto("/")
        expect(phone.locator("[name=code]")).to_be_focused()
        for text, key in ((showroom.setup_code, "Tab"), ("x" * 12, "Tab"), ("x" * 12, "Enter")):
            phone.keyboard.type(text)
            phone.keyboard.press(key)
        expect(phone.get_by_role("heading", name="Door")).to_be_visible()
        kiosk.goto("/kiosk")
        yield showroom, phone, kiosk
        assert errors == []


def test_enrolment_a_grant_a_denial_and_erasure(screens, until):
    showroom, phone, kiosk = screens

    def send(who, shown):
        until(lambda: not showroom.puppets.at_the_door.locked())
        phone.get_by_role("link", name="Bench").click()
        phone.locator("select[name=name]").select_option(NAME)
        phone.get_by_label("Who comes").select_option(who)
        phone.get_by_role("button", name="Send").click()
        expect(kiosk.get_by_role("heading")).to_have_text(shown)
        assert "Neil" not in kiosk.content()

    phone.get_by_role("link", name="People").click()
    phone.get_by_role("link", name="Enrol a person").click()
    phone.get_by_label("Name", exact=True).fill(NAME)
    phone.get_by_label("They have read this and agree").check()
    phone.get_by_role("button", name="Start").click()
    expect(phone.locator(".views img, .views path[d*=L]").first).to_be_attached()
    expect(phone.get_by_text("a fresh attempt passed")).to_be_visible()
    phone.get_by_role("link", name="Set their access").click()
    person = phone.url
    phone.get_by_label("ID for the kiosk").fill("42")
    phone.get_by_role("button", name="Save").click()

    for key in ("4", "2", "OK"):
        kiosk.get_by_role("button", name=key, exact=True).click()
    expect(kiosk.get_by_role("button", name="Cancel")).to_be_visible()
    send("self", "Welcome")
    expect(phone.get_by_role("row").filter(has_text="granted")).to_contain_text(NAME)
    send("copy", "Not recognised")
    expect(kiosk.get_by_label("Your ID")).to_have_value("")
    assert [level for _, level in showroom.stage.bench.gpio.history(17)] == [0, 1, 0]

    for path in ("/", "/people", person, "/schedules", "/alarms", "/log", "/trials", "/system"):
        phone.goto(path)
        assert phone.evaluate("document.documentElement.scrollWidth") == 390, path
    phone.goto(person)
    phone.get_by_label("Erase them for good").check()
    phone.get_by_role("button", name="Erase").click()
    expect(phone.get_by_role("status")).to_contain_text("Erased")
    files = list(showroom.stage.store.folder.glob("pulsegate.db*"))
    assert not any(b"Neil" in path.read_bytes() for path in files)
    showroom.puppets.send(NAME, "self")
    expect(kiosk.get_by_role("heading")).to_have_text("Not recognised")
