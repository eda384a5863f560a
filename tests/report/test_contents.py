import pytest

from rallyflow.report.contents import without_folders


@pytest.mark.parametrize(
    ("message", "shared"),
    [
        ("/home/zoé/my club/true.csv: column 'x' is not used.", "true.csv: column 'x' is not used."),
        (
            "config/clips.tsv, row 2: ../private/a b.json, event 3: odd",
            "config/clips.tsv, row 2: a b.json, event 3: odd",
        ),
        ("The rate differs from that of /data/v1.2/walk.trc.", "The rate differs from that of walk.trc."),
        ("The feet slide at 0.4 m/s, or 1 / 2.5 of a step.", "The feet slide at 0.4 m/s, or 1 / 2.5 of a step."),
    ],
)
def test_a_shared_warning_names_files_and_no_folder(message, shared):
    assert without_folders(message) == shared
