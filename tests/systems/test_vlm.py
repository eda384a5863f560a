import base64
import os
import signal
import subprocess
import time
import traceback
from email.utils import formatdate
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from pydantic import ValidationError

from rallyflow.errors import InputError
from rallyflow.events.reading import read_events
from rallyflow.events.systems.vlm import Vlm
from rallyflow.events.systems.vlm.detect import answer_path, detect, merge
from rallyflow.events.systems.vlm.windows import Picture, expected_windows, read_windows
from rallyflow.video.reader import open_video

KEY = "made-up-key-for-tests"
WINDOWS = [0, 12, 24, 36]
"""The first pictures of the windows of 16 in a toy rally's 50 pictures."""
DRAFT = '```json\n{"events": [{"picture": 13, "kind": "hit"}]}\n```'
FINAL = '{"events": [{"picture": 20, "kind": "bounce"}]}'


@pytest.fixture(scope="module")
def video(toy_rally):
    return open_video(toy_rally(0)[0])


@pytest.fixture
def ask(server, video, tmp_path):
    def ask(video=video, **changes):
        settings = {"endpoint": server.endpoint, "model": "toy", "window_frames": 16} | changes
        return detect(video, Vlm(**settings), tmp_path / "answers")

    return ask


@pytest.fixture
def pauses(monkeypatch):
    """The seconds that the client would have waited before each retry."""
    noted = []
    monkeypatch.setattr("rallyflow.events.systems.vlm.server.time", SimpleNamespace(sleep=noted.append, time=time.time))
    return noted


def test_answers_become_events_at_the_video_s_own_frames(ask, server, capsys):
    assert [(e.frame, e.label) for e in ask().events] == [(4, "H"), (28, "H"), (52, "H"), (76, "H")]
    assert "4 requests to send" in capsys.readouterr().err
    assert server.windows == WINDOWS
    assert {(request["model"], request["temperature"]) for request in server.requests} == {("toy", 0)}


def test_a_span_keeps_the_whole_video_s_frame_numbers(ask, video):
    [event] = ask(open_video(video.path, 2.0, 3.0)).events
    assert (event.frame, event.time) == (54, pytest.approx(2.16))


def test_each_picture_is_sent_with_its_own_number_burnt_in(ask, server):
    ask()
    *images, prompt = server.requests[0]["messages"][0]["content"]
    jpegs = (base64.b64decode(image["image_url"]["url"].partition(",")[2]) for image in images)
    corners = [cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)[:16, :28] > 160 for jpeg in jpegs]
    assert len({corner.tobytes() for corner in corners}) == 16
    assert "bounce" in prompt["text"]


@pytest.mark.parametrize(("fps", "stride"), [(10, 1), (25, 2), (30, 2), (50, 4), (60, 5)])
def test_windows_are_the_paper_s_and_cover_the_clip(toy_rally, fps, stride):
    video = open_video(toy_rally(0, frames=89 * stride, fps=fps)[0])
    windows = list(read_windows(video, Vlm()))
    assert [(w[0].frame, w[-1].frame) for w in windows] == [
        (first * stride, last * stride) for first, last in ((0, 49), (38, 87), (76, 88))
    ]
    assert expected_windows(video, Vlm()) == 3


def test_close_answers_of_one_kind_are_one_event():
    said = [(10, "B"), (13, "B"), (11, "B"), (11, "H"), (15, "B")]
    events = merge((Picture(number, 2 * number, 0.0, b""), label) for number, label in said)
    assert [(event.frame, event.label) for event in events] == [(22, "B"), (22, "H"), (30, "B")]


def test_a_rerun_sends_nothing_and_another_model_is_asked_anew(ask, server):
    assert ask() == ask(timeout_s=10)
    assert server.windows == WINDOWS
    ask(model="other")
    assert server.windows == WINDOWS * 2


def test_answers_that_an_earlier_release_cached_are_still_found(tmp_path):
    window = [Picture(number, 2 * number, 0.0, b"jpeg") for number in (3, 4)]
    settings = Vlm(endpoint="http://localhost:8000/v1", model="toy")
    assert answer_path(window, settings, tmp_path).name == "90101e200f253f45f986d7d19f9db7ea.txt"


