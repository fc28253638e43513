//! Launches on a device with lower limits than this one has.

use schlieren::device::{Array, Narrowing};
use schlieren::lattice::{Collision, Lattice, Precision, Site};

use super::*;

#[test]
fn a_users_work_group_is_refused_where_it_exceeds_a_limit_and_never_cut() {
    let text = "kernel void size(global int *out) {
        if (get_global_id(0) + get_global_id(1) == 0) *out = get_local_size(0) * get_local_size(1);
    }";
    let narrow = Narrowing { kernel_group: 16, sides: [16, 2, 1], ..Narrowing::NONE };
    let device = narrow.open(&device()).unwrap();
    let (program, out) = (build(&device, text), poisoned::<i32>(&device, 1));
    let launch = |group| Launch::new(&program, "size", Range::grid([1; 3], group)).buffer(&out);
    run(launch([8, 2, 1]));
    assert_eq!(out.to_vec().unwrap(), [16]);
    assert_refused(task(launch([16, 2, 1])), "at most 16 work-items in one");
    assert_refused(task(launch([2, 4, 1])), "[16, 2, 1] along the axes");
}

#[test]
fn arrays_need_only_one_work_item_in_a_group() {
    let device = Narrowing { kernel_group: 1, ..Narrowing::NONE }.open(&device()).unwrap();
    let values = ndarray::Array1::from_iter(1..=5000i32);
    let array = Array::from_array(&device, &values).unwrap();
    assert_eq!((&array + &array).unwrap().sum().unwrap(), 5000 * 5001);
}

#[test]
fn a_flow_is_refused_without_its_precision_or_the_work_group_of_its_sums() {
    let narrow = Narrowing { kernel_group: 32, has_f64: false, ..Narrowing::NONE };
    let (device, builder) = (narrow.open(&device()).unwrap(), Lattice::builder(&[7, 6]));
    assert_refused(builder.clone().precision(Precision::F64).build(&device), "no double precision");
    let mut lattice = builder.build(&device).unwrap();
    lattice.schedule(Collision::bgk(0.8), Site::Bulk).unwrap();
    assert_refused(lattice.means(), "has work-groups of [64, 1, 1]");
}
