import json
import os
import pickle
import shutil
import wave
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from rallyflow.biomechanics.opensim import write_trc
from rallyflow.cli import main
from rallyflow.motion.reading import read_motion
from rallyflow.sheets.reading import read_sheets

WORKBOOK = Path(__file__).with_name("clips.xlsx")
"""A title, then the columns Clip, Notes and Video, and the clip 'rally'."""


@pytest.fixture
def rallyflow(tmp_path, monkeypatch, capsys):
    """Run the command in an empty folder, and return what it printed."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        main(list(map(str, arguments)))
        return capsys.readouterr().out

    return call


@pytest.fixture
def put(sample, tmp_path):
    """Copy the sample's video or motion to each of these names."""

    def copy(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(sample.motion["path"] if name.endswith(".npy") else sample.video, tmp_path / name)

    return copy


def videos(study="study"):
    return {clip.clip: clip.video for clip in read_sheets(Path(study)).clips.values()}


def snapshot(folder="study/config"):
    return {path: path.read_bytes() for path in Path(folder).iterdir()}


def test_init_fills_in_what_the_files_reveal(rallyflow, sample, put, tmp_path):
    put("Rally.MOV")
    printed = rallyflow("init", "study", sample.video, "Rally.MOV", sample.motion["path"])
    sheets = read_sheets(Path("study"))
    assert [(clip.clip, clip.video, clip.fps, clip.width, clip.height) for clip in sheets.clips.values()] == [
        ("rally", str(sample.video), 25, 640, 360),
        ("Rally_2", str(tmp_path / "Rally.MOV"), 25, 640, 360),
    ]
    motion = sheets.motions["motion"]
    assert (motion.skeleton, motion.fps, motion.units, motion.up) == ("smpl22", None, "m", "z")
    assert "Fill in fps for 'motion'" in printed


def test_init_never_overwrites(rallyflow, study, sample):
    study.write("config/config.yaml", "seed: 7\n")
    rallyflow("init", "study", sample.video)
    before = snapshot()
    for files in ([], [sample.motion["path"], sample.video]):
        with pytest.raises(SystemExit, match=r"clips\.tsv: exists.*rallyflow add"):
            rallyflow("init", "study", *files)
    assert snapshot() == before
    assert before[Path("study/config/config.yaml")] == b"seed: 7\n"


def test_a_bad_file_leaves_no_study(rallyflow, sample):
    Path("notes.mp4").write_text("not a video")
    with pytest.raises(SystemExit, match=r"notes\.mp4"):
        rallyflow("init", "study", sample.video, "notes.mp4")
    assert not Path("study").exists()


@pytest.mark.parametrize("command", [["run", "typo"], ["add", "typo", "."]])
def test_a_folder_that_is_no_study_is_refused(rallyflow, command):
    with pytest.raises(SystemExit, match="rallyflow init"):
        rallyflow(*command)


def test_folders_are_searched_in_depth_and_in_order(rallyflow, put, sample):
    put("study/b.mp4", "study/a/z.mp4", "study/a/deep/b.mp4", "study/a/results/kept.mp4")
    put("study/.hidden.mp4", "study/.git/x.mp4", "study/results/x.mp4", "study/set_aside/x.mp4", "study/logs/x.mp4")
    put("study/other/results/overlay.mp4", "study/other/config/clips.tsv")
    Path("study/a/loop").symlink_to("..")
    Path("study/gone.mp4").symlink_to("nowhere")
    Path("study/broken.mp4").write_bytes(sample.video.read_bytes()[:2000])
    for number in range(5):
        Image.new("RGB", (99, 99)).save(f"study/{number}.jpg")
    printed = rallyflow("init", "study", "study", "study/b.mp4")
    assert list(videos().items()) == [
        ("b", "a/deep/b.mp4"),
        ("kept", "a/results/kept.mp4"),
        ("z", "a/z.mp4"),
        ("b_2", "b.mp4"),
    ]
    assert "study/0.jpg, study/1.jpg, study/2.jpg and 2 more: a picture." in printed
    assert "Passed over study/gone.mp4: does not exist" in printed
    assert "Passed over study/broken.mp4: " in printed
    assert printed.count("Passed over") == 3


def test_a_folder_with_nothing_usable_makes_no_study(rallyflow):
    Path("takes").mkdir()
    Path("takes/serve.fbx").write_bytes(bytes(512))
    Path("takes/torques.sto").write_text("endheader\n")
    with pytest.raises(SystemExit, match=r"holds no video or motion.*\n.*serve\.fbx: an FBX.*\n.*sto: an OpenSim"):
        rallyflow("init", "study", "takes")
    assert not Path("study").exists()


def test_a_study_moves_with_its_files_however_they_were_named(rallyflow, put, tmp_path):
    put("study/a.mp4", "study/b.mp4", "study/c.mp4", "study/ d.mp4", "study/=e.mp4", "disk/f.mp4", "disk/g.mp4")
    put("disk/deep/h.mp4", "disk/blob")
    Path("door").symlink_to("study")
    Path("c.mp4").symlink_to("study/c.mp4")
    Path("study/videos").symlink_to(tmp_path / "disk")
    Path("study/deep").symlink_to(tmp_path / "disk/deep")
    Path("i.mp4").symlink_to("disk/blob")
    named = ["study/a.mp4", "door/b.mp4", "c.mp4", "study/ d.mp4", "study/=e.mp4", "door/videos/f.mp4"]
    rallyflow("init", "door", *named, "study/deep/../g.mp4", "disk/deep/h.mp4", "i.mp4")
    Path("far").mkdir()
    Path("study").rename("far/moved")
    assert list(videos("far/moved").values()) == [
        *("a.mp4", "b.mp4", "c.mp4", "./ d.mp4", "=e.mp4", "videos/f.mp4"),
        *(str(tmp_path / name) for name in ("disk/g.mp4", "disk/deep/h.mp4", "i.mp4")),
    ]


def test_options_fill_the_columns_of_motions_wherever_they_stand(rallyflow, put, sample):
    put("rally.mp4")
    np.save("walk.npy", np.load(sample.motion["path"])[..., [0, 2, 1]] * (1000, -1000, 1000))
    options = ["--up", "-y", "walk.npy", "--units", "mm", "--skeleton", "SMPL22", "--method", "=our way"]
    printed = rallyflow("init", "study", "--fps", "50", "rally.mp4", *options)
    sheets = read_sheets(Path("study"))
    walk = sheets.motions["walk"]
    assert (walk.fps, walk.up, walk.units, walk.skeleton, walk.method) == (50, "-y", "mm", "SMPL22", "=our way")
    assert sheets.clips["rally"].fps == 25
    assert "Mend" not in printed


def test_a_trial_gets_the_forces_that_are_named_after_it(rallyflow, sample):
    motion = read_motion(Path(sample.motion["path"]), fps=50)
    plates = "time " + " ".join(f"ground_force_{part}{axis}" for part in "vp" for axis in "xyz")
    files = dict.fromkeys(("a/Forces/Walk_forces.mot", "b/walk_grf.mot", "b/run_2_grf.mot", "d/walk.mot"), plates)
    files |= {"a/Angles/walk.mot": "time a b c d e f"}
    files |= dict.fromkeys(("a/Markers/walk.trc", "b/walk.trc", "b/run.trc", "c/walk.trc"))
    for name, header in files.items():
        (path := Path("study/lab", name)).parent.mkdir(parents=True, exist_ok=True)
        if header:
            path.write_text(f"{header}\n0 0 700 0 0 0 0\n1 0 700 0 0 0 0\n")
        else:
            write_trc(motion, path)
    printed = rallyflow("init", "study", "study/lab")
    assert {row.path: row.forces for row in read_sheets(Path("study")).motions.values()} == {
        "lab/a/Markers/walk.trc": "lab/a/Forces/Walk_forces.mot",
        "lab/b/run.trc": None,
        "lab/b/walk.trc": "lab/b/walk_grf.mot",
        "lab/c/walk.trc": None,
    }
    assert "run_2_grf.mot" in printed and "walk_grf.mot" not in printed
    rallyflow("init", "named", "study/lab/b/walk_grf.mot", "study/lab/b/walk.trc")
    assert read_sheets(Path("named")).motions["walk"].forces.endswith("b/walk_grf.mot")


def test_an_option_that_the_file_contradicts_is_pointed_out(rallyflow, put, sample):
    put("walk.npy")
    np.savez("jog.npz", positions=np.load("walk.npy"), fps=50)
    assert "Mend 'walk' before a run" in rallyflow("init", "study", "walk.npy", "--fps", "50", "--units", "mm")
    assert "states 50 fps" in rallyflow("add", "study", "jog.npz", "--fps", "30")
    assert read_sheets(Path("study")).motions["jog"].fps == 50


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *(("--fps", value) for value in ("0", "nan", "1e7", "fast", "")),
        *(("--skeleton", value) for value in ("smpl2", "absent.yaml")),
        ("--units", "feet"),
        ("--up", "w"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_written(rallyflow, sample, option, value):
    with pytest.raises(SystemExit, match=f"{option} is '{value}'"):
        rallyflow("init", "study", sample.motion["path"], option, value)
    assert not Path("study").exists()


def write_sound(path):
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))


