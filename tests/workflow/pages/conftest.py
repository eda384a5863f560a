import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)
AS_A_USER = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
"""Root would write to a read-only study."""


class Browser(webdriver.Chrome):
    def resize(self, width, height=800):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def one(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.find_elements(By.CSS_SELECTOR, selector)

    def until(self, condition):
        return WebDriverWait(self, 120, poll_frequency=0.02).until(lambda _: condition())

    def until_text(self, selector, text):
        script = "return [...document.querySelectorAll(arguments[0])].some((e) => e.innerText.includes(arguments[1]))"
        self.until(lambda: self.execute_script(script, selector, text))

    def press(self, *keys):
        webdriver.ActionChains(self, duration=0).send_keys(*keys).perform()

    def click_at(self, element, x=0, y=0):
        """Click whatever lies at the element's middle, as a person does."""
        self.execute_script("arguments[0].scrollIntoView({block: 'end'})", element)
        webdriver.ActionChains(self, duration=0).move_to_element_with_offset(element, x, y).click().perform()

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

    def errors(self):
        return [entry["message"] for entry in self.get_log("browser") if entry["level"] == "SEVERE"]


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in FLAGS + ("--no-sandbox",) * (os.geteuid() == 0):
        options.add_argument(flag)
    with Browser(options, webdriver.ChromeService(driver)) as browser:
        yield browser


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

    def saved(self, clip):
        return json.loads((self.study / "annotations" / f"{clip}.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def serve():
    servers = []
    yield lambda study, **how: servers.append(Server(study.path).start(**how)) or servers[-1]
    for server in servers:
        server.process.kill()
        server.process.wait()
