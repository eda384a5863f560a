"""The secret address, in a browser and on real servers."""

import os
import shutil
import socket
import socketserver
import stat
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname, urlopen

import pytest
from selenium.webdriver.common.keys import Keys


@pytest.fixture(scope="module")
def finished(new_study, sample):
    study = new_study()
    study.write("found.csv", "frame,label\n10,H\n30,B\n")
    study.sheet("clips", {"clip": "a", "video": sample.video, "track": sample.track, "court": sample.court})
    study.sheet("predictions", {"system": "mine", "clip": "a", "path": "found.csv"})
    study.config(events={"systems": [], "poses": False})
    study.run()
    return study


@pytest.fixture(scope="module")
def server(serve, finished):
    return serve(finished)


@pytest.fixture
def page(browser, finished):
    """A browser that no server has let in, and a study with no annotations."""
    browser.get("about:blank")
    shutil.rmtree(finished.path / "annotations", ignore_errors=True)
    browser.forget_cookies()
    browser.errors()
    return browser


@contextmanager
def forwarded(port):
    """Another local port that leads to this one, as `ssh -L` makes."""

    def copy(source, target):
        with suppress(OSError):
            while content := source.recv(65536):
                target.sendall(content)
            target.shutdown(socket.SHUT_WR)

    class Tunnel(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as far:
                threading.Thread(target=copy, args=(self.request, far), daemon=True).start()
                copy(far, self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as tunnel:
        tunnel.daemon_threads = True
        threading.Thread(target=tunnel.serve_forever, args=(0.01,), daemon=True).start()
        yield tunnel.server_address[1]
        tunnel.shutdown()


def accept_first_event(page, server, address):
    """In the editor at this address, by the cookie alone. Returns the frames that were saved."""
    shutil.rmtree(server.study / "annotations", ignore_errors=True)
    page.get(f"{address}clips/a/")
    page.stated_frame()
    page.press(Keys.ENTER)
    page.until_text("#saving", "All saved")
    return [event["frame"] for event in server.saved("a")["events"]]


def test_only_the_printed_address_lets_a_browser_in_and_its_token_is_then_out_of_sight(page, server):
    page.get(server.address)
    assert page.one("body").text.startswith("Open the address that rallyflow review printed")
    page.get(server.printed_address)
    assert page.current_url == server.address and page.execute_script("return document.cookie") == ""
    page.one("a.clip").click()
    assert page.stated_frame() == 0 and page.current_url == f"{server.address}clips/a/points"
    assert page.execute_script("return document.referrer") == ""


def test_the_sandboxed_report_has_its_videos_pictures_and_links_and_not_the_token(page, server):
    page.get(server.printed_address)
    page.one("header a").click()
    page.stated_frame(".clip")
    page.execute_script("document.querySelectorAll('details').forEach((card) => { card.open = true })")
    page.execute_script("document.querySelector('.clip img').scrollIntoView()")
    page.until(lambda: page.one(".clip img").get_property("naturalWidth"))
    assert page.errors() == [] and page.execute_script("return origin") == "null"
    assert server.token not in page.execute_script("return location.href + document.referrer")
    link = page.one("a[href$='mine.csv']").get_property("href")
    assert urlopen(link).read().startswith(b"frame,time,label")


def test_two_studies_are_open_at_once(page, server, serve, finished, new_study):
    copy = new_study()
    shutil.copytree(finished.path, copy.path, dirs_exist_ok=True)
    servers = server, serve(copy)
    for each in servers:
        page.get(each.printed_address)
    assert [accept_first_event(page, each, each.address) for each in servers] == [[10], [10]]


def test_a_port_that_is_forwarded_to_another_works(page, server):
    with forwarded(server.port) as port:
        address = f"http://localhost:{port}/"
        page.get(f"{address}?token={server.token}")
        assert accept_first_event(page, server, address) == [10]
        page.get(f"{address}results/report.html")
        assert page.stated_frame(".clip") == 0 and page.current_url.startswith(address)


def test_the_browser_is_opened_with_a_private_file_and_no_token_in_its_arguments(page, serve, finished, tmp_path):
    noted, program = tmp_path / "arguments", tmp_path / "browser"
    program.write_text(f'#!/bin/sh\necho "$@" > "{noted}"\n')
    program.chmod(0o755)
    server = serve(finished, env=os.environ | {"BROWSER": str(program)}, options=())
    [argument] = page.until(lambda: noted.exists() and noted.read_text().split())
    file = Path(url2pathname(urlsplit(argument).path))
    assert server.token not in argument and stat.S_IMODE(file.stat().st_mode) == 0o600
    page.get(argument)
    page.until(lambda: page.current_url == server.address)
    page.refresh()
    assert page.one("a.clip b").text == "a"
    server.process.terminate()
    assert server.process.wait() == 0 and not file.exists()
