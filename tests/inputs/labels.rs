//! Label images. `tests/data/label_images.py` wrote the files, in which voxel [x, y, z] of 5 x 3 x
//! 2 has the label x + 10 y + 100 z.

use std::path::Path;

use schlieren::case::CaseBuilder;
use schlieren::mesh::{Element, LabelOptions, Labels, RawLayout};
use schlieren::ndarray::Array3;

use super::*;

fn expected() -> Array3<i32> {
    Array3::from_shape_fn([5, 3, 2], |(x, y, z)| (x + 10 * y + 100 * z) as i32)
}

fn sample(name: &str) -> PathBuf {
    Path::new("tests/data/labels").join(name)
}

fn cubes() -> LabelOptions {
    LabelOptions::new().cell([1.0; 3])
}

fn read_bytes(name: &str, bytes: &[u8], options: &LabelOptions) -> schlieren::Result<Labels> {
    Labels::read(saved(name, bytes).0, options)
}

#[test]
fn every_format_gives_the_stored_numbers_by_x_y_and_z() {
    let numpy = ["big_endian_fortran.npy", "half.npy"];
    let others =
        ["mm.nii", "micron.nii.gz", "bare.nii", "imagej.tif", "tiled.tif", "palette.tif", "slices"];
    for name in numpy.into_iter().chain(others) {
        assert_eq!(Labels::read(sample(name), &cubes()).unwrap().labels(), expected(), "{name}");
    }
    let named = Labels::read(sample("several.npz"), &cubes().array("tissue")).unwrap();
    assert_eq!(named.labels(), expected());
    for name in ["mask.npy", "mask.tif"] {
        let mask = expected().mapv(|label| i32::from(label % 3 == 0));
        assert_eq!(Labels::read(sample(name), &cubes()).unwrap().labels(), mask, "{name}");
    }
}

#[test]
fn a_file_gives_its_spacing_only_with_a_unit() {
    let cell = |name| Labels::read(sample(name), &LabelOptions::new()).map(|own| own.cell());
    assert_eq!(cell("mm.nii").unwrap(), [1e-4, 2e-4, 1.5e-3]);
    assert_eq!(cell("micron.nii.gz").unwrap(), [1e-7, 2e-7, 1.5e-6]);
    for (side, expected) in cell("imagej.tif").unwrap().into_iter().zip([1e-7, 2e-7, 1.5e-6]) {
        assert_near("side", side, expected, 2.0 * f64::EPSILON * expected);
    }
    for name in ["bare.nii", "tiled.tif", "half.npy"] {
        assert_refused(cell(name), &format!("{name}: it does not state the spacing"));
    }
    assert_eq!(Labels::read(sample("mm.nii"), &cubes()).unwrap().cell(), [1.0; 3]);
}

#[test]
fn a_raw_file_is_read_in_the_order_that_it_is_said_to_have() {
    let (labels, layout) = (expected() - 7, RawLayout::new([5, 3, 2], Element::Int16));
    let little = Vec::from_iter(labels.t().iter().flat_map(|&own| (own as i16).to_le_bytes()));
    let big = Vec::from_iter(labels.iter().flat_map(|&own| (own as i16).to_be_bytes()));
    let read = |bytes: &[u8], layout| read_bytes("scan.bin", bytes, &cubes().raw(layout));
    assert_eq!(read(&little, layout).unwrap().labels(), labels);
    assert_eq!(read(&big, layout.big_endian(true).z_fastest(true)).unwrap().labels(), labels);
    assert_refused(read(&big[1..], layout), "59 bytes, but 5 x 3 x 2 voxels of int16 take 60");
    let wide = RawLayout::new([1, 2, 1], Element::Uint32);
    assert_refused(read(&[0, 0, 0, 0, 0, 0, 0, 128], wide), "voxel [0, 1, 0] is 2147483648.0");
    assert_refused(read_bytes("scan.bin", &big, &cubes()), "give its `size` and `element`");
    assert_refused(Labels::read(sample("mm.nii"), &cubes().raw(layout)), "states its own size");
}

