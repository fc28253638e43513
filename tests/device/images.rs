//! OpenCL images, read as textures and written as surfaces.

use ndarray::{Array, ArrayD, Axis, IxDyn, array, s};
use schlieren::device::{Extent, Image, Texel};

use super::*;

const KERNELS: &str = "
#include <schlieren/texture.cl>
#define AT (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0)
#define INDEX ((AT.z * get_global_size(1) + AT.y) * get_global_size(0) + AT.x)
kernel void fetch(global float4 *out, read_only image1d_buffer_t list, read_only image2d_t plane,
                  read_only image2d_array_t layers, read_only image3d_t volume) {
    out[4 * INDEX] = read_imagef(list, (int)INDEX);
    out[4 * INDEX + 1] = convert_float4(read_imagei(plane, NEAREST, AT.xy));
    out[4 * INDEX + 2] = read_imagef(layers, NEAREST, AT);
    out[4 * INDEX + 3] = read_imagef(volume, NEAREST, convert_float4(AT) + 0.9f);
}
kernel void blend(global float4 *out, read_only image1d_t line, read_only image2d_t plane,
                  read_only image2d_array_t layers, read_only image3d_t volume) {
    const float4 at = (float4)(0.75f, 1.0f, 1.25f, 0);
    *out = (float4)(read_imagef(line, LINEAR, at.x).x, read_imagef(plane, LINEAR, at.xy).x,
                    read_imagef(layers, LINEAR, at).x, read_imagef(volume, LINEAR, at).x);
}
kernel void pack(read_only image2d_t real, read_only image2d_t complex, write_only image2d_t wide,
                 write_only image2d_t narrow) {
    const double2 z = unpack_complex_double(read_imageui(complex, NEAREST, AT.xy));
    write_imageui(wide, AT.xy, pack_double(unpack_double(read_imageui(real, NEAREST, AT.xy)) * z.y));
    write_imagef(narrow, AT.xy, pack_complex(convert_float2(z)));
}
kernel void paint(write_only image2d_t plane, write_only image2d_array_t layers) {
    if (AT.z == 0) write_imagei(plane, AT.xy, (int4)(-INDEX, AT.y, 0, 0));
    write_imagef(layers, AT, (float4)(INDEX, 0.5f, AT.z, 0));
}
#ifdef cl_khr_3d_image_writes
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
kernel void carve(write_only image3d_t volume) { write_imagef(volume, AT, (float4)(INDEX)); }
#endif";

const SIZE: [usize; 3] = [5, 3, 2];

fn launch(device: &Device, kernel: &str, size: [usize; 3]) -> Launch {
    Launch::new(&build(device, KERNELS), kernel, Range::grid(size, [1; 3]))
}

fn image_of<T: Texel>(device: &Device, extent: Extent, array: &ArrayD<T>) -> Image<T> {
    let image = Image::new(device, "image", extent, array.shape()[array.ndim() - 1]).unwrap();
    image.write(array).map(|()| image).unwrap()
}

#[test]
fn textures_of_every_kind_and_width_are_read_in_one_kernel() {
    let device = device();
    for channels in 1..=4 {
        let solid = |seed| {
            ArrayD::from_shape_vec(IxDyn(&[2, 3, 5, channels]), floats(30 * channels, seed))
                .unwrap()
        };
        let flat =
            ArrayD::from_shape_vec(IxDyn(&[3, 5, channels]), numbers(15 * channels, 1)).unwrap();
        let (list, out) = (
            Buffer::from_slice(&device, "list", &floats(120, 2)).unwrap(),
            poisoned::<f32>(&device, 480),
        );
        let (layers, volume) = (
            image_of(&device, Extent::Layers(SIZE), &solid(3)),
            image_of(&device, Extent::Volume(SIZE), &solid(4)),
        );
        let fetch =
            launch(&device, "fetch", SIZE).buffer(&out).image(&Image::over(&list, 4).unwrap());
        run(fetch
            .image(&image_of(&device, Extent::Plane([5, 3]), &flat))
            .image(&layers)
            .image(&volume));

        let out = out.to_array((2, 3, 5, 4, 4)).unwrap();
        let read = |image: usize| out.slice(s![.., .., .., image, ..channels]).into_dyn();
        assert_eq!(Vec::from_iter(out.index_axis(Axis(3), 0).iter().copied()), floats(120, 2));
        assert_eq!(read(1).index_axis(Axis(0), 1), flat.mapv(f32::from));
        assert_eq!([read(2), read(3)], [solid(3), solid(4)]);
        assert_eq!(volume.to_array().unwrap(), solid(4));
    }
}

