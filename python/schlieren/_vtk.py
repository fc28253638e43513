"""Reads the VTK files that a run writes, and no others."""

import mmap
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]
APPENDED = b'<AppendedData encoding="raw">_'


def collection(path: Path) -> list[tuple[float, Path]]:
    """The time and the file of each entry of a `.pvd` file."""
    entries = ElementTree.parse(path).iter("DataSet")
    return [(float(own.attrib["timestep"]), path.parent / own.attrib["file"]) for own in entries]


def read(path: Path) -> tuple[ElementTree.Element, Arrays]:
    """The XML of a file, and its arrays with a row for each point or cell."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = data.find(APPENDED)
        root = ElementTree.fromstring(data[:] if end < 0 else data[:end] + b"</VTKFile>")
        arrays = {}
        for array in root.findall(".//Piece//DataArray"):
            kind = np.dtype(array.attrib["type"].lower()).newbyteorder("<")
            if array.attrib["format"] == "ascii":
                values = np.array((array.text or "").split(), kind)
            else:
                file.seek(end + len(APPENDED) + int(array.attrib["offset"]))
                count = int.from_bytes(file.read(8), "little") // kind.itemsize
                values = np.fromfile(file, kind, count).reshape(count)
            width = int(array.attrib["NumberOfComponents"])
            arrays[array.attrib["Name"]] = values.reshape(-1, width) if width > 1 else values
    return root, arrays


def extent(text: str) -> list[slice]:
    ends = [int(word) for word in text.split()]
    return [slice(low, high + 1) for low, high in zip(ends[::2], ends[1::2], strict=True)]


def image(path: Path) -> Arrays:
    """The arrays of a `.vti` or `.pvti` file indexed `[x, y, z]`, and the axes `x`, `y` and `z`."""
    root, flat = (ElementTree.parse(path).getroot(), {}) if path.suffix == ".pvti" else read(path)
    whole = root[0].attrib
    ranges = extent(whole["WholeExtent"])
    shape = [own.stop - own.start for own in ranges]
    arrays = {
        name: own.reshape(*shape[::-1], *own.shape[1:]).swapaxes(0, 2) for name, own in flat.items()
    }
    for piece in root.findall(".//Piece[@Source]"):
        for name, own in image(path.parent / piece.attrib["Source"]).items():
            if own.ndim >= 3:
                room = arrays.setdefault(name, np.empty([*shape, *own.shape[3:]], own.dtype))
                room[tuple(extent(piece.attrib["Extent"]))] = own
    origin, spacing = (map(float, whole[key].split()) for key in ("Origin", "Spacing"))
    for name, span, first, step in zip("xyz", ranges, origin, spacing, strict=True):
        arrays[name] = first + step * np.arange(span.start, span.stop)
    return arrays


def tracks(path: Path) -> Arrays:
    """A row for each vertex."""
    arrays = read(path)[1]
    photons = np.repeat(arrays["photon"], np.diff(arrays["offsets"], prepend=0))
    position = dict(zip("xyz", arrays["position"].T.copy(), strict=True))
    others = {name: arrays[name] for name in ("time", "wavelength", "history")}
    return {"photon": photons, **position, **others}
