import pytest

from rallyflow.sheets.editing import Sheet, replace_file


@pytest.mark.parametrize(
    ("encoding", "before", "after"),
    [
        ("utf-8", "clip\tcourt\na\t\nb\tnone\n", "clip\tcourt\na\t\nb\t1,2 3,4\n"),
        ("cp1252", "Zoé's\r\n\r\nClip;Notes\r\nb;é\r\na;x", "Zoé's\r\n\r\nClip;Notes;court\r\nb;é;1,2 3,4\r\na;x\r\n"),
        ("utf-16", 'clip,notes,court\na,"x\ny"\nb,"é\nz"\nc', 'clip,notes,court\na,"x\ny"\nb,"é\nz","1,2 3,4"\nc\n'),
    ],
)
def test_one_cell_is_set_and_the_sheet_stays_as_it_was_saved(tmp_path, encoding, before, after):
    path = tmp_path / "clips.csv"
    path.write_bytes(before.encode(encoding))
    assert Sheet.read(path, "clip").with_cells("b", {"court": "1,2 3,4"}) == after.encode(encoding)


def test_a_file_that_fails_its_last_check_stays_as_it_was(tmp_path):
    path = tmp_path / "a.json"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError):
        replace_file(path, b"new", last_check=lambda: 1 / 0)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
