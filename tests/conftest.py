"""Every test that needs a database gets a fresh copy of a migrated one, on real Postgres."""

import os
import shutil
from uuid import uuid4

import pytest
from sqlalchemy import create_engine, make_url, text
from sqlalchemy.pool import NullPool

from tests.support.product import Product
from tests.support.servers import serving
from toolwatch.core.settings import Settings
from toolwatch.core.store import embedded
from toolwatch.core.store.database import engine_for
from toolwatch.core.store.migrate import migrate

SERVER_VARIABLE = "TOOLWATCH_TEST_DATABASE_URL"

# Only for the suite's own server, whose data is thrown away.
QUICK = {"fsync": "off", "full_page_writes": "off", "autovacuum": "off"}


@pytest.fixture(scope="session", autouse=True)
def _no_outside_settings():
    """A developer's own TOOLWATCH_* variables must not steer a test, least of all to their data."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("TOOLWATCH_") and name != SERVER_VARIABLE]:
            patch.delenv(name)
        yield


def administer(url, *statements):
    with create_engine(url, isolation_level="AUTOCOMMIT", poolclass=NullPool).connect() as connection:
        for statement in statements:
            connection.execute(text(statement))


@pytest.fixture(scope="session")
def postgres_url(tmp_path_factory):
    """The server named in TOOLWATCH_TEST_DATABASE_URL, or else one embedded server for all xdist workers."""
    if url := os.environ.get(SERVER_VARIABLE):
        yield Settings(database_url=url).database_url
        return
    folder = tmp_path_factory.getbasetemp()
    with embedded.running(folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder) as url:
        administer(url, *(f"alter system set {name} = {to}" for name, to in QUICK.items()), "select pg_reload_conf()")
        yield url


@pytest.fixture(scope="session")
def new_database(postgres_url):
    """Make a database, migrated unless `empty`, and return its URL."""
    # Copying files is the quicker way, where checkpoints cost nothing.
    strategy = "" if os.environ.get(SERVER_VARIABLE) else "strategy file_copy"
    names = []

    def create(empty=False):
        names.append(f"test_{uuid4().hex}")
        administer(
            postgres_url, f"create database {names[-1]} template {'template0' if empty else names[0]} {strategy}"
        )
        return make_url(postgres_url).set(database=names[-1]).render_as_string(hide_password=False)

    template_engine = engine_for(create(empty=True))
    migrate(template_engine)
    template_engine.dispose()
    yield create
    administer(postgres_url, *(f"drop database if exists {name} with (force)" for name in names))


@pytest.fixture
def settings(new_database, postgres_url, tmp_path):
    url = new_database()
    yield Settings(database_url=url, data_dir=tmp_path / "data")
    if not os.environ.get(SERVER_VARIABLE):
        administer(postgres_url, f"drop database {make_url(url).database} with (force)")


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


@pytest.fixture
def product(settings):
    """The real command on the test's database. Nothing runs until `with product.running():`."""
    return Product(settings.data_dir, database_url=settings.database_url)
