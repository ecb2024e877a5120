"""Every test that needs a database gets a fresh copy of a migrated one, on real Postgres."""

import os

import pytest

import toolwatch.dashboard.shell  # noqa: F401  # it picks the version of React, before any test imports Dash
from tests.support.browsers import chromium_path
from tests.support.databases import CITUS_VARIABLE, SERVER_VARIABLE, Databases, ShardedDatabases, administer
from tests.support.product import Product
from tests.support.servers import serving
from tests.support.stand_ins import reach_only_stand_ins
from tests.support.statements import STATEMENTS
from tests.support.telemetry import Pipeline, clock
from toolwatch.core.db import embedded
from toolwatch.core.db.engine import engine_for
from toolwatch.core.garbage import collect_seldom
from toolwatch.core.settings import Settings

# Only for the suite's own server, whose data is thrown away.
QUICK = {"fsync": "off", "full_page_writes": "off", "autovacuum": "off"}


def pytest_configure():
    collect_seldom()


@pytest.fixture(scope="session", autouse=True)
def _no_outside_settings():
    """A developer's own TOOLWATCH_* variables must not steer a test, least of all to their data."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("TOOLWATCH_")]:
            if name not in (SERVER_VARIABLE, CITUS_VARIABLE):
                patch.delenv(name)
        yield


@pytest.fixture(autouse=True)
def _no_real_channels(monkeypatch):
    reach_only_stand_ins(monkeypatch)


@pytest.fixture(autouse=True)
def _spans_in_the_past():
    clock.rewind_if_late()


@pytest.fixture(scope="session")
def postgres_url(tmp_path_factory):
    """The cluster or the server that the environment names, or else one embedded server for all xdist workers."""
    if url := os.environ.get(CITUS_VARIABLE) or os.environ.get(SERVER_VARIABLE):
        yield Settings(database_url=url).database_url
        return
    folder = tmp_path_factory.getbasetemp()
    with embedded.running(folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder) as url:
        administer(url, *(f"alter system set {name} = {to}" for name, to in QUICK.items()), "select pg_reload_conf()")
        yield url


@pytest.fixture(scope="session")
def databases(postgres_url):
    if os.environ.get(CITUS_VARIABLE):
        databases = ShardedDatabases(postgres_url, "strategy file_copy")
    else:  # copying files is the quicker way, where checkpoints cost nothing
        databases = Databases(postgres_url, "" if os.environ.get(SERVER_VARIABLE) else "strategy file_copy")
    yield databases
    databases.drop_all()


@pytest.fixture(scope="session")
def new_database(databases):
    """Make a database, migrated unless `empty`, and return its URL."""
    return databases.create


@pytest.fixture
def settings(databases, tmp_path):
    url = databases.create()
    yield Settings(database_url=url, data_dir=tmp_path / "data")
    # Dropping one costs a checkpoint, but each that is kept on Citus holds one of its few background workers.
    if os.environ.get(CITUS_VARIABLE) or not os.environ.get(SERVER_VARIABLE):
        databases.drop(url)


@pytest.fixture
def engine(settings):
    engine = engine_for(settings.database_url)
    engine.update_execution_options(compiled_cache=STATEMENTS)
    yield engine
    engine.dispose()


@pytest.fixture
def pipeline(engine, settings):
    return Pipeline(engine, settings)


@pytest.fixture
def dashboard(settings, engine):
    """The address of a dashboard on the test's database."""
    from toolwatch.dashboard.server import create_app

    with serving(create_app(settings, engine)) as url:
        yield url


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)  # the machine is busy with other tests
    path = chromium_path()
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
