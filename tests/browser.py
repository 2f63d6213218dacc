"""Headless Chromium, and the app's page in it as a user works it."""

import shlex
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

_OFFLINE = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
_OFFLINE += ["--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=_OFFLINE)


class Page:
    """Each step waits for its answer, and gives the status line."""

    def __init__(self, browser, url, width=1440):
        self.tab, self.url = browser.new_page(viewport={"width": width, "height": 900}), url
        self.errors, self.dialogs, self.requests = [], [], []
        self.tab.set_default_timeout(30_000)
        self.tab.on("pageerror", lambda error: self.errors.append(error))
        self.tab.on("request", lambda request: self.requests.append(request.url))
        self.tab.on("dialog", lambda dialog: (self.dialogs.append(dialog.type), dialog.accept()))
        self.tab.goto(url)
        self.status()

    def close(self):
        self.tab.close()
        assert self.errors == []
        assert "alert" not in self.dialogs
        assert all(each.startswith((self.url, "data:", "blob:")) for each in self.requests)

    def status(self):
        self.tab.wait_for_selector("#status[class]:not(.working)")
        return self.text("#status")

    def text(self, selector="#answer"):
        return self.tab.inner_text(selector)

    def pick(self, name, value):
        self.tab.check(f"[name={name}][value={value}]")
        return self.status()

    def type(self, tab="pile", **values):
        for key, value in values.items():
            control = self.control(f"{tab}.{key}" if tab else key)
            listed = control.evaluate("control => 'options' in control")
            (control.select_option if listed else control.fill)(str(value))
        return self.status()

    def control(self, name):
        return self.tab.locator(f"[id='{name}']")

    def bring(self, slot, *files):
        with self.tab.expect_response("**/page/*"):
            self.control(slot).set_input_files(files)
        self.tab.wait_for_timeout(100)
        return self.status()

    def example(self, slot=""):
        with self.tab.expect_response("**/page/view/**"):
            self.tab.click(f"[data-example='{slot}']")
        return self.status()

    def download(self, selector="[data-download=sheet]"):
        with self.tab.expect_download() as started:
            self.tab.click(selector)
        return Path(started.value.path()).read_bytes()

    def command(self):
        return shlex.split(self.text("#command"))[1:]
