"""Files of arrays as pickle, joblib and PyTorch write them, and arrays in memory."""

import io
import pickle
import subprocess
import sys
import zipfile
from collections import OrderedDict, defaultdict
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pytest
import torch

from rallyflow.errors import InputError
from rallyflow.motion.formats.pickles import read_plain
from rallyflow.motion.formats.shapes import batch_size
from rallyflow.motion.reading import read_motion, read_points


def pickled(content, path, protocol):
    path.write_bytes(pickle.dumps(content, protocol))


def in_npy(content, path):
    with path.open("wb") as file:
        np.save(file, np.array(content, object))


WRITERS = {
    **{f"pickle {protocol}": partial(pickled, protocol=protocol) for protocol in (0, 2, 4, 5)},
    **{f"joblib {how}": partial(joblib.dump, compress=how) for how in (0, "zlib", "gzip", "bz2", "xz", "lzma")},
    "torch": torch.save,
    "older torch": partial(torch.save, _use_new_zipfile_serialization=False),
    "npy": in_npy,
}


@pytest.mark.parametrize("writer", WRITERS)
def test_arrays_and_plain_containers_come_back_as_they_were_saved(writer, tmp_path):
    values = np.random.default_rng(0).normal(size=(5, 4, 3))
    tensor = torch.from_numpy(values).float()
    arrays = {"c": values, "fortran": np.asfortranarray(values), "turned": values.transpose(1, 0, 2)}
    arrays |= {"big": values.astype(">f4"), "names": np.array(["é", "b"]), "ragged": np.array([[1], None], object)}
    tensors = {"slice": tensor[1:, ::2].mT, "repeated": tensor[:1].expand(7, 4, 3), "half": tensor.half()}
    tensors |= {"brain": tensor.bfloat16(), "learnt": torch.nn.Parameter(tensor), "whole": torch.arange(4)}
    plain = {"text": "läuft", "rate": np.float32(30), "sizes": (1, [2.5, None]), "bytes": b"\xff", "word": np.str_("a")}
    content = {"people": defaultdict(dict, {np.int64(3): OrderedDict(arrays)}), "tensors": tensors, "plain": plain}
    WRITERS[writer](content, tmp_path / "file")
    found = read_plain(tmp_path / "file")
    found = found.item() if writer == "npy" else found
    assert found["plain"] == plain
    for name, array in arrays.items():
        assert found["people"][3][name].tolist() == array.tolist(), name
    for name, each in tensors.items():
        assert found["tensors"][name].tolist() == each.tolist(), name


class Touches:
    """Makes a file when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


class InAStorage:
    """The same, inside the bytes that PyTorch unpickles in their turn."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return torch.zeros(1).storage().__reduce__()[0], (pickle.dumps(Touches(self.path)),)


@pytest.mark.filterwarnings("ignore:TypedStorage")
@pytest.mark.parametrize("wrap", [Touches, InAStorage, lambda path: np.array([Touches(path)])])
@pytest.mark.parametrize("writer", WRITERS)
def test_a_pickle_that_would_run_code_is_refused_and_nothing_runs(writer, wrap, points, tmp_path):
    path = tmp_path / "walk.pkl"
    WRITERS[writer]({"positions": points, "more": wrap(tmp_path / "ran")}, path)
    assert batch_size(path) == 1
    with pytest.raises(InputError, match=r"only arrays and plain containers are read\. Nothing in it was run"):
        read_motion(path, fps=50)
    assert not (tmp_path / "ran").exists()


def test_a_few_lines_that_stand_for_billions_of_values_are_refused(tmp_path):
    content = [1.0]
    for _ in range(40):
        content = [content, content]
    pickled(content, tmp_path / "walk.pkl", 4)
    with pytest.raises(InputError, match="repeats its parts"):
        read_points(tmp_path / "walk.pkl")


def test_a_tensor_that_reaches_outside_its_storage_is_refused(tmp_path):
    torch.save(torch.ones(50, 22, 3), whole := io.BytesIO())
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(tmp_path / "walk.pt", "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name)[: 400 if name.endswith("data/0") else None])
    with pytest.raises(InputError, match="cannot be read as a file of arrays"):
        read_points(tmp_path / "walk.pt")


@pytest.mark.parametrize("writer", ["pickle 4", "joblib 0", "joblib zlib", "torch", "older torch", "npy"])
def test_a_file_that_was_cut_short_is_refused(writer, points, tmp_path):
    WRITERS[writer]({"positions": torch.tensor(points[:12]), "fps": np.array(50)}, path := tmp_path / "walk.pkl")
    whole = path.read_bytes()
    for size in range(0, len(whole) - 8, 97):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match="Export it again"):
            read_plain(path)


def test_a_tensor_file_is_read_without_torch(points, tmp_path):
    torch.save({"joints": torch.tensor(points), "fps": 50}, tmp_path / "walk.pt")
    program = (
        "import sys, pathlib; sys.modules['torch'] = sys.modules['joblib'] = None; "
        "from rallyflow.motion.reading import read_motion; print(len(read_motion(pathlib.Path(sys.argv[1]))))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, tmp_path / "walk.pt"], text=True) == "200\n"


@pytest.mark.parametrize(
    "form",
    [
        lambda points: points,
        lambda points: points.tolist(),
        lambda points: torch.tensor(points, requires_grad=True)[None],
        lambda points: list(torch.tensor(points)),
        lambda points: {"joints": torch.tensor(points).permute(1, 2, 0)},
    ],
    ids=["array", "lists", "tensor", "a tensor for each frame", "dict"],
)
def test_a_motion_in_memory_is_read_as_its_file_is(form, points, walk):
    np.testing.assert_allclose(read_motion(form(points), fps=50).positions, walk.positions)


@pytest.mark.parametrize("content", [None, "walk", {}, [], [[1, 2], [3]], np.ones((9, 22, 2))])
def test_what_is_no_motion_in_memory_is_refused(content):
    with pytest.raises(InputError, match=r"^the array: "):
        read_motion(content, fps=50)


def test_a_list_of_clips_is_a_batch(points, tmp_path):
    joblib.dump([points, points[:120]], path := tmp_path / "clips.pkl")
    assert batch_size(path) == 2
    assert [len(read_motion(path, fps=50, sample=sample)) for sample in range(2)] == [200, 120]
    with pytest.raises(InputError, match="holds 2 motions"):
        read_motion(path, fps=50)


def test_mdms_results_are_read_as_it_saves_them(points, save):
    batch = np.stack([points[..., [1, 2, 0]].transpose(1, 2, 0)] * 2)
    results = {"motion": batch, "text": ["a", "b"], "lengths": np.array([200, 90]), "num_samples": 2}
    path = save(np.array(results | {"num_repetitions": 1, "hint": []}))
    assert batch_size(path) == 2
    recording = read_points(path, 1)
    assert (len(recording.points), recording.prompt, recording.rate(None)) == (90, "b", 20)
