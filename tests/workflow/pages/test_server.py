"""What the editor's server gives, and what it takes."""

import json
import re
import shutil
import socket

import pytest

from rallyflow.cli import main
from rallyflow.review.access import REFUSAL, Access
from rallyflow.review.server import create_app
from rallyflow.review.workbench import Workbench

ACCESS = Access()
TRACKNET = "file name,visibility,x-coordinate,y-coordinate,status\n0014.jpg,1,320,148,2\n0030.jpg,1,300,200,1\n"
ONE_HIT = {"events": [{"frame": 12, "label": "H"}], "spans": [[0, 25]]}


@pytest.fixture(scope="module")
def timed(new_study, sample):
    study = new_study()
    study.sheet("clips", {"clip": "a", "video": sample.video, "track": sample.track})
    study.config(events={"systems": [], "poses": False})
    study.run("results/clips/a/timeline.npz", "results/clips/a/ball.csv")
    return study


@pytest.fixture
def client(timed, study, monkeypatch):
    """Asks as the editor's own page does, of a copy of the study."""
    shutil.copytree(timed.path, study.path)
    monkeypatch.chdir(study.path)
    app = create_app(Workbench(), ACCESS)
    client = app.test_client()
    client.get(f"/?token={ACCESS.token}")
    client.environ_base |= {"HTTP_ORIGIN": "http://localhost", "HTTP_X_STUDY": app.jinja_env.globals["study_id"]}
    return client


def save(client, content=ONE_HIT, **options):
    version = client.get("/clips/a/annotations").json["version"]
    return client.put(f"/clips/a/annotations?version={version}", json=content, **options)


def name_annotations(study, sample, name, **cells):
    study.sheet("clips", {"clip": "a", "video": sample.video, "track": sample.track, "annotations": name, **cells})


@pytest.mark.parametrize(
    "header", [{"HTTP_X_STUDY": ""}, *({"HTTP_ORIGIN": o} for o in ("http://localhost:9", "null", ""))]
)
def test_changes_come_only_from_our_page(client, study, header):
    assert save(client, environ_overrides=header).status_code == 403
    assert client.post("/run", environ_overrides=header).status_code == 403
    assert not (study.path / "annotations").exists()
    assert save(client).status_code == 200


def test_only_this_machines_names_are_answered(client):
    answers = [client.get(f"/?token={ACCESS.token}", headers={"Host": host}) for host in ("127.0.0.1:1", "a.invalid")]
    assert [answer.status_code for answer in answers] == [200, 400]
    assert "Set-Cookie" not in answers[1].headers


@pytest.mark.parametrize("guess", [None, "", "é", ACCESS.token[:-1], ACCESS.results_key, Access().token], ids=range(6))
def test_every_address_is_refused_without_the_token_and_tells_nothing(client, study, guess):
    client.delete_cookie("rallyflow-")
    if guess is not None:
        client.set_cookie("rallyflow-", guess)
    real = {"clip": "a", "number": "0", "name": "clips/a/ball.csv", "filename": "editor.js", "results_key": "none"}
    requests = [("GET", "/nowhere"), ("GET", "/clips/a"), ("DELETE", "/"), ("GET", "/shared/base.css")]
    for rule in client.application.url_map.iter_rules():
        address = re.sub(r"<(?:[^>]*:)?(\w+)>", lambda found: real[found[1]], rule.rule)
        requests += [(method, address) for method in rule.methods]
    for method, address in requests:
        answer = client.open(address, method=method, query_string={"token": guess}, json=ONE_HIT)
        assert answer.status_code == 403 and "Set-Cookie" not in answer.headers
        assert method == "HEAD" or answer.json == {"error": REFUSAL}
    assert client.application.test_client().get("/").text == REFUSAL
    assert not (study.path / "annotations").exists()


def test_the_token_sets_a_cookie_that_no_script_reads_and_is_in_no_referer(client):
    answer = client.get(f"/?token={ACCESS.token}")
    assert answer.headers["Set-Cookie"] == f"rallyflow-={ACCESS.token}; HttpOnly; Path=/; SameSite=Lax"
    assert answer.headers["Referrer-Policy"] == "no-referrer" and ACCESS.token not in answer.text


