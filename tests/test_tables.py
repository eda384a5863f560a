import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.errors import InputError
from rallyflow.tables import read_table, write_table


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
        "sep=;\nname;value\nRené;1,5\n007;2\n",
        'Match of 3 May,,\n,,\nname, value,\n\n"René","1,5",\n,,\n007,2,\n',
        "name|value\nRené|1.5\nname|value\n007|2",
    ],
)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, content):
    rows = read(tmp_path, content).rows
    assert [(row.text("name"), row.number("value")) for row in rows] == [("René", 1.5), ("007", 2)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,value\nRené,1\n".encode("cp1252"), "not UTF-8"),
        ("name,value\na,1\n".encode("utf-16"), "not UTF-8"),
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


@pytest.mark.parametrize("text", ["1,200", "1.200", "2.5", "inf", "12 frames"])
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