def write_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("rally.mp4", "")


OTHER_KINDS = {
    "serve.c3d": (b"\x02\x50" + bytes(510), "C3D file"),
    "serve.FBX": (b"Kaydara FBX Binary  \0", "FBX.*BVH"),
    "poses.pkl": (pickle.dumps({"joints": [1]}), "has the shape"),
    "court.png": (lambda path: Image.new("RGB", (99, 99)).save(path), "a picture"),
    "court.jpg": (lambda path: Image.new("RGB", (99, 99)).save(path), "a picture"),
    "umpire.wav": (write_sound, "a sound file"),
    "draw.pdf": (b"%PDF-1.4\n", "a PDF"),
    "draw.mp4": (b"%PDF-1.4\n", "a PDF"),
    "download.mp4": (b"\n<!DOCTYPE html><title>Sign in</title>", "a web page"),
    "rallies.zip": (write_zip, "a zip.*Unpack"),
    "notes.txt": (b"Second set, windy.\n" * 999, "a text file"),
    "marks.csv": (b"frame,label\n12,bounce\n", "an annotations file.*under annotations"),
    "marks.json": (json.dumps({"fps": 25, "events": [{"frame": 1, "label": "B"}]}).encode(), "an annotations file"),
    "ball.csv": (b"frame,x,y\n0,10,20\n1,11,21\n", "a ball track.*under track"),
    "spots.csv": (b"frame,x,y,score\n0,10,20,1\n0,300,200,1\n", "under detections"),
    "joints.csv": (b"frame,joint,x,y,z\n0,hip,1,2,3\n0,hip,1,2,3\n", "hip stands twice"),
}