def test_a_page_of_the_results_gets_a_key_that_opens_only_those(client, study):
    study.write("results/report.html", "<p>A report")
    folder = f"/sandbox/{ACCESS.results_key}"
    for address in (f"/results/report.html?token={ACCESS.token}", "/sandbox/of-the-last-start/report.html"):
        assert client.get(address).location == f"{folder}/report.html"
    page = client.application.test_client()
    for name in ("report.html", "clips/a/ball.csv"):
        answer = page.get(f"{folder}/{name}")
        assert answer.status_code == 200 and "Set-Cookie" not in answer.headers
        assert answer.headers["Content-Security-Policy"].startswith("sandbox")
    assert page.get(f"{folder}/../config/clips.tsv").status_code == 404
    assert page.put(f"{folder}/report.html").status_code == 403


def test_only_the_studys_own_files_are_served(client, study, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    (study.path / "results/link.txt").symlink_to(tmp_path / "private.txt")
    for path in ("link.txt", "../config/clips.tsv", "%2e%2e/%2e%2e/private.txt", f"{tmp_path}/private.txt", "%00"):
        assert client.get(f"/results/{path}", follow_redirects=True).status_code == 404
    assert client.get("/shared/..%2fpage.py").status_code == 404
    track = client.get("/results/clips/a/ball.csv", headers={"Range": "bytes=0-4"})
    assert (track.status_code, track.text) == (206, "frame")
    assert track.headers["Content-Security-Policy"].startswith("sandbox")


@pytest.mark.parametrize("change", [{"events": [{"frame": -1, "label": "H"}]}, {"spans": [[5, 5]]}, {"events": 3}])
def test_a_faulty_change_is_refused(client, study, change):
    assert save(client, ONE_HIT | change).status_code in (400, 409)
    assert not (study.path / "annotations/a.json").exists()


@pytest.mark.parametrize(
    "mark", [{"player": '"'}, {"stroke": "[...]"}, {"x": 1e308, "y": 0}, {"frame": 12}, {"frame": 2000}], ids=str
)
def test_what_could_not_be_read_again_is_not_saved(client, study, mark):
    events = [*ONE_HIT["events"], {"frame": 20, "label": "H"} | mark]
    refusal = save(client, ONE_HIT | {"events": events})
    assert refusal.status_code == 422 and refusal.json["error"].startswith("annotations/a.json, entry 2 of events")
    assert not (study.path / "annotations/a.json").exists()


@pytest.mark.parametrize("note", [{"time": 1e300}, {"time": 1, "score": '"'}, {"time": 1, "set": 0}])
def test_a_note_that_could_not_be_read_again_is_not_saved(client, study, note):
    assert save(client, {"points": [note]}).status_code == 422
    assert not (study.path / "annotations/a.json").exists()


def test_a_position_at_the_pictures_edge_is_saved_and_a_corner_in_no_picture_is_not(client):
    assert save(client, ONE_HIT | {"events": [{"frame": 12, "label": "H", "x": 1.234, "y": 200}]}).status_code == 200
    assert client.get("/clips/a/annotations").json["annotations"]["events"][0]["x"] == 1.23
    assert client.put("/clips/a/court", json={"seen": "", "cell": f"0,300 {'9' * 400},300 9,0 0,0"}).status_code == 409


def test_a_stale_page_overwrites_nothing(client, study):
    assert save(client).status_code == 200
    kept = (study.path / "annotations/a.json").read_bytes()
    assert client.put("/clips/a/annotations?version=none", json={"events": []}).status_code == 412
    assert client.put("/clips/a/court", json={"seen": "0,0 1,1 2,2 3,3", "cell": "none"}).status_code == 412
    assert (study.path / "annotations/a.json").read_bytes() == kept


def test_another_file_is_started_from_and_left_as_it_is(client, study, sample):
    study.write("Label.csv", TRACKNET)
    name_annotations(study, sample, "Label.csv", notes="=kept")
    annotations = client.get("/clips/a/annotations").json["annotations"]
    assert [event["frame"] for event in annotations["events"]] == [14, 30] and annotations["spans"] == [[0, 100]]
    assert "which the sheet now names" in save(client, annotations | {"spans": [[0, 50]]}).json["notes"][0]
    assert (study.path / "Label.csv").read_text() == TRACKNET
    assert (study.path / "config/clips.tsv").read_text().endswith("\tannotations/a.json\t=kept\n")
    assert json.loads((study.path / "annotations/a.json").read_text())["spans"] == [[0, 1.98]]
    assert study.run("--dry-run", "evaluation").jobs == {"score_tracks"}  # Its ball labels still count.


def test_where_the_cell_cannot_be_set_the_work_goes_on_in_our_file(client, study, sample):
    openpyxl = pytest.importorskip("openpyxl")
    study.write("Label.csv", TRACKNET)
    (study.path / "config/clips.tsv").unlink()
    book = openpyxl.Workbook()
    for row in (["clip", "video", "annotations"], ["a", str(sample.video), "Label.csv"]):
        book.active.append(row)
    book.save(study.path / "config/clips.xlsx")
    assert "counts in place of Label.csv" in save(client).json["notes"][0]
    assert client.get("/clips/a/annotations").json["annotations"] == ONE_HIT | {"points": []}
    study.run("results/clips/a/shots.csv")
    assert [row["frame"] for row in study.table("clips/a/shots.csv")] == ["12"]


def test_corrections_follow_a_renamed_clip_and_stay_in_their_file(client, study, sample):
    save(client)
    study.sheet("clips", {"clip": "b", "video": sample.video, "track": sample.track})
    study.run("results/clips/b/shots.csv")
    assert [row["frame"] for row in study.table("clips/b/shots.csv")] == ["12"]
    version = client.get("/clips/b/annotations").json["version"]
    assert client.put(f"/clips/b/annotations?version={version}", json=ONE_HIT | {"events": []}).json["notes"] == []
    [file] = (study.path / "annotations").iterdir()
    assert (file.name, json.loads(file.read_text())["events"]) == ("a.json", [])


@pytest.mark.parametrize("named", ["", "Label.csv"])
def test_a_file_in_our_place_that_says_more_is_kept(client, study, sample, named):
    theirs = '{"hits": [{"frame": 3, "note": "let"}], "source": "model-labelled"}'
    study.write("annotations/a.json", theirs)
    study.write("Label.csv", TRACKNET)
    name_annotations(study, sample, named)
    assert "kept as it was" in save(client).json["notes"][0]
    assert save(client, ONE_HIT | {"spans": [[0, 30]]}).json["notes"] == []
    assert [path.read_text() for path in study.path.glob("set_aside/*/annotations/a.json")] == [theirs]
    assert ("model-labelled" in (study.path / "annotations/a.json").read_text()) == (not named)


def test_a_second_annotators_file_is_never_our_place(client, study, sample):
    study.write("annotations/a.json", '{"events": []}')
    study.write("Label.csv", TRACKNET)
    name_annotations(study, sample, "Label.csv", annotations2="annotations/a.json")
    assert "is named as annotations2" in save(client).json["error"]


def test_a_clip_whose_video_or_span_has_changed_is_not_shown_with_old_times(client, study, sample):
    assert client.get("/clips/a/").status_code == 200
    name_annotations(study, sample, "", start=1)
    assert "not been analysed" in client.get("/clips/a/").text
    assert "no clip named b" in client.get("/clips/b/").text


def test_the_reports_key_opens_the_clips_video(client, sample):
    page = client.application.test_client()
    assert page.get(f"/sandbox/{ACCESS.results_key}/clips/a/video").data == sample.video.read_bytes()
    assert page.get(f"/sandbox/{ACCESS.results_key}/clips/a/annotations").status_code == 404


def test_a_port_in_use_and_a_folder_that_is_no_study_are_refused(client, study, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SystemExit, match="cannot be used"):
        main(["review", str(study.path), "--no-browser", "--port", str(taken.getsockname()[1])])
    with pytest.raises(SystemExit, match="is not a study"):
        main(["review", str(tmp_path)])


def test_a_clip_whose_id_another_clips_corrections_bear_gets_a_file_of_its_own(client, study, sample):
    save(client)
    rows = [{"clip": "a", "start": 2}, {"clip": "b", "end": 2}]
    study.sheet("clips", *(row | {"video": sample.video, "track": sample.track} for row in rows))
    content = json.loads((study.path / "annotations/a.json").read_text())
    content["made_on"]["span"] = [None, 2]
    study.write("annotations/a.json", json.dumps(content))
    study.run("results/clips/a/timeline.npz")
    assert client.get("/clips/a/annotations").json["annotations"]["events"] == []
    assert save(client, {"events": [{"frame": 60, "label": "B"}], "spans": [[50, 75]]}).status_code == 200
    assert json.loads((study.path / "annotations/a.json").read_text()) == content
    assert client.get("/clips/a/annotations").json["annotations"]["events"] == [{"frame": 60, "label": "B"}]