#[test]
fn what_is_not_a_label_image_is_refused_with_its_place() {
    for (name, options, words) in [
        ("several.npz", cubes().array("density"), "`density`: voxel [0, 0, 1] is 12.5"),
        ("several.npz", cubes().array("phase"), "the dtype `<c16`"),
        ("several.npz", cubes(), "holds `tissue`, `density`, `phase`; name one"),
        ("half.npy", cubes().array("tissue"), "only an .npz file has an `array`"),
        ("series.nii", cubes(), "series.nii: a label image has three axes"),
        ("channels.tif", cubes(), "2 slices, 2 channels and 1 times"),
        ("colour.tif", cubes(), "colour.tif: it has colours"),
        ("truncated.tif", cubes(), "only its first slice has a page"),
        ("volume.tif", cubes(), "several slices in one page"),
        (".", cubes(), "each file in a folder is one slice"),
    ] {
        assert_refused(Labels::read(sample(name), &options), words);
    }
}

#[test]
fn a_hyperstack_is_refused_whatever_encoding_its_description_has() {
    let mut bytes = fs::read(sample("channels.tif")).unwrap();
    let at = bytes.windows(9).position(|own| own == b"grayscale").unwrap();
    bytes[at] = 0xB5;
    assert_refused(read_bytes("scan.tif", &bytes, &cubes()), "2 slices, 2 channels");
}

#[test]
fn a_folder_that_lacks_a_slice_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    for number in [1, 2, 3, 5] {
        fs::copy(sample("slices/slice9.tif"), folder.path().join(format!("{number}.tif"))).unwrap();
    }
    assert_refused(Labels::read(folder.path(), &cubes()), "`5.tif` follows `3.tif`");
}

#[test]
fn a_nifti_header_scales_its_voxels_and_is_not_believed_about_their_number() {
    let changed = |at: usize, new: &[u8]| {
        let mut bytes = fs::read(sample("mm.nii")).unwrap();
        bytes[at..at + new.len()].copy_from_slice(new);
        read_bytes("scan.nii", &bytes, &cubes())
    };
    let slope_and_intercept = [2f32, -1.0].map(f32::to_le_bytes).concat();
    assert_eq!(changed(112, &slope_and_intercept).unwrap().labels(), 2 * expected() - 1);
    assert_refused(changed(112, &0.5f32.to_le_bytes()), "`scl_slope`");
    let sides = |side: u16| [side; 3].map(u16::to_le_bytes).concat();
    assert_refused(changed(42, &sides(1000)), "it is cut short");
    assert_refused(changed(42, &sides(1001)), "from 1 to 1000000000 voxels");

    let mut packed = fs::read(sample("micron.nii.gz")).unwrap();
    *packed.iter_mut().nth_back(5).unwrap() ^= 1;
    assert_refused(read_bytes("scan.nii.gz", &packed, &cubes()), "it is damaged");
}

#[test]
fn a_case_refuses_voxels_where_they_have_no_meaning() {
    const CASE: &str = r#"
        format = 1
        material.air.refractive_index = 1
        body.head = { shape = { type = "voxels", file = "scan", cell = 1 }, inside = { 1 = "air" } }
        light.medium = "air"
        light.source.lamp = { type = "point", position = [0, 0, 0], wavelength = 5e-7, photons = 1 }
    "#;
    let voxels = "{type = 'voxels', file = 'scan', cell = 1}";
    let ball = "{type = 'sphere', center = [0, 0, 0], radius = 1}";
    let lamp = "light.source.lamp={type = 'volume', wavelength = 5e-7, photons = 1";
    for (change, words) in [
        ("body.head.segments=8", "voxels are not divided"),
        (&format!("{lamp}, shape = {voxels}}}"), "only a body or a part"),
        (&format!("{lamp}, body = 'head'}}"), "it is made of voxels"),
        (
            &format!("body.head={{shape = {{type = 'union', shapes = [{ball}, {voxels}]}}}}"),
            "shapes[1]: voxels have no",
        ),
        (&format!("body.head.shape={ball}"), "only voxels have labels"),
        ("body.head.inside={air = '1'}", "inside.air: this is not a label"),
        ("body.head.inside={1 = 'air', 01 = 'air'}", "the label 1 is listed twice"),
        ("body.head.inside={1 = 'ari'}", "there is no material `ari`"),
        ("body.head.shape.cell=[1, 1]", "a list of 3"),
        ("body.head.shape.z_fastest=true", "this is for a raw file"),
    ] {
        let case = CaseBuilder::text(CASE).input("scan", expected().mapv(f64::from));
        assert_refused(case.set(change).build(), words);
    }
}
