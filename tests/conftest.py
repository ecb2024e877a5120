"""Every test that needs a database gets a fresh copy of a migrated one, on real Postgres."""

import os
import shutil
from uuid import uuid4

import pytest
from sqlalchemy import create_engine, make_url, text
from sqlalchemy.pool import NullPool

from tests.support.servers import serving
from toolwatch.core.settings import Settings
from toolwatch.core.store.database import engine_for
from toolwatch.core.store.migrate import migrate


@pytest.fixture(scope="session")
def postgres_url():
    return Settings(database_url=os.environ["TOOLWATCH_TEST_DATABASE_URL"]).database_url


@pytest.fixture(scope="session")
def new_database(postgres_url):
    """Make a migrated database, and return its URL."""
    admin = create_engine(postgres_url, isolation_level="AUTOCOMMIT", poolclass=NullPool)
    names = []

    def create(template):
        names.append(f"test_{uuid4().hex}")
        with admin.connect() as connection:
            connection.execute(text(f"create database {names[-1]} template {template}"))
        return make_url(postgres_url).set(database=names[-1]).render_as_string(hide_password=False)

    template_engine = engine_for(create("template0"))
    migrate(template_engine)
    template_engine.dispose()
    yield lambda: create(names[0])
    with admin.connect() as connection:
        for name in names:
            connection.execute(text(f"drop database {name} with (force)"))


@pytest.fixture
def settings(new_database, tmp_path):
    return Settings(database_url=new_database(), data_dir=tmp_path / "data")


@pytest.fixture
def engine(settings):
    engine = engine_for(settings.database_url)
    yield engine
    engine.dispose()


@pytest.fixture
def dashboard(settings, engine):
    """The address of a dashboard on the test's database."""
    from toolwatch.dashboard.server import create_app

    with serving(create_app(settings, engine)) as url:
        yield url


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("install Chromium to run the browser tests")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A browser tab. An error in its console fails the test, unless the test takes it out of `page.errors`."""
    context = browser.new_context(viewport={"width": 1440, "height": 900}, timezone_id="UTC")
    page = context.new_page()
    page.errors = []
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    page.on("console", lambda message: page.errors.append(message.text) if message.type == "error" else None)
    yield page
    errors = list(page.errors)
    context.close()
    assert errors == []