@pytest.mark.parametrize("name", OTHER_KINDS)
def test_a_file_of_another_kind_is_named_as_what_it_is(rallyflow, name):
    content, message = OTHER_KINDS[name]
    content(Path(name)) if callable(content) else Path(name).write_bytes(content)
    with pytest.raises(SystemExit, match=f"{name}.*{message}"):
        rallyflow("init", "study", name)


def test_a_name_that_is_not_unicode_is_passed_over(rallyflow, put):
    put("takes/good.mp4", os.fsdecode(b"takes/Zo\xe9.mp4"))
    assert "Rename it" in rallyflow("init", "study", "takes")
    assert list(videos()) == ["good"]


def test_a_read_only_place_is_refused(rallyflow, put, monkeypatch):
    put("a.mp4", "b.mp4")
    rallyflow("init", "study", "a.mp4")
    before = snapshot()
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # Root may write anywhere.
    for command in (["init", "new", "a.mp4"], ["add", "study", "b.mp4"]):
        with pytest.raises(SystemExit, match="is read-only"):
            rallyflow(*command)
    assert snapshot() == before


@pytest.mark.parametrize(
    ("separator", "encoding", "newline"),
    [("\t", "utf-8", "\n"), (";", "cp1252", "\r\n"), (",", "utf-8-sig", "\r\n"), ("\t", "utf-16", "\r\n")],
)
def test_add_keeps_a_sheet_byte_for_byte(rallyflow, put, separator, encoding, newline):
    put("study/old.mp4", "study/Zoé.mp4", "study/new/007.mp4", "study/config/clips.tsv")
    lines = ["Zoé's clips", "", "Notes|Clip||VIDEO|fps", '"two\nlines"|007|aside|old.mp4|"29,97"']
    before = newline.join(lines).replace("|", separator).encode(encoding)
    Path("study/config/clips.tsv").write_bytes(before)
    rallyflow("add", "study", "study")
    after = Path("study/config/clips.tsv").read_bytes()
    assert after.startswith(before)
    assert after.decode(encoding).endswith(f"|007_2||new/007.mp4|25{newline}".replace("|", separator))
    with pytest.warns(match="aside"):
        assert videos() == {"007": "old.mp4", "Zoé": "Zoé.mp4", "007_2": "new/007.mp4"}


