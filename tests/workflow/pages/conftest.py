import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.request import urlopen

import pytest
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

SCREENS = os.environ.get("RALLYFLOW_TEST_SCREENS", "chromium-1280 firefox-360").split()
"""Each test of a page runs in each of these browsers, at that width in pixels."""
CHROMIUM_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)
PATIENCE_S = float(os.environ.get("RALLYFLOW_TEST_PATIENCE_S", 120))
AS_A_USER = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
"""Root would write to a read-only study."""


class Browser:
    """What the tests add to a driver."""

    width = 1280

    def one(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.find_elements(By.CSS_SELECTOR, selector)

    def until(self, condition):
        """It is asked again, too, where the page replaces an element between finding it and using it."""
        return WebDriverWait(self, PATIENCE_S, 0.02, [StaleElementReferenceException]).until(lambda _: condition())

    def until_text(self, selector, text):
        script = "return [...document.querySelectorAll(arguments[0])].some((e) => e.innerText.includes(arguments[1]))"
        self.until(lambda: self.execute_script(script, selector, text))

    def press(self, *keys):
        webdriver.ActionChains(self, duration=0).send_keys(*keys).perform()

    def click_at(self, element, x=0, y=0):
        """Click whatever lies at the element's middle, as a person does."""
        self.execute_script("arguments[0].scrollIntoView({block: 'end'})", element)
        webdriver.ActionChains(self, duration=0).move_to_element_with_offset(element, x, y).click().perform()

    def click_mark(self, selector, index=0):
        """Click a mark of the timeline, which draws them all anew whenever its size or its events change."""
        self.until(lambda: (marks := self.all(selector)[index:]) and not self.click_at(marks[0]))

    def stated_frame(self, within=""):
        """The frame that the player says it shows, once it has arrived."""
        return int(self.until(lambda: self.all(f"{within} .video[aria-busy=false]"))[0].get_attribute("data-frame"))

    def open_in_another_tab(self, address):
        """Open it, and come back to this tab."""
        first = self.current_window_handle
        self.switch_to.new_window("tab")
        self.get(address)
        self.close()
        self.switch_to.window(first)


class Chromium(Browser, webdriver.Chrome):
    programs = ("chromium", "chromedriver")

    def __init__(self, program, driver):
        options = webdriver.ChromeOptions()
        options.binary_location = program
        for flag in CHROMIUM_FLAGS + ("--no-sandbox",) * (os.geteuid() == 0):
            options.add_argument(flag)
        super().__init__(options, webdriver.ChromeService(driver))

    def resize(self, width=None, height=800):
        metrics = {"width": width or self.width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def forget_cookies(self):
        self.execute_cdp_cmd("Network.clearBrowserCookies", {})

    def errors(self):
        """Those since this was last asked."""
        return [entry["message"] for entry in self.get_log("browser") if entry["level"] == "SEVERE"]


class Firefox(Browser, webdriver.Firefox):
    programs = ("firefox", "geckodriver")

    def __init__(self, program, driver):
        options = webdriver.FirefoxOptions()
        behind_script = Path(program).resolve().with_name("FirefoxApp") / "firefox"  # So conda-forge's lies.
        options.binary_location = str(behind_script) if behind_script.exists() else program
        options.add_argument("--headless")
        options.enable_bidi = True  # No window is as narrow as a phone, and the classic protocol tells no errors.
        options.unhandled_prompt_behavior = "accept"
        options.set_preference("fission.autostart", False)  # A process for each site would double the tests' time.
        super().__init__(options, webdriver.FirefoxService(driver))
        self._errors = []
        self.script.add_javascript_error_handler(lambda error: self._errors.append(error.text))

    def resize(self, width=None, height=800):
        viewport = {"width": width or self.width, "height": height}
        self.browsing_context.set_viewport(context=self.current_window_handle, viewport=viewport)

    def forget_cookies(self):
        self.storage.delete_cookies()

    def errors(self):
        errors, self._errors = self._errors, []
        return errors


@pytest.fixture(scope="module", params=SCREENS)
def browser(request, browsers):
    name, width = request.param.split("-")
    browser = browsers({"chromium": Chromium, "firefox": Firefox}[name])
    browser.width = int(width)
    browser.resize()
    yield browser
    browser.get("about:blank")


@pytest.fixture(scope="session")
def browsers():
    """Starts each kind once."""

    @cache
    def start(kind):
        if not all(paths := [shutil.which(program) for program in kind.programs]):
            pytest.skip(f"needs {' and '.join(kind.programs)} on PATH")
        return started.enter_context(kind(*paths))

    with ExitStack() as started:
        yield start


@dataclass
class Server:
    """`rallyflow review` on a study. It comes back on the same port."""

    study: Path
    port: int = 0

    def start(self, env=None, options=("--no-browser",)):
        rallyflow = Path(sys.executable).with_name("rallyflow")
        command = [*AS_A_USER, rallyflow, "review", self.study, "--port", str(self.port), *options]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env)
        printed = re.search(r"(http://127\.0\.0\.1:(\d+)/)\?token=(\S+)", self.process.stdout.readline())
        self.printed_address, self.address, self.port, self.token = printed.group(0, 1, 2, 3)
        return self

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def get(self, path):
        return urlopen(f"{self.address}{path}{'&' if '?' in path else '?'}token={self.token}").read()

    def saved(self, clip):
        return json.loads((self.study / "annotations" / f"{clip}.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def serve():
    servers = []
    yield lambda study, **how: servers.append(Server(study.path).start(**how)) or servers[-1]
    for server in servers:
        server.process.kill()
        server.process.wait()


@pytest.fixture
def server(running):
    """The module's `running` server, with no annotations and the sheet as it was."""
    sheet = running.study / "config/clips.tsv"
    original = sheet.read_bytes()
    yield running
    shutil.rmtree(running.study / "annotations", ignore_errors=True)
    sheet.write_bytes(original)