@pytest.mark.parametrize("key", ["temperature", "minimum", "maximum", "maxItems"])
def test_a_server_that_refuses_a_key_takes_the_minimal_request(ask, server, key):
    server.refused_keys = [key]
    with pytest.raises(InputError, match=rf"400.*{key} is not supported.*vlm\.minimal_request"):
        ask(window_frames=50)
    server.script.append(server.says('{"events": [{"picture": 20, "kind": "bounce"}]}'))
    assert [(event.frame, event.label) for event in ask(window_frames=50, minimal_request=True).events] == [(40, "B")]


def test_rate_limits_server_errors_and_time_outs_are_retried(ask, server):
    server.script += [(429, "{}"), (503, "{}"), None, server.hang]
    assert len(ask(timeout_s=2).events) == 4
    assert server.windows[:5] == [0, 0, 0, 12, 12]


def test_a_retry_waits_as_long_as_it_is_asked_to_or_else_ever_longer(ask, server, pauses):
    asked = ["soon", "7", "1.5", formatdate(time.time() + 60, usegmt=True)]
    cut_short = (200, "{", {"Content-Length": "99"})
    server.script += [*((429, "{}", {"Retry-After": value}) for value in asked), lambda: None, cut_short]
    assert len(ask(retries=6).events) == 4
    assert pauses == pytest.approx([0.45, 7, 1.5, 55, 7, 14], rel=0.2)


@pytest.mark.parametrize(("reply", "requests"), [((503, "{}"), 3), ((429, "{}", {"Retry-After": "3600"}), 1)])
def test_retries_come_to_an_end(ask, server, pauses, reply, requests):
    server.script += [reply] * 4
    with pytest.raises(InputError, match=f"status {reply[0]}.*Run again later"):
        ask(retries=2)
    assert (len(server.requests), len(pauses)) == (requests, requests - 1)


@pytest.mark.parametrize(
    "content",
    [
        f"<think>Perhaps {DRAFT}</think>\n{FINAL}",
        f"<think>Perhaps {DRAFT}</think>Here:\n```json\n{FINAL}\n```",
        f"Perhaps {DRAFT}\n</think>\n{FINAL}",
        f"<thought>{DRAFT}</thought>{FINAL}<thought>{DRAFT}</thought>",
        f"[THINK]{DRAFT}[/THINK]{FINAL}",
        [{"type": "text", "text": FINAL[:9]}, {"type": "text", "text": FINAL[9:]}],
        [{"type": "thinking", "thinking": [{"type": "text", "text": DRAFT}]}, {"type": "text", "text": FINAL}],
        [{"type": "reasoning", "text": DRAFT}, {"type": "text", "text": DRAFT, "thought": True}, FINAL],
    ],
)
def test_the_answer_is_the_text_outside_the_thinking(ask, server, content):
    server.script += [server.says('{"events": []}'), server.says(content, reasoning_content=DRAFT)]
    for _ in ("asked", "cached"):
        assert [(event.frame, event.label) for event in ask().events] == [(40, "B"), (52, "H"), (76, "H")]
    assert server.windows == WINDOWS


def test_a_kept_answer_that_is_only_a_draft_is_asked_again(ask, server, tmp_path, capsys):
    events = ask()
    [kept] = [path for path in (tmp_path / "answers").iterdir() if '"picture": 14' in path.read_text()]
    kept.write_text(f"<think>{DRAFT}")
    assert ask() == events and server.windows == [*WINDOWS, 12]
    assert "1 requests to send" in capsys.readouterr().err


def test_no_event_and_a_fenced_answer_are_good_answers(ask, server):
    server.script += [
        server.says('{"events": []}'),
        server.says('Here:\n```json\n{"events": [{"picture": 20, "kind": "bounce"}]}\n```'),
    ]
    assert [(event.frame, event.label) for event in ask().events] == [(40, "B"), (52, "H"), (76, "H")]


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ({"content": "I see a tennis court."}, "is malformed: 'I see a tennis court.'"),
        ({"content": "{}"}, "is malformed"),
        ({"content": None}, "is malformed"),
        ({"content": '{"events": [{"picture": 13, "kind": "let"}]}'}, "is malformed"),
        ({"content": '{"events": [{"picture": 99, "kind": "hit"}]}'}, "names picture 99"),
        ({"refusal": "I cannot help."}, "is a refusal: 'I cannot help.'"),
        ({"content": [{"type": "refusal", "refusal": "I cannot help."}]}, "is a refusal: 'I cannot help.'"),
        ({"content": [7]}, "is no chat completion"),
        ({"content": f"<think>{DRAFT}"}, "ends before its thinking does"),
        ({"content": f"<think>{DRAFT}</think>"}, "is malformed"),
        ({"content": f"At first: {DRAFT} No, rather: {FINAL}"}, "lists its events more than once"),
        ({"finish_reason": "content_filter"}, "is a refusal"),
        ({"content": '{"events": []}', "finish_reason": "length"}, "was cut off"),
        ((200, "<html>Sign in</html>"), "is no chat completion"),
        ((200, '{"choices": []}'), "is no chat completion"),
    ],
)
def test_a_bad_answer_is_named_and_only_its_window_is_asked_again(ask, server, reply, fault):
    server.script += [None, server.says(**reply) if isinstance(reply, dict) else reply]
    with pytest.raises(InputError, match=rf"1\.0 s to 2\.2 s {fault}"):
        ask()
    assert len(ask().events) == 4
    assert server.windows == [*WINDOWS, 12]


