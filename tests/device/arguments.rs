//! Kernel arguments and their type checks.

use bytemuck::Zeroable;
use ndarray::{Array2, ShapeBuilder};
use schlieren::schedule::Call;

use super::*;

const KERNELS: &str = "
typedef struct { float mass; float3 place; } Point;
kernel void mix_up(global float *out, const char tiny, const ulong huge, const float3 way,
                   const int2 pair, const Point point, global const Point *points) {
    const float all[] = {tiny, huge >> 40, way.x, way.z, pair.y, point.mass, point.place.z, points[1].place.y};
    out[get_global_id(0)] = all[get_global_id(0)];
}
kernel void axpy(global float *y, const ulong y_offset, const float a, global const float *x) {
    y[y_offset + get_global_id(0)] += a * x[get_global_id(0)];
}
kernel void spread(global float *sum, global float *twice, global const float *x) {
    sum[get_global_id(0)] = x[get_global_id(0)] + get_global_id(0) + twice[get_global_id(0)];
    twice[get_global_id(0)] *= 2;
}
kernel void ways(global const float3 *ways) {}
kernel void mirror(global float *out, constant float *table, local float *first) {
    local float second[4096];
    for (int n = get_local_id(0); n < 4096; n += get_local_size(0)) {
        first[n] = table[n];
        second[n] = table[4096 + n];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int n = get_local_id(0); n < 4096; n += get_local_size(0)) out[n] = first[4095 - n] - second[(n + 1) % 4096];
}";

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Point {
    mass: f32,
    padding: [f32; 3],
    place: [f32; 4],
}

/// The naive host struct, which lacks the padding of a `float3`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Unpadded(f32, [f32; 3]);

fn launch(device: &Device, kernel: &str, items: usize) -> Launch {
    Launch::new(&build(device, KERNELS), kernel, Range::linear(items, items.min(32)))
}

#[test]
fn small_scalars_vectors_and_structs_are_passed_and_type_errors_name_the_parameter() {
    let device = device();
    let point = |mass: f32| Point {
        mass,
        padding: [f32::NAN; 3],
        place: [0.0, mass + 1.0, mass + 2.0, f32::NAN],
    };
    let (out, points) = (
        poisoned::<f32>(&device, 8),
        Buffer::from_slice(&device, "points", &[point(10.0), point(20.0)]).unwrap(),
    );
    let start = || launch(&device, "mix_up", 8).buffer(&out).value(-5i8).value(77u64 << 40);
    let vectors = || start().value([1.5f32, 2.5, 3.5]).value([8, -9]);
    run(vectors().value(point(30.0)).buffer(&points));
    assert_eq!(out.to_vec().unwrap(), [-5.0, 77.0, 1.5, 3.5, -9.0, 30.0, 32.0, 21.0]);

    let unpadded = Buffer::<Unpadded>::new(&device, "unpadded", 2).unwrap();
    let thirds = Buffer::<[f32; 3]>::new(&device, "thirds", 4).unwrap();
    for (launch, words) in [
        (vectors(), "7 arguments, not 5: `Point point` is missing"),
        (
            vectors().value(point(0.0)).buffer(&points).value(1),
            "its last is `global Point *points`",
        ),
        (
            vectors().value(Unpadded::zeroed()).buffer(&points),
            "`Point point`: it was given a value",
        ),
        (vectors().value(point(0.0)).buffer(&unpadded), "of 16 bytes where the device has 32"),
        (vectors().buffer(&points).buffer(&points), "argument 6 of `mix_up`"),
        (start().value([1f32; 2]).value([8, -9]).value(point(0.0)).buffer(&points), "`float3 way`"),
        (
            start().value([1f32; 4]).value([8f32; 2]).value(point(0.0)).buffer(&points),
            "`int2 pair`",
        ),
        (launch(&device, "ways", 1).buffer(&thirds), "of 12 bytes where the device has 16"),
        (
            launch(&device, "ways", 1).buffer(&poisoned::<u8>(&device, 16)),
            "`global float3 *ways`: it was given a buffer of `u8`",
        ),
        (
            launch(&device, "axpy", 1).buffer(&out).value(0u64).value(2.0).buffer(&out),
            "`float a`: it was given a value of `f64`",
        ),
        (launch(&device, "apxy", 1), "did you mean `axpy`"),
    ] {
        assert_refused(task(launch), words);
    }
}

