//! Users' kernels on a lattice and on photons.

use schlieren::lattice::{Boundary, Cells, Collision, Lattice, Precision, Site, Storage};
use schlieren::mesh::Shape;
use schlieren::photon::{
    self, Body, Emission, Material, Part, Photons, Scene, Surface, Transport, history,
};

use super::*;
use crate::common::assert_share;

const PUSH: &str = "kernel void push(CELL_PARAMETERS, const float by, global float4 *seen) {
    Cell cell;
    if (!LOAD_CELL(&cell)) return;
    seen[cell.rank] = (float4)(convert_float3(cell.position), cell.step);
    accelerate(&cell, (real3)(by, 0, 0));
    STORE_CELL(&cell);
}
kernel void plain(global float *out) {}";

#[test]
fn small_kernels_on_cells_give_the_same_result_with_each_storage_and_parity() {
    let (device, source) = (device(), Source::new().file(("push.cl", PUSH)));
    let pushed = |storage, precision, solid: bool| {
        let mut lattice =
            Lattice::builder(&[7, 6]).storage(storage).precision(precision).build(&device).unwrap();
        lattice.schedule(Collision::bgk(0.8), Site::Bulk).unwrap();
        let (cells, seen) =
            (Cells::list([[0, 0], [6, 2], [3, 5]]).unwrap(), poisoned::<[f32; 4]>(&device, 3));
        let launch = lattice.launch(&source, "push", &cells).unwrap();
        lattice.after_each_step(task(launch.value(1f32 / 256.0).buffer(&seen)).unwrap());
        if solid {
            lattice.schedule(Boundary::wall(), Cells::list([[3, 5]]).unwrap()).unwrap();
        }
        lattice.evolve(5).unwrap();
        assert_refused(lattice.launch(&source, "plain", &cells), "must start with CELL_PARAMETERS");
        assert_refused(
            lattice.launch(&source, "push", &Cells::list([[7, 0]]).unwrap()),
            "outside the grid",
        );
        (lattice.moments().unwrap(), seen.to_vec().unwrap())
    };
    let (moments, seen) = pushed(Storage::InPlace, Precision::F32, false);
    assert_eq!(seen, [[0.5, 0.5, 0.0, 5.0], [6.5, 2.5, 0.0, 5.0], [3.5, 5.5, 0.0, 5.0]]);
    assert_eq!(moments, pushed(Storage::PingPong, Precision::F32, false).0);
    for (moments, within) in
        [(moments, 1e-7), (pushed(Storage::InPlace, Precision::F16, false).0, 1e-4)]
    {
        assert_near(
            "momentum",
            moments.index_axis(ndarray::Axis(2), 1).sum(),
            15.0 / 256.0,
            within,
        );
    }
    assert_eq!(pushed(Storage::InPlace, Precision::F32, true).1[2][0].to_bits(), 0xDBDB_DBDB);
}

#[test]
fn kernels_change_photons_between_the_stages() {
    let text = "kernel void shift(PHOTON_PARAMETERS, const float3 by) {
        Photon p;
        if (!LOAD_PHOTON(&p)) return;
        if (uniform_from(PHOTON_BITS(&p).x) < 0.3f) p.position += by;
        STORE_PHOTON(&p);
    }
    kernel void delay(PHOTON_PARAMETERS) {
        Photon p;
        if (!LOAD_PHOTON(&p)) return;
        p.time += 1;
        STORE_PHOTON(&p);
    }";
    let launch = move |photons: &Photons, kernel| {
        photons.launch(&Source::new().file(("own.cl", text)), kernel)
    };
    let screen =
        Part::new(Shape::cuboid([1.0, 0.5, -1.0], [2.0, 2.0, 1.0]).unwrap().to_mesh(3).unwrap());
    let screen = Body::new("screen").part(screen.surface(&Surface::new("sensor").detect(1.0)));
    let scene = Scene::builder(&Material::new("air", 1.0)).body(screen).build(&device()).unwrap();
    let beam = Emission::new(photon::Source::beam([0.0; 3], [1.0, 0.0, 0.0], 5e-7), 20_000);
    let transport = (Transport::new(&scene, beam).batch(7000))
        .after_emission(move |photons| {
            task(launch(photons, "shift")?.value([0f32, 1.0, 0.0])).map(Into::into)
        })
        .after_propagation(move |photons| task(launch(photons, "delay")?).map(Into::into));
    let hits: Vec<_> = transport.batches().unwrap().flat_map(|batch| batch.unwrap().hits).collect();
    assert_share("shifted onto the screen", hits.len() as u64, 20_000, 0.3);
    assert!(
        hits.iter()
            .all(|hit| (hit.time, hit.history, hit.position[1]) == (1.0, history::DETECTED, 1.0))
    );
}
