"""Chromium on a study's pages."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from benchmarks.studies import RALLYFLOW

IS_READY = "document.querySelector(':is(#editor, .clip)[data-ready] .video[aria-busy=false]')"
"""JavaScript for whether a page shows a frame and takes keys."""
IS_SAVED = "editor.ariaBusy !== 'true' && saving.innerText === 'All saved'"
"""JavaScript for whether the editor has dealt with every key."""
PATIENCE_S = 120
"""Seconds after which a page that has not got there is taken to be stuck."""


def open_browser() -> webdriver.Chrome:
    """A headless Chromium of a laptop's size."""
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["--headless", "--disable-gpu", "--window-size=1366,900"] + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


@contextmanager
def served(browser: webdriver.Chrome, study: Path) -> Iterator[str]:
    """The address of a study's editor, with no corrections yet, once the browser has been let in."""
    shutil.rmtree(study / "annotations", ignore_errors=True)
    command = [*RALLYFLOW, "review", study, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            printed = re.search(r"http\S+", server.stdout.readline())[0]
            # A file, since the study's page would read every clip before the editor's opening is timed.
            address, query = printed.split("?")
            browser.get(f"{address}shared/base.css?{query}")
            yield address
            browser.get("about:blank")
        finally:
            server.terminate()


def cpu_seconds_so_far() -> float:
    """The CPU seconds of the server and the browser, with those of their processes that have ended."""
    return sum(sum(process.cpu_times()[:4]) for process in psutil.Process().children(recursive=True))


def wait_until(browser: webdriver.Chrome, condition: str) -> None:
    """Wait until this JavaScript is true in the page."""
    WebDriverWait(browser, PATIENCE_S, 0.02).until(lambda _: browser.execute_script(f"return Boolean({condition})"))


def open_page(browser: webdriver.Chrome, address: str) -> float:
    """Open a page, and give the CPU seconds until it shows a frame and takes keys."""
    browser.get("about:blank")
    started = cpu_seconds_so_far()
    browser.get(address)
    wait_until(browser, IS_READY)
    return cpu_seconds_so_far() - started


def press(browser: webdriver.Chrome, *keys: str) -> None:
    """Press keys in the editor, and wait until it has saved what they did."""
    webdriver.ActionChains(browser, duration=0).send_keys(*keys).perform()
    wait_until(browser, IS_SAVED)
