import os

import pytest

from rallyflow.errors import InputError
from rallyflow.files import read_arrays, read_text


@pytest.mark.parametrize(("read", "limit"), [(read_text, 1), (read_arrays, 8)])
def test_a_huge_file_is_refused_unread(tmp_path, read, limit):
    path = tmp_path / "sparse"
    path.touch()
    os.truncate(path, 9 * 10**9)
    with pytest.raises(InputError, match=f"has 9.0 GB, and the limit for its kind is {limit} GB. Split it.$"):
        read(path)
