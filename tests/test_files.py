import io
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.errors import InputError, RallyflowWarning, check_unused
from rallyflow.files import read_arrays, read_json, read_text, read_yaml


@pytest.mark.parametrize(("read", "limit"), [(read_text, 1), (read_arrays, 8)])
def test_a_huge_file_is_refused_unread(tmp_path, read, limit):
    path = tmp_path / "sparse"
    path.touch()
    os.truncate(path, 9 * 10**9)
    with pytest.raises(InputError, match=f"has 9.0 GB, and the limit for its kind is {limit} GB. Split it.$"):
        read(path)


def written(folder, content):
    (folder / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / "file"


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")), st.sampled_from(["utf-8", "utf-8-sig"]))
def test_utf8_is_never_misread(tmp_path_factory, text, encoding):
    assert read_text(written(tmp_path_factory.mktemp("text"), text.encode(encoding))) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    "text", ["é", "ÉÈÀ", "Åse Ø", "€5 “x”", "1,B\n" * 100_000 + "côté"], ids=lambda text: text[-6:]
)
def test_text_reads_alike_in_each_encoding(tmp_path, text, encoding):
    assert read_text(written(tmp_path, text.replace("\n", "\r\n").encode(encoding))) == text


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30))
REFUSALS = {
    "the key 'hits' stands twice, with .1. and .2.": (read_json, '{"hits": [1], "fps": 25, "hits": [2]}'),
    "line 2: the number 1e400 is too large": (read_json, '{\n"frame": 1e400}'),
    "the number 9+ is too large": (read_json, "9" * 5000),
    "nested too deeply to be read": (read_json, "[" * 100_000 + "]" * 100_000),
    "nested too deeply to be": (read_yaml, "- " * 5000 + "x"),
    "nested too deeply": (read_yaml, "&a [*a]"),
    "lines 1 and 4: the key 'events' stands twice": (read_yaml, "events:\n  poses: no\nseed: 1\nevents: {}\n"),
    "lines 2 and 3: the key 'b' stands twice": (read_yaml, "a:\n  b: 1\n  'b': 2\n"),
    "aliases written out": (read_yaml, ALIAS_BOMB),
    "is not valid YAML": (read_yaml, "day: 2024-13-45"),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_json_and_yaml_that_would_be_misread_are_refused(tmp_path, message):
    read, content = REFUSALS[message]
    with pytest.raises(InputError, match=message):
        read(written(tmp_path, content))


def test_yaml_keeps_its_aliases_and_can_stay_text(tmp_path):
    assert read_yaml(written(tmp_path, "a: &a {x: 1}\nb: {<<: *a, x: 2}")) == {"a": {"x": 1}, "b": {"x": 2}}
    assert read_yaml(written(tmp_path, "no: 007"), as_text=True) == {"no": "007"}


@pytest.mark.parametrize("zipped", [False, True])
def test_a_header_that_claims_12_gb_is_refused(tmp_path, zipped):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (1_500_000_000,)})
    path = written(tmp_path, header.getvalue())
    if zipped:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("poses.npy", header.getvalue())
    with pytest.raises(InputError, match="claims 12,000,000,000 bytes"):
        read_arrays(path)


def test_a_damaged_npz_is_refused_or_read_rightly(tmp_path):
    archive = io.BytesIO()
    np.savez_compressed(archive, poses=np.arange(50.0))
    whole = archive.getvalue()
    for index in range(len(whole)):
        for damaged in (whole[:index], whole[:index] + bytes([whole[index] ^ 0xFF]) + whole[index + 1 :]):
            try:
                arrays = read_arrays(written(tmp_path, damaged))
            except InputError:
                continue
            assert arrays["poses"].tolist() == list(range(50))


@pytest.mark.parametrize(("given", "meant"), [("tags", "tag"), ("Tag", "tag"), ("fsp", "fps"), ("lable", "label")])
def test_a_near_miss_of_a_name_is_refused(given, meant):
    with pytest.raises(InputError, match=f"the column '{given}' is not known. Did you mean '{meant}'"):
        check_unused(Path("a.csv"), ["frame", given], ["frame", "label", "tag", "fps"])


def test_other_unused_names_are_reported_unless_free():
    with pytest.warns(RallyflowWarning, match="^a.json: the keys 'frame2', 'stage' are not used.$"):
        check_unused(Path("in/a.json"), ["frame", "frame2", "stage", "notes"], ["frame", "tag"], ["notes"], "key")
