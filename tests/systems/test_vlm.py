import base64
import os
import signal
import subprocess
import traceback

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


@pytest.fixture(scope="module")
def video(toy_rally):
    return open_video(toy_rally(0)[0])


@pytest.fixture
def ask(server, video, tmp_path):
    def ask(video=video, **changes):
        settings = {"endpoint": server.endpoint, "model": "toy", "window_frames": 16} | changes
        return detect(video, Vlm(**settings), tmp_path / "answers")

    return ask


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
    assert server.keys == [f"Bearer {KEY}"]
    assert KEY not in "".join(traceback.format_exception(caught.value))


def test_a_key_for_another_service_is_not_sent(ask, server, monkeypatch):
    monkeypatch.delenv("RALLYFLOW_VLM_KEY", raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    ask()
    assert KEY not in "".join(server.keys)


@pytest.mark.parametrize("endpoint", ["server.test/v1", "https://me:word@server.test/v1", "https://server.test?key=k"])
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
