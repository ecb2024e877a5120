"""Find the browser that is installed."""

import shutil

# The headless shell has no windows of its own to draw, and takes a quarter less CPU.
_CHROMIUMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


def chromium_path():
    """None where there is none. Playwright then looks for its own."""
    return next(filter(None, map(shutil.which, _CHROMIUMS)), None)
