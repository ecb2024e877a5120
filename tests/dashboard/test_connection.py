"""What an open page does when the server cannot be reached, or no longer knows who is looking."""

from playwright.sync_api import expect

from tests.support.calls import make_trace, store
from toolwatch.core.access.accounts import add_account

A_MINUTE_PASSES = "() => { const now = Date.now; Date.now = () => now() + 61_000 }"


def test_a_page_says_that_it_is_offline_and_then_catches_up(engine, dashboard, page):
    store(engine, [make_trace()])
    page.goto(dashboard)
    expect(page.locator(".tile strong").first).to_have_text("1", timeout=60_000)

    page.context.set_offline(True)
    page.evaluate(A_MINUTE_PASSES)
    expect(page.locator(".notice.offline")).to_be_visible(timeout=60_000)

    store(engine, [make_trace()])
    page.context.set_offline(False)
    page.evaluate(A_MINUTE_PASSES)
    expect(page.locator(".tile strong").first).to_have_text("2", timeout=60_000)
    expect(page.locator(".notice.offline")).to_be_hidden()
    page.errors.clear()


def test_a_page_asks_for_a_sign_in_once_one_is_needed(engine, dashboard, page):
    store(engine, [make_trace()])
    page.goto(dashboard)
    expect(page.locator(".tile strong").first).to_have_text("1", timeout=60_000)

    with engine.begin() as connection:
        add_account(connection, "ann", "admin", "an example passphrase")
    page.evaluate(A_MINUTE_PASSES)
    expect(page.get_by_role("button", name="Sign in")).to_be_visible(timeout=60_000)
    page.errors.clear()
