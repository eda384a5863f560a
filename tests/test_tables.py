import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.tables import is_blank, read_table, write_table


def read(tmp_path, content):
    path = tmp_path / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, lambda columns: "name" in columns, "the column name")


@pytest.mark.parametrize(
    "content",
    [
        "name,value\nRené,1.5\n007,2\n",
        "name\tvalue\r\nRené\t1.5\r\n007\t2\r\n",
        "\ufeffName;VALUE\rRené;1,5\r007;2\r",
        "name,value\n-,[mm]\nRené,1.5\n007,2\n",
        "sep=;\nname;value\nRené;1,5\n007;2\n",
        'Match of 3 May,,\n,,\nname, value,\n\n"René","1,5",\n,,\n007,2,\n',
        "name|value\nRené|1.5\nname|value\n007|2",
        "name;value\nRené;1,5\n007;2\n".encode("cp1252"),
        "name\tvalue\r\nRené\t1.5\r\n007\t2\r\n".encode("utf-16"),
        'value,name,note\n1.5,René,"deep,\nwide, fast, and in"\n2,007,\n',
    ],
)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, content):
    rows = read(tmp_path, content).rows
    assert [(row.text("name"), row.number("value")) for row in rows] == [("René", 1.5), ("007", 2)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\x00\x00\x00 ftypisom", "is not text"),
        (b"PK\x03\x04 cut short", "cannot be read as a workbook"),
        ('name,note\na,"\nb,\nc,"\n', "row 2: .* takes in the rows up to 4"),
        ('at,name,note\n1,a,x\n2,b,"\n3,c,"\n', "row 3: .* takes in the rows up to 4"),
        ('note,name\n",a\n",b\n', "row 2: .* takes in the rows up to 3"),
        ('at\tnote\tname\n1\t"deep\ta\n2\t6"\tb\n', "row 2: .* takes in the rows up to 3"),
        ("title\nother,value\n", "no header row"),
        ("name,value,Name\n", "'name' stands twice"),
        ("name,value\n\na,1,5\n", "row 3: has more cells"),
        ('name,value\n"a,1\nb,2\n', "row 2: cannot be read"),
    ],
)
def test_an_unreadable_table_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(("text", "seconds"), [("12,5", 12.5), ("1:02.5", 62.5), ("1:00:03", 3603), ("", None)])
def test_times_may_be_written_as_on_a_clock(tmp_path, text, seconds):
    assert read(tmp_path, f"name;at\na;{text}\n").rows[0].seconds("at") == seconds


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *(("1 234,5", 1234.5), ("-1\u202f234\xa0567", -1234567), ("\u22122,5", -2.5), ("\uff10\uff0e\uff14", 0.4)),
        *(("1,234.5", 1234.5), ("-1.234.567,25", -1234567.25), ("1'234.5", 1234.5), ("NA", None), ("#N/A", None)),
    ],
)
def test_numbers_may_be_written_as_in_other_countries(tmp_path, text, value):
    assert read(tmp_path, f"name;at\na;{text}\n").rows[0].number("at") == value


@pytest.mark.parametrize("text", ["1,200", "1.200", "1 20", "1.200.5", "2.5", "inf", "12 frames"])
def test_an_ambiguous_count_is_refused(tmp_path, text):
    with pytest.raises(InputError, match=f"row 2: frame is '{text}'"):
        read(tmp_path, f"name;frame\na;{text}\n").rows[0].whole_number("frame")


@given(st.text("=+-@'\",;\t aé1", min_size=1).filter(lambda text: text == text.strip()))
def test_any_text_survives_and_never_starts_a_formula(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("table") / "table.csv"
    write_table(path, ["name", "value"], [{"name": text, "value": -1}])
    assert path.read_text().splitlines()[1].lstrip('"')[0] not in "=+-@" or text.startswith('"')
    [row] = read_table(path, lambda columns: "name" in columns, "name").rows
    assert (row.text("name"), row.number("value")) == (text, -1)


def test_cells_under_no_heading_are_reported(tmp_path):
    with pytest.warns(RallyflowWarning, match=r"^table.csv, row 3: 'dead' stands in a column with no heading"):
        assert len(read(tmp_path, "name,,value\na,,1\nb,dead,2\n").rows) == 2


def workbook(tmp_path, wanted=(), **worksheets):
    book = openpyxl.Workbook()
    for name, rows in worksheets.items():
        worksheet = book.create_sheet(name)
        for row in rows:
            worksheet.append(row)
    book.save(tmp_path / "book.xlsx")
    return read_table(tmp_path / "book.xlsx", lambda columns: "name" in columns, "the column name", wanted)


@pytest.mark.filterwarnings("error")
def test_a_workbooks_cells_read_as_they_were_typed(tmp_path):
    rows = [
        [7, datetime.time(0, 1, 2, 500_000)],
        ["007", datetime.timedelta(hours=25, seconds=3)],
        [datetime.date(2024, 5, 3), 0.1 + 0.2],
        [True, "0:04"],
    ]
    table = workbook(tmp_path, Match=[[], ["A title"], [None, "Name", "At"], *([None, *row] for row in rows)])
    assert [(row.line, row.text("name"), row.seconds("at")) for row in table.rows] == [
        (4, "7", 62.5),
        (5, "007", 90003),
        (6, "2024-05-03", 0.3),
        (7, "true", 4),
    ]


def test_minutes_that_a_spreadsheet_took_for_hours_are_pointed_out(tmp_path):
    with pytest.warns(RallyflowWarning, match="01:30:00 are read as hours"):
        workbook(tmp_path, Match=[["name", "at"], ["a", datetime.time(1, 30)]])


def test_no_worksheet_is_dropped_in_silence(tmp_path):
    with pytest.warns(RallyflowWarning, match="only the worksheet 'Data' is used, and not 'Notes'"):
        assert len(workbook(tmp_path, Notes=[["by Ana"]], Data=[["name"], ["a"]]).rows) == 1
    sets = {"First": [["name"], ["a"]], "Second": [["name"], ["b"]]}
    with pytest.raises(InputError, match="'First', 'Second' each hold a table"):
        workbook(tmp_path, **sets)
    with pytest.warns(RallyflowWarning, match="not 'First'"):
        assert workbook(tmp_path, ["second"], **sets).rows[0].text("name") == "b"


def test_a_file_of_empty_cells_is_blank(tmp_path):
    openpyxl.Workbook().save(tmp_path / "book.xlsx")
    (tmp_path / "empty.csv").write_text(";;\n\n")
    (tmp_path / "header.csv").write_text("name\n")
    assert [is_blank(tmp_path / name) for name in ("book.xlsx", "empty.csv", "header.csv")] == [True, True, False]


@given(st.lists(st.sampled_from(["", '"', '"deep', 'wide"', "in"]), max_size=6), st.integers(0, 2))
def test_stray_quotation_marks_never_make_rows_vanish(tmp_path_factory, notes, column):
    rows = [(["at", "name"], "note"), *(([str(number), "a"], note) for number, note in enumerate(notes))]
    content = "".join(",".join([*cells[:column], note, *cells[column:]]) + "\n" for cells, note in rows)
    try:
        assert len(read(tmp_path_factory.mktemp("table"), content).rows) == len(notes)
    except InputError as error:
        assert ", row " in str(error)
