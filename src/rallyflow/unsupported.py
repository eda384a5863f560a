"""Recognise a file that was given as a video or a motion and is neither, such as a PDF, and say what to do."""

import mimetypes
from dataclasses import dataclass
from pathlib import Path

import filetype

from rallyflow.errors import InputError


@dataclass(frozen=True)
class Kind:
    name: str
    """The name of a file type, as it reads after "is" in an error message: "a PDF document"."""
    cure: str


class WrongKindError(InputError):
    """The error for a file of an unsupported type, such as a PDF given as a video."""

    def __init__(self, path: Path, kind: Kind) -> None:
        super().__init__(f"{path}: is {kind.name}. {kind.cure}")
        self.kind = kind


_NAME_ANOTHER = "Name a video or a motion file."
_SAVE_JOINTS = "Save its joint positions as an .npy file of (frames, joints, 3)."

PICTURE = Kind("a picture", "Name a video. Numbered frames can be joined: ffmpeg -framerate 25 -i %04d.jpg clip.mp4")
SOUND = Kind("a sound file", "Name the video that it belongs to.")
PDF = Kind("a PDF document", _NAME_ANOTHER)
DOCUMENT = Kind("a document", _NAME_ANOTHER)
ARCHIVE = Kind("a zip or another archive", "Unpack it, and name its folder.")
WEB_PAGE = Kind("a web page", "If a download left it in a video's place, download the video again.")
SCENE = Kind("a 3D scene", "Export its animation as BVH, as Blender can.")
ACCLAIM = Kind("Acclaim (ASF/AMC) motion capture", "Convert it to BVH.")
OPENSIM = Kind(
    "an OpenSim file of joint angles or forces",
    "Name the TRC or C3D file of its markers, and put ground forces under forces.",
)
HDF5 = Kind("an HDF5 file", _SAVE_JOINTS)
YAML = Kind("a YAML file", "A joint map is named with --skeleton, and settings go in config/config.yaml.")

BY_SUFFIX = {
    ".fbx": Kind("an FBX scene", SCENE.cure),
    ".mat": Kind("a MATLAB file", _SAVE_JOINTS),
    ".cdf": Kind("a CDF file", _SAVE_JOINTS),
    ".osim": Kind("an OpenSim model", "Name the TRC or C3D file of a trial's markers."),
    ".xml": Kind("an XML file", _NAME_ANOTHER),
    **dict.fromkeys((".mot", ".sto"), OPENSIM),
    **dict.fromkeys((".glb", ".gltf", ".dae", ".blend", ".usd", ".usdz"), SCENE),
    **dict.fromkeys((".asf", ".amc"), ACCLAIM),
    **dict.fromkeys((".h5", ".hdf5"), HDF5),
    **dict.fromkeys((".yaml", ".yml"), YAML),
    **dict.fromkeys((".html", ".htm"), WEB_PAGE),
    **dict.fromkeys((".md", ".rtf", ".nfo"), DOCUMENT),
}
"""The unsupported file types that are known by suffix, as they have no media type or no signature."""

BY_MEDIA_TYPE = {
    "image/": PICTURE,
    "audio/": SOUND,
    "application/pdf": PDF,
    "application/msword": DOCUMENT,
    "application/vnd.": DOCUMENT,
    **dict.fromkeys(("application/zip", "application/gzip", "application/x-tar", "application/x-7z"), ARCHIVE),
    **dict.fromkeys(("application/x-rar", "application/x-xz", "application/x-bzip2"), ARCHIVE),
}
"""The unsupported file types, by the start of their media (MIME) type."""

PACKED_SUFFIXES = (".npz", ".pt", ".pth", ".pkl", ".joblib")
"""The suffixes of array files that are archives, or may be compressed."""
TEXT_START_BYTES = 256
"""Bytes that are read from a file's start: enough to reach a web page's first tag, past blank lines."""


def kind_of(path: Path) -> Kind | None:
    """The unsupported type of a file, by its content or else its suffix; None if it may be a video or a motion.

    Ask this of a file that a reader has failed on: an animated GIF is a picture here, and yet is read as a video.
    """
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        start = file.read(TEXT_START_BYTES).lstrip().lower()
    if start.startswith((b"<!doctype html", b"<html")):
        return WEB_PAGE
    by_content = filetype.guess_mime(path) or ""
    if by_content.startswith("video/") or suffix in PACKED_SUFFIXES:
        return None
    if suffix in BY_SUFFIX:
        return BY_SUFFIX[suffix]
    media_type = by_content or mimetypes.types_map.get(suffix, "")
    return next((kind for prefix, kind in BY_MEDIA_TYPE.items() if media_type.startswith(prefix)), None)


def refuse_other_kinds(path: Path) -> None:
    """Raise a `WrongKindError` if the file is of a known kind that is neither a video nor a motion."""
    if kind := kind_of(path):
        raise WrongKindError(path, kind)