def test_add_gives_a_sheet_the_columns_and_the_encoding_that_it_needs(rallyflow, put, sample):
    put("study/Świątek.mp4", "study/config/clips.tsv")
    shutil.copy(sample.track, "study/track.csv")
    Path("study/config/clips.tsv").write_bytes("clip;track;notes\nold;track.csv;Zoé\n".encode("cp1252"))
    printed = rallyflow("add", "study", "study")
    after = Path("study/config/clips.tsv").read_text("utf-8-sig")
    assert after == "clip;track;notes;video\nold;track.csv;Zoé\nŚwiątek;;;Świątek.mp4\n"
    assert "track.csv: already in the study" in printed


def test_add_never_adds_a_file_twice(rallyflow, put):
    put("study/a.mp4", "walk.npy")
    rallyflow("init", "study", "study/a.mp4")
    rallyflow("add", "study", "walk.npy", "walk.npy", "--fps", "50")
    before = snapshot()
    Path("link.mp4").symlink_to("study/a.mp4")
    assert "Added nothing" in rallyflow("add", "study", "link.mp4", "study/../walk.npy", ".")
    assert snapshot() == before
    assert list(read_sheets(Path("study")).motions) == ["walk"]


def test_add_keeps_a_sheets_link_and_permissions(rallyflow, put):
    put("a.mp4", "b.mp4")
    rallyflow("init", "study", "a.mp4")
    sheet = Path("study/config/clips.tsv")
    sheet.rename("shared.tsv").chmod(0o660)
    sheet.symlink_to("../../shared.tsv")
    rallyflow("add", "study", "b.mp4")
    assert sheet.is_symlink()
    assert sheet.stat().st_mode & 0o777 == 0o660
    assert list(videos()) == ["a", "b"]


def test_add_leaves_a_workbook_alone_and_gives_the_rows_to_paste(rallyflow, put):
    put("study/rally.mp4", "study/new/rally.mp4", "study/walk.npy")
    Path("study/config").mkdir()
    shutil.copy(WORKBOOK, "study/config")
    before = snapshot()
    with pytest.raises(SystemExit, match=r"(?s)is a workbook.*\nclip\tnotes\tvideo\nrally_2\t\tnew/rally.mp4$"):
        rallyflow("add", "study", "study")
    assert snapshot() == before