#[test]
fn small_views_start_at_any_element_and_a_prepared_launch_changes_one_argument() {
    let (device, mut expected, x) = (device(), floats(40, 1), floats(5, 2));
    let [y, on_device] =
        [&expected, &x].map(|values| Buffer::from_slice(&device, "values", values).unwrap());
    let axpy =
        launch(&device, "axpy", 5).view(&y.view(3..8).unwrap()).value(2f32).buffer(&on_device);
    // SAFETY: there are five work-items, and every view and buffer has five elements.
    let axpy = unsafe { axpy.prepare() }.unwrap();
    let twice = Schedule::from(axpy.task()).repeat(2);
    twice.run(10).unwrap();
    axpy.set_value("a", -3f32).unwrap();
    axpy.run().unwrap();
    axpy.set_view("y", &y.view(35..).unwrap()).unwrap();
    assert_refused(axpy.set_value("a", 1), "`float a`");
    assert_refused(axpy.set_buffer("z", &y), "no argument `z`");
    twice.run(1).unwrap();
    for (n, x) in x.iter().enumerate() {
        expected[3 + n] += 37.0 * x;
        expected[35 + n] -= 6.0 * x;
    }
    assert_eq!(y.to_vec().unwrap(), expected);
    assert_refused(y.view(38..41), "do not fit in values");
}

#[test]
fn host_arrays_are_passed_as_inputs_outputs_and_both() {
    let x = Array2::from_shape_vec((8, 4).f(), floats(32, 3)).unwrap();
    let before = Array2::from_shape_vec((4, 8), floats(32, 4)).unwrap();
    let (mut sum, mut twice) = (Array2::from_elem((8, 4).f(), f32::NAN), before.clone());
    let (program, mut transposed) = (build(&device(), KERNELS), twice.view_mut().reversed_axes());
    let call = Call::new(&program, "spread", Range::linear(32, 32)).output(&mut sum).unwrap();
    // SAFETY: there is one work-item for each element of each array.
    unsafe { call.in_out(&mut transposed).unwrap().input(&x).unwrap().run() }.unwrap();
    assert_eq!(
        sum,
        Array2::from_shape_fn((8, 4), |(i, j)| x[[i, j]] + (4 * i + j) as f32 + before[[j, i]])
    );
    assert_eq!(twice, before * 2.0);
}

#[test]
fn small_work_groups_share_local_and_constant_memory_up_to_the_devices_limits() {
    let (device, values) = (device(), floats(8192, 5));
    let (out, table) =
        (poisoned::<f32>(&device, 4096), Buffer::from_slice(&device, "table", &values).unwrap());
    let mirror =
        |table, local| launch(&device, "mirror", 32).buffer(&out).buffer(table).local::<f32>(local);
    run(mirror(&table, 4096));
    let expected: Vec<f32> =
        (0..4096).map(|n| values[4095 - n] - values[4096 + (n + 1) % 4096]).collect();
    assert_eq!(out.to_vec().unwrap(), expected);

    let [local, constant] =
        [device.info().local_memory, device.info().constant_memory].map(|bytes| bytes as usize / 4);
    assert_refused(task(mirror(&table, local - 100)), "of local memory, and a work-group has");
    assert_refused(
        task(mirror(&Buffer::<f32>::new(&device, "huge", constant + 1).unwrap(), 4096)),
        "of constant memory",
    );
    let oversized =
        Launch::new(&build(&device, KERNELS), "ways", Range::linear(1, 1 << 20)).buffer(&table);
    assert_refused(task(oversized), "work-items in one");

    let greedy = "kernel void greedy(global int *out) { local int all[N]; all[*out] = 1; barrier(CLK_LOCAL_MEM_FENCE); *out = all[out[1]]; }";
    let program =
        Program::build(&device, &Source::new().define("N", 8 * local).file(("greedy.cl", greedy)));
    let launch = |program| {
        task(
            Launch::new(&program, "greedy", Range::linear(1, 1))
                .buffer(&poisoned::<i32>(&device, 2)),
        )
    };
    assert_refused(program.and_then(launch), "local memory");
}
