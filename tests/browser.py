import contextlib
import importlib.util
import shutil

from tests.running import need


@contextlib.contextmanager
def fresh_page(**options):
    """A page in a new Chromium profile."""
    need(importlib.util.find_spec("playwright"), "playwright")
    chromium = need(shutil.which("chromium"), "chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        yield browser.new_page(**options)
        browser.close()