#[test]
fn linear_sampling_is_exact_on_a_ramp_and_does_not_mix_layers() {
    let (device, ramp) = (
        device(),
        Array::from_shape_fn((2, 3, 5, 1), |(z, y, x, _)| (100 * z + 10 * y + x) as f32).into_dyn(),
    );
    let line = Image::normalized(&device, "line", Extent::Line(2), 1).unwrap();
    line.write(&array![0, i16::MAX]).unwrap();
    let (out, plane) = (
        poisoned::<f32>(&device, 4),
        image_of(&device, Extent::Plane([5, 3]), &ramp.index_axis(Axis(0), 0).to_owned()),
    );
    let [layers, volume] =
        [Extent::Layers(SIZE), Extent::Volume(SIZE)].map(|extent| image_of(&device, extent, &ramp));
    let blend = || launch(&device, "blend", [1; 3]).buffer(&out).image(&line).image(&plane);
    run(blend().image(&layers).image(&volume));
    for (got, expected) in out.to_vec().unwrap().into_iter().zip([0.25, 5.25, 105.25, 80.25]) {
        assert_near("sample", got.into(), expected, 1e-4);
    }
    assert_refused(
        task(blend().image(&volume).image(&layers)),
        "`image2d_array_t layers`: it was given an image3d_t",
    );
}

#[test]
fn doubles_and_complex_numbers_pass_through_images_without_loss() {
    let (device, extent) = (device(), Extent::Plane([5, 3]));
    let complex = Array::from_shape_fn((3, 5, 2), |(y, x, part)| {
        (1.0 + (10 * y + 2 * x + part) as f64).sqrt()
    });
    let real = complex.slice(s![.., .., ..1]).mapv(|value| -1e200 / value);
    let (wide, narrow) = (
        image_of(&device, extent, &real.clone().into_dyn()),
        image_of(&device, extent, &complex.mapv(|_| f32::NAN).into_dyn()),
    );
    let inputs =
        [&real, &complex].map(|array| image_of(&device, extent, &array.clone().into_dyn()));
    run(launch(&device, "pack", [5, 3, 1])
        .image(&inputs[0])
        .image(&inputs[1])
        .image(&wide)
        .image(&narrow));
    assert_eq!(wide.to_array().unwrap(), (&real * &complex.slice(s![.., .., 1..])).into_dyn());
    assert_eq!(narrow.to_array().unwrap(), complex.mapv(|value| value as f32).into_dyn());
    assert_refused(Image::<f64>::new(&device, "image", extent, 3), "from 1 to 2 channels");
}

#[test]
fn kernels_write_surfaces_and_buffers_are_copied_to_and_from_them() {
    let device = device();
    let plane =
        image_of(&device, Extent::Plane([5, 3]), &ArrayD::from_elem(IxDyn(&[3, 5, 2]), 99i16));
    let layers =
        image_of(&device, Extent::Layers(SIZE), &ArrayD::from_elem(IxDyn(&[2, 3, 5, 3]), f32::NAN));
    run(launch(&device, "paint", SIZE).image(&plane).image(&layers));
    assert!(plane.to_array().unwrap().into_iter().eq((0..15).flat_map(|n| [-n, n / 5])));
    let packed = poisoned::<f32>(&device, 90);
    Task::copy_from_image(&layers, &packed).unwrap().run().unwrap();
    assert!(packed.to_vec().unwrap().into_iter().eq((0..30u8).flat_map(|n| [
        n.into(),
        0.5,
        (n / 15).into()
    ])));

    let volume = Image::<f32>::new(&device, "volume", Extent::Volume(SIZE), 3).unwrap();
    Task::copy_to_image(&packed, &volume).unwrap().run().unwrap();
    assert_eq!(volume.to_array().unwrap(), layers.to_array().unwrap());
    assert!(device.info().writes_3d_images);
    run(launch(&device, "carve", SIZE).image(&volume));
    assert!(volume.to_array().unwrap().into_iter().eq((0..90u8).map(|n| f32::from(n / 3))));

    assert_refused(
        Task::copy_to_image(&poisoned(&device, 89), &volume),
        "holds 90 values, and results 89",
    );
    assert_refused(volume.write(&Array::zeros((5, 3, 2, 3))), "the shape [2, 3, 5, 3]");
    assert_refused(Image::<f32>::new(&device, "wide", Extent::Plane([1 << 24, 1]), 1), "from 1 to");
    assert_refused(Image::over(&packed, 3), "pad results to 4");
}
