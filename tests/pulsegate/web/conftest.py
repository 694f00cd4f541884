import gc
import re
from contextlib import closing

import pytest

from pulsegate.operations.password import issue_setup_code
from pulsegate.operations.tokens import SCOPES, create_token
from pulsegate.sim.stage import open_stage
from pulsegate.web.app import create_app
from pulsegate.web.site import Site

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


@pytest.fixture(autouse=True)
def _no_collection():
    """Werkzeug parses code for each route. In Python 3.11.7 that can fail with a SystemError if a
    collection runs an earlier test's finalisers in the middle of it."""
    gc.disable()
    yield
    gc.enable()


@pytest.fixture
def site(clock):
    with open_stage(speed=4, open_seconds=0.1) as stage:
        stage.controller.home.clock = clock  # for the pages' own connections
        with closing(Site(stage.controller)) as site:
            site.stage, site.app = stage, create_app(site)
            yield site


@pytest.fixture
def browser(site):
    return lambda: Browser(site.app)


@pytest.fixture
def admin(site, browser):
    admin = browser()
    admin.get("/")
    admin.post("/set-up", code=issue_setup_code(site.store, ""), new=PASSWORD, again=PASSWORD)
    admin.get("/")
    return admin


@pytest.fixture
def api(site):
    """Calls the API with a token that has every scope."""
    client, token = site.app.test_client(), create_token(site.store, "all", SCOPES, "")

    def call(method, path, body=None, token=token):
        headers = {"Authorization": f"Bearer {token}"}
        return client.open(f"/api/v1{path}", method=method, json=body, headers=headers)

    return call
