"""Chromium on a study's pages, for the benchmarks of the review and the report."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from selenium import webdriver

RALLYFLOW = [sys.executable, "-m", "rallyflow.cli"]


def open_browser() -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["--headless", "--disable-gpu", "--window-size=1366,900"] + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


@contextmanager
def served(browser: webdriver.Chrome, study: Path) -> Iterator[str]:
    """The address of the study's editor, once the browser has been let in."""
    command = [*RALLYFLOW, "review", study, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            printed = re.search(r"http\S+", server.stdout.readline())[0]
            # A file, since the study's page would read every clip before the editor's opening is timed.
            address, query = printed.split("?")
            browser.get(f"{address}shared/base.css?{query}")
            yield address
        finally:
            server.terminate()


def cpu_seconds() -> float:
    """Of the server and the browser so far. On a busy machine this tells more than the clock."""
    return sum(sum(process.cpu_times()[:2]) for process in psutil.Process().children(recursive=True))


def seconds_until(browser: webdriver.Chrome, action: Callable[[], object], condition: str) -> float:
    started = time.monotonic()
    action()
    while not browser.execute_script(f"return Boolean({condition})"):
        time.sleep(0.02)
    return time.monotonic() - started


def open_page(browser: webdriver.Chrome, address: str) -> float:
    """Seconds until the page at this address shows a frame and takes keys."""
    browser.get("about:blank")
    ready = "document.querySelector(':is(#editor, .clip)[data-ready] .video[aria-busy=false]')"
    before, seconds = cpu_seconds(), seconds_until(browser, lambda: browser.get(address), ready)
    print(f"{address.rpartition('/')[2] or 'editor'} opens in {cpu_seconds() - before:.1f} CPU-s")
    return seconds


def press(browser: webdriver.Chrome, *keys: str) -> None:
    webdriver.ActionChains(browser, duration=0).send_keys(*keys).perform()
