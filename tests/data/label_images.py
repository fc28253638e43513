"""Writes the files in labels/, with NumPy, NiBabel, tifffile and Pillow. Run it in this folder."""

from pathlib import Path

import nibabel
import numpy as np
import tifffile
from PIL import Image

out = Path("labels")
(out / "slices").mkdir(parents=True, exist_ok=True)
x, y, z = np.ogrid[:5, :3, :2]
labels = x + 10 * y + 100 * z
pages = labels.T

np.save(out / "big_endian_fortran.npy", np.asfortranarray(labels.astype(">i2")))
np.save(out / "half.npy", labels.astype("f2"))
np.save(out / "mask.npy", labels % 3 == 0)
np.savez_compressed(out / "several.npz", tissue=labels, density=labels / 8, phase=labels * 1j)

for name, dtype, unit in (
    ("mm.nii", "<u1", "mm"),
    ("micron.nii.gz", ">f4", "micron"),
    ("bare.nii", "<i4", "unknown"),
):
    header = nibabel.Nifti1Header(endianness=dtype[0])
    header.set_data_dtype(dtype)
    header.set_xyzt_units(unit, "sec")
    header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"a note"))
    nibabel.Nifti1Image(
        labels[..., None].astype(dtype), np.diag([-0.1, 0.2, 1.5, 1]), header
    ).to_filename(out / name)
nibabel.Nifti1Image(np.stack([labels] * 2, 3).astype("u1"), np.eye(4)).to_filename(
    out / "series.nii"
)

calibration = {"axes": "ZYX", "unit": "micron", "spacing": 1.5}
tifffile.imwrite(
    out / "imagej.tif", pages.astype("u2"), imagej=True, resolution=(10, 5), metadata=calibration
)
tifffile.imwrite(
    out / "channels.tif",
    np.stack([pages] * 2, 1).astype("u1"),
    imagej=True,
    metadata={"axes": "ZCYX"},
)
tiled = {
    "bigtiff": True,
    "byteorder": ">",
    "tile": (16, 16),
    "compression": "zlib",
    "photometric": "miniswhite",
}
tifffile.imwrite(out / "tiled.tif", pages.astype("i4"), **tiled)
tifffile.imwrite(out / "mask.tif", pages % 3 == 0)
tifffile.imwrite(out / "truncated.tif", pages.astype("u1"), truncate=True)
tifffile.imwrite(out / "volume.tif", pages.astype("u1"), volumetric=True, tile=(16, 16, 16))
tifffile.imwrite(out / "colour.tif", np.zeros((3, 5, 3), "u1"), photometric="rgb")
first, second = (Image.fromarray(page.astype("u1").copy()).convert("P") for page in pages)
first.save(out / "palette.tif", save_all=True, append_images=[second], compression="tiff_lzw")
for number, page in zip((9, 10), pages, strict=True):
    Image.fromarray(page.astype("u1").copy()).save(
        out / "slices" / f"slice{number}.tif", compression="packbits"
    )
