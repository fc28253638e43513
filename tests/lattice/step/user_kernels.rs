//! The names that a user's kernel may use, in every storage scheme.

use schlieren::device::Source;
use schlieren::lattice::{Cells, Lattice, Site, Storage};

use crate::common::{assert_near, device};

/// It rebuilds each cell from its moments, with the velocity doubled.
const DOUBLE: &str = "kernel void double_speed(CELL_PARAMETERS) {
    Cell cell;
    if (!LOAD_CELL(&cell)) return;
    const Moments m = moments_of(cell.f);
    const Stress stress = stress_from(second_moments(cell.f), &m);
    rebuild_regularized(&m, &stress, cell.f);
    real3 velocity = 0;
    FOR_DIRECTIONS(i) velocity.x -= VELOCITY[opposite(i)][0] * (cell.f[i] + WEIGHT[i]);
    if (D == 2 && Q == 9 && MOMENTS + IN_PLACE < 2 && is_own(grid, cell.index)) {
        set_equilibrium(&cell, density_of(&cell), velocity);
        accelerate(&cell, velocity_of(&cell));
    }
    STORE_CELL(&cell);
}";

#[test]
fn a_users_kernel_has_the_solvers_functions_in_every_storage() {
    for &storage in Storage::ALL {
        let mut lattice = Lattice::builder(&[4, 3]).storage(storage).build(&device()).unwrap();
        lattice.schedule(storage.default_collision().collision(0.8), Site::Bulk).unwrap();
        let (source, all) =
            (Source::new().file(("double.cl", DOUBLE)), Cells::block(&[0, 0], &[4, 3]).unwrap());
        let launch = lattice.launch(&source, "double_speed", &all).unwrap();
        // SAFETY: the kernel touches only its own cell.
        lattice.after_each_step(unsafe { launch.task() }.unwrap());
        lattice.initialize(|_| (1.0, [0.01, 0.0, 0.0])).unwrap();
        lattice.evolve(2).unwrap();
        // The kernel adds up whole populations in single precision.
        assert_near("ux", lattice.means().unwrap()[1], 0.04, 1e-6);
    }
}
