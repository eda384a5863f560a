import shutil

import pytest

from rallyflow.cli import main
from rallyflow.study.sheets import read_sheets


def init(*arguments):
    main(["init", *map(str, arguments)])


def test_init_fills_in_what_the_files_reveal(tmp_path, sample, capsys):
    twin = shutil.copy(sample.video, tmp_path / "Rally.MOV")
    init(tmp_path / "study", sample.video, twin, sample.motion["path"])
    sheets = read_sheets(tmp_path / "study")
    assert [(clip.clip, clip.video, clip.fps, clip.width, clip.height) for clip in sheets.clips.values()] == [
        ("rally", str(sample.video), 25, 640, 360),
        ("Rally_2", str(twin), 25, 640, 360),
    ]
    motion = sheets.motions["motion"]
    assert (motion.skeleton, motion.fps, motion.units, motion.up) == ("smpl22", None, "m", "z")
    assert "Fill in fps for 'motion'" in capsys.readouterr().out


def test_init_never_overwrites(study, sample):
    study.write("config/config.yaml", "seed: 7\n")
    init(study.path, sample.video)
    before = {path: path.read_bytes() for path in (study.path / "config").iterdir()}
    for files in ([], [sample.motion["path"], sample.video]):
        with pytest.raises(SystemExit, match=r"clips\.tsv: exists"):
            init(study.path, *files)
    assert {path: path.read_bytes() for path in (study.path / "config").iterdir()} == before
    assert before[study.path / "config" / "config.yaml"] == b"seed: 7\n"


def test_a_bad_file_leaves_no_study(study, sample, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    with pytest.raises(SystemExit, match=r"notes\.mp4"):
        init(study.path, sample.video, tmp_path / "notes.mp4")
    assert not study.path.exists()


def test_run_refuses_a_folder_that_is_no_study(tmp_path):
    with pytest.raises(SystemExit, match="rallyflow init"):
        main(["run", str(tmp_path / "typo")])
