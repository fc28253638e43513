//! What a user's kernel sees of the photons.

use crate::common::{assert_near, device};
use crate::*;

#[test]
fn a_kernel_can_use_the_helper_functions_under_their_released_names() {
    let text = "kernel void turn(PHOTON_PARAMETERS, global ulong *sum, global const float *pool) {
        Photon p;
        if (!LOAD_PHOTON(&p)) return;
        const float3 z = (float3)(0, 0, 1);
        p.direction = unit(outer(z, p.direction));
        p.polarization = around(p.direction, 0.25f);
        p.position = along(unborn(p.name).position, inner(z, 3 * z), z) + rounding_of(z, z, 2 * z);
        p.time = ROUGH_INVERSE(4.0f) + ROUGH_LOG(1.0f) + ROUGH_COSPI(0.5f) + ROUGH_SINPI(1.0f) +
                 draw_from(pool, 0, PHOTON_BITS(&p).xy) + poisson_from(0, (uint4)0, key_of(1));
        add_to(sum, fixed(p.weight, WEIGHT_ONE));
        STORE_PHOTON(&p);
    }";
    let device = device();
    let arrays = photons_along(&[(DVec3::ZERO, DVec3::X); 5]);
    let photons = Photons::from_arrays(&device, &arrays).unwrap();
    let sum = schlieren::device::Buffer::<u64>::zeroed(&device, "sum", 1).unwrap();
    // This encodes a distribution that always gives 2.
    let pool = schlieren::device::Buffer::from_slice(&device, "pool", &[0f32, 2.0, 0.0]).unwrap();
    let source = schlieren::device::Source::new().file(("own.cl", text));
    let launch = photons.launch(&source, "turn").unwrap().buffer(&sum).buffer(&pool);
    // SAFETY: the kernel touches its own photon, the one sum and the three numbers of the pool.
    schlieren::schedule::Schedule::from(unsafe { launch.task() }.unwrap()).run(1).unwrap();

    let after = photons.to_arrays().unwrap();
    assert_eq!(sum.to_vec().unwrap(), [5 << 30]);
    assert_eq!(vectors(&after.position), [3.0 * DVec3::Z; 5]);
    assert!(vectors(&after.direction)[0].abs_diff_eq(DVec3::Y, 1e-6));
    assert_near("polarisation along the direction", after.polarization[[0, 1]], 0.0, 1e-6);
    assert_near("time", after.time[0], 2.25, 1e-5);
}
