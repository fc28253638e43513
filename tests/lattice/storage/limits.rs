//! A GPU's launches on a device with lower limits than this one has.

use schlieren::device::{Device, Narrowing};
use schlieren::lattice::{Boundary, Collision, Lattice, Site, Storage};
use schlieren::mesh::Shape;

use crate::common::device;

/// So much is solid that the marches of the moments are listed for the tile that does not fit.
#[test]
fn a_gpus_tiles_shrink_to_each_limit_and_change_no_bit() {
    let moments = |device: &Device, storage| {
        let mut lattice = Lattice::builder(&[70, 11, 6]).storage(storage).build(device).unwrap();
        lattice.schedule(Collision::regularized(0.6), Site::Bulk).unwrap();
        let block = Shape::cuboid([9.3, -1.0, -1.0], [61.6, 9.2, 7.0]).unwrap();
        lattice.schedule(Boundary::wall(), block).unwrap();
        lattice
            .initialize(|[x, y, z]| (1.0, [y * z, x, x * y].map(|own| 0.03 * own.sin())))
            .unwrap();
        lattice.evolve(5).unwrap();
        lattice.moments().unwrap().mapv(f64::to_bits)
    };
    let (device, gpu) = (device(), Narrowing { is_gpu: true, ..Narrowing::NONE });
    for storage in [Storage::Moments, Storage::InPlace] {
        let expected = moments(&device, storage);
        // With its halo, the usual tile has 396 work-items and 25 kB, and its half has 204 and 13 kB.
        for narrow in [
            Narrowing { work_group: 256, ..gpu },
            Narrowing { local_memory: 16 << 10, ..gpu },
            Narrowing { sides: [256, 1, 1], ..gpu },
            Narrowing { kernel_group: 64, ..gpu },
        ] {
            let found = moments(&narrow.open(&device).unwrap(), storage);
            assert!(found == expected, "{storage} with {narrow:?}");
        }
    }
}
