import re
from types import SimpleNamespace

import pytest

from pulsegate.admin.password import issue_setup_code
from pulsegate.admin.tokens import SCOPES, create_token
from pulsegate.events import CONTROLLER
from pulsegate.sim.stage import open_stage
from pulsegate.web.app import create_app

PASSWORD = "correct horse battery"


class Browser:
    """Keeps cookies, and sends forms with the token of the page before."""

    def __init__(self, app):
        self.client = app.test_client()

    def get(self, path, **options):
        response = self.client.get(path, follow_redirects=True, **options)
        self.token = next(iter(re.findall(r'name="csrf_token" value="(.*?)"', response.text)), "")
        self.page = f"http://localhost{response.request.path}"
        return response

    def post(self, path, **fields):
        data, headers = fields | {"csrf_token": self.token}, {"Referer": self.page}
        return self.client.post(path, data=data, headers=headers, follow_redirects=True)

    def sign_in(self, password=PASSWORD):
        self.get("/sign-in")
        return self.post("/sign-in", password=password)


@pytest.fixture
def site(clock):
    """A simulated door, and its pages."""
    with open_stage(speed=4, open_seconds=0.1, clock=clock) as stage:
        controller, app = stage.controller, create_app(stage.controller)
        yield SimpleNamespace(stage=stage, controller=controller, store=stage.store, app=app)


@pytest.fixture
def browser(site):
    return lambda: Browser(site.app)


@pytest.fixture
def admin(site, browser):
    admin = browser()
    admin.get("/")
    admin.post(
        "/set-up", code=issue_setup_code(site.store, CONTROLLER), new=PASSWORD, again=PASSWORD
    )
    admin.get("/")
    return admin


@pytest.fixture
def api(site):
    """Calls the API with a token that has every scope."""
    client, token = site.app.test_client(), create_token(site.store, "all", SCOPES, CONTROLLER)

    def call(method, path, body=None, token=token):
        headers = {"Authorization": f"Bearer {token}"}
        return client.open(f"/api/v1{path}", method=method, json=body, headers=headers)

    return call
