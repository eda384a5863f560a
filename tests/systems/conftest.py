import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest

from rallyflow.events.event import Event, Events
from rallyflow.video.writer import write_video


@pytest.fixture(scope="session")
def toy_rally(tmp_path_factory):
    """Makes a tiny video of a dot that bounces on the floor and is hit back at either side, and its true events."""

    def make(seed, frames=100, fps=25):
        rng, images, events = np.random.default_rng(seed), [], []
        place, velocity = np.array([20.0, 40.0]), np.array([5.0, 0.0])
        for frame in range(frames):
            image = np.full((96, 128, 3), (60, 90, 140), np.uint8)
            cv2.circle(image, np.round(place * 16).astype(int), 24, (230, 240, 130), -1, cv2.LINE_AA, 4)
            images.append((frame / fps, image))
            if place[1] > 78 and velocity[1] > 0:
                velocity[1] *= -0.9
                events.append(Event(frame, frame / fps, "B", *place))
            elif abs(place[0] - 64) > 46 and (place[0] - 64) * velocity[0] > 0:
                velocity = np.array([-np.sign(velocity[0]) * rng.uniform(4, 5), (78 - place[1]) / 12 - 4.2])
                events.append(Event(frame, frame / fps, "H", *place))
            velocity[1] += 0.7
            place = place + velocity
        path = tmp_path_factory.mktemp("toy") / f"toy{seed}.mp4"
        write_video(path, images, fps, quality=15)
        return path, Events(fps, tuple(events))

    return make


class ModelServer(ThreadingHTTPServer):
    """Speaks the chat completions protocol on the loopback interface. It sees a hit in each window's third picture."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.endpoint = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.headers, self.tunnels = [], [], []
        self.script = deque()
        """Replies to the next requests: None for the usual one, (status, body) with or without headers, or `hang`."""
        self.refused_keys = ()
        """A request that holds one of these, at any depth, gets status 400."""
        self.hanging, self.closing = threading.Event(), threading.Event()

    @property
    def windows(self):
        """The first picture's number in each request so far."""
        return list(map(first_picture, self.requests))

    @staticmethod
    def says(content=None, finish_reason="stop", **message):
        choice = {"index": 0, "finish_reason": finish_reason, "message": {"content": content, **message}}
        return 200, json.dumps({"object": "chat.completion", "choices": [choice]})

    def hang(self):
        self.hanging.set()
        self.closing.wait()


def first_picture(request):
    schema = request["response_format"]["json_schema"]["schema"]
    return schema["properties"]["events"]["items"]["properties"]["picture"]["minimum"]


class _Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        """Stand in for a proxy, which lets nothing through."""
        self.server.tunnels.append(self.path)
        self.send_error(403)

    def do_POST(self):
        assert self.path == "/v1/chat/completions"
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append(dict(self.headers))
        if refused := [key for key in self.server.refused_keys if f'"{key}":' in json.dumps(request)]:
            reply = 400, json.dumps({"error": {"message": f"{refused[0]} is not supported"}})
        else:
            reply = self.server.script.popleft() if self.server.script else None
        if callable(reply):
            return reply()
        if reply is None:
            reply = self.server.says(json.dumps({"events": [{"picture": first_picture(request) + 2, "kind": "hit"}]}))
        status, body, headers = (*reply, {"Retry-After-Ms": "1"})[:3]
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        return self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ModelServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()