def test_a_model_that_keeps_failing_is_not_paid_for_the_whole_clip(ask, server):
    server.script += [server.says("No.")] * 4
    with pytest.raises(InputError):
        ask()
    assert len(server.requests) == 3


def test_a_clip_past_the_limit_is_refused_before_any_request(ask, server):
    with pytest.raises(InputError, match="about 4 requests"):
        ask(max_requests=3)
    assert not server.requests


def test_the_key_is_sent_and_never_shown(ask, server, monkeypatch):
    monkeypatch.setenv("RALLYFLOW_VLM_KEY", f"{KEY}\n")
    server.script.append((401, f'{{"error": "{KEY} is wrong"}}'))
    with pytest.raises(InputError, match=r"401.*RALLYFLOW_VLM_KEY") as caught:
        ask()
    assert [headers["Authorization"] for headers in server.headers] == [f"Bearer {KEY}"]
    assert KEY not in "".join(traceback.format_exception(caught.value))


def test_nothing_that_is_set_for_another_service_is_sent(ask, server, monkeypatch, tmp_path):
    monkeypatch.delenv("RALLYFLOW_VLM_KEY", raising=False)
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway-Key: {KEY}\nUser-Agent: {KEY}")
    (tmp_path / ".netrc").write_text(f"default login me password {KEY}")
    monkeypatch.setenv("NETRC", str(tmp_path / ".netrc"))
    ask()
    plain = {"Host", "Accept", "Accept-Encoding", "Connection", "User-Agent", "Content-Length", "Content-Type"}
    assert set().union(*server.headers) == plain and KEY not in str(server.headers)


def test_a_proxy_gets_only_what_it_cannot_read(ask, server, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(name, server.endpoint.removesuffix("/v1"))
    assert len(ask(retries=0).events) == 4  # As a proxy, the server would have refused these.
    with pytest.raises(InputError, match="cannot be reached"):
        ask(endpoint=server.endpoint.replace("http", "https"), retries=0)
    assert server.tunnels == [f"127.0.0.1:{server.server_port}"]


def test_frames_follow_no_redirect(ask, server):
    server.script.append((307, "", {"Location": f"{server.endpoint}/chat/completions"}))
    with pytest.raises(InputError, match=r"redirects to http.*set vlm\.endpoint"):
        ask()
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "endpoint",
    ["server.test/v1", "https://me:word@server.test/v1", "https://:word@server.test", "https://server.test?key=k"],
)
def test_an_endpoint_is_a_url_with_no_key_in_it(endpoint):
    with pytest.raises(ValidationError, match="URL"):
        Vlm(endpoint=endpoint)


def test_a_killed_run_goes_on_with_the_missing_windows(study, server, video):
    study.sheet("clips", {"clip": "toy", "video": video.path})
    study.config(events={"systems": ["vlm"]}, vlm={"endpoint": server.endpoint, "model": "toy", "window_frames": 16})
    target, env = "results/clips/toy/events/vlm.json", os.environ | {"RALLYFLOW_VLM_KEY": KEY}
    server.script += [None, None, server.hang]
    with subprocess.Popen(study.command("--nolock", target), env=env, start_new_session=True) as first:
        reached = server.hanging.wait(300)
        os.killpg(first.pid, signal.SIGKILL)
    assert reached

    second = study.run("--rerun-incomplete", target, env=env)

    assert server.windows == [0, 12, 24, 24, 36]
    assert "2 requests to send" in second.output
    assert [event.frame for event in read_events(study.path / target).events] == [4, 28, 52, 76]
    assert KEY not in second.output
    assert not [path for path in study.path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
